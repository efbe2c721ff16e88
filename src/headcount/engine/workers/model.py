from typing import Literal
from uuid import UUID

from headcount.base.http.shapes import Input, Name, Reply, Timestamp
from headcount.domain.agents.model import Pool

MAX_WORKERS = 200


class NewWorker(Input):
    name: Name
    pool: Pool


class Worker(Reply):
    id: UUID
    name: str
    pool: str
    # `new` has never connected. `offline` was stopped, has missed its last pulses, or has not reached Temporal.
    status: Literal["new", "online", "offline", "revoked"]
    machine: str | None
    live_runs: int
    max_runs: int
    max_coding_runs: int
    last_seen_at: Timestamp | None
    created_at: Timestamp


class CreatedWorker(Worker):
    # Shown this once.
    token: str
