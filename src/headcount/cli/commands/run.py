import json
import time
from collections.abc import Callable, Iterator
from typing import Annotated

from headcount.base.money import format_dollars
from headcount.base.names import shorten
from headcount.cli import inputs
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure, Refusal
from headcount.cli.inputs import argument, choice, flag, given, long_text, option
from headcount.cli.output import tables, words
from headcount.cli.output.caveats import ALL_TIME, print_caveats
from headcount.cli.session import Session

app = Commands("run", "See, follow and cancel agents' runs.")

RunName = Annotated[str, argument("RUN", "A run's id as tables show it, or an issue for its latest run.")]
Follow = Annotated[bool, flag("--follow", "Go on until the run ends, and exit with 1 unless it succeeded.", "-f")]

_POLL_SECONDS = 0.25
_EVENT_CHARS = 400
_STATUSES = "queued, running, succeeded, failed, timed-out, cancelled or interrupted."
_EVENT_KINDS = {
    "lifecycle": "run",
    "adapter.invoke": "command",
    "text": "says",
    "tool.call": "calls",
    "tool.result": "gets",
    "usage": "cost",
    "session": "session",
    "error": "error",
}


@app.add("list")
def list_runs(
    cli: Session,
    agent: inputs.OfAgent = None,
    issue: inputs.OfIssue = None,
    status: Annotated[str | None, option("STATUS", _STATUSES, "--status", "-s")] = None,
    live: Annotated[bool, flag("--live", "Only those that are queued or running.")] = False,
    limit: inputs.Limit = 30,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """List runs, newest first."""
    query = inputs.given(
        issueId=cli.names.id("issue", issue), agentId=cli.names.id("agent", agent), status=choice(status)
    )
    if live and query:
        raise Failure("--live takes no other filter. Use --status running or --status queued.")
    runs = cli.page(f"{cli.names.company_path}/{'live-runs' if live else 'heartbeat-runs'}", limit, offset, **query)
    tables.print_runs(cli, runs)
    if runs:
        shown = {run["id"] for run in runs}
        print_caveats(cli, {"from": runs[-1]["createdAt"]}, only=lambda event: event["heartbeatRunId"] in shown)
    return runs


@app.add("show")
def show(cli: Session, name: RunName) -> Json:
    """Show a run: why it started, how it ended and what it cost."""
    run = cli.names.run(name)
    issues = list(cli.api.every(f"/heartbeat-runs/{run['id']}/issues"))
    cli.out.title(f"Run {short_id(run['id'])} of {run['agentName']}")
    cli.out.facts(
        {
            "Status": words.state(run["status"]),
            "Problem": run["error"],
            "Issue": run["issueIdentifier"],
            "Mode": run["mode"],
            "Why": words.wake_reason(run["contextSnapshot"].get("wakeReason"), run),
            "Caused by": run["causedByRunId"] and f"run {short_id(run['causedByRunId'])}",
            "Carries on": run["retryOfRunId"] and f"run {short_id(run['retryOfRunId'])}",
            "Purpose": "only to report its status" if run["statusOnly"] else None,
            "Allowance": "not counted: it makes up for a restart, a pause or a limit" if run["free"] else None,
            "Started": words.moment(run["startedAt"]),
            "Took": words.time_taken(run),
            "Exit": run["signal"] or run["exitCode"],
            "Tokens": _tokens(run["usageJson"] or {}),
            "Cost": format_dollars(run["costMicros"]),
        }
    )
    print_caveats(cli, ALL_TIME, runId=run["id"])
    tables.print_issues(cli, issues, heading="Issues")
    cli.out.paragraph((run["resultJson"] or {}).get("summary"))
    return run | {"issues": issues}


def _tokens(usage: Json) -> str:
    kinds = {"inputTokens": "in", "cachedInputTokens": "cached", "cacheWriteTokens": "to cache", "outputTokens": "out"}
    return ", ".join(f"{usage[key]:,} {word}" for key, word in kinds.items() if usage.get(key))


@app.add("log")
def log(cli: Session, name: RunName, follow: Follow = False) -> None:
    """Print a run's output. With --json, one record to a line."""
    run = _run_to_read(cli, name, follow=follow)
    offset = 0

    def print_new() -> None:
        nonlocal offset
        while (piece := _log_piece(cli, run["id"], offset)) and piece["content"]:
            offset = piece["endOffset"]
            for record in _records(piece["content"]):
                if cli.out.as_json:
                    cli.out.json(record, indent=None)
                cli.out.raw(record["chunk"], stderr=record["stream"] != "stdout")

    _print_until_ended(cli, run, print_new, follow=follow)
    if offset == 0 and not follow:
        cli.out.note(f"There is no output. {_outcome(run)}")


def _run_to_read(cli: Session, name: str, *, follow: bool) -> Json:
    """Whoever names an issue whose retry is still queued wants to read the run that failed."""
    run = cli.names.run(name)
    if follow or run["startedAt"] or run["id"].startswith(name.lower()):
        return run
    runs = cli.api.every(f"/issues/{cli.names.issue(name)['id']}/runs")
    if not (started := next((each for each in runs if each["startedAt"]), None)):
        return run
    cli.out.note(f"Run {short_id(run['id'])} has not started, so this is run {short_id(started['id'])}.")
    return cli.names.run(started["id"])


def _log_piece(cli: Session, run_id: str, offset: int) -> Json | None:
    try:
        piece: Json = cli.api.get(f"/heartbeat-runs/{run_id}/log", offset=offset)
    except Refusal as refusal:
        # There is no log until the run's process has started.
        if refusal.status == 404:
            return None
        raise
    return piece


def _records(content: str) -> Iterator[Json]:
    # Not splitlines(), which also splits at separators that JSON allows inside a string.
    return (json.loads(line) for line in content.split("\n") if line)


@app.add("events")
def events(
    cli: Session,
    name: RunName,
    follow: Follow = False,
    full: Annotated[bool, flag("--full", "Do not shorten what tools were given and returned.")] = False,
) -> None:
    """Print a run's transcript. With --json, one event to a line."""
    run = _run_to_read(cli, name, follow=follow)
    seq = 0

    def print_new() -> None:
        nonlocal seq
        while page := cli.api.get(f"/heartbeat-runs/{run['id']}/events", afterSeq=seq, limit=LARGEST_PAGE):
            seq = page[-1]["seq"]
            for event in page:
                if cli.out.as_json:
                    cli.out.json(event, indent=None)
                lead = f"{words.moment(event['createdAt'])}  {_EVENT_KINDS.get(event['eventType'], ''):<8}"
                cli.out.say(_event_text(event, run, full), lead=words.Styled(lead, "dim"))

    _print_until_ended(cli, run, print_new, follow=follow)


def _event_text(event: Json, run: Json, full: bool) -> str:
    text: str = event["message"]
    if event["eventType"] == "lifecycle" and (reason := run["contextSnapshot"].get("wakeReason")):
        warnings = (event["payload"] or {}).get("warnings", [])
        return "\n".join([text.replace(reason, words.wake_reason(reason, run)), *warnings])
    if event["eventType"] == "tool.call":
        text += " " + words.literal(event["payload"]["input"])
    return shorten(text, _EVENT_CHARS) if event["eventType"].startswith("tool.") and not full else text


def _print_until_ended(cli: Session, run: Json, print_new: Callable[[], None], *, follow: bool) -> None:
    """The run is read before its output, so that nothing written just before the end is missed."""
    print_new()
    while follow and (run["live"] or not run["finishedAt"]):
        time.sleep(_POLL_SECONDS)
        run = cli.api.get(f"/heartbeat-runs/{run['id']}")
        print_new()
    if follow and run["status"] != "succeeded":
        cli.out.note(_outcome(run))
        cli.exit_code = 1


def _outcome(run: Json) -> str:
    return f"Run {short_id(run['id'])}: {words.spoken(run['status'])}. {run['error'] or ''}".strip()


@app.add("cancel")
def cancel(cli: Session, name: RunName) -> Json:
    """Stop a run. Its issue is blocked until a person moves it."""
    before = cli.names.run(name)
    run: Json = cli.api.post(f"/heartbeat-runs/{before['id']}/cancel")
    if before["finishedAt"]:
        cli.out.say(f"Run {short_id(run['id'])} had already ended: {words.spoken(run['status'])}.")
        return run
    cli.out.say(f"Cancelled run {short_id(run['id'])} of {run['agentName']}.")
    if run["issueId"] and cli.names.issue(run["issueId"])["status"] == "blocked":
        cli.out.say(f"To let its work go on: headcount issue unblock {run['issueIdentifier']}")
    return run


@app.add("finish")
def finish(
    cli: Session,
    name: RunName,
    summary: Annotated[str | None, option("TEXT", "What was done, or - for stdin.")] = None,
    error: Annotated[str | None, option("TEXT", "Why it failed. With this, it counts as failed.")] = None,
) -> Json:
    """End an external run, or an http run that waits for a report."""
    report = given(status="succeeded" if error is None else "failed", summary=long_text(summary), error=error)
    run: Json = cli.api.post(f"/heartbeat-runs/{cli.names.run(name)['id']}/finish", report)
    cli.out.say(f"Run {short_id(run['id'])} of {run['agentName']} {words.spoken(run['status'])}.")
    return run
