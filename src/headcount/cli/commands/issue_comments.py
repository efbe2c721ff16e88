"""The `issue` commands for its discussion."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import IssueName, argument, flag, given, long_text, option
from headcount.cli.output.tables import print_comments
from headcount.cli.session import Session

app = Commands()


@app.add("comment")
def comment(
    cli: Session,
    name: IssueName,
    text: Annotated[str | None, argument("TEXT", "Or - for stdin.")] = None,
    file: Annotated[Path | None, option("FILE", "Read the comment from a file.", "--file")] = None,
    interrupt: Annotated[bool, flag("--interrupt", "Stop the assignee's run, so that it reads this now.")] = False,
    at: Annotated[str | None, option("FILE:LINE", "The line of the issue's diff that this is about.")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Comment on an issue. This wakes the assignee, and any agent named as @Name."""
    if (body := long_text(text, file)) is None:
        raise Failure("Give the comment as an argument, as - for stdin, or with --file.")
    issue = cli.names.issue(name)
    request = given(body=body, interrupt=interrupt, anchor=at and _anchor(at), idempotencyKey=idempotency_key)
    written: Json = cli.api.post(f"/issues/{issue['id']}/comments", request)
    cli.out.say(f"{'Already commented' if written.get('deduplicated') else 'Commented'} on {issue['identifier']}.")
    return written


def _anchor(typed: str) -> Json:
    path, _, line = typed.rpartition(":")
    if not (path and line.isdecimal()):
        raise Failure(f'"{typed}" is not a file and a line, such as src/cart.py:12.')
    return {"path": path, "line": int(line)}


@app.add("comments")
def list_comments(cli: Session, name: IssueName) -> list[Json]:
    """Show all of an issue's comments, oldest first."""
    comments = list(_every_comment(cli, cli.names.path("issue", name)))
    print_comments(cli, comments)
    if not comments:
        cli.out.say("No comments.")
    return comments


@app.add("delete-comment")
def delete_comment(
    cli: Session, name: IssueName, comment_id: Annotated[str, argument("COMMENT", "The id beside its author.")]
) -> Json:
    """Erase a comment's text."""
    path = cli.names.path("issue", name)
    found = pick("comment", comment_id, list(_every_comment(cli, path)))
    erased: Json = cli.api.delete(f"{path}/comments/{found['id']}")
    cli.out.say("Deleted the comment.")
    return erased


def _every_comment(cli: Session, issue_path: str) -> Iterator[Json]:
    after = None
    while page := cli.api.get(f"{issue_path}/comments", order="asc", after=after, limit=LARGEST_PAGE):
        yield from page
        after = page[-1]["id"]
