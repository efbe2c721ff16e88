"""Where an issue's finished work stands on its way to the parent's branch or the base. The engine does the git."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.base.signals import RUNS, WORKSPACES
from headcount.domain.activity.store import record
from headcount.domain.identity.permissions import require_permission
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.model import Branch, Delivery, ExecutionWorkspace, MergeApproval

DELIVERED = ("merged", "pushed", "unchanged")


async def set_delivery(
    tx: Tx, branch_id: UUID, delivery: Delivery | None, detail: str | None = None, **commits: str | None
) -> None:
    values = {"delivery": delivery, "delivery_detail": detail, "delivery_since": tx.now, **commits}
    await execution_store.update(tx, branch_id, values)
    tx.notify(WORKSPACES)
    tx.notify(RUNS)


def record_on_issue(tx: Tx, branch: Branch, action: str, **details: object) -> None:
    record(tx, action, "issue", branch.issue_id, {"identifier": branch.identifier, "branch": branch.name, **details})


async def follow_issue(
    tx: Tx, execution_workspace_id: UUID, status: str, *, leaves_project: bool, leaves_parent: bool = False
) -> None:
    """Accepting an issue starts its delivery, and any other change of status calls that off."""
    found = await execution_store.get(tx, execution_workspace_id)
    if found.branch_name is None:
        return
    if leaves_project or leaves_parent:
        await _leave_source(tx, found)
    if status == "cancelled" and found.delivery in DELIVERED:
        return
    if status == "done" and (leaves_project or leaves_parent):
        # It was done before, or else it has nothing to deliver.
        return
    if (branch := await execution_store.branch(tx, found.id)).outdated:
        await retire(tx, branch)
    elif status == "done":
        await set_delivery(tx, found.id, "pending", approved_commit=None)
    # A conflict stands while it is being resolved, so that the parent is not delivered without this work.
    elif found.delivery and (found.delivery != "conflict" or status == "cancelled"):
        await set_delivery(tx, found.id, None)
    elif found.delivery == "conflict" and status == "in_review":
        # The detail told the assignee what to resolve, and it has now handed its work in again.
        await execution_store.update(tx, found.id, {"delivery_detail": None})


async def _leave_source(tx: Tx, found: ExecutionWorkspace) -> None:
    """A branch has the commits of the one that it started from, and would take them to wherever it was merged."""
    refusal = f"{found.issue_identifier} cannot be moved to another parent or project"
    for each in await execution_store.with_subtasks(tx, found):
        if each["in_use"]:
            raise Conflict(
                f"{refusal} while a run is at work on {each['identifier']}. Wait for it, or cancel it.", code="in_use"
            )
        if each["delivery"] in ("merged", "unchanged"):
            detail = "That was before it was moved. Further work starts on a new branch."
            await execution_store.update(tx, each["id"], {"outdated": True, "delivery_detail": detail})
        elif not (each["has_work"] or each["delivery"]):
            await retire(tx, await execution_store.branch(tx, each["id"]))
        elif each["delivery"] != "pushed" and (each["id"] == found.id or each["status"] != "cancelled"):
            raise Conflict(
                f"{refusal}: {each['branch_name']} has work that builds on where it is now. Finish "
                f"{each['identifier']} first, or create a new issue there and name that branch in it.",
                code="has_work",
            )


async def retire(tx: Tx, branch: Branch) -> None:
    """The issue's next run makes a new branch and worktree. These stay as they are until they are cleaned up."""
    if await execution_store.retire(tx, branch.id):
        record_on_issue(tx, branch, "issue.branch_left")


async def branch_of_issue(db: Reader, issue_id: UUID) -> Branch:
    found = await execution_store.of_issue(db, issue_id)
    if found is None or found.branch_name is None:
        raise Conflict("This issue has no branch: no run has worked on it in a repository.", code="no_branch")
    return await execution_store.branch(db, found.id)


async def approve(tx: Tx, issue_id: UUID, approval: MergeApproval) -> ExecutionWorkspace:
    """After a failure this only tries again, with whatever approval had been given."""
    await _require_may_merge(tx, issue_id)
    branch = await branch_of_issue(tx, issue_id)
    if tx.actor.agent_id and branch.delivery == "declined":
        raise Forbidden(f"The merge of {branch.identifier} was declined, and only the board can take that back.")
    _require(branch, "merge", "awaiting_approval", "failed", "declined")
    if approval.head_commit not in (None, branch.head_commit):
        raise Conflict(f"{branch.name} has changed since you looked at it. Look again.", code="stale_commit")
    if branch.delivery == "failed":
        await set_delivery(tx, branch.id, "pending")
        record_on_issue(tx, branch, "issue.merge_retried")
    else:
        await set_delivery(tx, branch.id, "pending", approved_commit=branch.head_commit)
        record_on_issue(tx, branch, "issue.merge_approved", commit=branch.head_commit)
    return await execution_store.get(tx, branch.id)


async def decline(tx: Tx, issue_id: UUID) -> ExecutionWorkspace:
    await _require_may_merge(tx, issue_id)
    branch = await branch_of_issue(tx, issue_id)
    _require(branch, "decline", "awaiting_approval", "failed")
    await set_delivery(tx, branch.id, "declined", approved_commit=None)
    record_on_issue(tx, branch, "issue.merge_declined")
    return await execution_store.get(tx, branch.id)


async def _require_may_merge(db: Reader, issue_id: UUID) -> None:
    await require_permission(db, "canMerge")
    if db.actor.agent_id and await execution_store.has_worked_below(db, db.actor.agent_id, issue_id):
        raise Forbidden("Nobody who did the work, or a part of it, can decide on its merge.", code="own_work")


def _require(branch: Branch, verb: str, *states: Delivery) -> None:
    why = {
        "pending": "its delivery is under way",
        "declined": "it was declined already",
        "merged": "it was merged",
        "pushed": "it was pushed",
        "unchanged": "it changed no file",
    }.get(branch.delivery or "", "it is not done")
    if branch.delivery not in states:
        raise Conflict(f"{branch.identifier} has nothing to {verb}: {why}.", code="nothing_to_merge")
