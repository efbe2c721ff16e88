"""What follows when spend or a budget changes. Being paused for budget is derived, so only its effects are here."""

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.base.money import format_dollars
from headcount.domain.activity.store import record
from headcount.domain.budgets import store
from headcount.domain.budgets.model import Policy
from headcount.domain.runs import wakes


async def enforce(tx: Tx, policy: Policy) -> None:
    """Keep one incident for the highest threshold crossed, and stop the scope's runs if that is the hard one."""
    crossed = policy.threshold_crossed
    incident = await store.standing_incident(tx, policy.policy_id)
    if incident and (incident.threshold_type, incident.limit_micros) == (crossed, policy.amount_micros):
        return
    if incident:
        await store.close_incident(tx, incident.id, "resolved")
    if crossed is None:
        return
    agent_id = policy.scope_id if policy.scope_type == "agent" else None
    with tx.acting_as(SYSTEM):
        details = {
            "scopeType": policy.scope_type,
            "scopeId": policy.scope_id,
            "name": policy.scope_name,
            "limitMicros": policy.amount_micros,
            "observedMicros": policy.observed_micros,
        }
        incident_id = await store.open_incident(tx, policy)
        record(tx, f"budget.{crossed}_threshold_crossed", "budget_incident", incident_id, details, agent_id=agent_id)
        if policy.paused:
            message = f"The monthly budget of {policy.scope_name}, {format_dollars(policy.amount_micros)}, is spent."
            await wakes.interrupt_all(tx, agent_id, "cancelled", message)
