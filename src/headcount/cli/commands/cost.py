from dataclasses import dataclass
from typing import Annotated, Literal

from headcount.base.money import format_dollars
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, instant, option
from headcount.cli.output import words
from headcount.cli.output.caveats import ALL_TIME, print_caveats
from headcount.cli.output.printer import Columns
from headcount.cli.session import Session

app = Commands("cost", "See what was spent, and on what.")

Grouping = Literal["agent", "project", "goal", "issue", "run", "model", "agent-model", "day", "window"]
Tokens = Annotated[int, option("N", "Tokens of this kind.")]

_MODEL: Columns = {"PROVIDER": lambda row: row["provider"], "MODEL": lambda row: row["model"]}
_AGENT: Columns = {"AGENT": lambda row: row["agentName"]}
_GROUPINGS: dict[Grouping, tuple[str, Columns]] = {
    "agent": ("by-agent", _AGENT),
    "project": ("by-project", {"PROJECT": lambda row: row["projectName"] or "(no project)"}),
    "goal": ("by-goal", {"GOAL": lambda row: row["goalTitle"] or "(no goal)"}),
    "issue": (
        "by-issue",
        {"ISSUE": lambda row: row["issueIdentifier"] or "(no issue)", "TITLE": lambda row: row["issueTitle"]},
    ),
    "run": (
        "by-run",
        {
            "RUN ID": lambda row: short_id(row["runId"]) if row["runId"] else "(no run)",
            "ISSUE": lambda row: row["issueIdentifier"],
            **_AGENT,
        },
    ),
    "day": ("by-day", {"DAY": lambda row: row["day"]}),
    "model": ("by-provider", _MODEL),
    "agent-model": ("by-agent-model", {**_AGENT, "MODEL": _MODEL["MODEL"]}),
    "window": ("window-spend", {"LAST": lambda row: row["window"], "PROVIDER": _MODEL["PROVIDER"]}),
}
_AMOUNTS: Columns = {
    "TOKENS IN": lambda row: row["inputTokens"] + row["cacheWriteTokens"] or None,
    "CACHED": lambda row: row["cachedInputTokens"] or None,
    "TOKENS OUT": lambda row: row["outputTokens"] or None,
    "COST": lambda row: format_dollars(row["costMicros"]),
}


@dataclass(frozen=True, kw_only=True)
class Period:
    start: Annotated[
        str | None, option("TIME", "A date in UTC, or a span like 7d. By default, this month.", "--from", "--since")
    ] = None
    end: Annotated[str | None, option("TIME", "The last date or time to count.", "--to")] = None

    @property
    def query(self) -> Json:
        return given(**{"from": instant(self.start), "to": instant(self.end, end_of_day=True)})


@app.add("summary", options=Period)
def summary(cli: Session, options: Period) -> Json:
    """Show the company's spend beside its budget."""
    period = options.query
    total: Json = cli.api.get(f"{cli.names.company_path}/costs/summary", **period)
    name = cli.names.company()["name"]
    if period:
        cli.out.say(f"{name} spent {format_dollars(total['spendMicros'])} in that period.")
    else:
        cli.out.say(f"{name} has spent {words.spend_against(total['spendMicros'], total['budgetMicros'])} this month.")
    print_caveats(cli, period)
    return total


@app.add("by", options=Period)
def by(
    cli: Session,
    grouping: Annotated[
        Grouping, argument("WHAT", "agent, project, goal, issue, run, model, agent-model, day or window.")
    ],
    options: Period,
    limit: inputs.Limit = 100,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """Break the spend down by agent, project, goal, issue, run, model or day.

    `window` gives each provider's last 5 hours, 24 hours and 7 days.
    """
    report, columns = _GROUPINGS[grouping]
    period = options.query
    if grouping == "window" and period:
        raise Failure("Windows end now, so they take no --from or --to.")
    rows = cli.page(f"{cli.names.company_path}/costs/{report}", limit, offset, **period)
    cli.out.table({**columns, **_AMOUNTS}, rows, empty="Nothing was spent.")
    print_caveats(cli, {"from": instant("7d")} if grouping == "window" else period)
    return rows


@app.add("events", options=Period)
def events(
    cli: Session,
    options: Period,
    agent: inputs.OfAgent = None,
    issue: inputs.OfIssue = None,
    run: inputs.OfRun = None,
    limit: inputs.Limit = 50,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """List the ledger's entries, newest first. An issue's or a run's are from all time."""
    period = options.query or (ALL_TIME if issue or run else {})
    query = period | given(
        runId=run and cli.names.run(run)["id"],
        issueId=cli.names.id("issue", issue),
        agentId=cli.names.id("agent", agent),
    )
    entries = cli.page(f"{cli.names.company_path}/cost-events", limit, offset, **query)
    columns: Columns = {
        "WHEN": lambda entry: words.moment(entry["occurredAt"]),
        "AGENT": lambda entry: cli.names.name("agent", entry["agentId"]),
        "ISSUE": lambda entry: cli.names.name("issue", entry["issueId"]),
        "RUN ID": lambda entry: entry["heartbeatRunId"] and short_id(entry["heartbeatRunId"]),
        "MODEL": lambda entry: entry["model"],
        "COST": lambda entry: "unpriced" if entry["costStatus"] == "unpriced" else format_dollars(entry["costMicros"]),
        "": lambda entry: "simulated" if entry["costStatus"] == "simulated" else None,
    }
    cli.out.table(columns, entries, empty="No costs match." if period else "No costs this month.")
    return entries


@app.add("report")
def report(
    cli: Session,
    amount: Annotated[str, argument("DOLLARS", "Such as 0.042.")],
    provider: Annotated[str, option("NAME", "Who was paid.")],
    model: Annotated[str, option("NAME", "For which model or service.")],
    agent: Annotated[str | None, option("AGENT", "Who spent it. By default you, or the run's.", "--agent")] = None,
    issue: Annotated[str | None, option("ISSUE", "On what. By default the run's.", "--issue")] = None,
    run: Annotated[str | None, option("RUN", "In which run. By default yours.", "--run")] = None,
    project: Annotated[str | None, option("NAME", "By default the issue's.")] = None,
    goal: Annotated[str | None, option("TITLE", "By default the issue's.")] = None,
    input_tokens: Tokens = 0,
    cached_tokens: Tokens = 0,
    output_tokens: Tokens = 0,
    at: Annotated[str | None, option("TIME", "When, in UTC. By default now.")] = None,
    simulated: Annotated[bool, flag("--simulated", "Nobody was paid. It still counts against budgets.")] = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Record a cost that no adapter saw."""
    if not (agent or run or cli.names.caller["agentId"]):
        raise Failure("Say who spent it, with --agent or --run.")
    body = given(
        costMicros=inputs.micros(amount),
        provider=provider,
        model=model,
        heartbeatRunId=run and cli.names.run(run)["id"],
        issueId=cli.names.id("issue", issue),
        agentId=cli.names.id("agent", agent),
        projectId=cli.names.id("project", project),
        goalId=cli.names.id("goal", goal),
        inputTokens=input_tokens,
        cachedInputTokens=cached_tokens,
        outputTokens=output_tokens,
        occurredAt=instant(at),
        costStatus="simulated" if simulated else None,
        idempotencyKey=idempotency_key,
    )
    entry: Json = cli.api.post(f"{cli.names.company_path}/cost-events", body)
    spent = format_dollars(entry["costMicros"]) + (" (simulated)" if entry["costStatus"] == "simulated" else "")
    verb = "Already recorded" if entry.get("deduplicated") else "Recorded"
    cli.out.say(f"{verb} {spent} for {cli.names.name('agent', entry['agentId'])}.")
    return entry
