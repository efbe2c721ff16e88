"""Amounts of the ledger as a person reads them, and the columns of each breakdown."""

from typing import Literal, NamedTuple

from headcount.base.money import format_dollars
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, spoken

Grouping = Literal[
    "agent",
    "team",
    "project",
    "goal",
    "issue",
    "subtree",
    "run",
    "billing-code",
    "requester",
    "provider",
    "biller",
    "model",
    "agent-model",
    "day",
    "window",
]

TOKEN_KINDS = {
    "inputTokens": "in",
    "cachedInputTokens": "cache read",
    "cacheWriteTokens": "cache write",
    "outputTokens": "out",
}


class Breakdown(NamedTuple):
    report: str
    columns: Columns
    # For things that nest: what a row's rolled-up figure takes in.
    rolls_up: str | None = None


def amount(micros: int | None) -> str:
    return "unknown" if micros is None else format_dollars(micros)


def cost(total: Json) -> str:
    """What has no known price is never shown as free."""
    return "unpriced" if total["unpricedEvents"] and not total["costMicros"] else amount(total["costMicros"])


def cost_or_list(total: Json) -> str:
    """Use of a subscription costs nothing, and would otherwise not show."""
    is_higher = (total["listMicros"] or 0) > total["costMicros"]
    return f"{cost(total)} ({amount(total['listMicros'])} list)" if is_higher else cost(total)


def entry_cost(entry: Json) -> str:
    return "unpriced" if entry["costStatus"] == "unpriced" else amount(entry["costMicros"])


def tokens_by_kind(total: Json) -> str:
    return ", ".join(f"{total[field]:,} {kind}" for field, kind in TOKEN_KINDS.items() if total[field])


def _remarks(row: Json) -> Styled:
    total = row.get("rolledUp", row)
    remarks = (
        row.get("timesUsual") and f"{row['timesUsual']:g}x usual",
        row.get("runStatus") in ("failed", "timed_out") and "failed",
        total["unpricedEvents"] and f"{total['unpricedEvents']:,} unpriced",
        total["estimatedMicros"] and f"{amount(total['estimatedMicros'])} estimated",
    )
    return Styled(", ".join(each for each in remarks if each), "yellow")


def _token_column(field: str) -> Columns:
    return {TOKEN_KINDS[field].upper(): lambda row: row[field] or None}


def figures(breakdown: Breakdown, rows: list[Json], *, tokens: bool) -> Columns:
    """The bill and the list price each get a column when they say something that the cost does not."""
    if tokens:
        return {name: read for field in TOKEN_KINDS for name, read in _token_column(field).items()} | {"COST": cost}
    columns: Columns = {"TOKENS": lambda row: sum(row[field] for field in TOKEN_KINDS) or None}
    if any(row["billedMicros"] != row["costMicros"] for row in rows):
        columns = {**columns, "BILLED": lambda row: amount(row["billedMicros"])}
    if any(row["listMicros"] != row["costMicros"] for row in rows):
        columns = {**columns, "LIST": lambda row: amount(row["listMicros"])}
    if breakdown.rolls_up:
        return {**columns, "OWN": cost, "IN ALL": lambda row: cost(row["rolledUp"]), "": _remarks}
    return {**columns, "COST": cost, "": _remarks}


_AGENT: Columns = {"AGENT": lambda row: row["agentName"]}
_PROVIDER: Columns = {"PROVIDER": lambda row: row["provider"]}
_MODEL: Columns = {"MODEL": lambda row: row["model"]}
_ISSUE: Columns = {"ISSUE": lambda row: row["issueIdentifier"] or "(no issue)", "TITLE": lambda row: row["issueTitle"]}
RUN: Columns = {
    "RUN ID": lambda row: short_id(row["runId"]) if row["runId"] else "(no run)",
    "ISSUE": lambda row: row["issueIdentifier"],
    **_AGENT,
}

BREAKDOWNS: dict[Grouping, Breakdown] = {
    "agent": Breakdown("by-agent", _AGENT),
    "team": Breakdown("by-team", {"TEAM OF": _AGENT["AGENT"]}, "everyone below"),
    "project": Breakdown("by-project", {"PROJECT": lambda row: row["projectName"] or "(no project)"}),
    "goal": Breakdown("by-goal", {"GOAL": lambda row: row["goalTitle"] or "(no goal)"}, "the goals below"),
    "issue": Breakdown("by-issue", _ISSUE),
    "subtree": Breakdown(
        "by-subtree", {**_ISSUE, "ASKED BY": lambda row: row["requesterName"]}, "subtasks and delegated work"
    ),
    "run": Breakdown("by-run", RUN),
    "billing-code": Breakdown(
        "by-billing-code", {"CODE": lambda row: row["billingCode"] or "(no code)"}, "work delegated under other codes"
    ),
    "requester": Breakdown(
        "by-requester",
        {
            "ASKED BY": lambda row: row["requesterName"] or "(no agent)",
            "DELEGATED": lambda row: amount(row["delegatedMicros"]) if row["delegatedMicros"] else None,
        },
    ),
    "provider": Breakdown("by-provider-total", _PROVIDER),
    "biller": Breakdown("by-biller", {"BILLER": lambda row: row["biller"]}),
    "model": Breakdown("by-provider", {**_PROVIDER, **_MODEL, "BILLING": lambda row: spoken(row["billingType"])}),
    "agent-model": Breakdown("by-agent-model", {**_AGENT, **_MODEL}),
    "day": Breakdown("by-day", {"DAY": lambda row: row["day"]}),
    "window": Breakdown("window-spend", {"LAST": lambda row: row["window"], **_PROVIDER}),
}
