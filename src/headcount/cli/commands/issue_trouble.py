"""The `issue` commands for work that is stuck or going round in circles."""

from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.escalation import asked
from headcount.cli.inputs import IssueName, argument, long_text
from headcount.cli.session import Session

app = Commands()


@app.add("escalate")
def escalate(
    cli: Session, name: IssueName, message: Annotated[str, argument("TEXT", "What is needed, or - for stdin.")]
) -> Json:
    """Ask the assignee's manager for help, or pass a question up a level."""
    escalation: Json = cli.api.post(f"{cli.names.path('issue', name)}/escalate", {"message": long_text(message)})
    cli.out.say(f"Asked {asked(escalation)} for help.")
    return escalation


@app.add("continue")
def continue_issue(cli: Session, name: IssueName) -> Json:
    """Give an issue that is held for lack of progress as many runs again."""
    issue: Json = cli.api.post(f"{cli.names.path('issue', name)}/continue")
    cli.out.say(f"{issue['identifier']} goes on.")
    return issue


@app.add("stop")
def stop(cli: Session, name: IssueName) -> Json:
    """End the runs of an issue that is held for lack of progress, and move it to the backlog."""
    issue: Json = cli.api.post(f"{cli.names.path('issue', name)}/stop")
    where = ", which is now in the backlog" if issue["status"] == "backlog" else ""
    cli.out.say(f"Stopped {issue['identifier']}{where}. To see what would move it: headcount why {issue['identifier']}")
    return issue
