"""Entering a cost in the ledger, whether an agent reports it or an adapter saw it."""

from datetime import timedelta
from uuid import UUID

from headcount.base.clock import month_of
from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.references import require_known, unknown
from headcount.domain.activity.store import record
from headcount.domain.agents.checks import named_in
from headcount.domain.budgets import ledger_store, store
from headcount.domain.budgets.enforce import enforce
from headcount.domain.budgets.model import CostReport
from headcount.runtimes.contract import Usage

# Allows for a reporter whose clock or time zone is off.
FUTURE_TOLERANCE = timedelta(days=1)

_COPIED = (
    "provider",
    "model",
    "billing_type",
    "input_tokens",
    "cached_input_tokens",
    "cache_write_tokens",
    "output_tokens",
)


async def charge(tx: Tx, report: CostReport, call_key: str | None = None) -> UUID:
    """A cost is accepted even past the budget, because the money is already spent."""
    occurred_at = report.occurred_at or tx.now
    if occurred_at > tx.now + FUTURE_TOLERANCE:
        raise Unprocessable("occurredAt is in the future.")
    if tx.actor.run_id and month_of(occurred_at) < tx.month:
        # A run with a wrong clock would otherwise spend outside every budget.
        tx.warnings.append("occurredAt is before this month, so a running run's cost is entered as of now")
        occurred_at = tx.now
    agent_id, run_id, issue_id = await _who_spent(tx, report)
    agent = await named_in(tx, "agentId", agent_id)
    values = {name: getattr(report, name) for name in _COPIED} | await _attribution(tx, report, issue_id)
    values |= {
        "run_id": run_id,
        "call_key": call_key,
        "issue_id": issue_id,
        "biller": report.biller or report.provider,
        "cost_status": report.cost_status,
    }
    event_id = await ledger_store.append(tx, values, agent_id, report.micros, occurred_at)
    details = {"name": agent.name, "costMicros": report.micros, "costStatus": report.cost_status, "model": report.model}
    record(tx, "cost.reported", "cost_event", event_id, details, issue_id=issue_id, agent_id=agent_id, run_id=run_id)
    for policy in await store.policies_of(tx, agent_id, tx.company_id):
        if policy.threshold_crossed:
            await enforce(tx, policy)
    return event_id


async def charge_usage(tx: Tx, run_id: UUID, usage: Usage) -> None:
    """Charge a model call that an adapter saw, unless an earlier reading of the same output already did."""
    if await ledger_store.is_charged(tx, run_id, usage.key):
        return
    report = CostReport(
        heartbeat_run_id=run_id,
        cost_micros=usage.cost_micros or 0,
        cost_status="unpriced" if usage.cost_micros is None else "reported",
        **{name: getattr(usage, name) for name in _COPIED},
    )
    await charge(tx, report, usage.key)


async def _who_spent(tx: Tx, report: CostReport) -> tuple[UUID, UUID | None, UUID | None]:
    actor = tx.actor
    agent_id, issue_id = report.agent_id or actor.agent_id, report.issue_id
    if actor.agent_id not in (None, agent_id):
        raise Forbidden("An agent can report only its own costs.")
    run_id = report.heartbeat_run_id or actor.run_id or actor.ended_run_id
    if actor.key_id and not run_id:
        # Closing its last issue ends an external run, often just before its cost is known.
        run_id = await ledger_store.run_just_ended(tx, actor.key_id, issue_id)
    if run_id:
        run = await ledger_store.find_run(tx, run_id)
        if run is None:
            raise unknown("heartbeatRunId", "run", run_id)
        if agent_id not in (None, run["agent_id"]):
            raise Unprocessable("heartbeatRunId names a run of another agent.")
        agent_id, issue_id = run["agent_id"], issue_id or run["issue_id"]
    if agent_id is None:
        raise invalid(["agentId"], "this field is required", "invalid_type")
    return agent_id, run_id, issue_id


async def _attribution(tx: Tx, report: CostReport, issue_id: UUID | None) -> dict[str, object]:
    await require_known(tx, "projectId", "projects", [report.project_id])
    await require_known(tx, "goalId", "goals", [report.goal_id])
    stated = {"project_id": report.project_id, "goal_id": report.goal_id, "billing_code": report.billing_code}
    if issue_id is None:
        return dict(stated)
    of_issue = await ledger_store.find_attribution(tx, issue_id)
    if of_issue is None:
        raise unknown("issueId", "issue", issue_id)
    return {name: value or of_issue[name] for name, value in stated.items()}
