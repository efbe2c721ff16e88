"""Setting a budget. Every route that takes one ends up here."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.money import format_dollars, from_cents
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.budgets import store
from headcount.domain.budgets.enforce import enforce
from headcount.domain.budgets.model import Incident, Policy, Resolution
from headcount.domain.runs import wakes


async def set_budget(tx: Tx, agent_id: UUID | None, cents: int, options: Mapping[str, object] | None = None) -> Policy:
    """Set the monthly budget of an agent, or with None of the company."""
    scope_id = agent_id or tx.company_id
    values = {"amount_micros": from_cents(cents), "is_active": True, **(options or {})}
    before = next(iter(await store.policies_of(tx, scope_id)), None)
    if before is None:
        await store.insert_policy(tx, agent_id, values)
    elif differing(before, values):
        await store.update_policy(tx, before.policy_id, values)
    else:
        return before
    (policy,) = await store.policies_of(tx, scope_id)
    details = {
        "scopeType": policy.scope_type,
        "scopeId": scope_id,
        "name": policy.scope_name,
        "amountMicros": policy.amount_micros,
        "changes": describe_changes(before, values) if before else {},
    }
    record(tx, "budget.policy_upserted", "budget_policy", policy.policy_id, details, agent_id=agent_id)
    await enforce(tx, policy)
    if before and before.paused:
        await wakes.queue_waiting(tx)
    return policy


async def resolve_incident(tx: Tx, incident_id: UUID, resolution: Resolution) -> Incident:
    incident = await store.get_incident(tx, incident_id)
    (policy,) = await store.policies_of(tx, incident.scope_id)
    if incident.status == "resolved" or incident.window_start != policy.window_start:
        raise Conflict("This incident is over: the budget has changed, or a new month has begun.")
    details = {"name": incident.scope_name, "action": resolution.action, "decisionNote": resolution.decision_note}
    record(tx, "budget.incident_resolved", "budget_incident", incident_id, details)
    if resolution.action == "keep_paused":
        await store.close_incident(tx, incident_id, "dismissed")
    elif from_cents(resolution.amount or 0) <= policy.observed_micros:
        raise Unprocessable(f"amount must be more than the {format_dollars(policy.observed_micros)} already spent.")
    else:
        await set_budget(tx, incident.scope_id if incident.scope_type == "agent" else None, resolution.amount or 0)
    return await store.get_incident(tx, incident_id)
