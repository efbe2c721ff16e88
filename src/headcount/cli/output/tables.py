"""Tables that more than one command shows."""

from collections.abc import Iterable, Sequence

from headcount.base.actor import OWNER_ID
from headcount.base.money import format_dollars
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, moment, state, time_taken
from headcount.cli.session import Session


def assignee(cli: Session, issue: Json) -> str | None:
    return (
        cli.names.person_name(issue["assigneeUserId"])
        if issue.get("assigneeUserId")
        else cli.names.name("agent", issue.get("assigneeAgentId"))
    )


def print_issues(cli: Session, issues: Iterable[Json], *, heading: str = "", empty: str = "No issues.") -> None:
    """With a heading, this is a section of a longer page, and is left out when it is empty."""
    columns: Columns = {
        "ISSUE": lambda issue: issue["identifier"],
        "STATUS": lambda issue: state(issue["status"]),
        "PRIORITY": lambda issue: state(issue["priority"]),
        "ASSIGNEE": lambda issue: assignee(cli, issue),
        "TITLE": lambda issue: issue["title"],
    }
    if heading:
        if not issues:
            return
        cli.out.heading(heading)
    cli.out.table(columns, issues, empty=empty)


def print_runs(cli: Session, runs: Sequence[Json]) -> None:
    columns: Columns = {
        "RUN ID": lambda run: short_id(run["id"]),
        "AGENT": lambda run: run["agentName"],
        "ISSUE": lambda run: run["issueIdentifier"],
        "MODE": lambda run: run["mode"],
        "STATUS": lambda run: state(run["status"]),
        "STARTED": lambda run: moment(run["startedAt"]),
        "TOOK": time_taken,
        "COST": lambda run: format_dollars(run["costMicros"]),
    }
    cli.out.table(columns, runs, empty="No runs.")


def print_comments(cli: Session, comments: Iterable[Json]) -> None:
    for comment in comments:
        author = "The board" if comment["authorUserId"] == OWNER_ID else comment["authorName"] or "Headcount"
        cli.out.say(Styled(f"{author}, {moment(comment['createdAt'])} ({short_id(comment['id'])})", "dim"))
        if anchor := comment["anchor"]:
            cli.out.say(Styled(f"{anchor['path']}:{anchor['line']}  {anchor['text'] or ''}", "cyan"), lead="  ")
        cli.out.say(Styled("Deleted.", "dim") if comment["deletedAt"] else comment["body"].strip("\n"), lead="  ")
