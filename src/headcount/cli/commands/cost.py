import re
from pathlib import Path
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client import saving
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.commands.cost_filter import Filter
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, instant, option
from headcount.cli.output import costs, words
from headcount.cli.output.caveats import ALL_TIME, print_caveats, print_caveats_of
from headcount.cli.output.costs import amount
from headcount.cli.output.printer import Columns
from headcount.cli.output.text import one_line
from headcount.cli.session import Session

app = Commands("cost", "See what was spent, and on what.")

Tokens = Annotated[int, option("N", "Tokens of this kind.")]
RightTokens = Annotated[int | None, option("N", "What the count should be.")]


@app.add("summary", options=Filter)
def summary(cli: Session, options: Filter) -> Json:
    """Show the company's spend beside its budget."""
    query = options.query(cli)
    total: Json = cli.api.get(f"{cli.names.company_path}/costs/summary", **query)
    name = cli.names.company()["name"]
    if query.keys() - {"from", "to"}:
        when = "in that period" if options.period else "this month"
        cli.out.say(f"Cost {when}, with those filters: {costs.cost(total)}.")
    elif query:
        cli.out.say(f"{name} spent {amount(total['spendMicros'])} in that period.")
    else:
        cli.out.say(f"{name} has spent {words.spend_against(total['spendMicros'], total['budgetMicros'])} this month.")
    if total["eventCount"]:
        billed, listed = amount(total["billedMicros"]), amount(total["listMicros"])
        cli.out.facts({"Billed": billed, "List price": listed, "Tokens": costs.tokens_by_kind(total)})
    print_caveats_of(cli, total)
    return total


@app.add("by", options=Filter)
def by(
    cli: Session,
    grouping: Annotated[costs.Grouping, argument("WHAT", f"One of {', '.join(costs.BREAKDOWNS)}.")],
    options: Filter,
    tokens: Annotated[bool, flag("--tokens", "Show the four kinds of token apart.")] = False,
    limit: inputs.Limit = 100,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """Break the spend down by agent, team, project, goal, issue, model and more.

    `subtree` counts delegated work against the issue that it was asked for on. `window` gives each provider's last
    5 hours, 24 hours and 7 days.
    """
    breakdown, is_window = costs.BREAKDOWNS[grouping], grouping == "window"
    if is_window and (options.start or options.end):
        raise Failure("Windows end now, so they take no --from or --to.")
    query = options.narrowing(cli) if is_window else options.query(cli)
    rows = cli.page(f"{cli.names.company_path}/costs/{breakdown.report}", limit, offset, **query)
    columns = {**breakdown.columns, **costs.figures(breakdown, rows, tokens=tokens)}
    cli.out.table(columns, rows, empty="Nothing was spent.")
    if rows and breakdown.rolls_up and not tokens:
        cli.out.say(words.Styled(f"OWN adds up to the total. IN ALL takes in {breakdown.rolls_up}.", "dim"))
    print_caveats(cli, query | {"from": instant("7d")} if is_window else query)
    return rows


@app.add("forecast")
def forecast(cli: Session) -> Json:
    """Show where this month's spend is heading, and when the budget runs out."""
    month: Json = cli.api.get(f"{cli.names.company_path}/costs/forecast")
    facts = {"Spent": words.spend_against(month["spentMicros"], month["budgetMicros"]), "Ran out": month["ranOutOn"]}
    if ahead := month["projection"]:
        spread = f"{amount(ahead['lowMicros'])} to {amount(ahead['highMicros'])}"
        facts["Rate"] = f"{amount(ahead['dailyMicros'])} a day, over the last {ahead['basisDays']} days"
        facts["Month's end"] = f"about {amount(ahead['monthEndMicros'])} ({spread})"
        if month["budgetMicros"] and not month["ranOutOn"]:
            facts["Runs out"] = ahead["runsOutOn"] or "not this month"
    cli.out.facts(facts)
    if not ahead:
        cli.out.say("A forecast needs two days of history.")
    print_caveats(cli)
    return month


@app.add("outcomes", options=Filter)
def outcomes(cli: Session, options: Filter) -> Json:
    """Show the cost of each finished issue, and the spend on failed runs."""
    found: Json = cli.api.get(f"{cli.names.company_path}/costs/outcomes", **options.query(cli))
    done, failed = found["finishedTasks"], found["failedRuns"]
    facts = {"Finished": f"{costs.cost_or_list(done)} for {words.counted(done['taskCount'], 'issue')}"}
    if done["meanMicros"] is not None:
        facts["Each"] = f"{amount(done['meanMicros'])} on average, median {amount(done['medianMicros'])}"
    facts["Failed"] = f"{costs.cost_or_list(failed)} in {words.counted(failed['runCount'], 'run')}"
    for name, total in (("Finished", done), ("Failed", failed)):
        if total["unpricedEvents"]:
            facts[name] += f", without {words.counted(total['unpricedEvents'], 'unpriced call')}"
    if found["unusualRunCount"]:
        facts["Unusual"] = f"{words.counted(found['unusualRunCount'], 'run')}. See: headcount cost unusual"
    cli.out.facts(facts)
    return found


@app.add("unusual", options=Filter)
def unusual(cli: Session, options: Filter, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List the runs that cost far more than their agent's usual."""
    runs = cli.page(f"{cli.names.company_path}/costs/unusual-runs", limit, offset, **options.query(cli))
    columns: Columns = {
        **costs.RUN,
        "STATUS": lambda run: words.state(run["runStatus"]),
        "COST": lambda run: amount(run["runMicros"]),
        "USUAL": lambda run: amount(run["usualMicros"]),
        "TIMES": lambda run: f"{run['timesUsual']:.1f}",
    }
    cli.out.table(columns, runs, empty="No run was far above its agent's usual.")
    return runs


@app.add("events", options=Filter)
def events(cli: Session, options: Filter, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List the ledger's entries, newest first. An issue's or a run's are from all time."""
    query = options.query(cli)
    entries = cli.page(f"{cli.names.company_path}/cost-events", limit, offset, **query)
    corrected = {entry["correctsId"] for entry in entries}

    def remark(entry: Json) -> str | None:
        if entry["correctsId"] or entry["id"] in corrected:
            return "correction" if entry["correctsId"] else "corrected"
        return entry["costStatus"] if entry["costStatus"] in ("simulated", "estimated") else None

    columns: Columns = {
        "ID": lambda entry: short_id(entry["id"]),
        "WHEN": lambda entry: words.moment(entry["occurredAt"]),
        "AGENT": lambda entry: cli.names.name("agent", entry["agentId"]),
        "ISSUE": lambda entry: cli.names.name("issue", entry["issueId"]),
        "RUN ID": lambda entry: entry["heartbeatRunId"] and short_id(entry["heartbeatRunId"]),
        "MODEL": lambda entry: entry["model"],
        "COST": costs.entry_cost,
        "": remark,
    }
    cli.out.table(columns, entries, empty="No costs match." if query else "No costs this month.")
    if noted := [entry for entry in entries if entry["note"]]:
        cli.out.heading("Notes")
        for entry in noted:
            cli.out.say(entry["note"], lead=words.Styled(f"{short_id(entry['id'])}  ", "dim"))
    return entries


@app.add("export", options=Filter)
def export(
    cli: Session,
    options: Filter,
    output: Annotated[Path, option("FILE", "A file, or - for stdout.", "--output", "-o")] = Path("-"),
) -> Json | None:
    """Write the ledger's entries as CSV, for a spreadsheet."""
    query = options.query(cli)
    path = f"{cli.names.company_path}/costs/export"
    if output == Path("-"):
        if cli.out.as_json:
            raise Failure("With --json, name a file with --output. `headcount cost events --json` lists the entries.")
        saving.pipe(cli.api, path, **query)
        return None
    saving.save(cli.api, path, output, **query)
    cli.out.raw(f"Saved {one_line(str(output))}\n")
    return {"savedAs": str(output)}


@app.add("report")
def report(
    cli: Session,
    dollars: Annotated[str, argument("DOLLARS", "Such as 0.042.")],
    provider: Annotated[str, option("NAME", "Who was paid.")],
    model: Annotated[str, option("NAME", "For which model or service.")],
    agent: Annotated[str | None, option("AGENT", "Who spent it. By default you, or the run's.", "--agent")] = None,
    issue: Annotated[str | None, option("ISSUE", "On what. By default the run's.", "--issue")] = None,
    run: Annotated[str | None, option("RUN", "In which run. By default yours.", "--run")] = None,
    project: Annotated[str | None, option("NAME", "By default the issue's.")] = None,
    goal: Annotated[str | None, option("TITLE", "By default the issue's.")] = None,
    billing_code: Annotated[str | None, option("CODE", "By default the issue's.")] = None,
    other: Annotated[bool, flag("--other", "It is not for tokens, as a rented machine is not.")] = False,
    note: Annotated[str | None, option("TEXT", "Kept with the entry.")] = None,
    input_tokens: Tokens = 0,
    cached_tokens: Tokens = 0,
    cache_write_tokens: Tokens = 0,
    output_tokens: Tokens = 0,
    at: Annotated[str | None, option("TIME", "When, in UTC. By default now.")] = None,
    simulated: Annotated[bool, flag("--simulated", "Nobody was paid. It still counts against budgets.")] = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Record a cost that no adapter saw."""
    if not (agent or run or cli.names.caller["agentId"]):
        raise Failure("Say who spent it, with --agent or --run.")
    body = given(
        costMicros=inputs.micros(dollars),
        provider=provider,
        model=model,
        heartbeatRunId=run and cli.names.run(run)["id"],
        issueId=cli.names.id("issue", issue),
        agentId=cli.names.id("agent", agent),
        projectId=cli.names.id("project", project),
        goalId=cli.names.id("goal", goal),
        inputTokens=input_tokens,
        cachedInputTokens=cached_tokens,
        cacheWriteTokens=cache_write_tokens,
        outputTokens=output_tokens,
        billingCode=billing_code,
        kind="other" if other else None,
        note=note,
        occurredAt=instant(at),
        costStatus="simulated" if simulated else None,
        idempotencyKey=idempotency_key,
    )
    entry: Json = cli.api.post(f"{cli.names.company_path}/cost-events", body)
    spent = costs.entry_cost(entry) + (" (simulated)" if entry["costStatus"] == "simulated" else "")
    verb = "Already recorded" if entry.get("deduplicated") else "Recorded"
    cli.out.say(f"{verb} {spent} for {cli.names.name('agent', entry['agentId'])}.")
    return entry


@app.add("correct")
def correct(
    cli: Session,
    entry: Annotated[str, argument("ENTRY", "Its id, or the start of it, from `cost events`.")],
    note: Annotated[str, option("TEXT", "Why.", "--note", "-m")],
    billed: Annotated[str | None, option("DOLLARS", "What was really billed.")] = None,
    list_price: Annotated[str | None, option("DOLLARS", "What the list price should be.", "--list")] = None,
    input_tokens: RightTokens = None,
    cached_tokens: RightTokens = None,
    cache_write_tokens: RightTokens = None,
    output_tokens: RightTokens = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Put an entry right. It stays as it is, and a new entry holds the differences."""
    figures = given(
        billedMicros=None if billed is None else inputs.micros(billed),
        listMicros=None if list_price is None else inputs.micros(list_price),
        inputTokens=input_tokens,
        cachedInputTokens=cached_tokens,
        cacheWriteTokens=cache_write_tokens,
        outputTokens=output_tokens,
    )
    if not figures:
        raise Failure("Say what the entry should have said, with --billed, --list or a count of tokens.")
    entry_id = _entry_id(cli, entry.lower())
    body = figures | given(note=note, idempotencyKey=idempotency_key)
    made: Json = cli.api.post(f"{cli.names.company_path}/cost-events/{entry_id}/corrections", body)
    verb = "Already corrected" if made.get("deduplicated") else "Corrected"
    cli.out.say(f"{verb} {short_id(entry_id)} by {amount(made['costMicros'])}.")
    return made


def _entry_id(cli: Session, start: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{4}[0-9a-f-]{0,32}", start):
        raise Failure(f'"{start}" is not an entry\'s id, or four or more of its first characters.')
    found = cli.api.get(f"{cli.names.company_path}/cost-events", entry=start, **ALL_TIME)
    ids = [str(each["id"]) for each in found if each["id"].startswith(start)]
    if not ids:
        raise Failure(f'There is no entry "{start}". `headcount cost events` shows them.')
    if len(ids) > 1:
        raise Failure(f'"{start}" fits more than one entry: {", ".join(ids[:5])}')
    return ids[0]
