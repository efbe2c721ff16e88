import difflib
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure, Refusal
from headcount.cli.inputs import IssueName, argument, flag, given, long_text, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import moment
from headcount.cli.session import Session

app = Commands("document", "Read and write an issue's documents.")

Key = Annotated[str, argument("KEY", "The document's short name, such as plan.")]


@app.add("list")
def list_documents(cli: Session, issue: IssueName) -> list[Json]:
    """List an issue's documents."""
    documents: list[Json] = cli.api.get(f"{cli.names.path('issue', issue)}/documents")
    print_documents(cli, documents)
    return documents


def print_documents(cli: Session, documents: list[Json]) -> None:
    columns: Columns = {
        "KEY": lambda each: each["key"],
        "REVISION": lambda each: each["latestRevisionNumber"],
        "SAVED": lambda each: moment(each["updatedAt"]),
        "BY": lambda each: _author(cli, each["updatedByAgentId"]),
        "TITLE": lambda each: each["title"],
    }
    cli.out.table(columns, documents, empty="No documents.")


@app.add("show")
def show(
    cli: Session,
    issue: IssueName,
    key: Key,
    revision: Annotated[int | None, option("N", "An earlier revision.", "--revision", "-r")] = None,
) -> Json:
    """Print a document's Markdown."""
    path = _path(cli, issue, key)
    document: Json = cli.api.get(path) if revision is None else _revision(cli, path, revision)
    cli.out.raw(document["body"].removesuffix("\n") + "\n")
    return document


@app.add("save")
def save(
    cli: Session,
    issue: IssueName,
    key: Key,
    text: Annotated[str | None, argument("[TEXT]", "Markdown, or - for stdin.")] = None,
    file: Annotated[Path | None, option("FILE", "Read the text from a file.", "--file", "-f")] = None,
    title: Annotated[str | None, option("TEXT", "By default it keeps the one it has.")] = None,
    summary: Annotated[str | None, option("TEXT", "What changed.", "--summary", "-m")] = None,
    base: Annotated[int | None, option("N", "The revision that you edited.")] = None,
    force: Annotated[bool, flag("--force", "Replace whichever revision is the latest.")] = False,
) -> Json:
    """Add a document, or save a new revision of it."""
    if (body := long_text(text, file)) is None:
        raise Failure("Give the text, - for stdin, or --file FILE.")
    path = _path(cli, issue, key)
    current = _find(cli, path)
    latest = current.get("latestRevisionNumber")
    if base != latest and not force:
        if latest is None:
            raise Failure(f"There is no document {key} to revise. Leave --base out to add it.")
        raise Failure(f"{key} is at revision {latest}. If that is what you edited, add --base {latest}.")
    fields = given(title=current.get("title") if title is None else title, changeSummary=summary)
    saved: Json = cli.api.request(
        "PUT", path, {"body": body, "baseRevisionId": current.get("latestRevisionId")} | fields
    )
    cli.out.say(f"Saved {key} as revision {saved['latestRevisionNumber']}.")
    return saved


@app.add("history")
def history(
    cli: Session, issue: IssueName, key: Key, limit: inputs.Limit = 50, offset: inputs.Offset = 0
) -> list[Json]:
    """List a document's revisions, newest first."""
    revisions = cli.page(f"{_path(cli, issue, key)}/revisions", min(limit, 100), offset, includeBody=False)
    columns: Columns = {
        "REVISION": lambda each: each["revisionNumber"],
        "SAVED": lambda each: moment(each["createdAt"]),
        "BY": lambda each: _author(cli, each["createdByAgentId"]),
        "CHANGE": lambda each: each["changeSummary"],
    }
    cli.out.table(columns, revisions)
    return revisions


@app.add("diff")
def diff(
    cli: Session,
    issue: IssueName,
    key: Key,
    old: Annotated[int | None, option("N", "By default the one before --to.", "--from")] = None,
    new: Annotated[int | None, option("N", "By default the latest.", "--to")] = None,
) -> Json:
    """Show what changed between two revisions."""
    path = _path(cli, issue, key)
    new = cli.api.get(path)["latestRevisionNumber"] if new is None else new
    old = new - 1 if old is None else old
    after = _revision(cli, path, new)["body"].splitlines()
    before = _revision(cli, path, old)["body"].splitlines() if old else []
    lines = difflib.unified_diff(before, after, f"revision {old}", f"revision {new}", lineterm="")
    text = "".join(f"{line}\n" for line in lines)
    cli.out.raw(text or "The text is the same.\n")
    return {"from": old, "to": new, "diff": text}


@app.add("restore")
def restore(
    cli: Session, issue: IssueName, key: Key, revision: Annotated[int, argument("N", "The revision to bring back.")]
) -> Json:
    """Save an earlier revision again as the latest."""
    path = _path(cli, issue, key)
    restored: Json = cli.api.post(f"{path}/revisions/{_revision(cli, path, revision)['id']}/restore")
    cli.out.say(f"Restored revision {revision} of {key} as revision {restored['latestRevisionNumber']}.")
    return restored


@app.add("delete")
def delete(cli: Session, issue: IssueName, key: Key, yes: inputs.Yes = False) -> Json:
    """Delete a document with all of its revisions."""
    path = _path(cli, issue, key)
    cli.confirm(f"Delete {key} with all of its revisions?", yes=yes)
    reply: Json = cli.api.delete(path)
    cli.out.say(f"Deleted {key}.")
    return reply


def _path(cli: Session, issue: str, key: str) -> str:
    # A key of dots would otherwise be read as a step up the path.
    return f"{cli.names.path('issue', issue)}/documents/{quote(key, safe='').replace('.', '%2E')}"


def _find(cli: Session, path: str) -> Json:
    try:
        return dict(cli.api.get(path))
    except Refusal as refusal:
        if refusal.status != 404:
            raise
        return {}


def _revision(cli: Session, path: str, number: int) -> Json:
    found: list[Json] = cli.api.get(f"{path}/revisions", before=number + 1, limit=1) if number > 0 else []
    if not found or found[0]["revisionNumber"] != number:
        raise Failure(f"There is no revision {number}. `headcount document history` lists them.")
    return found[0]


def _author(cli: Session, agent_id: str | None) -> str:
    return cli.names.name("agent", agent_id) or "the board"
