"""Entering a cost in the ledger, whether an agent reports it, an adapter saw it or the board corrects it."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from asyncpg import Record
from msgspec.structs import replace

from headcount.base.clock import month_of
from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.references import require_known, unknown
from headcount.domain.activity.store import record
from headcount.domain.agents.checks import named_in
from headcount.domain.budgets import ledger_store, price_store, store
from headcount.domain.budgets.enforce import enforce
from headcount.domain.budgets.model import TOKEN_FIELDS, Correction, CostEvent, CostReport, counts_of
from headcount.domain.budgets.policies import ensure_list_budget
from headcount.domain.budgets.prices import tariff
from headcount.runtimes.contract import Usage

# Allows for a reporter whose clock or time zone is off.
FUTURE_TOLERANCE = timedelta(days=1)

_OF_USAGE = ("provider", "model", "billing_type", *TOKEN_FIELDS)
_KEPT_BY_A_CORRECTION = (
    *("agent_id", "issue_id", "project_id", "goal_id", "billing_code", "requester_agent_id"),
    *("provider", "biller", "billing_type", "model"),
)


class Money(NamedTuple):
    """None is not known."""

    billed_micros: int | None
    list_micros: int | None

    @property
    def cost_micros(self) -> int:
        return self.list_micros or 0 if self.billed_micros is None else self.billed_micros


async def charge(tx: Tx, report: CostReport, call_key: str | None = None, scopes: list[UUID] | None = None) -> UUID:
    """A cost is accepted even past the budget, because the money is already spent.

    With the `scopes` that it was reserved under, it goes to those and to the issue stated, whatever has moved since.
    """
    agent_id, run_id, issue_id = await _who_spent(tx, report)
    issue_id = report.issue_id if scopes else issue_id
    for field, table, row_id in (
        ("issueId", "issues", report.issue_id),
        ("projectId", "projects", report.project_id),
        ("goalId", "goals", report.goal_id),
    ):
        await require_known(tx, field, table, [row_id])
    agent, money = await named_in(tx, "agentId", agent_id), await _money(tx, report)
    if report.billing_type == "subscription_included":
        await ensure_list_budget(tx, agent_id)
    values = {name: getattr(report, name) for name in (*_OF_USAGE, "kind", "note")} | money._asdict()
    values |= dict(await ledger_store.attribution(tx, agent_id, issue_id, run_id, report))
    values |= {
        "scopes": scopes or values["scopes"],
        "agent_id": agent_id,
        "run_id": run_id,
        "call_key": call_key,
        "issue_id": issue_id,
        "biller": report.biller or report.provider,
        "cost_status": "unpriced" if money.list_micros is None else report.cost_status,
        "cost_micros": money.cost_micros,
        "occurred_at": await _when(tx, report, values["scopes"]),
    }
    return await _enter(tx, "cost.reported", agent.name, values)


async def charge_usage(tx: Tx, run_id: UUID, usage: Usage) -> None:
    """Charge a model call that an adapter saw, unless the gateway or an earlier reading of its output did."""
    if await ledger_store.is_charged(tx, run_id, usage.key, usage.provider):
        return
    own = await price_store.find(tx, usage.provider, usage.model)
    price = own.of(counts_of(usage)) if own else usage.cost_micros
    report = CostReport(
        heartbeat_run_id=run_id,
        list_micros=price or 0,
        cost_status="unpriced" if price is None else "reported",
        **{name: getattr(usage, name) for name in _OF_USAGE},
    )
    await charge(tx, report, usage.key)


async def correct(tx: Tx, event_id: UUID, correction: Correction) -> UUID:
    """A new entry with the differences, dated and attributed like the one that it corrects."""
    entry = await ledger_store.get(tx, event_id)
    if entry.corrects_id:
        raise Unprocessable(f"That entry is itself a correction. Correct {entry.corrects_id} again.")
    was = await ledger_store.as_corrected(tx, event_id)
    stated = {name: getattr(correction, name) for name in (*Money._fields, *TOKEN_FIELDS)}
    if entry.kind == "usage" and entry.cost_status in ("estimated", "unpriced"):
        stated |= await _following_from(tx, entry, was, stated)
    changes = {name: right - (was[name] or 0) for name, right in stated.items() if right not in (None, was[name])}
    if not changes and was["list_micros"] is None:
        raise Unprocessable(f"{entry.model} has no known price. Give it one first, or say what was billed.")
    if not changes:
        raise Unprocessable("The entry already says that, so there is nothing to correct.")
    money = Money(*(was[name] if stated[name] is None else stated[name] for name in Money._fields))
    values = {name: getattr(entry, name) for name in _KEPT_BY_A_CORRECTION}
    values |= dict.fromkeys(Money._fields) | dict.fromkeys(TOKEN_FIELDS, 0) | changes
    values |= {
        "kind": "correction",
        "corrects_id": event_id,
        "note": correction.note,
        "run_id": entry.heartbeat_run_id,
        "scopes": was["scopes"],
        "cost_status": "simulated" if entry.cost_status == "simulated" else "reported",
        "cost_micros": money.cost_micros - was["cost_micros"],
        "occurred_at": datetime.fromisoformat(entry.occurred_at),
    }
    return await _enter(tx, "cost.corrected", (await named_in(tx, "agentId", entry.agent_id)).name, values)


async def _following_from(
    tx: Tx, entry: CostEvent, was: Record, stated: dict[str, int | None]
) -> dict[str, int | None]:
    """Where nobody reported the money, it follows from the tokens, and the bill from the list price."""
    listed, billed = stated["list_micros"], stated["billed_micros"]
    if listed is None and any(stated[name] is not None for name in TOKEN_FIELDS):
        tokens = {name: was[name] if stated[name] is None else stated[name] for name in TOKEN_FIELDS}
        listed = (await tariff(tx, entry.provider, entry.model))(counts_of(replace(entry, **tokens)))
    if billed is None and entry.billing_type == "metered_api" and was["billed_micros"] == was["list_micros"]:
        billed = listed
    return {"list_micros": listed, "billed_micros": billed}


async def _when(tx: Tx, report: CostReport, scopes: list[UUID]) -> datetime:
    occurred_at = report.occurred_at or tx.now
    if occurred_at > tx.now + FUTURE_TOLERANCE:
        raise Unprocessable("occurredAt is in the future.")
    if not tx.actor.run_id or occurred_at.astimezone(UTC).date() == tx.day:
        return occurred_at
    # A run with a wrong clock would otherwise spend outside its budgets.
    windows = {budget.window_kind for budget in await store.over(tx, scopes, None)}
    if month_of(occurred_at) != tx.month or "calendar_day_utc" in windows:
        tx.warnings.append("occurredAt is outside a budget's window, so a running run's cost is entered as of now")
        return tx.now
    return occurred_at


async def _money(tx: Tx, report: CostReport) -> Money:
    is_included = report.billing_type == "subscription_included"
    if report.cost_status == "unpriced":
        return Money(0 if is_included else None, None)
    # A cost of nothing says nothing about the list price.
    listed = report.micros or None if report.list_micros is None else report.list_micros
    if listed is None and report.counts().total():
        listed = (await tariff(tx, report.provider, report.model))(report.counts())
    elif listed is None:
        listed = 0
    if is_included:
        return Money(0, listed)
    return Money(listed if report.micros is None and report.billing_type == "metered_api" else report.micros, listed)


async def _enter(tx: Tx, action: str, agent_name: str, values: dict[str, Any]) -> UUID:
    event_id = await ledger_store.append(tx, values)
    await store.count_entry(tx, event_id)
    details = {
        "name": agent_name,
        "costMicros": values["cost_micros"],
        "listMicros": values["list_micros"],
        "costStatus": values["cost_status"],
        "model": values["model"],
    }
    links = {name: values[name] for name in ("issue_id", "agent_id", "run_id")}
    record(tx, action, "cost_event", event_id, details, **links)
    for budget in await store.over(tx, values["scopes"], values["run_id"]):
        if budget.threshold_crossed or values["kind"] == "correction":
            await enforce(tx, budget)
    return event_id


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
        if actor.agent_id and (report.kind, report.provider) == ("usage", run["metered_provider"]):
            tx.warnings.append("this run's calls through the gateway are charged already; report only other costs")
        agent_id, issue_id = run["agent_id"], issue_id or run["issue_id"]
    if agent_id is None:
        raise invalid(["agentId"], "this field is required", "invalid_type")
    return agent_id, run_id, issue_id
