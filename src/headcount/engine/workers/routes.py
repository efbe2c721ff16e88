import secrets
from uuid import UUID, uuid4

from msgspec.structs import asdict

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.base.signals import RUNS
from headcount.domain.activity.store import record_for_instance
from headcount.domain.identity.tokens import token_hash
from headcount.engine.workers import store
from headcount.engine.workers.model import MAX_WORKERS, CreatedWorker, NewWorker, Worker

route = Router("Workers")


@route("GET", "/instance/workers", Who.BOARD)
async def list_workers(db: Reader, query: Page) -> list[Worker]:
    """The workers and their load, by pool. Revoked ones come last."""
    return await store.listed(db, query)


@route("POST", "/instance/workers", Who.BOARD, status=201)
async def create_worker(tx: Tx, body: NewWorker) -> CreatedWorker:
    """Make a token for one worker of a pool. It is shown this once."""
    names = await store.names_in_use(tx)
    if body.name.lower() in names:
        raise Conflict(f"There is already a worker named {body.name}. Revoke it, or choose another name.")
    if len(names) >= MAX_WORKERS:
        raise Conflict(f"There can be {MAX_WORKERS} workers. Revoke one that is no longer used.")
    worker_id, token = uuid4(), "hcw_" + secrets.token_hex(24)
    await store.insert(tx, worker_id, body.name, body.pool, token_hash(token))
    record_for_instance(tx, "worker.created", "worker", worker_id, {"name": body.name, "pool": body.pool})
    return CreatedWorker(**asdict(await store.get(tx, worker_id)), token=token)


@route("DELETE", "/instance/workers/{workerId}", Who.BOARD)
async def revoke_worker(tx: Tx, worker_id: UUID) -> Worker:
    """Revoke a worker's token. Its runs are interrupted, and their work goes on at another worker of the pool."""
    worker = await store.get(tx, worker_id)
    if worker.status != "revoked":
        await store.revoke(tx, worker_id)
        record_for_instance(tx, "worker.revoked", "worker", worker_id, {"name": worker.name, "pool": worker.pool})
        tx.notify(RUNS)
    return await store.get(tx, worker_id)
