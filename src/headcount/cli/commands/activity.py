import time
from contextlib import suppress
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Unreachable
from headcount.cli.inputs import flag, given, option
from headcount.cli.output.activity import print_entry
from headcount.cli.output.words import Styled
from headcount.cli.session import Session

app = Commands()

_RETRY_SECONDS = 0.5


@app.add("activity")
def activity(
    cli: Session,
    agent: inputs.OfAgent = None,
    issue: inputs.OfIssue = None,
    run: inputs.OfRun = None,
    action: Annotated[str | None, option("NAME", "Only this action, such as issue.created.")] = None,
    about: Annotated[
        str | None, option("TYPE", "Only about an issue, agent, run, cost, chain, hold or the like.")
    ] = None,
    limit: inputs.Limit = 50,
    before: Annotated[int | None, option("CURSOR", "Go back from here.")] = None,
) -> list[Json]:
    """Say what has happened, the latest last."""
    query = given(
        runId=run and cli.names.run(run)["id"],
        issueId=cli.names.id("issue", issue),
        agentId=cli.names.id("agent", agent),
        action=action,
        entityType={"run": "heartbeat_run", "cost": "cost_event", "hold": "account_hold"}.get(about or "", about),
    )
    of_one_issue = query.keys() == {"issueId"}
    path = f"/issues/{query.pop('issueId')}/activity" if of_one_issue else f"{cli.names.company_path}/activity"
    entries: list[Json] = cli.api.get(path, limit=limit, before=before, **query)
    if len(entries) == limit and cli.api.get(path, limit=1, before=entries[-1]["seq"], **query):
        cli.mention_more(limit, f"--before {entries[-1]['seq']}")
    for entry in reversed(entries):
        print_entry(cli, entry)
    if not entries:
        cli.out.say("No activity matches.")
    return entries


@app.add("watch")
def watch(
    cli: Session,
    logs: Annotated[bool, flag("--logs", "Also show what runs print.")] = False,
    after: Annotated[int | None, option("CURSOR", "Start after this frame's id, or with 0 at the beginning.")] = None,
) -> None:
    """Say what happens, as it happens, until Ctrl-C.

    It outlasts a restart of the server and misses no activity. With --json, it prints one frame to a line.
    """
    from headcount.cli.client import feed  # noqa: PLC0415 - no other command here needs a WebSocket

    company = cli.names.company()
    cursor = feed.latest_cursor(cli.api, company["id"]) if after is None else after
    cli.out.note(f"Watching {company['name']}. Ctrl-C stops.")
    while True:
        try:
            for frame in feed.frames(cli.api, company["id"], cursor):
                _print_frame(cli, frame, logs)
                if frame["type"] == "activity.logged":
                    cursor = frame["id"]
        except Unreachable:
            cli.out.note("Lost the server. Waiting for it to come back.")
            _reconnect(cli, company["id"])
            cli.out.note("Connected again.")


def _print_frame(cli: Session, frame: Json, logs: bool) -> None:
    payload = frame["payload"]
    if frame["type"] in ("heartbeat.run.log", "heartbeat.run.event") and not logs:
        return
    if cli.out.as_json:
        cli.out.json(frame, indent=None)
    elif frame["type"] == "activity.logged":
        print_entry(cli, payload, quote_comment=True)
    elif frame["type"] == "heartbeat.run.log":
        for line in payload["chunk"].splitlines():
            cli.out.say(line, lead=Styled(f"{short_id(payload['runId'])}  │ ", "dim"))


def _reconnect(cli: Session, company_id: str) -> None:
    while True:
        time.sleep(_RETRY_SECONDS)
        with suppress(Unreachable):
            cli.reconnect(company_id)
            cli.names.company()
            return
