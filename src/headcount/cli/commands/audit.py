from pathlib import Path
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client import saving
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import flag, given, instant, option
from headcount.cli.output.text import one_line
from headcount.cli.session import Session

app = Commands("audit", "Export the log of all that happened.")


@app.add("export")
def export(
    cli: Session,
    kind: Annotated[
        Literal["jsonl", "csv"] | None, option("FORMAT", "jsonl, or csv as for a .csv file.", "--format")
    ] = None,
    output: Annotated[Path, option("FILE", "A file, or - for stdout.", "--output", "-o")] = Path("-"),
    of_instance: Annotated[bool, flag("--instance", "The server's own log, with sign-ins and keys.")] = False,
    action: Annotated[str | None, option("NAME", "Only this action, such as request.refused.")] = None,
    person: Annotated[str | None, option("PERSON", "Only what this person did.", "--person")] = None,
    agent: inputs.OfAgent = None,
    issue: inputs.OfIssue = None,
    since: Annotated[str | None, option("TIME", "From a date, or within a span like 24h.")] = None,
    until: Annotated[str | None, option("TIME", "Up to a date.")] = None,
    after: Annotated[int | None, option("CURSOR", "After the last seq of an earlier export.")] = None,
) -> Json | None:
    """Write the log as JSON Lines or CSV, oldest first."""
    query = given(
        format=kind or ("csv" if output.suffix.lower() == ".csv" else "jsonl"),
        action=action,
        actorId=person and cli.names.person(person)["id"],
        issueId=cli.names.id("issue", issue),
        agentId=cli.names.id("agent", agent),
        since=instant(since),
        until=instant(until, end_of_day=True),
        after=after,
    )
    path = f"{'/instance' if of_instance else cli.names.company_path}/activity/export"
    if output == Path("-"):
        if cli.out.as_json:
            raise Failure("With --json, name a file with --output.")
        saving.pipe(cli.api, path, **query)
        return None
    saving.save(cli.api, path, output, **query)
    cli.out.raw(f"Saved {one_line(str(output))}\n")
    return {"savedAs": str(output)}
