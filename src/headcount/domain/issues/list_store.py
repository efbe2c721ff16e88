"""Lists of issues: the filtered list, and an agent's inbox."""

from typing import get_args
from uuid import UUID

from asyncpg import Record
from msgspec.structs import replace

from headcount.base.database import Reader
from headcount.base.errors import Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import Page, camel
from headcount.base.references import keep_in_sight
from headcount.base.sql import Conditions
from headcount.domain.goals.store import ISSUE_GOAL
from headcount.domain.issues import index_store
from headcount.domain.issues.model import InboxIssue, IssueFilter, ListedIssue, Priority
from headcount.domain.issues.statuses import STATUSES
from headcount.domain.issues.store import ACTIVE_RUN, BLOCKED_BY, COLUMNS, ISSUES, JOINS

LISTED_DESCRIPTION_CHARS = 1200

# Bytes are known at once, and characters have to be counted.
_MAY_BE_LONG = f"octet_length(i.description) > {LISTED_DESCRIPTION_CHARS}"
_SHORT_DESCRIPTION = f"""
    CASE WHEN {_MAY_BE_LONG} THEN left(i.description, {LISTED_DESCRIPTION_CHARS}) ELSE i.description END AS description,
    CASE WHEN {_MAY_BE_LONG} THEN substr(i.description, {LISTED_DESCRIPTION_CHARS + 1}, 1) <> '' ELSE false END
        AS description_truncated"""

_OWN_COST = "(SELECT coalesce(sum(cost_micros), 0)::bigint FROM cost_events WHERE issue_id = i.id)"

_ORDERS = {
    "priority": "i.priority_rank, i.updated_at {0}, i.issue_number {0}",
    "updated": "i.updated_at {0}, i.issue_number {0}",
    "created": "i.issue_number {0}",
}

_INBOX_ORDER = "array_position(ARRAY['in_progress', 'in_review', 'todo'], i.status), i.priority_rank, i.issue_number"
# Of agent $2. The company is hidden from the planner, which might otherwise walk all of its issues.
_INBOX = f"""issues i WHERE (i.company_id = $1) IS TRUE
    AND (i.assignee_agent_id = $2 AND i.status IN ('todo', 'in_progress', 'blocked') OR i.reviewer_agent_id = $2)
    ORDER BY {_INBOX_ORDER}"""


async def by_ids(db: Reader, issue_ids: list[UUID]) -> list[ListedIssue]:
    """Of up to 1,000, oldest first."""
    wanted = IssueFilter(limit=1000, include_hidden=True, sort_field="created", sort_dir="asc")
    return await search(db, replace(wanted, ids=",".join(map(str, issue_ids)))) if issue_ids else []


async def search(db: Reader, wanted: IssueFilter) -> list[ListedIssue]:
    where = _conditions(db, wanted)
    order = _ORDERS[wanted.sort_field].format(wanted.sort_dir)
    if wanted.q and wanted.q.strip():
        await index_store.restrict(db, where, wanted.q, order, wanted.offset + wanted.limit)
    sql = f"""
        SELECT {COLUMNS}, i.updated_at AS last_activity_at,
            {_SHORT_DESCRIPTION}
            {f", {BLOCKED_BY} AS blocked_by" if wanted.include_blocked_by else ""}
            {f", {_OWN_COST} AS cost_micros" if wanted.include_cost else ""}
        FROM (SELECT * FROM issues i WHERE {where} ORDER BY {order} {where.page(wanted)}) i {JOINS} ORDER BY {order}"""
    return await db.load_all(ListedIssue, sql, *where.args)


def _conditions(db: Reader, wanted: IssueFilter) -> Conditions:
    where = Conditions(db.company_id)
    where.add("i.company_id = $1" if wanted.include_hidden else "i.company_id = $1 AND i.hidden_at IS NULL")
    keep_in_sight(db, where, "i.project_id")
    where.given("i.id = ANY({0})", _ids(wanted.ids))
    where.given("i.status = ANY({0})", _choices("status", wanted.status, STATUSES))
    where.given("i.priority = ANY({0})", _choices("priority", wanted.priority, get_args(Priority)))
    _match_id(where, "assignee_agent_id", wanted.assignee_agent_id, db.actor.agent_id)
    _match_id(where, "parent_id", wanted.parent_id, None)
    if wanted.assignee_user_id == "null":
        where.add("i.assignee_user_id IS NULL")
    else:
        user_id = db.actor.id if wanted.assignee_user_id == "me" else wanted.assignee_user_id
        where.given("i.assignee_user_id = {0}", user_id)
    where.given(
        """({0} IN (i.assignee_agent_id, i.created_by_agent_id)
            OR EXISTS (SELECT FROM comments WHERE issue_id = i.id AND author_agent_id = {0}))""",
        wanted.participant_agent_id,
    )
    where.given(
        f"i.id IN (SELECT id FROM ({ISSUES.downward('{0}::uuid')}) below WHERE depth > 1)", wanted.descendant_of
    )
    where.given("i.project_id = {0}", wanted.project_id)
    where.given("i.origin_kind = {0}", wanted.origin_kind)
    where.given("i.origin_id = {0}", wanted.origin_id)
    if wanted.exclude_routine_executions:
        where.add("i.origin_kind <> 'routine_execution'")
    where.given(ISSUE_GOAL + " = {0}", wanted.goal_id)
    where.given("i.updated_at >= {0}", wanted.updated_since)
    where.given("i.id IN (SELECT issue_id FROM issue_labels WHERE label_id = {0})", wanted.label_id)
    return where


def _ids(comma_list: str | None) -> list[UUID] | None:
    try:
        return None if comma_list is None else [UUID(text) for text in comma_list.split(",")]
    except ValueError:
        raise invalid(["ids"], "must be issue ids with commas between", "invalid_format") from None


def _choices(field: str, comma_list: str | None, valid: tuple[str, ...]) -> list[str] | None:
    if comma_list is None:
        return None
    chosen = [choice.strip() for choice in comma_list.split(",")]
    if unknown := [choice for choice in chosen if choice not in valid]:
        raise invalid([field], f"{unknown[0]!r} is not one of {', '.join(valid)}")
    return chosen


def _match_id(where: Conditions, column: str, text: str | None, me: UUID | None) -> None:
    if text == "null":
        where.add(f"i.{column} IS NULL")
    elif text:
        try:
            where.given(f"i.{column} = {{0}}", me if text == "me" and me else UUID(text))
        except ValueError:
            advice = "means the calling agent, and the caller is not one" if text == "me" else "is not an id or null"
            raise Unprocessable(f"{camel(column)}: {text!r} {advice}.") from None


async def inbox(db: Reader, agent_id: UUID, page: Page) -> list[InboxIssue]:
    """Work in hand comes first, then reviews asked of the agent, then new work, then what is blocked."""
    sql = f"""
        SELECT i.id, i.identifier, i.title, i.status, i.priority, i.project_id, goal.id AS goal_id, i.parent_id,
            i.assignee_agent_id, i.reviewer_agent_id, i.updated_at, {ACTIVE_RUN} AS active_run,
            blockers.ids AS unresolved_blocker_issue_ids, cardinality(blockers.ids) AS unresolved_blocker_count,
            blockers.ids = '{{}}' AS dependency_ready,
            (SELECT count(*) FROM issues WHERE parent_id = i.id AND status NOT IN ('done', 'cancelled'))
                AS open_child_count
        FROM (SELECT * FROM {_INBOX} LIMIT $3 OFFSET $4) i {JOINS},
            LATERAL (SELECT array(SELECT blocker_id FROM open_blockers WHERE issue_id = i.id) AS ids OFFSET 0) blockers
        ORDER BY {_INBOX_ORDER}"""
    return await db.load_all(InboxIssue, sql, db.company_id, agent_id, page.limit, page.offset)


async def top_of_inbox(db: Reader, agent_id: UUID, limit: int) -> list[Record]:
    """Only enough to name each."""
    sql = f"SELECT id, identifier, title, status, priority FROM {_INBOX} LIMIT $3"
    return await db.rows(sql, db.company_id, agent_id, limit)
