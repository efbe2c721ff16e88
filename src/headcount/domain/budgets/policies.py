"""Setting a budget, and settling its incidents. Every route that takes a budget ends up here."""

from collections.abc import Mapping
from typing import cast
from uuid import UUID

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.base.errors import Conflict, NotFound, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.references import require_known, unknown
from headcount.base.signals import RUNS
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.approvals.lifecycle import end_for_incident
from headcount.domain.approvals.model import Status
from headcount.domain.approvals.store import revise_those_about_budget
from headcount.domain.budgets import incident_store, store
from headcount.domain.budgets.enforce import describe, enforce
from headcount.domain.budgets.policy_model import Budget, Incident, PolicyChange, Resolution, from_wire

MAX_POLICIES = 5000
# For an agent on a subscription that has no monthly budget to go by.
DEFAULT_LIST_CENTS = 10_000

# A removed policy keeps its row, and must not pass its old rules on to one that is set in its place.
_AS_NEW = {"warn_percent": 80, "hard_stop_enabled": True, "notify_enabled": True}
_NOUNS = {"agent": "agent", "team": "agent", "project": "project", "goal": "goal", "issue": "issue"}


async def set_budget(tx: Tx, agent_id: UUID | None, cents: int) -> None:
    """Set the monthly budget of an agent, or with None of the company."""
    await set_policy(tx, PolicyChange("agent" if agent_id else "company", str(agent_id or tx.company_id), cents))


async def set_policy(tx: Tx, change: PolicyChange) -> Budget:
    scope = await _scope_columns(tx, change)
    values = change.given(without=("scope_type", "scope_id", "metric", "window_kind"))
    values |= {"amount": from_wire(change.metric, change.amount), "is_removed": False}
    if change.scope_type == "billing_code" and not await store.is_code_in_use(tx, change.scope_id):
        tx.warnings.append("no issue has this billing code yet; capital letters matter")
    before = await store.find(tx, change.scope_type, str(scope["scope_id"]), change.metric, change.window_kind)
    if before:
        return await _change(tx, before, (_AS_NEW if before.is_removed else {}) | values)
    if change.scope_type not in ("company", "agent") and await store.count(tx) >= MAX_POLICIES:
        raise Unprocessable(f"A company can have at most {MAX_POLICIES:,} budgets.")
    kind = {"scope_type": change.scope_type, "metric": change.metric, "window_kind": change.window_kind}
    return await _after_change(tx, await store.insert(tx, scope | kind | values), {})


async def remove_policy(tx: Tx, policy_id: UUID) -> Budget:
    budget = await store.get(tx, policy_id)
    if budget.is_removed:
        raise NotFound(f"There is no budget policy {policy_id}.")
    return await _change(tx, budget, {"is_active": False, "is_removed": True})


async def ensure_list_budget(tx: Tx, agent_id: UUID) -> None:
    """A subscription bills nothing, so without this no budget would ever speak up. It only warns."""
    if await store.find(tx, "agent", str(agent_id), "list_cents", "calendar_month_utc"):
        return
    own = await store.find(tx, "agent", str(agent_id), "billed_cents", "calendar_month_utc")
    cents = own.on_wire(own.amount) if own and own.is_active and own.amount else DEFAULT_LIST_CENTS
    with tx.acting_as(SYSTEM):
        await set_policy(tx, PolicyChange("agent", str(agent_id), cents, "list_cents", hard_stop_enabled=False))


async def _scope_columns(tx: Tx, change: PolicyChange) -> dict[str, object]:
    if change.scope_type == "billing_code":
        if not change.scope_id.strip():
            raise invalid(["scopeId"], "must be a billing code", "too_small")
        return {"scope_id": change.scope_id}
    try:
        scope_id = UUID(change.scope_id)
    except ValueError:
        raise invalid(["scopeId"], "must be an id", "invalid_format") from None
    if noun := _NOUNS.get(change.scope_type):
        await require_known(tx, "scopeId", f"{noun}s", [scope_id])
        return {"scope_id": str(scope_id), f"{noun}_id": scope_id}
    if scope_id != tx.company_id:
        raise unknown("scopeId", "company", scope_id)
    return {"scope_id": str(scope_id)}


async def _change(tx: Tx, before: Budget, values: Mapping[str, object]) -> Budget:
    if not differing(before, values):
        return before
    await store.update(tx, before.policy_id, values)
    if values.get("is_removed") or cast(int, values.get("amount", before.amount)) < before.amount:
        await store.end_overrides(tx, before.policy_id)
    return await _after_change(tx, before.policy_id, describe_changes(before, values))


async def _after_change(tx: Tx, policy_id: UUID, changes: Mapping[str, object]) -> Budget:
    budget = await store.get(tx, policy_id)
    amount = {"amount": budget.in_words(budget.amount), "amountMicros": budget.exact(budget.amount)}
    action = "budget.policy_removed" if budget.is_removed else "budget.policy_upserted"
    details = describe(budget) | amount | {"changes": changes}
    record(tx, action, "budget_policy", policy_id, details, agent_id=budget.agent_id)
    await revise_those_about_budget(tx, policy_id, budget.agent_id)
    if budget.window_kind == "run":
        for run_id in {*await incident_store.capped_runs(tx, policy_id), *await store.runs_under(tx, budget)}:
            await enforce(tx, await store.get(tx, policy_id, run_id))
    else:
        await enforce(tx, budget)
    tx.notify(RUNS)
    return budget


async def resolve_incident(tx: Tx, incident_id: UUID, resolution: Resolution) -> Incident:
    incident = await incident_store.get(tx, incident_id)
    budget = await store.get(tx, incident.policy_id, incident.run_id)
    if incident.status == "resolved" or incident.period != budget.period:
        raise Conflict("This incident is over: the budget has changed, or a new window has begun.")
    amount = from_wire(budget.metric, resolution.amount or 0)
    details = {"action": resolution.action, "decisionNote": resolution.decision_note}
    details["amount"] = budget.in_words(amount) if amount else None
    record(tx, "budget.incident_resolved", "budget_incident", incident_id, describe(incident) | details)
    verdict: Status = "rejected" if resolution.action == "keep_paused" else "cancelled"
    await end_for_incident(tx, incident_id, verdict, resolution.decision_note or "It was answered in the inbox.")
    if resolution.action == "keep_paused":
        await incident_store.close(tx, incident_id, "dismissed")
    elif resolution.action == "override_once":
        await _override(tx, budget, amount)
    elif amount <= (floor := max(budget.used, budget.amount)):
        what = "already spent" if floor == budget.used else "that it is now"
        raise Unprocessable(f"amount must be more than the {budget.in_words(floor)} {what}.")
    else:
        await _change(tx, budget, {"amount": amount})
    return (await incident_store.get(tx, incident_id)).as_incident()


async def _override(tx: Tx, budget: Budget, more: int) -> None:
    """The policy stays as it is. After a cap on each run, the next run has the usual cap, so no amount is needed."""
    if not budget.is_spent:
        raise Conflict("This budget has stopped nothing, so there is nothing to override.")
    if not (more or budget.run_id):
        raise invalid(["amount"], "must say how much more may be used", "too_small")
    if more and budget.run_id:
        tx.warnings.append("amount is ignored: the next run has the usual cap. Raise the cap to give it more")
    await allow_more(tx, budget, more)


async def raise_by(tx: Tx, budget: Budget, more: int) -> None:
    await _change(tx, budget, {"amount": max(budget.amount, budget.used) + more})


async def allow_more(tx: Tx, budget: Budget, more: int) -> None:
    await store.set_in_period(
        tx, budget, "extra", max(budget.allowed, budget.used) + (more or budget.amount) - budget.amount
    )
    await revise_those_about_budget(tx, budget.policy_id, None)
    await enforce(tx, await store.get(tx, budget.policy_id, budget.run_id))
    tx.notify(RUNS)
