from typing import Annotated

from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, option
from headcount.cli.output.unattended import print_steps, why_facts
from headcount.cli.output.words import counted, state
from headcount.cli.session import Session

app = Commands()

_ORIGINS = {"person": "the board", "timer": "a timer", "agent": "an agent", "system": "Headcount, to carry work on"}


@app.add("why")
def why(
    cli: Session,
    name: Annotated[str | None, argument("ISSUE", "An identifier such as ACM-7, or just its number.")] = None,
    run: Annotated[str | None, option("RUN", "Instead, show what led to this run.", "--run")] = None,
) -> Json:
    """Say what an issue waits on, since when, and what would move it."""
    if name is None and run is not None:
        return _of_run(cli, cli.names.run(run))
    if name is None or run is not None:
        raise Failure("Name an issue, or else a run with --run.")
    issue = cli.names.issue(name)
    answer: Json = cli.api.get(f"/issues/{issue['id']}/why")
    cli.out.title(f"{issue['identifier']}  {issue['title']}")
    cli.out.facts({"State": state(answer["state"]), **why_facts(cli, issue, answer)})
    return answer


def _of_run(cli: Session, run: Json) -> Json:
    causes: Json = cli.api.get(f"/heartbeat-runs/{run['id']}/why")
    cli.out.say(f"What led to run {short_id(run['id'])} was started by {_ORIGINS[causes['startedBy']]}.")
    if causes["omittedSteps"]:
        cli.out.say(f"After {counted(causes['omittedSteps'], 'earlier run')}:")
    print_steps(cli, causes["steps"])
    return causes
