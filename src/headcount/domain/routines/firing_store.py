"""The record of firings."""

from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.issues.store import REF
from headcount.domain.routines.model import RoutineRun

# Of issue `o`. Whether a run is live on it makes no difference.
IS_ACTIVE = "o.origin_kind = 'routine_execution' AND o.status NOT IN ('done', 'cancelled')"


def _select(payload: str = "f.trigger_payload") -> str:
    ended = "CASE WHEN f.status = 'issue_created' THEN coalesce(o.completed_at, o.cancelled_at) ELSE f.created_at END"
    return f"""
        SELECT f.id, f.company_id, routine_id, routine_revision_id, trigger_id, source, scheduled_for, slot_count,
            idempotency_key, dispatch_fingerprint, linked_issue_id, coalesced_into_run_id, {payload} AS trigger_payload,
            f.created_at, f.created_at AS triggered_at, {ended} AS completed_at,
            coalesce({ended}, f.created_at) AS updated_at, CASE WHEN o.id IS NOT NULL THEN {REF} END AS linked_issue,
            CASE WHEN f.status <> 'issue_created' THEN f.status WHEN o.status = 'done' THEN 'completed'
                WHEN o.status = 'cancelled' THEN 'failed' ELSE f.status END AS status,
            CASE WHEN f.status = 'issue_created' AND o.status = 'cancelled' THEN 'Its task was cancelled.'
                ELSE failure_reason END AS failure_reason
        FROM routine_runs f LEFT JOIN issues o ON o.id = f.linked_issue_id"""


async def get(db: Reader, firing_id: UUID) -> RoutineRun:
    if firing := await db.load(RoutineRun, f"{_select()} WHERE f.id = $1", firing_id):
        return firing
    raise NotFound(f"There is no routine run {firing_id}.")


async def of_routine(db: Reader, routine_id: UUID, page: Page, *, with_payloads: bool = True) -> list[RoutineRun]:
    select = _select() if with_payloads else _select("NULL::jsonb")
    sql = f"{select} WHERE routine_id = $1 ORDER BY f.seq DESC LIMIT $2 OFFSET $3"
    return await db.load_all(RoutineRun, sql, routine_id, page.limit, page.offset)


async def latest_of(db: Reader, routine_ids: list[UUID]) -> dict[UUID, RoutineRun]:
    sql = f"""SELECT last.* FROM unnest($1::uuid[]) wanted,
        LATERAL ({_select("NULL::jsonb")} WHERE routine_id = wanted ORDER BY f.seq DESC LIMIT 1) last"""
    return {firing.routine_id: firing for firing in await db.load_all(RoutineRun, sql, routine_ids)}


async def with_key(db: Reader, routine_id: UUID, trigger_id: UUID | None, key: str) -> RoutineRun | None:
    """One that failed may be tried again."""
    sql = f"""{_select()} WHERE routine_id = $1 AND idempotency_key = $3 AND trigger_id IS NOT DISTINCT FROM $2
        AND f.status <> 'failed'"""
    return await db.load(RoutineRun, sql, routine_id, trigger_id, key)


async def has_signature(db: Reader, trigger_id: UUID, signature: bytes) -> bool:
    sql = "SELECT true FROM routine_runs WHERE trigger_id = $1 AND signature = $2"
    return bool(await db.value(sql, trigger_id, signature))


async def time_of_earlier(db: Reader, trigger_id: UUID, how_many_back: int) -> datetime | None:
    sql = "SELECT created_at FROM routine_runs WHERE trigger_id = $1 ORDER BY seq DESC LIMIT 1 OFFSET $2"
    time = await db.value(sql, trigger_id, how_many_back - 1)
    return datetime.fromisoformat(time) if time else None


async def last_slot(db: Reader, trigger_id: UUID) -> datetime | None:
    sql = "SELECT max(scheduled_for) FROM routine_runs WHERE trigger_id = $1 AND scheduled_for IS NOT NULL"
    time = await db.value(sql, trigger_id)
    return datetime.fromisoformat(time) if time else None


async def active(db: Reader, routine_id: UUID) -> list[Record]:
    """The firings whose issues are still open, newest first."""
    sql = f"""
        SELECT f.id, f.dispatch_fingerprint, o.id AS issue_id, o.identifier
        FROM issues o JOIN routine_runs f ON f.linked_issue_id = o.id AND f.status = 'issue_created'
        WHERE o.origin_id = $1 AND {IS_ACTIVE} ORDER BY f.seq DESC"""
    return await db.rows(sql, str(routine_id))


async def insert(tx: Tx, values: Mapping[str, object]) -> None:
    await tx.insert("routine_runs", values)
