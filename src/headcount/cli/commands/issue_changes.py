"""The `issue` commands that create, change and delete."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from typer import Option

from headcount.base.actor import OWNER_ID
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.agent_options import ROLES
from headcount.cli.commands.label import label_ids
from headcount.cli.failure import Failure
from headcount.cli.inputs import IssueName, argument, choice, given, is_none, long_text, option, reference, run_count
from headcount.cli.output.tables import assignee
from headcount.cli.output.words import created, listed, spoken
from headcount.cli.session import Session

app = Commands()

STATUSES = "backlog, todo, in-progress, in-review, blocked, done or cancelled."
PRIORITIES = "critical, high, medium or low."
EXIT_POLL_SECONDS = 0.2

Comment = Annotated[str | None, option("TEXT", "A comment to go with it, or - for stdin.", "--comment", "-m")]
ToRole = Annotated[str | None, option("ROLE", f"Assign it to the least loaded {ROLES}", "--role")]
Allowance = Annotated[str | None, option("N", "How many runs may follow from it, or none to inherit that.")]


@dataclass(frozen=True, kw_only=True)
class IssueOptions:
    description: inputs.Description = None
    description_file: inputs.DescriptionFile = None
    assignee: Annotated[str | None, option("AGENT", "Or a person, me, board or none.", "--assignee", "--to", "-a")] = (
        None
    )
    role: ToRole = None
    allowance: Allowance = None
    status: Annotated[str | None, option("STATUS", STATUSES, "--status", "-s")] = None
    priority: Annotated[str | None, option("LEVEL", PRIORITIES, "--priority", "-p")] = None
    parent: Annotated[str | None, option("ISSUE", "The issue that it is a subtask of, or none.")] = None
    project: Annotated[str | None, option("NAME", "Its project, or none.")] = None
    goal: Annotated[str | None, option("TITLE", "Its goal, or none to inherit one.")] = None
    label: Annotated[list[str] | None, option("NAME", "Its labels, or none; repeatable.", "--label", "-l")] = None
    billing_code: Annotated[str | None, option("CODE", "What its costs are put down to, or none.")] = None

    def body(self, cli: Session) -> Json:
        # The parent comes first, because it settles which company the names belong to.
        return given(
            parentId=reference(cli, "issue", self.parent),
            projectId=reference(cli, "project", self.project),
            goalId=reference(cli, "goal", self.goal),
            labelIds=label_ids(cli, [name for name in self.label if not is_none(name)]) if self.label else None,
            description=long_text(self.description, self.description_file),
            status=choice(self.status),
            priority=choice(self.priority),
            billingCode=inputs.NULL
            if self.billing_code is not None and is_none(self.billing_code)
            else self.billing_code,
        ) | _hand_over(cli, self.assignee, self.role, self.allowance)


def _hand_over(cli: Session, to: str | None, role: str | None, allowance: str | None) -> Json:
    if to is not None and role is not None:
        raise Failure("Name an assignee or give --role, not both.")
    return assignment(cli, to) | given(assigneeRole=choice(role), runAllowance=run_count("--allowance", allowance))


def assignment(cli: Session, typed: str | None) -> Json:
    """Both fields, since an issue has one assignee."""
    if typed is None:
        return {}
    if typed.lower() == "board":
        return {"assigneeAgentId": None, "assigneeUserId": OWNER_ID}
    if typed.lower() == "me" and cli.names.caller["userId"]:
        return {"assigneeAgentId": None, "assigneeUserId": cli.names.caller["userId"]}
    if is_none(typed):
        return {"assigneeAgentId": None, "assigneeUserId": None}
    # A person is named in full, and an agent of the same name wins.
    agents = {agent["name"].casefold() for agent in cli.names.all("agent")}
    people = {each[key].casefold() for each in cli.names.people for key in ("id", "name", "email") if each[key]}
    if typed.casefold() in people - agents:
        return {"assigneeAgentId": None, "assigneeUserId": cli.names.person(typed)["id"]}
    return {"assigneeAgentId": cli.names.id("agent", typed), "assigneeUserId": None}


@app.add("create", options=IssueOptions)
def create(
    cli: Session,
    title: Annotated[str, argument("TITLE", "What is to be done.")],
    options: IssueOptions,
    blocked_by: Annotated[list[str] | None, option("ISSUE", "An issue that must be done first; repeatable.")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Create an issue. Assigning it to an agent wakes that agent."""
    body = given(title=title, idempotencyKey=idempotency_key) | options.body(cli)
    body["blockedByIssueIds"] = [cli.names.id("issue", blocker) for blocker in blocked_by or ()]
    path = f"/issues/{body['parentId']}/children" if body.get("parentId") else f"{cli.names.company_path}/issues"
    issue: Json = cli.api.post(path, body)
    cli.out.say(f"{created(issue)} {issue['identifier']}: {_situation(cli, issue)}.")
    return issue


@app.add("update", options=IssueOptions)
def update(
    cli: Session,
    name: IssueName,
    options: IssueOptions,
    title: Annotated[str | None, option("TEXT", "A new title.")] = None,
    comment: Comment = None,
    hidden: Annotated[bool | None, Option("--hide/--unhide", help="Whether lists leave it out.")] = None,
) -> Json:
    """Change an issue, such as its status."""
    issue = cli.names.issue(name)
    body = given(title=title) | options.body(cli)
    if hidden is not None:
        body["hiddenAt"] = datetime.now(UTC).isoformat() if hidden else None
    return _change(cli, issue, body, comment)


@app.add("assign")
def assign(
    cli: Session,
    name: IssueName,
    to: Annotated[str | None, argument("AGENT", "Or a person, me, board or none.")] = None,
    role: ToRole = None,
    allowance: Allowance = None,
    comment: Comment = None,
) -> Json:
    """Give an issue to an agent or a role. One in the backlog also moves to todo."""
    if to is None and not role:
        raise Failure("Name an agent, or give --role.")
    issue = cli.names.issue(name)
    body = _hand_over(cli, to, role, allowance)
    # Nobody works on the backlog, and nothing is in progress without an assignee.
    if issue["status"] == ("backlog" if role or not is_none(to or "") else "in_progress"):
        body["status"] = "todo"
    return _change(cli, issue, body, comment)


@app.add("checkout")
def check_out(
    cli: Session,
    name: IssueName,
    agent: Annotated[str | None, option("AGENT", "For whom. By default you, or the assignee.", "--agent")] = None,
    expect: Annotated[
        list[str] | None, option("LIST", "The statuses that it may be in. By default backlog, todo, blocked.")
    ] = None,
) -> Json:
    """Take an issue for your run. The board takes it for an agent's next run."""
    issue = cli.names.issue(name)
    agent_id = cli.names.id("agent", agent) or cli.names.caller["agentId"] or issue["assigneeAgentId"]
    if agent_id is None:
        raise Failure(f"{issue['identifier']} is not assigned to an agent. Name one with --agent.")
    body = {"agentId": agent_id, "expectedStatuses": (inputs.choices(expect) or "backlog,todo,blocked").split(",")}
    return _report(cli, cli.api.post(f"/issues/{issue['id']}/checkout", body))


@app.add("release")
def release(cli: Session, name: IssueName) -> Json:
    """Give an issue back: todo, with no assignee."""
    return _report(cli, cli.api.post(f"{cli.names.path('issue', name)}/release"))


@app.add("take-over")
def take_over(cli: Session, name: IssueName) -> Json:
    """Stop the agent, block the issue, and show how to go on in a terminal."""
    path = cli.names.path("issue", name)
    cli.api.post(f"{path}/take-over")
    # The session is saved only when the program has exited, which its grace period bounds.
    while (handover := cli.api.get(f"{path}/take-over"))["live"]:
        time.sleep(EXIT_POLL_SECONDS)
    identifier = cli.api.get(path)["identifier"]
    cli.out.say(f"Took {identifier} over from {handover['agentName']}.")
    if handover["command"] or handover["folder"]:
        cli.out.say("To resume its session:" if handover["command"] else "It has no session to open here. Its folder:")
        # Never wrapped, so that it can be pasted.
        cli.out.raw(f"{handover['command'] or handover['folder']}\n")
    if handover["command"] and handover["variables"]:
        cli.out.say(f"First set these as in the agent's settings: {listed(handover['variables'])}.")
    cli.out.say(f"To hand it back: headcount issue unblock {identifier}")
    return dict(handover)


@app.add("block")
def block(
    cli: Session,
    name: IssueName,
    by: Annotated[list[str] | None, option("ISSUE", "An issue that must be done first; repeatable.")] = None,
    until: Annotated[str | None, option("TEXT", "What the board must do first.")] = None,
    comment: Comment = None,
) -> Json:
    """Make an issue wait for other issues, or for a person."""
    if not (by or until):
        raise Failure("Say what it waits for: --by ISSUE, or --until TEXT.")
    issue = cli.names.issue(name)
    added = [cli.names.issue(blocker) for blocker in by or ()]
    body: Json = {"blockedByIssueIds": [blocker["id"] for blocker in (*issue["blockedBy"], *added)]}
    if until:
        body |= {"status": "blocked", "unblockDescriptor": {"owner": "board", "action": until}}
    # One that is parked or closed keeps its status, or the end of its blockers would set it going.
    elif issue["status"] in ("todo", "in_progress") and any(blocker["status"] != "done" for blocker in added):
        body["status"] = "blocked"
    return _change(cli, issue, body, comment)


@app.add("unblock")
def unblock(
    cli: Session,
    name: IssueName,
    by: Annotated[list[str] | None, option("ISSUE", "Remove only this blocker; repeatable.")] = None,
    comment: Comment = None,
) -> Json:
    """Remove what an issue waits for. With nothing left, it moves to todo."""
    issue = cli.names.issue(name)
    blockers = {blocker["id"]: blocker for blocker in issue["blockedBy"]} if by else {}
    for blocker in map(cli.names.issue, dict.fromkeys(by or ())):
        if blockers.pop(blocker["id"], None) is None:
            raise Failure(f"{blocker['identifier']} does not block {issue['identifier']}.")
    body: Json = {"blockedByIssueIds": list(blockers)}
    still_waits = any(each["status"] != "done" for each in blockers.values()) or (by and issue["unblockDescriptor"])
    if issue["status"] == "blocked" and not still_waits:
        body["status"] = "todo"
    return _change(cli, issue, body, comment)


@app.add("reopen")
def reopen(cli: Session, name: IssueName, comment: Comment = None) -> Json:
    """Move a done or cancelled issue back to todo."""
    issue = cli.names.issue(name)
    if issue["status"] not in ("done", "cancelled"):
        raise Failure(f"{issue['identifier']} is not closed: its status is {spoken(issue['status'])}.")
    return _change(cli, issue, {"reopen": True}, comment)


@app.add("delete")
def delete(cli: Session, name: IssueName, yes: inputs.Yes = False) -> Json:
    """Delete an issue. It must have no subtasks, dependants, runs or costs."""
    issue = cli.names.issue(name)
    cli.confirm(f'Delete {issue["identifier"]} "{issue["title"]}"?', yes=yes)
    cli.api.delete(f"/issues/{issue['id']}")
    cli.out.say(f"Deleted {issue['identifier']}.")
    return issue


def _change(cli: Session, issue: Json, body: Json, comment: str | None) -> Json:
    return _report(cli, cli.api.patch(f"/issues/{issue['id']}", body | given(comment=long_text(comment))))


def _report(cli: Session, issue: Json) -> Json:
    cli.out.say(f"{issue['identifier']}: {_situation(cli, issue)}.")
    return issue


def _situation(cli: Session, issue: Json) -> str:
    blockers = listed(blocker["identifier"] for blocker in issue["blockedBy"] if blocker["status"] != "done")
    waits = f", waiting for {blockers}" if blockers else ""
    return f"{spoken(issue['status'])}, assigned to {assignee(cli, issue) or 'nobody'}{waits}"
