"""Budgets and spend bounds in words."""

from headcount.base.money import format_dollars, from_cents
from headcount.cli.client.api import Json
from headcount.cli.output.words import Styled, counted, state

_WINDOWS = {"calendar_day_utc": "daily", "calendar_month_utc": "monthly", "lifetime": "lifetime", "run": "per-run"}
_METRICS = {"billed_cents": "cost", "list_cents": "list price", "tokens": "tokens", "runs": "runs"}

_BOUNDS = {"ceiling": "a ceiling", "one_call": "one call over", "one_run": "one run over"}
_MEANINGS = {
    "ceiling": "The gateway lets a model call through only if its worst case fits the budget.",
    "one_call": "Each live run can pass a budget by one model call before it is stopped.",
    "one_run": "Its spend may be known only when a run ends, so each live run can pass a budget by all that it costs.",
}


def is_money(metric: str) -> bool:
    return metric.endswith("_cents")


def amount(metric: str, value: int, micros: int | None = None) -> str:
    """`value` is in cents, tokens or runs, as on the wire."""
    if is_money(metric):
        return format_dollars(from_cents(value) if micros is None else micros)
    return counted(value, metric.removesuffix("s"))


def figure(metric: str, value: int, micros: int | None = None) -> str:
    """For a table, whose row says what is counted."""
    return amount(metric, value, micros) if is_money(metric) else f"{value:,}"


def owner(row: Json) -> str:
    kind = row["scopeType"].removeprefix("billing_")
    return str(row["scopeName"]) + ("" if kind in ("agent", "issue") else f" ({kind})")


def kind(row: Json) -> str:
    return f"{_WINDOWS[row['windowKind']]} {_METRICS[row['metric']]}"


def has_limit(policy: Json) -> bool:
    return bool(policy["isActive"] and policy["amount"])


def standing(policy: Json) -> Styled:
    return state(policy["status"], "no stop" if has_limit(policy) and not policy["hardStopEnabled"] else None)


def what_happened(incident: Json) -> str:
    metric = incident["metric"]
    used = figure(metric, incident["amountObserved"], incident["observedMicros"])
    at = f"at {used} of {amount(metric, incident['amountLimit'])}"
    if incident["thresholdType"] == "soft":
        return f"The {incident['name']} warned {at}."
    is_short = is_money(metric) and incident["observedMicros"] < incident["limitMicros"]
    no_room = is_short or incident["amountObserved"] < incident["amountLimit"]
    why = ", with too little left for a model call" if no_room else ""
    return f"The {incident['name']} stopped {'a run' if incident['runId'] else 'work'} {at}{why}."


def bound(agent: Json) -> str:
    return _BOUNDS[agent["spendBound"]] if agent["hasHardStop"] else "none"


def bound_explained(agent: Json) -> str:
    if agent["hasHardStop"]:
        return f"{bound(agent)}. {_MEANINGS[agent['spendBound']]}"
    return f"none, since no budget stops all of its work. With one, its bound is {_BOUNDS[agent['spendBound']]}."
