"""Where an issue's finished work stands on its way to the parent's branch or the base. The engine does the git."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.signals import RUNS, WORKSPACES
from headcount.domain.activity.store import record
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.model import Branch, Delivery, ExecutionWorkspace, MergeApproval

UNDELIVERED = ("pending", "awaiting_approval", "conflict", "failed")


async def set_delivery(
    tx: Tx, branch_id: UUID, delivery: Delivery | None, detail: str | None = None, **commits: str | None
) -> None:
    values = {"delivery": delivery, "delivery_detail": detail, "delivery_since": tx.now, **commits}
    await execution_store.update(tx, branch_id, values)
    tx.notify(WORKSPACES)
    tx.notify(RUNS)


def record_on_issue(tx: Tx, branch: Branch, action: str, **details: object) -> None:
    record(tx, action, "issue", branch.issue_id, {"identifier": branch.identifier, "branch": branch.name, **details})


async def follow_issue(tx: Tx, execution_workspace_id: UUID, status: str, *, leaves_project: bool) -> None:
    """Accepting an issue starts its delivery, and any other move calls that off."""
    found = await execution_store.get(tx, execution_workspace_id)
    if found.branch_name is None:
        return
    if leaves_project:
        if found.delivery in UNDELIVERED:
            await set_delivery(tx, found.id, "declined", "The issue was moved to another project.")
    elif status == "done":
        await set_delivery(tx, found.id, "pending", approved_commit=None)
    # A conflict stands while it is being resolved, so that the parent is not delivered without this work.
    elif found.delivery and (found.delivery != "conflict" or status == "cancelled"):
        await set_delivery(tx, found.id, None)


async def branch_of_issue(db: Reader, issue_id: UUID) -> Branch:
    found = await execution_store.of_issue(db, issue_id)
    if found is None or found.branch_name is None:
        raise Conflict("This issue has no branch: no run has worked on it in a repository.", code="no_branch")
    return await execution_store.branch(db, found.id)


async def approve(tx: Tx, issue_id: UUID, approval: MergeApproval) -> ExecutionWorkspace:
    """After a failure this only tries again, with whatever approval had been given."""
    branch = await branch_of_issue(tx, issue_id)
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
    branch = await branch_of_issue(tx, issue_id)
    _require(branch, "decline", "awaiting_approval", "failed")
    await set_delivery(tx, branch.id, "declined", approved_commit=None)
    record_on_issue(tx, branch, "issue.merge_declined")
    return await execution_store.get(tx, branch.id)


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
