"""What must be true of an issue's fields, for a new issue and a changed one alike."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.base.references import require_known
from headcount.domain.agents import store as agents
from headcount.domain.agents.checks import employee_named_in, named_in
from headcount.domain.gates.rules import require_person
from headcount.domain.issues import access, store
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.statuses import Status
from headcount.runtimes.external import EXTERNAL


async def check_references(tx: Tx, issue_id: UUID | None, values: Mapping[str, Any]) -> None:
    """Everything that `values` name exists in this company, and no cycle comes of it."""
    if tx.actor.agent_id and "run_allowance" in values and (issue_id or values["run_allowance"]):
        raise Forbidden("Only the board can set runAllowance.")
    await require_known(tx, "projectId", "projects", [values.get("project_id")])
    await require_known(tx, "goalId", "goals", [values.get("own_goal_id")])
    await require_known(tx, "labelIds", "labels", values.get("label_ids", ()))
    if parent_id := values.get("parent_id"):
        await require_known(tx, "parentId", "issues", [parent_id])
        await store.ISSUES.check_placement(tx, issue_id, parent_id)
    if agent_id := values.get("assignee_agent_id"):
        await employee_named_in(tx, "assigneeAgentId", agent_id)
        # In a submission, the policy chooses.
        if "execution_state" not in values:
            await access.require_may_assign(tx, agent_id)
    if user_id := values.get("assignee_user_id"):
        await require_person(tx, "assigneeUserId", user_id)
    owner = (values.get("unblock_descriptor") or {}).get("owner")
    if isinstance(owner, dict) and "agentId" in owner:
        await named_in(tx, "unblockDescriptor.owner.agentId", UUID(owner["agentId"]))
    if blocker_ids := values.get("blocked_by_issue_ids"):
        await require_known(tx, "blockedByIssueIds", "issues", blocker_ids)
        if issue_id and await store.waits_on(tx, blocker_ids, issue_id):
            raise Unprocessable(
                "An issue cannot be blocked by itself or by one that it blocks: that would be a cycle.", code="cycle"
            )


def check_combination(status: Status, agent_id: UUID | None, user_id: str | None, new_descriptor: object) -> None:
    if new_descriptor and status != "blocked":
        raise Unprocessable("unblockDescriptor belongs to a blocked issue. Set status to blocked as well.")
    if agent_id and user_id:
        raise Unprocessable("An issue has one assignee. Set either assigneeAgentId or assigneeUserId to null.")
    if status == "in_progress" and not (agent_id or user_id):
        raise Unprocessable("An issue that is in_progress needs an assignee.")


def check_new_status(issue: IssueDetail) -> None:
    """Judged on the issue as written, with its blockers. A refusal rolls the write back."""
    if issue.status == "in_progress":
        require_no_open_blockers(issue)
    if issue.status == "blocked" and not (issue.open_blockers or issue.unblock_descriptor):
        raise Unprocessable(
            "Say what a blocked issue waits for: an open issue in blockedByIssueIds, "
            'or unblockDescriptor: {"owner": "manager", "action": "what must be done"}.'
        )


async def check_assignee_sees(tx: Tx, issue: IssueDetail) -> None:
    """Judged on the issue as written, too."""
    agent_id = issue.assignee_agent_id
    if agent_id and issue.project and not await agents.may_see(tx, agent_id, issue.project_id):
        name = (await agents.settings(tx, agent_id)).name
        raise Unprocessable(f"{name} may not work in the project {issue.project['name']}.", code="project_limited")


def require_no_open_blockers(issue: IssueDetail) -> None:
    if blockers := issue.open_blockers:
        raise Unprocessable(
            f"{issue.identifier} cannot start: it is blocked by {', '.join(each['identifier'] for each in blockers)}.",
            code="unresolved_blockers",
            details={"unresolvedBlockerIssueIds": [each["id"] for each in blockers], "unresolvedBlockers": blockers},
        )


def status_stamps(tx: Tx, status: Status, before: IssueDetail | None) -> dict[str, Any]:
    """The columns that follow from entering a status."""
    stamps: dict[str, Any] = {
        "status_version": before.status_version + 1 if before else 0,
        "completed_at": tx.now if status == "done" else None,
        "cancelled_at": tx.now if status == "cancelled" else None,
    }
    if status == "in_progress" and not (before and before.started_at):
        stamps["started_at"] = tx.now
    if status != "blocked":
        stamps["unblock_descriptor"] = None
    return stamps


async def choose_reviewer(tx: Tx, issue: IssueDetail) -> UUID | None:
    """The agent that created the issue, or its manager if it did the work itself. None means the board."""
    if issue.created_by_agent_id is None:
        return None
    creator = await agents.settings(tx, issue.created_by_agent_id)
    is_unreachable = creator.standing == "terminated" or creator.adapter_type == EXTERNAL
    if not creator.permissions["canReview"]:
        is_unreachable = True
    if creator.id == issue.assignee_agent_id or is_unreachable:
        if creator.reports_to is None or creator.reports_to == issue.assignee_agent_id:
            return None
        manager = await agents.settings(tx, creator.reports_to)
        return manager.id if manager.permissions["canReview"] else None
    return creator.id
