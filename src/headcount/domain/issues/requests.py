"""Who asked for an issue, and for the sake of which other. Its spend counts against that one's budgets too."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.domain.approvals import store as approvals
from headcount.domain.approvals.model import MAX_LINKED_ISSUES
from headcount.domain.budgets import ledger_store
from headcount.domain.budgets import store as budgets
from headcount.domain.issues import store
from headcount.domain.issues.model import IssueDetail, NewIssue
from headcount.domain.runs import store as runs


async def of_new_issue(tx: Tx, new: NewIssue) -> dict[str, object]:
    if not tx.actor.agent_id:
        return {}
    values: dict[str, object] = {"requester_agent_id": tx.actor.agent_id}
    if (asked_on := await issue_at_hand(tx)) and asked_on != new.parent_id:
        values["requested_for_issue_id"] = asked_on
        if not (new.billing_code or new.parent_id):
            values["billing_code"] = (await store.get(tx, asked_on)).billing_code
    return values


async def file_under_strategies(tx: Tx, issue_id: UUID) -> None:
    """What an agent adds to the work that its undecided strategy is about is proposed under that strategy."""
    if not tx.actor.agent_id:
        return
    for approval in await approvals.open_where(tx, "requested_by_agent_id", tx.actor.agent_id):
        if approval.type == "approve_ceo_strategy" and approval.origin_issue_id in (None, await issue_at_hand(tx)):
            if len(approval.issue_ids) >= MAX_LINKED_ISSUES:
                raise Unprocessable(f"A strategy can propose at most {MAX_LINKED_ISSUES} issues.")
            await approvals.link(tx, approval.id, [issue_id])
            await approvals.update(tx, approval.id, {"revision": approval.revision + 1})
            tx.warnings.append("it does not start until the board has approved your strategy")


async def of_change(tx: Tx, issue: IssueDetail, changed: Mapping[str, Any]) -> dict[str, object]:
    """For an agent's edit. It may ask a colleague to take an issue, and may not cut one loose from its request."""
    if not tx.actor.agent_id:
        return {}
    if "billing_code" in changed and issue.billing_code:
        raise Forbidden(f"Only the board can change the billing code of {issue.identifier}.")
    values: dict[str, object] = {}
    asked_on = issue.parent_id if "parent_id" in changed else None
    if changed.get("assignee_agent_id") not in (None, tx.actor.agent_id) and not issue.requester_agent_id:
        values["requester_agent_id"] = tx.actor.agent_id
        asked_on = asked_on or await issue_at_hand(tx)
    if asked_on and not issue.requested_for_issue_id and not await store.is_done_for(tx, asked_on, issue.id):
        values["requested_for_issue_id"] = asked_on
    return values


@asynccontextmanager
async def staying_under_budgets(tx: Tx, issue: IssueDetail, changed: Mapping[str, Any]) -> AsyncIterator[None]:
    """Around an edit. An agent that could move its issue away from a budget could spend past it."""
    if not (tx.actor.agent_id and changed.keys() & {"project_id", "own_goal_id", "parent_id"}):
        yield
        return
    before = await budgets.scopes_of(tx, None, issue.id)
    yield
    left = set(before).difference(await budgets.scopes_of(tx, None, issue.id))
    for budget in await budgets.over(tx, list(left), tx.actor.run_id):
        raise Forbidden(f"Only the board can move {issue.identifier} out of the {budget.name}.")


async def issue_at_hand(tx: Tx) -> UUID | None:
    """Using its key in place of its run's token does not take an agent out of the run's work."""
    assert tx.actor.agent_id
    run_id = tx.actor.run_id or await runs.newest_running(tx, tx.actor.agent_id)
    run = await ledger_store.find_run(tx, run_id) if run_id else None
    return run["issue_id"] if run else None
