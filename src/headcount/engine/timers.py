"""Timers. Whether one is due, and whether it has anything to do, is a query, so a skipped tick writes nothing."""

from typing import Literal
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Reply, Timestamp
from headcount.domain.agents.model import STOP_REASONS
from headcount.domain.agents.store import ACCOUNT, stop_reason
from headcount.domain.issues.waiting import WAITS_FOR, WHOSE_MOVE
from headcount.domain.runs import wake_store, wakes
from headcount.domain.runs.reasons import Reason

_SKIPS = STOP_REASONS | {
    "instance_paused": "is paused with all of Headcount",
    "agent_failing": "is held, because its runs fail",
    "already_running": "is already running",
    "account_held": "is on an account that has met its rate or quota limit",
    "run_queued": "already has a run waiting to start",
    "nothing_to_do": "has nothing to do",
}

_WAKES_WHEN_IDLE = "a.runtime_config->'heartbeat'->'wakeWhenIdle' = 'true'"

# Events that have waited for the timer, and issues that nothing else is going to move.
_BEST_WORK = f"""
    SELECT true AS has_work, work.issue_id FROM (
        SELECT w.issue_id FROM wakes w WHERE w.agent_id = a.id AND {wake_store.ready("$1", "$2")}
        UNION ALL SELECT i.id FROM issues i
        WHERE (i.assignee_agent_id = a.id AND i.status IN ('todo', 'in_progress') OR i.reviewer_agent_id = a.id)
            AND {WHOSE_MOVE} = a.id AND {WAITS_FOR} = 'stalled'
    ) work LEFT JOIN issues i ON i.id = work.issue_id
    ORDER BY (SELECT paused_at IS NOT NULL FROM projects WHERE id = i.project_id) IS TRUE, i.priority_rank,
        array_position(ARRAY['in_progress', 'in_review', 'todo'], i.status), i.issue_number
    LIMIT 1"""

_DUE_AT = """coalesce(
    (SELECT max(started_at) FROM runs WHERE agent_id = a.id), a.updated_at) + a.timer_sec * interval '1 second'"""

_TIMERS = f"""
    SELECT a.id, a.company_id, a.name, a.timer_sec, best.issue_id, {_DUE_AT} AS due_at, {_DUE_AT} <= $2 AS is_due,
        coalesce({stop_reason("$1")}, CASE
            WHEN (SELECT paused_at FROM instance) IS NOT NULL THEN 'instance_paused'
            WHEN a.escalation_id IS NOT NULL THEN 'agent_failing'
            WHEN EXISTS (SELECT FROM runs WHERE agent_id = a.id AND live) THEN 'already_running'
            WHEN EXISTS (SELECT FROM account_holds WHERE account = {ACCOUNT} AND held_until > $2) THEN 'account_held'
            WHEN EXISTS (SELECT FROM runs WHERE agent_id = a.id AND status = 'queued' AND issue_id IS NULL)
                THEN 'run_queued'
            WHEN best.has_work OR {_WAKES_WHEN_IDLE} THEN NULL
            WHEN EXISTS (SELECT FROM runs WHERE agent_id = a.id AND status = 'queued')
                OR EXISTS (SELECT FROM wakes WHERE agent_id = a.id AND run_id IS NULL) THEN 'run_queued'
            ELSE 'nothing_to_do'
        END) AS skipped
    FROM agents a JOIN companies c ON c.id = a.company_id LEFT JOIN LATERAL ({_BEST_WORK}) best ON true"""


class Timer(Reply):
    state: Literal["off", "waiting", "skipping"]
    interval_sec: int | None
    # An interval after the agent's last run. While that is in the past, it runs as soon as nothing skips it.
    due_at: Timestamp | None
    skip_reason: str | None
    message: str


async def describe(db: Reader, agent_id: UUID) -> Timer:
    (row,) = await db.rows(f"{_TIMERS} WHERE a.id = $3", db.day, db.now, agent_id)
    if row["timer_sec"] is None:
        return Timer("off", None, None, None, f"{row['name']} has no timer, and wakes on events alone.")
    if skipped := row["skipped"]:
        message = f"Ticks are skipped, at no cost, because {row['name']} {_SKIPS[skipped]}."
        return Timer("skipping", row["timer_sec"], row["due_at"], skipped, message)
    return Timer("waiting", row["timer_sec"], row["due_at"], None, f"{row['name']} will run at its next tick.")


async def due(db: Reader) -> list[Record]:
    # Most agents are idle, and this rules them out without a look at each.
    may_have_work = f"""{_WAKES_WHEN_IDLE}
        OR a.id IN (SELECT {WHOSE_MOVE} FROM issues i WHERE status IN ('todo', 'in_progress', 'in_review'))
        OR a.id IN (SELECT agent_id FROM wakes WHERE run_id IS NULL)"""
    sql = f"""
        SELECT id, company_id FROM (
            {_TIMERS} WHERE a.timer_sec IS NOT NULL AND a.standing = 'active' AND ({may_have_work}) AND {_DUE_AT} <= $2
        ) timer WHERE skipped IS NULL"""
    return await db.rows(sql, db.day, db.now)


async def fire(tx: Tx, agent_id: UUID) -> None:
    timer = await tx.row(f"{_TIMERS} WHERE a.id = $3", tx.day, tx.now, agent_id)
    if timer and timer["is_due"] and not timer["skipped"]:
        issue_id = timer["issue_id"]
        await wakes.queue_waiting(tx, by_timer=True, agent_id=agent_id, **({"issue_id": issue_id} if issue_id else {}))
        await wakes.wake(tx, agent_id, issue_id, Reason.TIMER)
