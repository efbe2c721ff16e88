from typing import Annotated

from typer import Option

from headcount.base.money import format_dollars
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import is_id, is_short_id, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, given
from headcount.cli.output.unattended import print_steps
from headcount.cli.output.words import counted, moment
from headcount.cli.session import Session

app = Commands("chain", "Follow all the runs that descend from one trigger.")

ChainName = Annotated[str, argument("CHAIN", "Its id as the inbox shows it, or an issue for its latest run's chain.")]


@app.add("show")
def show(cli: Session, name: ChainName) -> Json:
    """Show a chain's latest runs, its allowance and its cost."""
    chain: Json = cli.api.get(_path(cli, name))
    cli.out.title(f"Chain {short_id(chain['id'])}")
    cli.out.facts(
        {
            "Began": moment(chain["createdAt"]),
            "On": chain["issueIdentifier"],
            "Runs": f"{chain['runs']:,} of {chain['allowance']:,}",
            "Cost": format_dollars(chain["costMicros"]),
        }
    )
    cli.out.say()
    print_steps(cli, chain["steps"])
    return chain


@app.add("continue")
def continue_chain(
    cli: Session,
    name: ChainName,
    runs: Annotated[int | None, Option(min=1, metavar="N", help="How many more. By default the company's.")] = None,
) -> Json:
    """Raise a chain's allowance."""
    chain: Json = cli.api.post(f"{_path(cli, name)}/continue", given(runs=runs))
    cli.out.say(f"The chain has used {chain['runs']:,} of {counted(chain['allowance'], 'run')}, and goes on.")
    return chain


@app.add("stop")
def stop(cli: Session, name: ChainName, yes: inputs.Yes = False) -> Json:
    """Cancel a chain's runs, and move its issues to the backlog."""
    path = _path(cli, name)
    cli.confirm("Cancel the chain's runs, and move its issues to the backlog?", yes=yes)
    chain: Json = cli.api.post(f"{path}/stop")
    cli.out.say(f"Stopped the chain after {counted(chain['runs'], 'run')}. Its issues are in the backlog.")
    return chain


def _path(cli: Session, typed: str) -> str:
    if is_id(typed):
        return f"/chains/{typed}"
    if not is_short_id(typed):
        return f"/chains/{cli.names.run(cli.names.issue(typed)['identifier'])['chainId']}"
    # There is no list of chains, but every chain has a run.
    for run in cli.api.every(f"{cli.names.company_path}/heartbeat-runs"):
        if run["chainId"].startswith(typed.lower()):
            return f"/chains/{run['chainId']}"
    raise Failure(f'There is no chain "{typed}". `headcount inbox` shows those that need you.')
