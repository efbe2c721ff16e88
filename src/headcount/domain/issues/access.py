"""What an agent may do to an issue. The board may do anything."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Conflict, Forbidden, Unauthorized
from headcount.domain.agents import store as agents
from headcount.domain.identity.permissions import require_permission
from headcount.domain.issues.model import Issue

_NEEDS_RUN = (
    "An agent does this from a run: use the run's token, or send X-Paperclip-Run-Id with its key. "
    "A key with no run opens one by checking an issue out."
)


def require_run(db: Reader) -> UUID:
    """For taking or holding an issue."""
    if db.actor.run_id is None:
        raise Unauthorized(_NEEDS_RUN, code="run_required")
    return db.actor.run_id


def require_may_comment(db: Reader) -> None:
    if db.actor.agent_id and db.actor.run_id is None:
        raise Forbidden(_NEEDS_RUN, code="cross_issue_influence_run_context_required")


async def require_may_edit(db: Reader, issue: Issue) -> None:
    """An issue that no other run holds can be edited by its assignee, creator, reviewer and the assignee's managers."""
    agent_id, assignee_id = db.actor.agent_id, issue.assignee_agent_id
    if agent_id is None:
        return
    if assignee_id == agent_id and issue.status == "in_progress":
        require_run(db)
    require_may_comment(db)
    if issue.checkout_run_id not in (None, db.actor.run_id):
        raise _in_other_hands(issue, "is checked out by another run")
    involved = agent_id in (assignee_id, issue.created_by_agent_id, issue.reviewer_agent_id)
    unassigned = assignee_id is None and issue.assignee_user_id is None
    if involved or unassigned or (assignee_id and agent_id in await agents.ORG.line_from(db, assignee_id)):
        return
    if issue.status == "in_progress":
        raise _in_other_hands(issue, "is in progress with someone else")
    raise Forbidden(f"Only its assignee, creator, reviewer or the assignee's managers can change {issue.identifier}.")


async def require_may_assign(db: Reader, assignee_id: UUID) -> None:
    if db.actor.agent_id != assignee_id:
        await require_permission(db, "canAssignTasks")


def _in_other_hands(issue: Issue, how: str) -> Conflict:
    code = "issue_write_assignee_run_lock"
    details = {"code": code, **ownership(issue)}
    return Conflict(f"{issue.identifier} {how}. Leave a comment instead.", code=code, details=details)


def ownership(issue: Issue) -> dict[str, object]:
    return {
        "issueId": issue.id,
        "status": issue.status,
        "assigneeAgentId": issue.assignee_agent_id,
        "checkoutRunId": issue.checkout_run_id,
        "executionRunId": issue.execution_run_id,
    }
