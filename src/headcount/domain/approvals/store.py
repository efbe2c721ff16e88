from collections.abc import Collection, Mapping
from typing import get_args
from uuid import UUID

import msgspec
from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import JsonObject, Page
from headcount.base.references import keep_in_sight
from headcount.base.sql import Conditions
from headcount.domain.activity.model import Difference
from headcount.domain.approvals.model import Approval, ApprovalComment, ApprovalFilter, Status

IS_OPEN = "status IN ('pending', 'revision_requested')"

# The request that issue `i` waits for, because its own assignee is asking.
AWAITED = """(
    SELECT p.id FROM approval_issues l JOIN approvals p ON p.id = l.approval_id
    WHERE l.issue_id = i.id AND p.status = 'pending' AND p.requested_by_agent_id = i.assignee_agent_id LIMIT 1)"""
# The undecided strategy that holds issue `i`. The walk is made only in a company that has one.
STRATEGY = f"""CASE WHEN i.company_id IN (
    SELECT company_id FROM approvals WHERE {IS_OPEN} AND type = 'approve_ceo_strategy') THEN strategy_over(i.id) END"""

_PRIVATE = ("adapterConfig", "runtimeConfig")


def _name(agent: str, user: str) -> str:
    return f"coalesce((SELECT name FROM agents WHERE id = p.{agent}), (SELECT name FROM users WHERE id = p.{user}))"


_SELECT = f"""
    SELECT id, company_id, type, status, revision, title, payload, changes, needs_instance_owner, agent_id, incident_id,
        requested_by_agent_id, requested_by_user_id, origin_issue_id, decision_note, decided_by_user_id, decided_at,
        expires_at, created_at, updated_at,
        {_name("requested_by_agent_id", "requested_by_user_id")} AS requested_by_name,
        (SELECT name FROM users WHERE id = p.decided_by_user_id) AS decided_by_name,
        array(SELECT issue_id FROM approval_issues WHERE approval_id = p.id) AS issue_ids
    FROM approvals p WHERE company_id = $1"""


async def _load(db: Reader, rest_of_query: str, *args: object) -> list[Approval]:
    found = await db.load_all(Approval, f"{_SELECT} AND {rest_of_query}", db.company_id, *args)
    for approval in found:
        approval.changes = msgspec.convert(approval.changes, list[Difference])
    return found


def as_seen_by(db: Reader, approval: Approval) -> Approval:
    """An agent's configs are private, also where they are only proposed. So are the arguments of its tool calls."""
    if approval.type == "call_tool" and db.actor.agent_id not in (None, approval.requested_by_agent_id):
        approval.payload = {key: value for key, value in approval.payload.items() if key != "arguments"}
        approval.changes = []
    if db.actor.agent_id not in (None, approval.requested_by_agent_id) and approval.type in (
        "hire_agent",
        "change_agent",
    ):
        approval.payload = {key: value for key, value in approval.payload.items() if key not in (*_PRIVATE, "changes")}
        approval.changes = [each for each in approval.changes if not each.field.startswith(_PRIVATE)]
    return approval


async def get(db: Reader, approval_id: UUID) -> Approval:
    if found := await _load(db, "id = $2", approval_id):
        return found[0]
    raise NotFound(f"There is no approval {approval_id}.")


async def search(db: Reader, wanted: ApprovalFilter) -> list[Approval]:
    statuses = wanted.status.split(",") if wanted.status else None
    if unknown := set(statuses or ()).difference(get_args(Status)):
        raise invalid(["status"], f"{min(unknown)!r} is not one of {', '.join(get_args(Status))}")
    where = Conditions(db.company_id)
    where.given("status = ANY({0})", statuses)
    keep_in_sight(db, where, "(SELECT project_id FROM issues WHERE id = origin_issue_id)")
    where.given("type = {0}", wanted.type)
    where.given("agent_id = {0}", wanted.agent_id)
    return await _load(db, f"{where} ORDER BY seq DESC {where.page(wanted)}", *where.args[1:])


async def of_issue(db: Reader, issue_id: UUID, page: Page) -> list[Approval]:
    linked = "id IN (SELECT approval_id FROM approval_issues WHERE issue_id = $2)"
    return await _load(db, f"{linked} ORDER BY seq DESC LIMIT $3 OFFSET $4", issue_id, page.limit, page.offset)


async def open_where(db: Reader, column: str, value: UUID) -> list[Approval]:
    return await _load(db, f"{IS_OPEN} AND {column} = $2 ORDER BY seq", value)


async def hire_of(db: Reader, agent_id: UUID) -> Approval | None:
    return next(iter(await _load(db, "type = 'hire_agent' AND agent_id = $2", agent_id)), None)


async def count_open_of_actor(db: Reader) -> int:
    sql = f"""
        SELECT count(*) FROM approvals WHERE company_id = $1 AND {IS_OPEN}
            AND coalesce(requested_by_agent_id::text, requested_by_user_id) = $2"""
    return int(await db.value(sql, db.company_id, db.actor.id))


async def count_pending(db: Reader, of_type: str) -> int:
    sql = "SELECT count(*) FROM approvals WHERE company_id = $1 AND status = 'pending' AND type = $2"
    return int(await db.value(sql, db.company_id, of_type))


async def command_of(db: Reader, approval_id: UUID) -> JsonObject:
    command: JsonObject = await db.value("SELECT command FROM approvals WHERE id = $1", approval_id)
    return command


async def strategy_over(db: Reader, issue_id: UUID) -> UUID | None:
    approval_id: UUID | None = await db.value(f"SELECT {STRATEGY} FROM issues i WHERE id = $1", issue_id)
    return approval_id


async def is_under_dropped_strategy(db: Reader, issue_id: UUID) -> bool:
    """Whether the latest strategy that it was proposed under ended without approval."""
    sql = """
        SELECT a.status IN ('rejected', 'cancelled', 'expired')
        FROM request_line($1) i JOIN approval_issues l ON l.issue_id = i.id
            JOIN approvals a ON a.id = l.approval_id AND a.origin_issue_id IS DISTINCT FROM i.id
        WHERE a.type = 'approve_ceo_strategy'
            AND coalesce(a.decided_at >= (SELECT created_at FROM issues WHERE id = $1), true)
        ORDER BY a.seq DESC LIMIT 1"""
    return bool(await db.value(sql, issue_id))


async def awaited_by(db: Reader, issue_id: UUID) -> UUID | None:
    approval_id: UUID | None = await db.value(f"SELECT {AWAITED} FROM issues i WHERE id = $1", issue_id)
    return approval_id


async def runs_held_by(db: Reader, approval_id: UUID) -> list[UUID]:
    sql = "SELECT DISTINCT run_id FROM issue_locks WHERE company_id = $1 AND strategy_over(issue_id) = $2"
    return await db.column(sql, db.company_id, approval_id)


async def overdue(db: Reader) -> list[Record]:
    return await db.rows(f"SELECT id, company_id FROM approvals WHERE {IS_OPEN} AND expires_at <= $1 LIMIT 100", db.now)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("approvals", {**values, "updated_at": tx.now})


async def update(tx: Tx, approval_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("approvals", approval_id, values)


async def revise_those_about_budget(tx: Tx, policy_id: UUID, agent_id: UUID | None) -> None:
    """A request for more, and a hire, show the budget as it is now."""
    sql = f"""
        UPDATE approvals SET revision = revision + 1 WHERE company_id = $1 AND {IS_OPEN}
            AND (command->>'policyId' = $2::uuid::text OR type = 'hire_agent' AND agent_id = $3)"""
    await tx.execute(sql, tx.company_id, policy_id, agent_id)


async def link(tx: Tx, approval_id: UUID, issue_ids: Collection[UUID]) -> None:
    sql = """
        INSERT INTO approval_issues (company_id, approval_id, issue_id) SELECT $1, $2, unnest($3::uuid[])
        ON CONFLICT DO NOTHING"""
    await tx.execute(sql, tx.company_id, approval_id, issue_ids)


async def unlink(tx: Tx, approval_id: UUID, issue_id: UUID) -> None:
    await tx.execute("DELETE FROM approval_issues WHERE approval_id = $1 AND issue_id = $2", approval_id, issue_id)


_COMMENTS = f"""
    SELECT id, company_id, approval_id, author_agent_id, author_user_id, body, created_at, created_at AS updated_at,
        {_name("author_agent_id", "author_user_id")} AS author_name
    FROM approval_comments p WHERE company_id = $1"""


async def add_comment(tx: Tx, approval_id: UUID, body: str) -> ApprovalComment:
    author = {"author_agent_id": tx.actor.agent_id, "author_user_id": tx.actor.user_id}
    return await get_comment(
        tx, await tx.insert("approval_comments", {"approval_id": approval_id, "body": body, **author})
    )


async def get_comment(db: Reader, comment_id: UUID) -> ApprovalComment:
    if comment := await db.load(ApprovalComment, f"{_COMMENTS} AND id = $2", db.company_id, comment_id):
        return comment
    raise NotFound(f"There is no comment {comment_id}.")


async def comments(db: Reader, approval_id: UUID, page: Page) -> list[ApprovalComment]:
    sql = f"{_COMMENTS} AND approval_id = $2 ORDER BY seq LIMIT $3 OFFSET $4"
    return await db.load_all(ApprovalComment, sql, db.company_id, approval_id, page.limit, page.offset)
