"""The `review` commands: see how far work has got, and give a verdict."""

from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands import review_gates
from headcount.cli.commands.issue_changes import Comment
from headcount.cli.commands.review_gates import OfIssue, OfProject, target
from headcount.cli.failure import Failure
from headcount.cli.inputs import IssueName, flag, given, long_text, option
from headcount.cli.output.reviews import print_gates, print_review, situation
from headcount.cli.session import Session

app = Commands("review", "Set what work must pass, and give verdicts.")
app.add_typer(review_gates.app)

Revision = Annotated[int | None, option("N", "The revision that you saw. Fails if the work has changed since.")]


@app.add("show")
def show(cli: Session, issue: OfIssue = None, project: OfProject = None, limit: inputs.Limit = 50) -> Json:
    """Show the stages, the checks with their output, and every step so far."""
    path, found = target(cli, issue, project)
    if project:
        print_gates(cli, found)
        return {name: found[name] for name in ("executionPolicy", "checks")}
    review: Json = cli.api.get(f"{path}/review", limit=limit)
    print_review(cli, found, review)
    return review


@app.add("approve")
def approve(cli: Session, name: IssueName, comment: Comment = None, revision: Revision = None) -> Json:
    """Pass an issue that is in review. After its last stage it is done."""
    return _decide(cli, name, given(status="done", comment=long_text(comment), revision=revision))


@app.add("request-changes")
def request_changes(
    cli: Session,
    name: IssueName,
    comment: Annotated[str, option("TEXT", "What must change, or - for stdin.", "--comment", "-m")],
) -> Json:
    """Send an issue that is in review back to whoever did the work."""
    return _decide(cli, name, given(status="todo", comment=long_text(comment)))


@app.add("waive")
def waive(
    cli: Session,
    name: IssueName,
    reason: Annotated[str, option("TEXT", "Why, for the record, or - for stdin.", "--reason", "-m")],
    checks: Annotated[bool, flag("--checks", "Its checks. This is the default.")] = False,
    stages: Annotated[bool, flag("--stages", "The stages that are still to come.")] = False,
    revision: Revision = None,
) -> Json:
    """Let the work as it is now go on without its checks, or its stages."""
    body = given(reason=long_text(reason), checks=checks or not stages, stages=stages, revision=revision)
    return _report(cli, cli.api.post(f"{cli.names.path('issue', name)}/waive", body))


def _decide(cli: Session, name: str, verdict: Json) -> Json:
    issue = cli.names.issue(name)
    # From any other status, the same request would hand it in.
    if issue["status"] != "in_review":
        raise Failure(f"{issue['identifier']} is not in review.")
    return _report(cli, cli.api.patch(f"/issues/{issue['id']}", verdict))


def _report(cli: Session, issue: Json) -> Json:
    cli.out.say(f"{issue['identifier']}: {situation(cli, issue)}.")
    return issue
