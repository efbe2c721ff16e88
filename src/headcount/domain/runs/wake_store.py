"""The wakes table."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from uuid import UUID, uuid4

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.sql import Conditions
from headcount.domain.agents.store import stop_reason
from headcount.domain.runs.reasons import Reason, Situation

_WAKES = "wakes w JOIN agents a ON a.id = w.agent_id JOIN companies c ON c.id = w.company_id"

_SITUATIONS = f"""
    SELECT w.id AS wake_id, w.run_id, w.agent_id, w.issue_id, w.reason, w.superseded,
        w.after_run_id IS NOT NULL AS waited_for_a_run,
        a.standing <> 'terminated' AND a.runtime_config->'heartbeat'->'wakeOnDemand' <> 'false' AS agent_takes_wakes,
        i.status, i.assignee_agent_id, i.reviewer_agent_id,
        EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id) AS has_open_blockers,
        EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id AND status = 'cancelled') AS has_cancelled_blockers,
        EXISTS (SELECT FROM issues WHERE parent_id = i.id AND status NOT IN ('done', 'cancelled')) AS has_open_children,
        i.unblock_descriptor IS NOT NULL AND i.unblock_descriptor->'owner'->'agentId' IS NULL AS parked
    FROM {_WAKES} LEFT JOIN issues i ON i.id = w.issue_id"""


def _ready(month: str) -> str:
    """A terminated agent's wakes count as ready, so that they are looked at and dropped."""
    return f"""w.run_id IS NULL AND coalesce({stop_reason(month)}, 'terminated') = 'terminated'
        AND NOT EXISTS (SELECT FROM runs WHERE id = w.after_run_id AND live)"""


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    cause = tx.actor.run_id
    sql = "SELECT chain_id FROM wakes WHERE run_id = $1 ORDER BY weight DESC, seq DESC LIMIT 1"
    chain_id = await tx.value(sql, cause) if cause else uuid4()
    return await tx.insert("wakes", {**values, "caused_by_run_id": cause, "chain_id": chain_id})


async def ready_to_queue(db: Reader, only: Mapping[str, UUID]) -> list[Situation]:
    where = Conditions(db.company_id, db.month)
    for column, value in only.items():
        where.given(f"w.{column} = {{0}}", value)
    sql = f"{_SITUATIONS} WHERE w.company_id = $1 AND {_ready('$2')} AND {where} ORDER BY w.seq"
    return await db.load_all(Situation, sql, *where.args)


async def companies_with_ready_wakes(db: Reader, month: date) -> list[UUID]:
    return await db.column(f"SELECT DISTINCT w.company_id FROM {_WAKES} WHERE {_ready('$1')}", month)


async def of_run(db: Reader, run_id: UUID) -> list[Situation]:
    return await db.load_all(Situation, f"{_SITUATIONS} WHERE w.run_id = $1", run_id)


async def queued_on_issue(db: Reader, issue_id: UUID) -> list[Situation]:
    sql = f"{_SITUATIONS} WHERE w.run_id IN (SELECT id FROM runs WHERE issue_id = $1 AND status = 'queued')"
    return await db.load_all(Situation, sql, issue_id)


async def attach(tx: Tx, wake_ids: list[UUID], run_id: UUID) -> None:
    await tx.execute("UPDATE wakes SET run_id = $2 WHERE id = ANY($1)", wake_ids, run_id)


async def delete(tx: Tx, wake_ids: list[UUID]) -> None:
    if wake_ids:
        await tx.execute("DELETE FROM wakes WHERE id = ANY($1)", wake_ids)


async def supersede(tx: Tx, agent_id: UUID, issue_id: UUID, reasons: tuple[Reason, ...]) -> None:
    """Void the wakes with these reasons that no run has been handed yet."""
    sql = """
        UPDATE wakes SET superseded = true WHERE agent_id = $1 AND issue_id = $2 AND reason = ANY($3)
            AND (run_id IS NULL OR (SELECT status FROM runs WHERE id = wakes.run_id) = 'queued')"""
    await tx.execute(sql, agent_id, issue_id, reasons)


async def copy_as_waiting(tx: Tx, run_id: UUID) -> None:
    same = """company_id, agent_id, issue_id, reason, weight, stated_reason, source, trigger_detail, comment_id,
        payload, fresh_session, superseded, idempotency_key, caused_by_run_id, after_run_id, chain_id, created_at"""
    sql = f"""
        INSERT INTO wakes (id, retry_of_run_id, {same})
        SELECT gen_random_uuid(), run_id, {same} FROM wakes WHERE run_id = $1 ORDER BY seq"""
    await tx.execute(sql, run_id)


async def unfinished_run_with_key(db: Reader, agent_id: UUID, key: str) -> UUID | None:
    sql = """
        SELECT r.id FROM runs r JOIN wakes w ON w.run_id = r.id
        WHERE r.company_id = $1 AND (r.live OR r.status = 'queued') AND r.finished_at IS NULL
            AND r.agent_id = $2 AND w.idempotency_key = $3"""
    run_id: UUID | None = await db.value(sql, db.company_id, agent_id, key)
    return run_id


@dataclass(frozen=True)
class Delivery:
    """A wake as its run is told of it."""

    reason: str
    stated_reason: str | None
    payload: JsonObject | None
    comment_id: UUID | None
    comment_author: str | None
    comment_body: str | None
    comment_anchor: JsonObject | None
    created_at: str
    # Over all the run's wakes, also those past the limit.
    total: int
    fresh_session: bool


async def deliveries(db: Reader, run_id: UUID, limit: int, comment_chars: int) -> list[Delivery]:
    """The newest of a run's wakes, newest first."""
    sql = """
        SELECT w.reason, w.stated_reason, w.payload, w.comment_id, w.created_at, w.total,
            w.any_fresh AS fresh_session, coalesce(a.name, u.name) AS comment_author, left(c.body, $3) AS comment_body,
            c.anchor AS comment_anchor
        FROM (
            SELECT *, count(*) OVER () AS total, bool_or(fresh_session) OVER () AS any_fresh
            FROM wakes WHERE run_id = $1 ORDER BY seq DESC LIMIT $2
        ) w LEFT JOIN comments c ON c.id = w.comment_id
        LEFT JOIN agents a ON a.id = c.author_agent_id LEFT JOIN users u ON u.id = c.author_user_id
        ORDER BY w.seq DESC"""
    return await db.load_all(Delivery, sql, run_id, limit, comment_chars)
