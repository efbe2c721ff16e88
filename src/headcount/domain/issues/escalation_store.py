from collections.abc import Mapping
from datetime import timedelta
from typing import Literal, TypedDict
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page, Reply, Timestamp
from headcount.domain.agents.store import can_be_asked
from headcount.domain.issues.waiting import WHOSE_MOVE

EscalationKind = Literal["blocked", "help", "failed", "setup"]

# How long an agent that is asked may take to start looking.
TIME_TO_ANSWER = timedelta(minutes=30)


class HeldIssue(TypedDict):
    id: str
    identifier: str
    title: str


class Escalation(Reply):
    id: UUID
    company_id: UUID
    kind: EscalationKind
    detail: str
    # The issue where it is discussed, the agent that is stuck there, and the run that showed it.
    agent_id: UUID
    agent_name: str
    issue_id: UUID | None
    issue_identifier: str | None
    run_id: UUID | None
    asked_agent_id: UUID | None
    asked_agent_name: str | None
    # It is in the board's inbox.
    with_board: bool
    asked_at: Timestamp
    # What it holds up: the first 20 issues and how many there are, and agents whose runs are held.
    issues: list[HeldIssue]
    issue_count: int
    held_agent_ids: list[UUID]
    resolved_at: Timestamp | None
    created_at: Timestamp


# The issues that escalation `e` holds up, itself or by holding their agent's runs.
_HELD_ISSUES = """(
    SELECT id FROM issues WHERE escalation_id = e.id UNION
    SELECT issue_id FROM runs WHERE status = 'queued' AND issue_id IS NOT NULL
        AND agent_id IN (SELECT id FROM agents WHERE escalation_id = e.id))"""

ISSUE_COUNT = f"(SELECT count(*) FROM {_HELD_ISSUES} held)"

_SELECT = f"""
    SELECT e.id, e.company_id, e.kind, e.detail, e.agent_id, a.name AS agent_name, e.issue_id, e.run_id,
        i.identifier AS issue_identifier, e.asked_agent_id, asked.name AS asked_agent_name, e.with_board, e.asked_at,
        e.resolved_at, e.created_at, {ISSUE_COUNT} AS issue_count,
        array(SELECT id FROM agents WHERE escalation_id = e.id ORDER BY seq) AS held_agent_ids,
        to_json(array(SELECT json_build_object('id', id, 'identifier', identifier, 'title', left(title, 200))
            FROM issues WHERE id IN {_HELD_ISSUES} ORDER BY issue_number LIMIT 20)) AS issues
    FROM escalations e JOIN agents a ON a.id = e.agent_id LEFT JOIN issues i ON i.id = e.issue_id
    LEFT JOIN agents asked ON asked.id = e.asked_agent_id
    WHERE e.company_id = $1"""


async def get(db: Reader, escalation_id: UUID) -> Escalation:
    if found := await db.load(Escalation, f"{_SELECT} AND e.id = $2", db.company_id, escalation_id):
        return found
    raise NotFound(f"There is no escalation {escalation_id}.")


async def list_open(db: Reader, page: Page) -> list[Escalation]:
    sql = f"{_SELECT} AND e.resolved_at IS NULL ORDER BY e.seq LIMIT $2 OFFSET $3"
    return await db.load_all(Escalation, sql, db.company_id, page.limit, page.offset)


async def open_for(db: Reader, cause: str) -> UUID | None:
    sql = "SELECT id FROM escalations WHERE company_id = $1 AND cause = $2 AND resolved_at IS NULL"
    found: UUID | None = await db.value(sql, db.company_id, cause)
    return found


async def asked_of(db: Reader, agent_id: UUID, issue_id: UUID) -> list[Escalation]:
    sql = f"{_SELECT} AND e.resolved_at IS NULL AND e.asked_agent_id = $2 AND e.issue_id = $3 ORDER BY e.seq LIMIT 5"
    return await db.load_all(Escalation, sql, db.company_id, agent_id, issue_id)


async def open_on(db: Reader, issue_id: UUID, holding_it: UUID | None) -> list[Escalation]:
    sql = f"{_SELECT} AND e.resolved_at IS NULL AND (e.issue_id = $2 OR e.id = $3) ORDER BY e.seq LIMIT 5"
    return await db.load_all(Escalation, sql, db.company_id, issue_id, holding_it)


async def held_issue_ids(db: Reader, escalation_id: UUID) -> list[UUID]:
    sql = f"""
        SELECT i.id FROM escalations e JOIN issues i ON i.id IN {_HELD_ISSUES} WHERE e.id = $1 ORDER BY issue_number"""
    return await db.column(sql, escalation_id)


def _work_for(agents: str, issue: str = "true") -> str:
    return f"""(
        EXISTS (SELECT FROM runs WHERE (live OR status = 'queued') AND company_id = e.company_id
            AND {agents} AND {issue})
        OR EXISTS (SELECT FROM wakes WHERE run_id IS NULL AND company_id = e.company_id AND {agents} AND {issue}))"""


# An agent that is not set up stays held with no work, since the next would fail too. One that only failed does not.
_IS_OVER = f"""NOT EXISTS (SELECT FROM issues WHERE escalation_id = e.id) AND NOT EXISTS (
    SELECT FROM agents held WHERE held.escalation_id = e.id
        AND (e.kind = 'setup' OR {_work_for("agent_id = held.id")}))"""

# Those who could answer have had their turn. On a blocked issue, that includes its agent reading the answer.
_IS_UNANSWERED = f"""e.asked_agent_id IS NOT NULL
    AND NOT EXISTS (SELECT FROM runs WHERE live AND issue_id = e.issue_id) AND (
        e.asked_at < $3 OR NOT {can_be_asked("$2")}
        OR NOT {_work_for("(agent_id = a.id OR e.kind = 'blocked')", "issue_id = e.issue_id")})"""


_LAID_DOWN = "('backlog', 'done', 'cancelled')"

_NEXT_VENUE = f"""(
    SELECT id FROM issues WHERE id IN {_HELD_ISSUES} AND status NOT IN {_LAID_DOWN}
    ORDER BY escalation_id IS DISTINCT FROM e.id, issue_number LIMIT 1)"""

# The issue where it is discussed has left it, or was deleted. Only the board can be asked about no issue at all.
_MUST_MOVE = f"""CASE WHEN e.issue_id IS NULL THEN EXISTS (SELECT FROM issues WHERE escalation_id = e.id)
    WHEN EXISTS (SELECT FROM issues WHERE id = e.issue_id AND escalation_id IS DISTINCT FROM e.id
        AND (status IN {_LAID_DOWN} OR NOT EXISTS (SELECT FROM agents WHERE escalation_id = e.id)))
    THEN e.asked_agent_id IS NULL OR {_NEXT_VENUE} IS NOT NULL ELSE false END"""


async def due(db: Reader, company_id: UUID | None) -> list[Record]:
    """Open escalations that are over, must move to another issue, or must go up a level."""
    sql = f"""
        SELECT e.id, e.company_id, {_IS_OVER} AS is_over, {_MUST_MOVE} AS must_move
        FROM escalations e JOIN companies c ON c.id = e.company_id LEFT JOIN agents a ON a.id = e.asked_agent_id
        WHERE e.resolved_at IS NULL AND e.company_id = coalesce($1, e.company_id)
            AND ({_IS_OVER} OR {_MUST_MOVE} OR {_IS_UNANSWERED})
        ORDER BY e.seq"""
    return await db.rows(sql, company_id, db.day, db.now - TIME_TO_ANSWER)


async def is_over(db: Reader, escalation_id: UUID) -> bool:
    sql = f"SELECT {_IS_OVER} FROM escalations e WHERE id = $1 AND resolved_at IS NULL"
    return bool(await db.value(sql, escalation_id))


async def next_venue(db: Reader, escalation_id: UUID) -> Record | None:
    """If it must move: the `issue_id` to move to, which may be null, and the `agent_id` that is stuck there."""
    sql = f"""
        SELECT i.id AS issue_id, CASE WHEN i.escalation_id = e.id THEN {WHOSE_MOVE} END AS agent_id
        FROM escalations e LEFT JOIN issues i ON i.id = {_NEXT_VENUE}
        WHERE e.id = $1 AND e.resolved_at IS NULL AND {_MUST_MOVE}"""
    return await db.row(sql, escalation_id)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("escalations", {**values, "asked_at": tx.now, "updated_at": tx.now})


async def update(tx: Tx, escalation_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("escalations", escalation_id, values)
