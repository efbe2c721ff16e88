"""Reading and writing single issues and their blockers."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from operator import itemgetter
from typing import Any
from uuid import UUID, uuid4

from asyncpg import Record

from headcount.base.clock import timestamp
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.sql import insert_into
from headcount.base.trees import Tree
from headcount.domain.goals.store import ISSUE_GOAL, MISSION
from headcount.domain.issues import deliverable_store, progress
from headcount.domain.issues.deliverable_store import wire_time
from headcount.domain.issues.model import FullIssue, IssueDetail
from headcount.domain.issues.waiting import AWAITED_TOOL_CALLS
from headcount.domain.workspaces.execution_store import ID_FOR_ISSUE

ISSUES = Tree(
    "issues", "parent_id", "An issue cannot be placed under itself or one of its subtasks: that would be a cycle."
)

# An issue may block, or have as children, any number of others. A reply names this many.
MAX_RELATED = 200

# The run that holds issue `i`, or else one that is running or queued on it.
ACTIVE_RUN = """(
    SELECT json_build_object('id', id, 'agentId', agent_id, 'status', status) FROM runs WHERE id = coalesce(lock.run_id,
        (SELECT id FROM runs WHERE issue_id = i.id AND finished_at IS NULL ORDER BY status DESC, seq LIMIT 1)))"""

# Asked once for a whole list, so that a company without labels does not look for them on every issue.
_USES_LABELS = "EXISTS (SELECT FROM labels WHERE company_id = $1)"
_LABELS = f"""
    CASE WHEN {_USES_LABELS} THEN to_json(array(
        SELECT json_build_object('id', l.id, 'companyId', l.company_id, 'name', l.name, 'color', l.color,
            'createdAt', {wire_time("l.created_at")}, 'updatedAt', {wire_time("l.updated_at")})
        FROM issue_labels JOIN labels l ON l.id = label_id WHERE issue_id = i.id ORDER BY l.name_key))
    ELSE '[]' END AS labels,
    CASE WHEN {_USES_LABELS} THEN array(SELECT label_id FROM issue_labels WHERE issue_id = i.id ORDER BY label_id)
    ELSE '{{}}' END AS label_ids"""

_GOAL = f"CROSS JOIN LATERAL (SELECT {ISSUE_GOAL} AS id OFFSET 0) goal"
# With this, COLUMNS give every field of Issue but its description. The company is $1.
JOINS = f"LEFT JOIN issue_locks lock ON lock.issue_id = i.id {_GOAL}"

_OWN_COLUMNS = """
    i.id, i.company_id, i.identifier, i.issue_number, i.title, i.status, i.status_version, i.priority, i.project_id,
    goal.id AS goal_id, i.own_goal_id, i.parent_id, i.assignee_agent_id, i.assignee_user_id, i.reviewer_agent_id,
    i.created_by_agent_id, i.created_by_user_id, i.origin_kind, i.origin_id, i.origin_run_id, i.requester_agent_id,
    i.requested_for_issue_id, i.request_depth, i.billing_code, i.unblock_descriptor, i.started_at, i.completed_at,
    i.cancelled_at, i.hidden_at, i.escalation_id, i.run_allowance, i.created_at, i.updated_at, i.execution_policy,
    i.checks, i.execution_state"""

_HOLDER = f"""
    lock.run_id AS checkout_run_id, lock.run_id AS execution_run_id, lock.locked_at AS execution_locked_at,
    {ACTIVE_RUN} AS active_run"""

COLUMNS = f"{_OWN_COLUMNS}, {_HOLDER}, {_LABELS}"


# The IssueRef of issue `o`.
REF = """json_build_object('id', o.id, 'identifier', o.identifier, 'title', o.title, 'status', o.status,
    'priority', o.priority, 'assigneeAgentId', o.assignee_agent_id, 'assigneeUserId', o.assignee_user_id)"""


def _refs(source: str, order: str = "o.issue_number") -> str:
    """SQL for a list of IssueRef, from a FROM clause in which the other issues are `o`."""
    return f"to_json(array(SELECT {REF} FROM {source} ORDER BY {order} LIMIT {MAX_RELATED}))"


BLOCKED_BY = _refs("issue_blockers link JOIN issues o ON o.id = link.blocker_id WHERE link.issue_id = i.id")

_ANCESTORS = f"""
    {_refs(f"({ISSUES.upward('i.parent_id')}) above JOIN issues o USING (id)", "above.depth")} AS ancestors"""
_PROJECT = f"""
    (SELECT json_build_object('id', id, 'name', name, 'status', status, 'targetDate', target_date,
            'executionPolicy', execution_policy, 'checks', checks)
        FROM projects WHERE id = i.project_id) AS project,
    CASE WHEN i.project_id IS NOT NULL THEN {ID_FOR_ISSUE} END AS execution_workspace_id"""
_GOAL_REF = """
    (SELECT json_build_object('id', id, 'title', title, 'status', status, 'level', level, 'parentId', parent_id)
        FROM goals WHERE id = goal.id) AS goal"""

_LINKS = f"""
    {_LABELS}, {BLOCKED_BY} AS blocked_by,
    {_refs("issue_blockers link JOIN issues o ON o.id = link.issue_id WHERE link.blocker_id = i.id")} AS blocks"""
_CORE = f"""
    {_OWN_COLUMNS}, {_HOLDER}, i.description, {_PROJECT}, {_GOAL_REF},
    EXISTS (SELECT FROM interactions WHERE company_id = $1 AND issue_id = i.id AND status = 'pending' OFFSET 0)
        AS has_pending_interaction"""
_ONE = f"FROM issues i {JOINS} WHERE i.company_id = $1 AND i.id = $2"
_HAS_LINKS = """EXISTS (
    SELECT FROM issue_labels WHERE issue_id = i.id UNION ALL SELECT FROM issue_blockers WHERE issue_id = i.id
    UNION ALL SELECT FROM issue_blockers WHERE blocker_id = i.id) AS has_links"""
_CORE_OF_ONE = f"SELECT {_CORE}, {_HAS_LINKS} {_ONE}"
_CORE_OF_SEVERAL = f"""
    SELECT {_CORE}, {_HAS_LINKS} FROM unnest($2::uuid[]) wanted,
        LATERAL (SELECT * FROM issues WHERE id = wanted OFFSET 0) i {JOINS} WHERE i.company_id = $1"""
_SELECT_FULL = f"SELECT {_CORE}, {_ANCESTORS}, {_LINKS}, {deliverable_store.COLUMNS_WITH_PLAN} {_ONE}"

_TOUCH = {
    afresh: f"""
        UPDATE issues SET updated_at = touch.at {f", {progress.SET_AFRESH}" if afresh else ""}
        FROM (VALUES ($1::uuid, $2::timestamptz)) touch (id, at) WHERE issues.id = touch.id"""
    for afresh in (False, True)
}

_COUNT_TO = """
    INSERT INTO issue_counters SELECT company_id, max(number)
    FROM (VALUES ($1::uuid, $2::integer)) given (company_id, number) GROUP BY company_id
    ON CONFLICT (company_id) DO UPDATE SET last_number = greatest(issue_counters.last_number, excluded.last_number)"""
_WHEN_NEW: dict[str, Any] = {"status_version": 0, "origin_kind": "manual", "checks": []}

_LISTS = ("labels", "label_ids", "blocked_by", "blocks", "ancestors")
_FULL_FIELDS = itemgetter(*FullIssue.__struct_fields__)


async def get(db: Reader, issue_id: UUID) -> IssueDetail:
    """PostgreSQL sets up every part of a query, even one that will find nothing. So the rarer parts are a second."""
    core = await db.read_ahead(_CORE_OF_SEVERAL, issue_id) or await _found(db.by_key(issue_id), _CORE_OF_ONE, issue_id)
    if parts := [part for part, is_there in ((_ANCESTORS, core["parent_id"]), (_LINKS, core["has_links"])) if is_there]:
        sql = f"SELECT {', '.join(parts)} FROM issues i WHERE i.company_id = $1 AND i.id = $2"
        return _detail_of(core, await _found(db.by_key(issue_id), sql, issue_id))
    return _detail_of(core)


async def get_full(db: Reader, issue_id: UUID) -> FullIssue:
    row = dict((await _found(db, _SELECT_FULL, issue_id)).items())
    row |= deliverable_store.read(row) | deliverable_store.read_plan(row)
    return FullIssue(*_FULL_FIELDS(row))


async def _found(db: Reader, sql: str, issue_id: UUID) -> Record:
    if row := await db.row(sql, db.company_id, issue_id):
        return row
    raise NotFound(f"There is no issue {issue_id}.")


def _detail_of(*rows: Record | Mapping[str, Any]) -> IssueDetail:
    """What the rows lack is empty."""
    known: dict[str, Any] = {name: [] for name in _LISTS}
    for row in rows:
        known.update(row.items())
    fields: Iterator[Any] = map(known.get, IssueDetail.__struct_fields__)
    return IssueDetail(*fields)


async def find_parent(db: Reader, parent_id: UUID) -> Record | None:
    """What a subtask takes from its parent."""
    sql = "SELECT project_id, billing_code, request_depth FROM issues WHERE company_id = $1 AND id = $2"
    return await db.row(sql, db.company_id, parent_id)


async def is_done_for(db: Reader, issue_id: UUID, other_id: UUID) -> bool:
    """Whether it is the other issue, or is below it or was asked for on it, however indirectly."""
    return bool(await db.value("SELECT true FROM request_line($1) WHERE id = $2", issue_id, other_id))


async def surroundings(db: Reader, issue_id: UUID) -> Record:
    """The deliverables' columns, and the rest of what a run is told besides the issue itself."""
    sql = f"""
        SELECT {deliverable_store.COLUMNS}, {_refs("issues o WHERE o.parent_id = $2")} AS children,
            {MISSION} AS mission, (SELECT count(*) FROM interactions WHERE issue_id = $2) AS interaction_count,
            (SELECT count(*) FROM comments WHERE issue_id = $2) AS total_comments,
            latest.id AS latest_comment_id, latest.created_at AS latest_comment_at
        FROM (SELECT) one LEFT JOIN (
            SELECT id, created_at FROM comments WHERE issue_id = $2 ORDER BY seq DESC LIMIT 1) latest ON true"""
    (row,) = await db.rows(sql, db.company_id, issue_id)
    return row


async def assignee_of(db: Reader, issue_id: UUID) -> UUID | None:
    agent_id: UUID | None = await db.value("SELECT assignee_agent_id FROM issues WHERE id = $1", issue_id)
    return agent_id


async def dependants(db: Reader, blocker_id: UUID) -> list[Record]:
    """The id and assignee of each issue that an agent has and this one blocks."""
    sql = """
        SELECT id, assignee_agent_id FROM issue_blockers JOIN issues ON id = issue_id
        WHERE blocker_id = $1 AND assignee_agent_id IS NOT NULL ORDER BY issue_number"""
    return await db.rows(sql, blocker_id)


async def open_ids_involving(db: Reader, agent_id: UUID) -> list[UUID]:
    sql = """
        SELECT id FROM issues WHERE (assignee_agent_id = $1 OR reviewer_agent_id = $1)
            AND status NOT IN ('done', 'cancelled') ORDER BY issue_number"""
    return await db.column(sql, agent_id)


async def planned_by(db: Reader, agent_id: UUID, origin_issue_id: UUID | None, run_id: UUID | None) -> list[UUID]:
    """Open issues that the agent made in this run, or for this issue and that have not been started."""
    sql = """
        SELECT id FROM issues WHERE company_id = $1 AND created_by_agent_id = $2 AND status NOT IN ('done', 'cancelled')
            AND (origin_run_id = $4 OR started_at IS NULL AND $3 IN (parent_id, requested_for_issue_id))
        ORDER BY issue_number"""
    return await db.column(sql, db.company_id, agent_id, origin_issue_id, run_id)


async def waiting_for_work_below(db: Reader, issue_id: UUID) -> list[UUID]:
    """The issue, its subtasks and what was asked for on them, as far as an agent would take them up."""
    sql = """
        WITH RECURSIVE below (id) AS (
            SELECT $1::uuid
            UNION SELECT i.id FROM below JOIN issues i ON below.id IN (i.parent_id, i.requested_for_issue_id))
        SELECT id FROM below JOIN issues USING (id) WHERE status IN ('todo', 'in_progress', 'blocked')
        ORDER BY issue_number DESC"""
    return await db.column(sql, issue_id)


async def person_can_work(db: Reader, user_id: str) -> bool:
    return bool(await db.value("SELECT role_in($1, $2) <> 'viewer'", db.company_id, user_id))


async def insert(tx: Tx, values: Mapping[str, Any]) -> IssueDetail:
    """The write is deferred. `values` are as they would be read back, apart from times."""
    row = {
        **_WHEN_NEW,
        "company_id": tx.company_id,
        "id": uuid4(),
        "created_at": tx.now,
        "updated_at": tx.now,
        **values,
    }
    parent_id, project_id = row.get("parent_id"), row.get("project_id")
    await tx.make_room_to_defer(parent_id)
    sql = f"""
        SELECT issue_prefix, coalesce((SELECT last_number FROM issue_counters WHERE company_id = $1), 0) AS last_number,
            goal.id AS goal_id, {_GOAL_REF}
            {f", {_ANCESTORS}" if parent_id else ""} {f", {_PROJECT}" if project_id else ""}
        FROM companies c, (SELECT $2::uuid, $3::uuid, $4::uuid, $5::uuid) i (id, own_goal_id, parent_id, project_id)
        {_GOAL} WHERE c.id = $1"""
    place = row["id"], row.get("own_goal_id"), parent_id, project_id
    if (around := await tx.by_key(parent_id).row(sql, tx.company_id, *place)) is None:
        raise NotFound(f"There is no company {tx.company_id}.")
    number = around["last_number"] + tx.times_deferred(_COUNT_TO) + 1
    row |= {"issue_number": number, "identifier": f"{around['issue_prefix']}-{number}"}
    tx.defer(_COUNT_TO, tx.company_id, number)
    tx.defer(insert_into("issues", *row), *row.values(), about=row["id"])
    times = {name: timestamp(value) for name, value in row.items() if isinstance(value, datetime)}
    return _detail_of({"has_pending_interaction": False}, row, times, around)


async def skip_to_number(tx: Tx, number: int) -> None:
    """The next issue gets it, unless the count is past it already."""
    await tx.execute(_COUNT_TO, tx.company_id, number - 1)


async def update(tx: Tx, issue_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("issues", issue_id, values, flushes=True)


def defer_update(tx: Tx, issue_id: UUID, *, afresh: bool) -> None:
    """Sets its time, and with `afresh` forgets its runs without progress."""
    tx.defer(_TOUCH[afresh], issue_id, tx.now, about=issue_id)


async def awaits_tool_call(db: Reader, issue_id: UUID) -> bool:
    return bool(await db.value(f"SELECT EXISTS (SELECT FROM issues i, {AWAITED_TOOL_CALLS} AND i.id = $1)", issue_id))


async def delete(tx: Tx, issue_id: UUID) -> None:
    await tx.execute("DELETE FROM issues WHERE id = $1", issue_id)


async def set_blockers(tx: Tx, issue_id: UUID, blocker_ids: list[UUID]) -> None:
    await tx.execute("DELETE FROM issue_blockers WHERE issue_id = $1", issue_id)
    sql = "INSERT INTO issue_blockers (company_id, issue_id, blocker_id) SELECT $1, $2, unnest($3::uuid[])"
    await tx.execute(sql, tx.company_id, issue_id, blocker_ids)


async def set_labels(tx: Tx, issue_id: UUID, label_ids: list[UUID]) -> None:
    await tx.execute("DELETE FROM issue_labels WHERE issue_id = $1", issue_id)
    sql = "INSERT INTO issue_labels (company_id, issue_id, label_id) SELECT $1, $2, unnest($3::uuid[])"
    await tx.execute(sql, tx.company_id, issue_id, label_ids)


async def waits_on(db: Reader, issue_ids: list[UUID], blocker_id: UUID) -> bool:
    """Whether any of these issues is `blocker_id` or is blocked by it, however indirectly."""
    sql = """
        WITH RECURSIVE upstream (id) AS (
            SELECT unnest($1::uuid[])
            UNION SELECT link.blocker_id FROM upstream JOIN issue_blockers link ON link.issue_id = upstream.id
        ) SELECT EXISTS (SELECT FROM upstream WHERE id = $2)"""
    return bool(await db.value(sql, issue_ids, blocker_id))
