"""The wakes table."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.sql import Conditions
from headcount.domain.agents.store import IS_EXTERNAL, TAKES_EVENTS, stop_reason
from headcount.domain.runs.observed import trace_wake
from headcount.domain.runs.reasons import Reason, Situation

WAKES = "wakes w JOIN agents a ON a.id = w.agent_id JOIN companies c ON c.id = w.company_id"

_SITUATIONS = f"""
    SELECT w.id AS wake_id, w.run_id, w.agent_id, w.issue_id, w.reason, w.superseded,
        w.after_run_id IS NOT NULL AS waited_for_a_run,
        a.standing <> 'terminated' AND ({TAKES_EVENTS} OR a.timer_sec IS NOT NULL)
            AND may_see(a.permissions, i.project_id) AS agent_takes_wakes,
        {IS_EXTERNAL} AS agent_is_external,
        i.status, i.assignee_agent_id, i.reviewer_agent_id,
        EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id) AS has_open_blockers,
        EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id AND status = 'cancelled') AS has_cancelled_blockers,
        EXISTS (SELECT FROM issues WHERE parent_id = i.id AND status NOT IN ('done', 'cancelled')) AS has_open_children,
        i.unblock_descriptor IS NOT NULL AND i.unblock_descriptor->'owner'->'agentId' IS NULL AS parked,
        i.escalation_id IS NOT NULL AS awaits_answer,
        EXISTS (SELECT FROM interactions WHERE company_id = c.id AND issue_id = i.id AND status = 'pending'
            AND created_by_agent_id = a.id) AS has_asked,
        w.reason = '{Reason.ESCALATED}' AND EXISTS (SELECT FROM escalations WHERE company_id = c.id
            AND resolved_at IS NULL AND issue_id = i.id AND asked_agent_id = a.id) AS is_asked_for_help
    FROM {WAKES} LEFT JOIN issues i ON i.id = w.issue_id"""


@dataclass(frozen=True)
class Again:
    """On what terms a run's work is taken up again."""

    attempt: int = 1
    # None leaves each wake as free as it was.
    free: bool | None = False
    not_before: datetime | None = None
    after_run_id: UUID | None = None


# Of the wakes that share a run, the first in this order gives it its chain.
CHAIN_ORDER = f"chain_by_person DESC, reason = '{Reason.TIMER}', chain_started_at DESC, seq DESC"
# The columns that a run takes from its wakes.
_TAKEN = "chain_id, attempt, free, status_only, escalation_only, spares_issue"
_FROM_WAKES = f"""
    (array_agg(chain_id ORDER BY {CHAIN_ORDER}))[1], max(attempt), bool_and(free),
    bool_and(reason = '{Reason.REMINDER}'), bool_and(reason = '{Reason.ESCALATED}'),
    bool_and(reason = '{Reason.ESCALATED}' OR reason = '{Reason.MENTIONED}' AND user_id IS NOT NULL)"""


def ready(day: str, now: str) -> str:
    """SQL for wake `w`. A terminated agent's wakes count as ready, so that they are looked at and dropped."""
    return f"""w.run_id IS NULL AND coalesce({stop_reason(day)}, 'terminated') = 'terminated'
        AND coalesce(w.not_before <= {now}, true)
        AND NOT EXISTS (SELECT FROM runs WHERE id = w.after_run_id AND live)"""


NEEDS_NO_TIMER = f"({TAKES_EVENTS} OR a.timer_sec IS NULL OR a.standing = 'terminated')"


async def insert(tx: Tx, values: Mapping[str, object], cause: UUID | None) -> UUID:
    """It joins the chain of the run that caused it. With no cause, it starts one."""
    sql = (
        f"SELECT chain_id, chain_by_person, chain_started_at::text FROM wakes WHERE run_id = $1 ORDER BY {CHAIN_ORDER}"
    )
    if inherited := await tx.row(sql, cause) if cause else None:
        chain = {**inherited, "chain_started_at": datetime.fromisoformat(inherited["chain_started_at"])}
    else:
        person = tx.actor.user_id
        chain = {
            "chain_id": tx.trigger_id,
            "chain_by_person": bool(person),
            "chain_started_at": tx.now,
            "user_id": person,
        }
    traceparent = await trace_wake(tx, values, cause)
    row = {**values, **chain, "caused_by_run_id": cause, "traceparent": traceparent}
    return await tx.insert("wakes", row, flushes=True)


async def ready_to_queue(db: Reader, only: Mapping[str, UUID], *, by_timer: bool) -> list[Situation]:
    where = Conditions(db.company_id, db.day, db.now)
    for column, value in only.items():
        where.given(f"w.{column} = {{0}}", value)
    if not by_timer:
        where.add(NEEDS_NO_TIMER)
    sql = f"{_SITUATIONS} WHERE w.company_id = $1 AND {ready('$2', '$3')} AND {where} ORDER BY w.seq"
    return await db.load_all(Situation, sql, *where.args)


async def agents_with_ready_wakes(db: Reader) -> list[Record]:
    sql = f"SELECT DISTINCT a.id, a.company_id FROM {WAKES} WHERE {ready('$1', '$2')} AND {NEEDS_NO_TIMER}"
    return await db.rows(sql, db.day, db.now)


async def for_run(db: Reader, run_id: UUID, agent_id: UUID, issue_id: UUID | None) -> list[Situation]:
    """Its own, and those that were only biding their time until a run like this."""
    sql = f"""{_SITUATIONS} WHERE w.id IN (
        SELECT id FROM wakes WHERE run_id = $1 UNION ALL
        SELECT id FROM wakes
        WHERE run_id IS NULL AND agent_id = $2 AND issue_id IS NOT DISTINCT FROM $3 AND not_before IS NOT NULL)"""
    return await db.load_all(Situation, sql, run_id, agent_id, issue_id)


async def waiting_ids(db: Reader, agent_id: UUID, issue_id: UUID) -> list[UUID]:
    sql = "SELECT id FROM wakes WHERE run_id IS NULL AND agent_id = $1 AND issue_id = $2"
    return await db.column(sql, agent_id, issue_id)


async def reasons_of(db: Reader, run_id: UUID) -> list[str]:
    return await db.column("SELECT DISTINCT reason FROM wakes WHERE run_id = $1", run_id)


async def queued_on_issue(db: Reader, issue_id: UUID) -> list[Situation]:
    sql = f"{_SITUATIONS} WHERE w.run_id IN (SELECT id FROM runs WHERE issue_id = $1 AND status = 'queued')"
    return await db.load_all(Situation, sql, issue_id)


async def queue(tx: Tx, wake_ids: list[UUID], agent_id: UUID, issue_id: UUID | None) -> tuple[UUID, bool]:
    """Give these wakes to the one queued run of their agent and issue. Gives that run, and whether it is new."""
    sql = f"""
        WITH run AS (
            INSERT INTO runs (id, company_id, agent_id, issue_id, status, created_at, updated_at, {_TAKEN})
            SELECT $2, $3, $4, $5, 'queued', $6, $6, {_FROM_WAKES} FROM wakes WHERE id = ANY($1)
            ON CONFLICT (agent_id, issue_id) WHERE status = 'queued' DO UPDATE SET updated_at = $6 RETURNING id
        ), joined AS (UPDATE wakes SET run_id = (TABLE run) WHERE id = ANY($1))
        TABLE run"""
    run_id = await tx.value(sql, wake_ids, new_id := uuid4(), tx.company_id, agent_id, issue_id, tx.now)
    if run_id != new_id:
        await attach(tx, [], run_id)
    return run_id, run_id == new_id


async def attach(tx: Tx, wake_ids: list[UUID], run_id: UUID) -> None:
    """Give these wakes to a queued run, and bring what it takes from all of its wakes up to date."""
    sql = f"""
        WITH joined AS (UPDATE wakes SET run_id = $2 WHERE id = ANY($1))
        UPDATE runs SET ({_TAKEN}) = (SELECT {_FROM_WAKES} FROM wakes WHERE run_id = $2 OR id = ANY($1))
        WHERE id = $2"""
    await tx.execute(sql, wake_ids, run_id)


async def delete(tx: Tx, wake_ids: list[UUID]) -> None:
    if wake_ids:
        await tx.execute("DELETE FROM wakes WHERE id = ANY($1)", wake_ids)


async def supersede(tx: Tx, agent_id: UUID, issue_id: UUID, reasons: tuple[Reason, ...]) -> None:
    """Void the wakes with these reasons that no run has been handed yet."""
    sql = """
        UPDATE wakes SET superseded = true WHERE agent_id = $1 AND issue_id = $2 AND reason = ANY($3)
            AND (run_id IS NULL OR (SELECT status FROM runs WHERE id = wakes.run_id) = 'queued')"""
    await tx.execute(sql, agent_id, issue_id, reasons)


async def copy_as_waiting(tx: Tx, run_id: UUID, again: Again) -> None:
    same = """company_id, agent_id, issue_id, reason, weight, stated_reason, source, trigger_detail, comment_id,
        payload, fresh_session, superseded, idempotency_key, caused_by_run_id, user_id, chain_id,
        chain_by_person, chain_started_at, created_at, traceparent"""
    sql = f"""
        INSERT INTO wakes (id, retry_of_run_id, attempt, free, not_before, after_run_id, {same})
        SELECT gen_random_uuid(), run_id, $2, coalesce($3, free), $4, coalesce($5, after_run_id), {same}
        FROM wakes WHERE run_id = $1 ORDER BY seq"""
    await tx.execute(sql, run_id, again.attempt, again.free, again.not_before, again.after_run_id)


async def delete_waiting_on_issue(tx: Tx, issue_id: UUID) -> None:
    await tx.execute("DELETE FROM wakes WHERE issue_id = $1 AND run_id IS NULL", issue_id)


async def delete_waiting_in_chain(tx: Tx, chain_id: UUID) -> None:
    sql = "DELETE FROM wakes WHERE company_id = $1 AND run_id IS NULL AND chain_id = $2"
    await tx.execute(sql, tx.company_id, chain_id)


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
