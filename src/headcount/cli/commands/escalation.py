from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import is_id, is_short_id, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, given, long_text, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import TROUBLES, counted, listed, moment
from headcount.cli.session import Session

app = Commands("escalation", "See what agents are stuck on, and have them try again.")

EscalationName = Annotated[str, argument("ESCALATION", "Its id as tables show it, or an issue that it holds up.")]


@app.add("list")
def list_escalations(cli: Session, limit: inputs.Limit = 50, offset: inputs.Offset = 0) -> list[Json]:
    """List the open escalations, oldest first."""
    escalations = cli.page(f"{cli.names.company_path}/escalations", limit, offset)
    columns: Columns = {
        "ID": lambda each: short_id(each["id"]),
        "ISSUE": lambda each: each["issueIdentifier"],
        "TROUBLE": _trouble,
        "ASKED": asked,
        "HOLDS UP": lambda each: counted(each["issueCount"], "issue"),
    }
    cli.out.table(columns, escalations, empty="No agent is stuck.")
    return escalations


@app.add("show")
def show(cli: Session, name: EscalationName) -> Json:
    """Show an escalation, and what it holds up."""
    found: Json = cli.api.get(_path(cli, name))
    unnamed = found["issueCount"] - len(found["issues"])
    issues = [f"{each['identifier']} {each['title']}" for each in found["issues"]]
    cli.out.title(_trouble(found))
    cli.out.facts(
        {
            "Asked": f"{asked(found)}, {moment(found['askedAt'])}",
            "Over": moment(found["resolvedAt"]),
            "Run": found["runId"] and short_id(found["runId"]),
            "Holds up": "\n".join([*issues, *([f"and {unnamed:,} more"] if unnamed else [])]),
            "Held agents": listed(cli.names.name("agent", each) for each in found["heldAgentIds"]),
        }
    )
    cli.out.paragraph(found["detail"])
    return found


@app.add("retry")
def retry(
    cli: Session,
    name: EscalationName,
    comment: Annotated[
        str | None, option("TEXT", "An answer to post on each issue, or - for stdin.", "--comment", "-m")
    ] = None,
) -> Json:
    """Let all that an escalation holds up go on."""
    found: Json = cli.api.post(f"{_path(cli, name)}/retry", given(comment=long_text(comment)))
    cli.out.say(f"{found['agentName']} will try again, and all else that this held up goes on.")
    return found


def asked(escalation: Json) -> str:
    return listed([escalation["askedAgentName"], "the board" if escalation["withBoard"] else None])


def _trouble(escalation: Json) -> str:
    return f"{escalation['agentName']} {TROUBLES[escalation['kind']]}"


def _path(cli: Session, typed: str) -> str:
    if is_id(typed):
        return f"/escalations/{typed}"
    if is_short_id(typed):
        found = [each["id"] for each in cli.api.every(f"{cli.names.company_path}/escalations")]
        if wanted := next((each for each in found if each.startswith(typed.lower())), None):
            return f"/escalations/{wanted}"
        raise Failure(f'There is no open escalation "{typed}". `headcount escalation list` shows them.')
    issue = cli.names.issue(typed)
    # An issue also waits for the escalation that holds its agent.
    if wanted := issue["escalationId"] or cli.api.get(f"/issues/{issue['id']}/why").get("escalationId"):
        return f"/escalations/{wanted}"
    raise Failure(f"No escalation holds {issue['identifier']} up. Try: headcount why {issue['identifier']}")
