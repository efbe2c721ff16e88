"""The `agent` commands for the history of its settings."""

from typing import Annotated

from headcount.base.actor import OWNER_ID
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.inputs import AgentName, argument, flag
from headcount.cli.output.differences import print_differences
from headcount.cli.output.words import Styled, moment
from headcount.cli.session import Session

app = Commands()

_DEEDS = {"patch": "changed it", "approval": "approved a change", "rollback": "rolled it back"}


@app.add("revisions")
def revisions(cli: Session, name: AgentName, limit: inputs.Limit = 20, offset: inputs.Offset = 0) -> list[Json]:
    """List the changes to an agent's settings, the latest first."""
    found = cli.page(f"{cli.names.path('agent', name)}/config-revisions", limit, offset)
    for each in found:
        author = "The board" if each["createdByUserId"] == OWNER_ID else each["createdByName"] or "Headcount"
        deed = f"{author} {_DEEDS[each['source']]}, {moment(each['createdAt'])}"
        cli.out.say(Styled(deed, "dim"), lead=Styled(f"{short_id(each['id'])}  ", "bold"))
        print_differences(cli, each["changes"])
    if not found:
        cli.out.say("Its settings have not been changed.")
    return found


@app.add("rollback")
def rollback(
    cli: Session,
    name: AgentName,
    revision: Annotated[str, argument("REVISION", "Its id, from `agent revisions`.")],
    before: Annotated[bool, flag("--before", "Undo this revision too.")] = False,
    yes: inputs.Yes = False,
) -> Json:
    """Put an agent's settings back to how a revision left them."""
    stored = cli.names.find("agent", name)
    path, side = f"/agents/{stored['id']}/config-revisions", "before" if before else "after"
    history = list(cli.api.every(path))
    chosen = pick("revision", revision, history)
    where = f"how it was {side} {short_id(chosen['id'])}"
    cli.confirm(f"Put {stored['name']} back to {where}?", yes=yes)
    agent: Json = cli.api.post(f"{path}/{chosen['id']}/rollback", {"to": side})
    (latest,) = cli.api.get(path, limit=1)
    if latest["id"] == history[0]["id"]:
        cli.out.say(f"{agent['name']} is already {where}.")
    else:
        cli.out.say(f"Put {agent['name']} back to {where}.")
        print_differences(cli, latest["changes"])
    return agent
