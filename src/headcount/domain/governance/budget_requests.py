"""Asking for more than a budget allows, and granting it."""

from typing import Annotated
from uuid import UUID

from msgspec import Meta

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.decoding import convert
from headcount.base.http.shapes import Input, JsonObject, Label
from headcount.domain.approvals import store
from headcount.domain.approvals.model import Approval, Draft, Note
from headcount.domain.budgets import incident_store, overrides, policies
from headcount.domain.budgets import store as budgets
from headcount.domain.budgets.policy_model import Budget, Metric, ScopeType, Window, from_wire


class BudgetRequest(Input):
    # What a reply adds, so that it can be sent back.
    ignored = frozenset({"scopeName", "budgetAmount", "observedAmount", "policyId"})

    # How much more, in cents, tokens or runs.
    amount: Annotated[int, Meta(ge=1, le=10**12)]
    # Raise the budget itself, and not only for this window.
    permanent: bool = False
    # By default, the asker's own monthly budget.
    scope_type: ScopeType = "agent"
    scope_id: Label | None = None
    metric: Metric = "billed_cents"
    window_kind: Window = "calendar_month_utc"
    reason: Note | None = None


async def draft(tx: Tx, payload: JsonObject, earlier: Approval | None) -> Draft:
    if earlier and earlier.incident_id:
        raise Conflict("This request is the budget's own. Answer its incident with another amount instead.")
    wanted = convert(payload, BudgetRequest, tx.warnings, at=["payload"])
    own = tx.company_id if wanted.scope_type == "company" else tx.actor.agent_id
    budget = await budgets.find(tx, wanted.scope_type, wanted.scope_id or str(own), wanted.metric, wanted.window_kind)
    if budget is None or not (budget.is_active and budget.amount):
        raise Unprocessable("There is no such budget. The company's `budgets/overview` lists them.")
    if budget.window_kind == "run" and not wanted.permanent:
        raise Unprocessable("A cap on each run can only be raised. Send `permanent: true`.")
    more = from_wire(budget.metric, wanted.amount)
    return overrides.draft_of(budget, more, is_permanent=wanted.permanent, reason=wanted.reason)


async def _budget_of(db: Reader, command: JsonObject) -> Budget:
    return await budgets.get(db, UUID(command["policyId"]), command["runId"] and UUID(command["runId"]))


async def refresh(db: Reader, approval: Approval) -> None:
    """It asks for so much more, so it is shown against the budget as that is now."""
    command = await store.command_of(db, approval.id)
    budget = await _budget_of(db, command)
    if not budget.is_active:
        approval.out_of_date = f"The {budget.name} has been removed, so there is nothing to allow."
        return
    reason = approval.payload["reason"]
    now = overrides.draft_of(budget, command["more"], is_permanent=command["isPermanent"], reason=reason)
    approval.payload, approval.changes = now.payload, now.changes


async def carry_out(tx: Tx, _approval: Approval, command: JsonObject) -> None:
    budget = await _budget_of(tx, command)
    await (policies.raise_by if command["isPermanent"] else policies.allow_more)(tx, budget, command["more"])


async def drop(tx: Tx, approval: Approval) -> None:
    if approval.incident_id:
        await incident_store.close(tx, approval.incident_id, "dismissed")
