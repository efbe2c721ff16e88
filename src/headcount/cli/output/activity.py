"""Prints the activity log, as a list or as it happens."""

from headcount.base.names import shorten
from headcount.cli.client.api import Json
from headcount.cli.failure import Refusal
from headcount.cli.output.sentences import sentence
from headcount.cli.output.text import one_line
from headcount.cli.output.words import Styled, moment
from headcount.cli.session import Session

_QUOTED_CHARS = 300


def print_entry(cli: Session, entry: Json, *, quote_comment: bool = False) -> None:
    if cli.out.as_json:
        return
    time = f"{moment(entry['createdAt'])}  "
    cli.out.say(one_line(sentence(entry, cli.names)), lead=Styled(time, "dim"))
    if quote_comment and entry["action"] == "issue.comment_added" and (body := _comment_body(cli, entry)):
        cli.out.say(Styled(f'"{shorten(one_line(body), _QUOTED_CHARS)}"', "italic"), lead=" " * (len(time) + 2))


def _comment_body(cli: Session, entry: Json) -> str:
    """The log keeps no copy, so that a deleted comment is really gone."""
    try:
        return str(cli.api.get(f"/issues/{entry['issueId']}/comments/{entry['details']['commentId']}")["body"])
    except Refusal:
        return ""
