"""What only external runs and runs that report back have: a key, a last sign of life, and a report."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import msgspec
from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.domain.runs.model import RunReport

SILENCE = timedelta(minutes=15)

# For live external run `r` with key `k`: why it is over, or null. $1 is the time before which it has been silent for
# too long. Nobody could reach host $2 before it started, so silence is counted from then at the earliest.
_ENDING = """CASE WHEN r.status <> 'running' THEN 'ended' WHEN k.revoked_at IS NOT NULL THEN 'revoked'
    WHEN greatest(r.heard_at, (SELECT started_at FROM hosts WHERE id = $2)) <= $1 THEN 'silent' END"""
_LIVE = "runs r JOIN credentials k ON k.id = r.key_id WHERE r.live"


async def over(db: Reader, host_id: UUID) -> list[Record]:
    sql = f"SELECT r.id, r.company_id FROM {_LIVE} AND {_ENDING} IS NOT NULL"
    return await db.rows(sql, db.now - SILENCE, host_id)


async def ending(db: Reader, host_id: UUID, run_id: UUID) -> str | None:
    why: str | None = await db.value(f"SELECT {_ENDING} FROM {_LIVE} AND r.id = $3", db.now - SILENCE, host_id, run_id)
    return why


async def ended_but_live(db: Reader, agent_id: UUID) -> list[UUID]:
    return await db.column(f"SELECT r.id FROM {_LIVE} AND r.agent_id = $1 AND r.status <> 'running'", agent_id)


async def hear(db: Reader, run_id: UUID) -> bool:
    """Note a sign of life, and say whether the run is going on with no issue. One statement, which needs no lock."""
    sql = """
        UPDATE runs SET heard_at = $2 WHERE id = $1 AND status = 'running'
        RETURNING NOT EXISTS (SELECT FROM issue_locks WHERE run_id = $1)"""
    return bool(await db.value(sql, run_id, db.now))


async def mark_checkout(tx: Tx, issue_id: UUID, idempotency_key: str) -> None:
    await tx.execute("UPDATE issue_locks SET idempotency_key = $2 WHERE issue_id = $1", issue_id, idempotency_key)


async def is_same_checkout(db: Reader, issue_id: UUID, idempotency_key: str | None) -> bool:
    sql = "SELECT idempotency_key = $2 FROM issue_locks WHERE issue_id = $1"
    return bool(await db.value(sql, issue_id, idempotency_key))


@dataclass(frozen=True)
class Reported:
    report: RunReport
    # The issues that the run held when it reported.
    held: list[UUID]


async def keep_report(tx: Tx, run_id: UUID, reported: Reported) -> None:
    await tx.update("runs", run_id, {"report": reported})


async def report_of(db: Reader, run_id: UUID) -> Reported | None:
    stored = await db.value("SELECT report FROM runs WHERE id = $1", run_id)
    return msgspec.convert(stored, Reported) if stored else None
