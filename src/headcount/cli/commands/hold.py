from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.client.matching import is_id, is_short_id, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument
from headcount.cli.output.printer import Columns
from headcount.cli.output.unattended import end_of_hold, held_agents
from headcount.cli.session import Session

app = Commands("hold", "See and lift the rate and quota limits that agents wait out.")


@app.add("list")
def list_holds(cli: Session) -> list[Json]:
    """List the accounts that are on hold."""
    holds: list[Json] = cli.api.get(f"{cli.names.company_path}/holds")
    columns: Columns = {
        "ID": lambda hold: short_id(hold["id"]),
        "AGENTS": held_agents,
        "ENDS": end_of_hold,
        "CAUSE": lambda hold: hold["detail"],
    }
    cli.out.table(columns, holds, empty="No account is on hold.")
    return holds


@app.add("lift")
def lift(cli: Session, name: Annotated[str, argument("HOLD", "Its id as tables show it, or an agent on it.")]) -> Json:
    """End a hold now, as after buying more credit."""
    path = f"{cli.names.company_path}/holds"
    holds = cli.api.get(path)
    if is_id(name) or is_short_id(name):
        found = [hold for hold in holds if hold["id"].startswith(name.lower())]
    else:
        agent = cli.names.find("agent", name)["name"]
        found = [hold for hold in holds if agent in hold["agentNames"]]
    if not found:
        raise Failure(f'No hold fits "{name}". `headcount hold list` shows them.')
    hold: Json = cli.api.post(f"{path}/{found[0]['id']}/lift")
    cli.out.say(f"Lifted the hold on {held_agents(hold)}.")
    return hold
