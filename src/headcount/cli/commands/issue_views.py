"""The `issue` commands that only read."""

from functools import cache
from typing import Annotated, Literal

from headcount.base.money import format_dollars
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.commands.attachment import print_attachments
from headcount.cli.commands.document import print_documents
from headcount.cli.commands.issue_changes import PRIORITIES, STATUSES, assignment
from headcount.cli.commands.label import label_ids
from headcount.cli.commands.product import print_products
from headcount.cli.inputs import IssueName, choices, flag, instant, is_none, option
from headcount.cli.output import tables, words
from headcount.cli.output.caveats import ALL_TIME, print_caveats
from headcount.cli.output.printer import Cell
from headcount.cli.output.unattended import why_facts
from headcount.cli.session import Session

app = Commands()

_OPEN = "backlog,todo,in_progress,in_review,blocked"
_LATEST_RUNS = 10
_LATEST_COMMENTS = 20
_DELIVERABLES = {
    "documentSummaries": ("Documents", print_documents),
    "attachments": ("Attachments", print_attachments),
    "workProducts": ("Work products", print_products),
}


@app.add("list")
def list_issues(
    cli: Session,
    status: Annotated[list[str] | None, option("LIST", STATUSES, "--status", "-s")] = None,
    only_open: Annotated[bool, flag("--open", "Leave out what is done or cancelled.")] = False,
    priority: Annotated[list[str] | None, option("LIST", PRIORITIES)] = None,
    assignee: Annotated[str | None, option("AGENT", "Or a person, me, board or none.")] = None,
    involving: Annotated[str | None, option("AGENT", "As assignee, creator or commenter.")] = None,
    project: Annotated[str | None, option("NAME", "Only in this project.")] = None,
    goal: Annotated[str | None, option("TITLE", "Only for this goal.")] = None,
    parent: Annotated[str | None, option("ISSUE", "Only its subtasks, or none for the top level.")] = None,
    under: Annotated[str | None, option("ISSUE", "Its subtasks at any depth.")] = None,
    label: Annotated[str | None, option("NAME", "Only with this label.", "--label", "-l")] = None,
    search: Annotated[str | None, option("TEXT", "Words in it, its comments or documents.", "--search", "-q")] = None,
    since: Annotated[str | None, option("TIME", "Changed since a date, or within a span like 24h.")] = None,
    hidden: Annotated[bool, flag("--hidden", "Include hidden issues.")] = False,
    sort: Annotated[
        Literal["priority", "updated", "created"], option("BY", "priority, updated or created.")
    ] = "priority",
    limit: inputs.Limit = 50,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """List issues, the most urgent first."""
    query = {
        "parentId": "null" if parent is not None and is_none(parent) else cli.names.id("issue", parent),
        "descendantOf": cli.names.id("issue", under),
        "status": choices(status) or (_OPEN if only_open else None),
        "priority": choices(priority),
        **{field: value or "null" for field, value in assignment(cli, assignee).items()},
        "participantAgentId": cli.names.id("agent", involving),
        "projectId": cli.names.id("project", project),
        "goalId": cli.names.id("goal", goal),
        "labelId": label and label_ids(cli, [label])[0],
        "q": search,
        "updatedSince": instant(since),
    }
    issues = cli.page(f"{cli.names.company_path}/issues", limit, offset, includeHidden=hidden, sortField=sort, **query)
    tables.print_issues(cli, issues, empty="No issues match." if any(query.values()) else "No issues.")
    return issues


@app.add("show")
def show(cli: Session, name: IssueName) -> Json:
    """Show an issue with its subtasks, runs, cost and comments."""
    path = cli.names.path("issue", name)
    context = cli.api.get(f"{path}/heartbeat-context")
    issue: Json = context["issue"]
    cost = cli.api.get(f"{path}/cost-summary")
    runs = cli.api.get(f"{path}/runs", limit=_LATEST_RUNS)
    comments = cli.api.get(f"{path}/comments", limit=_LATEST_COMMENTS)[::-1]
    why = cli.api.get(f"{path}/why")

    _print_context(cli, context, why)
    if runs:
        cli.out.heading("Latest runs" if len(runs) == _LATEST_RUNS else "Runs")
        tables.print_runs(cli, runs)
    _print_cost(cli, issue, cost)
    if comments:
        cli.out.heading("Comments")
        if earlier := context["commentCursor"]["totalComments"] - len(comments):
            cli.out.say(f"For {earlier:,} earlier: headcount issue comments {issue['identifier']}")
        tables.print_comments(cli, comments)
    extras = {name: context[name] for name in ("children", "goalAncestors", *_DELIVERABLES)}
    return issue | extras | {"why": why, "runs": runs, "cost": cost, "comments": comments}


@app.add("context")
def show_context(cli: Session, name: IssueName) -> Json:
    """Show what an agent is told about an issue."""
    context: Json = cli.api.get(f"{cli.names.path('issue', name)}/heartbeat-context")
    _print_context(cli, context)
    if context["mission"]:
        cli.out.heading("Mission")
        cli.out.say(context["mission"])
    return context


def _print_context(cli: Session, context: Json, why: Json | None = None) -> None:
    issue = context["issue"]
    need = (issue["unblockDescriptor"] or {}).get("action")
    goals = [goal["title"] for goal in (context["goal"], *context["goalAncestors"]) if goal]
    cli.out.title(f"{issue['identifier']}  {issue['title']}")
    cli.out.facts(
        {
            "Status": words.state(issue["status"]),
            **(why_facts(cli, issue, why) if why and why["state"] != "closed" else {}),
            "Waits for": None if need and why and need in why["message"] else need,
            "Priority": words.state(issue["priority"]),
            "Labels": ", ".join(label["name"] for label in issue["labels"]),
            "Assignee": tables.assignee(cli, issue) or "nobody",
            "Reviewer": cli.names.name("agent", issue["reviewerAgentId"]),
            "Allowance": issue["runAllowance"] and words.counted(issue["runAllowance"], "run"),
            "Live run": _live_run(cli, issue["activeRun"]),
            "Created": f"{words.moment(issue['createdAt'])} by {_creator(cli, issue)}",
            "Asked for by": _requester(cli, issue),
            "Billing code": issue["billingCode"],
            "Part of": "\n".join(f"{above['identifier']} {above['title']}" for above in issue["ancestors"]),
            "Project": issue["project"] and issue["project"]["name"],
            "Goal": "\nwhich serves: ".join(goals),
        }
    )
    cli.out.paragraph(issue["description"])
    tables.print_issues(cli, context["children"], heading="Subtasks")
    tables.print_issues(cli, issue["blockedBy"], heading="Blocked by")
    tables.print_issues(cli, issue["blocks"], heading="Blocks")
    for name, (heading, print_all) in _DELIVERABLES.items():
        if context[name]:
            cli.out.heading(heading)
            print_all(cli, context[name])


def _creator(cli: Session, issue: Json) -> str:
    return cli.names.name("agent", issue["createdByAgentId"]) or cli.names.person_name(issue["createdByUserId"])


def _requester(cli: Session, issue: Json) -> str | None:
    agent, other = cli.names.name("agent", issue["requesterAgentId"]), issue["requestedForIssueId"]
    return f"{agent}, while working on {cli.names.name('issue', other)}" if agent and other else agent


def _live_run(cli: Session, run: Json | None) -> Cell:
    return f"{short_id(run['id'])}, {run['status']} ({cli.names.name('agent', run['agentId'])})" if run else None


def _print_cost(cli: Session, issue: Json, cost: Json) -> None:
    @cache
    def counted_ids() -> set[str]:
        below = cli.api.every(f"{cli.names.company_path}/issues", descendantOf=issue["id"], includeHidden=True)
        return {issue["id"], *(each["id"] for each in below)}

    scope = f", counting {words.counted(cost['issueCount'] - 1, 'subtask')}" if cost["issueCount"] > 1 else ""
    runs = words.counted(cost["runCount"], "run")
    cli.out.heading("Cost")
    cli.out.say(f"{format_dollars(cost['costMicros'])} in {runs}{scope}.")
    if scope:
        print_caveats(cli, ALL_TIME, only=lambda event: event["issueId"] in counted_ids())
    else:
        print_caveats(cli, ALL_TIME, issueId=issue["id"])
