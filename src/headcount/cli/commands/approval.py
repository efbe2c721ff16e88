from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import IssueName, argument, flag, given, json_object, long_text, option
from headcount.cli.output.approvals import TYPES, WRITTEN, asker, is_open, kind, print_request
from headcount.cli.output.printer import Columns
from headcount.cli.output.tables import print_comments, print_issues
from headcount.cli.output.words import Styled, moment, state
from headcount.cli.session import Session

app = Commands("approval", "Ask the board, and decide what it is asked.")

Type = Literal["general", "strategy", "hire", "org", "agent", "budget", "tool"]
ApprovalName = Annotated[str, argument("APPROVAL", "Its id as tables show it, or the start of its title.")]
Note = Annotated[str | None, option("TEXT", "A note for the asker, or - for stdin.", "--note", "-m")]
Revision = Annotated[
    int | None, Option(min=1, metavar="N", help="The revision that you read. A newer one is not decided on.")
]
Payload = Annotated[str | None, option("JSON", "The request as the API takes it, or @FILE.")]

_TYPE_NAMES = ", ".join(TYPES)
_ASKABLE_NAMES = ", ".join(word for word in TYPES if word != "tool")


@app.add("list")
def list_approvals(
    cli: Session,
    status: Annotated[
        list[str] | None, option("STATUS", "Such as approved or expired; repeatable.", "--status")
    ] = None,
    everything: Annotated[bool, flag("--all", "Also those that are over.")] = False,
    of_type: Annotated[Type | None, option("TYPE", f"One of {_TYPE_NAMES}.", "--type")] = None,
    agent: Annotated[str | None, option("AGENT", "Only those that hire or change this agent.", "--agent")] = None,
    issue: Annotated[str | None, option("ISSUE", "Instead, all that are linked to this issue.", "--issue")] = None,
    limit: inputs.Limit = 50,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """List the open requests, newest first."""
    if issue and (status or of_type or agent):
        raise Failure("--issue goes with no other filter.")
    statuses = inputs.choices(status) or (None if everything else "pending,revision_requested")
    if issue:
        found = cli.page(f"{cli.names.path('issue', issue)}/approvals", limit, offset)
    else:
        wanted = given(status=statuses, type=of_type and TYPES[of_type], agentId=cli.names.id("agent", agent))
        found = cli.page(f"{cli.names.company_path}/approvals", limit, offset, **wanted)
    columns: Columns = {
        "ID": lambda each: short_id(each["id"]),
        "TYPE": kind,
        "STATUS": lambda each: state(each["status"]),
        "ASKED BY": asker,
        "ASKED": lambda each: moment(each["createdAt"]),
        "TITLE": lambda each: each["title"],
    }
    is_filtered = status or everything or of_type or agent or issue
    cli.out.table(columns, found, empty="No request matches." if is_filtered else "Nothing waits for approval.")
    return found


@app.add("show")
def show(cli: Session, name: ApprovalName) -> Json:
    """Show a request, what approving it does, and its discussion."""
    approval = cli.names.approval(name)
    path = f"/approvals/{approval['id']}"
    issues, comments = cli.api.get(f"{path}/issues"), list(cli.api.every(f"{path}/comments"))
    print_request(cli, approval)
    print_issues(cli, issues, heading="Issues")
    if comments:
        cli.out.heading("Discussion")
        print_comments(cli, ({"anchor": None, "deletedAt": None} | each for each in comments))
    if is_open(approval) and not cli.names.caller["agentId"]:
        command = f"headcount approval approve {short_id(approval['id'])} --revision {approval['revision']}"
        cli.out.say()
        cli.out.say(Styled(f"{command} (or reject{'' if approval['incidentId'] else ', or revise'})", "cyan"))
    return approval | {"issues": issues, "comments": comments}


@app.add("approve")
def approve(
    cli: Session, name: ApprovalName, note: Note = None, revision: Revision = None, yes: inputs.Yes = False
) -> Json:
    """Approve a request, which does what it shows."""
    approval = cli.names.approval(name)
    if revision is None and is_open(approval):
        print_request(cli, approval)
        cli.out.say()
        cli.confirm("Approve this?", yes=yes)
    return _decide(cli, approval, "approve", note, revision)


@app.add("reject")
def reject(
    cli: Session, name: ApprovalName, note: Note = None, revision: Revision = None, yes: inputs.Yes = False
) -> Json:
    """Reject a request. A proposed hire is terminated."""
    approval = cli.names.approval(name)
    cli.confirm(f'Reject "{approval["title"]}"? This cannot be undone.', yes=yes)
    return _decide(cli, approval, "reject", note, revision)


@app.add("revise")
def revise(
    cli: Session,
    name: ApprovalName,
    note: Annotated[str, option("TEXT", "What must change, or - for stdin.", "--note", "-m")],
    revision: Revision = None,
) -> Json:
    """Send a request back for its asker to change."""
    return _decide(cli, cli.names.approval(name), "request-revision", note, revision)


@app.add("cancel")
def cancel(cli: Session, name: ApprovalName, note: Note = None) -> Json:
    """Take a request back."""
    return _decide(cli, cli.names.approval(name), "cancel", note, None)


def _decide(cli: Session, approval: Json, verb: str, note: str | None, revision: int | None) -> Json:
    body = given(decisionNote=long_text(note), revision=revision or approval["revision"])
    decided: Json = cli.api.post(f"/approvals/{approval['id']}/{verb}", body)
    outcome = "sent back for revision" if decided["status"] == "revision_requested" else decided["status"]
    cli.out.say(f'"{decided["title"]}" {"was already" if approval["status"] == decided["status"] else "is"} {outcome}.')
    return decided


@app.add("request")
def request(
    cli: Session,
    title: Annotated[str | None, argument("TITLE", "Of a general request or a strategy.")] = None,
    of_type: Annotated[Type, option("TYPE", f"One of {_ASKABLE_NAMES}. By default the first.", "--type")] = "general",
    description: inputs.Description = None,
    description_file: inputs.DescriptionFile = None,
    payload: Payload = None,
    issue: Annotated[list[str] | None, option("ISSUE", "Link it to this issue; repeatable.", "--issue")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Ask the board for approval."""
    text, sent = long_text(description, description_file), json_object("--payload", payload) or {}
    if TYPES[of_type] in WRITTEN:
        if not (sent := sent | given(title=title, description=text)):
            raise Failure("Say what you ask for: give a title, and more with --description.")
    elif title or not sent:
        raise Failure(f"--type {of_type} takes no title. Say what is to change with --payload.")
    else:
        sent |= given(reason=text)
    issue_ids = [cli.names.id("issue", each) for each in issue or ()]
    body = given(type=TYPES[of_type], payload=sent, issueIds=issue_ids, idempotencyKey=idempotency_key)
    approval: Json = cli.api.post(f"{cli.names.company_path}/approvals", body)
    asked = f'{"Already asked" if approval.get("deduplicated") else "Asked"}: "{approval["title"]}"'
    cli.out.say(f"{asked} ({short_id(approval['id'])}) is {state(approval['status']).text}.")
    return approval


@app.add("resubmit")
def resubmit(
    cli: Session,
    name: ApprovalName,
    title: Annotated[str | None, option("TEXT", "A new title.")] = None,
    description: inputs.Description = None,
    description_file: inputs.DescriptionFile = None,
    payload: Payload = None,
) -> Json:
    """Ask again after a revision was requested."""
    approval, sent = cli.names.approval(name), json_object("--payload", payload)
    if written := given(title=title, description=long_text(description, description_file)):
        if approval["type"] not in WRITTEN:
            raise Failure("Only a general request or a strategy has a title and a description. Use --payload.")
        sent = (approval["payload"] if sent is None else sent) | written
    again: Json = cli.api.post(f"/approvals/{approval['id']}/resubmit", given(payload=sent))
    cli.out.say(f'Resubmitted "{again["title"]}" as revision {again["revision"]}.')
    return again


@app.add("comment")
def comment(
    cli: Session,
    name: ApprovalName,
    text: Annotated[str | None, argument("TEXT", "Or - for stdin.")] = None,
    file: Annotated[Path | None, option("FILE", "Read the comment from a file.", "--file")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Discuss a request. A person's comment wakes the agent that asked."""
    if (body := long_text(text, file)) is None:
        raise Failure("Give the comment as an argument, as - for stdin, or with --file.")
    approval = cli.names.approval(name)
    said: Json = cli.api.post(f"/approvals/{approval['id']}/comments", given(body=body, idempotencyKey=idempotency_key))
    cli.out.say(f'{"Already commented" if said.get("deduplicated") else "Commented"} on "{approval["title"]}".')
    return said


@app.add("link")
def link(cli: Session, name: ApprovalName, issue: IssueName) -> list[Json]:
    """Link a request to an issue. Under an undecided strategy, it waits."""
    found, approval = cli.names.issue(issue), cli.names.approval(name)
    linked: list[Json] = cli.api.post(f"/issues/{found['id']}/approvals", {"approvalId": approval["id"]})
    cli.out.say(f'Linked {found["identifier"]} to "{approval["title"]}".')
    return linked


@app.add("unlink")
def unlink(cli: Session, name: ApprovalName, issue: IssueName) -> Json:
    """Remove the link between a request and an issue."""
    found, approval = cli.names.issue(issue), cli.names.approval(name)
    reply: Json = cli.api.delete(f"/issues/{found['id']}/approvals/{approval['id']}")
    cli.out.say(f'{found["identifier"]} is not linked to "{approval["title"]}" now.')
    return reply
