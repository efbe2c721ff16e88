"""What follows when spend or a budget changes. Being paused for budget is derived, so only its effects are here."""

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.base.signals import RUNS
from headcount.domain.activity.store import record
from headcount.domain.approvals.lifecycle import end_for_incident, open_request
from headcount.domain.budgets import incident_store, overrides, store
from headcount.domain.budgets.policy_model import Budget, Subject
from headcount.domain.runs import wakes


async def enforce(tx: Tx, budget: Budget) -> None:
    """Keep one incident for the highest threshold crossed, and stop the scope's runs if that is the hard one."""
    crossed = budget.threshold_crossed
    incident = await incident_store.standing(tx, budget)
    if incident and (incident.threshold_type, incident.amount_limit) == (crossed, budget.allowed):
        return
    if incident:
        await incident_store.close(tx, incident.id, "resolved")
        await end_for_incident(tx, incident.id, "cancelled", "The budget has changed.")
        if incident.threshold_type == "hard" and not budget.is_spent:
            await wakes.queue_waiting(tx)
            tx.notify(RUNS)
    if crossed is None:
        return
    with tx.acting_as(SYSTEM):
        details = describe(budget) | {
            "limit": budget.in_words(budget.allowed),
            "observed": budget.in_words(budget.used),
            "limitMicros": budget.exact(budget.allowed),
            "observedMicros": budget.exact(budget.used),
        }
        action, incident_id = f"budget.{crossed}_threshold_crossed", await incident_store.insert(tx, budget)
        record(tx, action, "budget_incident", incident_id, details, agent_id=budget.agent_id)
        if budget.is_spent:
            draft = overrides.draft_of(budget, overrides.suggested_for(budget))
            # It lasts as long as the stop does.
            await open_request(
                tx, "budget_override_required", draft, incident_id=incident_id, expires_at=draft.expires_at
            )
        if budget.is_spent and budget.metric != "runs":
            for run_id in [budget.run_id] if budget.run_id else await store.runs_under(tx, budget):
                await wakes.interrupt(tx, run_id, "cancelled", "cancelled", spent_words(budget))


async def declare_spent(tx: Tx, budget: Budget, needed: int) -> Budget:
    """For a budget with too little left for a model call. It stops as if its limit had been reached."""
    await store.set_in_period(tx, budget, "refused_at", budget.allowed)
    await store.set_in_period(tx, budget, "needed", needed)
    await enforce(tx, spent := await store.get(tx, budget.policy_id, budget.run_id))
    return spent


async def reconsider_refusals(tx: Tx) -> None:
    """At other prices, a call that was refused may fit."""
    for budget in await store.forget_refusals(tx):
        await enforce(tx, budget)


def spent_words(budget: Budget) -> str:
    return f"The {budget.name}, {budget.in_words(budget.allowed)}, {budget.shortfall or 'is spent'}."


def describe(subject: Subject) -> dict[str, object]:
    """For the activity log."""
    return {
        "scopeType": subject.scope_type,
        "scopeId": subject.scope_id,
        "name": subject.scope_name,
        "budget": subject.name,
        "metric": subject.metric,
        "windowKind": subject.window_kind,
    }
