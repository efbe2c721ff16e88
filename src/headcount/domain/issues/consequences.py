"""Who is woken, and which runs stop, when an issue changes."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.domain.issues import store
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.statuses import ACTIVE, CLOSED
from headcount.domain.runs import store as runs
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import drop_pointless_runs, interrupt, wake


async def take_from_holder(tx: Tx, issue: IssueDetail, *, reassigned: bool) -> None:
    """A run that gives its issue up may finish. One whose issue is taken away is stopped, as its work is moot."""
    if issue.checkout_run_id is None:
        return
    if issue.checkout_run_id == tx.actor.run_id:
        await runs.unlock_issue(tx, issue.id)
        return
    code, how = ("issue_reassigned", "given to someone else") if reassigned else ("issue_moved", "moved")
    await stop_holder(tx, issue, code, f"{issue.identifier} was {how} meanwhile.")


async def stop_holder(tx: Tx, issue: IssueDetail, error_code: str, error: str) -> None:
    """What else that run was woken for, or was working on, goes on in another."""
    if issue.checkout_run_id:
        holder = await runs.get(tx, issue.checkout_run_id)
        await interrupt(tx, holder.id, "cancelled", error_code, error, replay=holder.issue_id not in (None, issue.id))


def _reason_for_assignee(before: IssueDetail | None, after: IssueDetail) -> Reason | None:
    if before is None or before.assignee_agent_id != after.assignee_agent_id:
        return Reason.ASSIGNED
    if after.status in ACTIVE and before.status != after.status:
        return Reason.STATUS_CHANGED
    if before.open_blockers and not after.open_blockers:
        return Reason.BLOCKERS_RESOLVED
    return None


async def wake_those_concerned(
    tx: Tx, before: IssueDetail | None, after: IssueDetail, *, reason: Reason | None, comment_id: UUID | None
) -> None:
    """`reason` replaces the one that the assignee would otherwise be given."""
    if after.assignee_agent_id and (reason := reason or _reason_for_assignee(before, after)):
        await wake(tx, after.assignee_agent_id, after.id, reason)
    if after.reviewer_agent_id and (before is None or before.reviewer_agent_id != after.reviewer_agent_id):
        await wake(tx, after.reviewer_agent_id, after.id, Reason.REVIEW_REQUESTED, comment_id=comment_id)
    if before is None:
        return
    if after.active_run:
        await drop_pointless_runs(tx, after.id)
    if after.status in CLOSED and after.status != before.status:
        await _wake_dependants(tx, after, comment_id)
    if before.status not in CLOSED and (after.status in CLOSED or after.parent_id != before.parent_id):
        await wake_parent(tx, before.parent_id)


async def _wake_dependants(tx: Tx, blocker: IssueDetail, comment_id: UUID | None) -> None:
    if not blocker.blocks:
        return
    for issue_id, agent_id in await store.dependants(tx, blocker.id):
        if blocker.status == "done":
            await wake(tx, agent_id, issue_id, Reason.BLOCKERS_RESOLVED)
        else:
            await wake(tx, agent_id, issue_id, Reason.BLOCKER_CANCELLED, comment_id=comment_id)


async def wake_parent(tx: Tx, parent_id: UUID | None) -> None:
    """One child fewer is open. The wake holds only if it was the last."""
    if parent_id and (agent_id := await store.assignee_of(tx, parent_id)):
        await wake(tx, agent_id, parent_id, Reason.CHILDREN_COMPLETED)
