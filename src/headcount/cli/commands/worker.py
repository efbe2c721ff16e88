from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick
from headcount.cli.command import Commands
from headcount.cli.inputs import argument, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, moment
from headcount.cli.session import Session

app = Commands("worker", "Run agents on other machines. There, `headcount worker --pool NAME` takes their runs.")

_PATH = "/instance/workers"
_COLOURS = {"new": "dim", "online": "green", "offline": "yellow", "revoked": "dim"}


@app.add("list")
def list_workers(cli: Session, limit: inputs.Limit = 200, offset: inputs.Offset = 0) -> list[Json]:
    """List the workers and their load."""
    workers = cli.page(_PATH, limit, offset)
    columns: Columns = {
        "WORKER": lambda worker: worker["name"],
        "POOL": lambda worker: worker["pool"],
        "STATUS": lambda worker: Styled(worker["status"], _COLOURS[worker["status"]]),
        "RUNS": lambda worker: f"{worker['liveRuns']} of {worker['maxRuns']}",
        "MACHINE": lambda worker: worker["machine"],
        "LAST SEEN": lambda worker: moment(worker["lastSeenAt"]),
    }
    cli.out.table(columns, workers, empty="No workers. To add one: headcount worker create NAME --pool POOL")
    return workers


@app.add("create")
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "What to call it.")],
    pool: Annotated[str, option("POOL", "Whose runs it takes: lower-case letters, digits, - and _.")],
) -> Json:
    """Make the token for one worker. It is shown this once."""
    worker: Json = cli.api.post(_PATH, {"name": name, "pool": pool})
    cli.out.say("On its machine, run:")
    cli.out.raw(f"export HEADCOUNT_WORKER_TOKEN={worker['token']}\n")
    cli.out.raw(f"headcount worker --pool {worker['pool']} --url SERVER\n")
    return worker


@app.add("revoke")
def revoke(
    cli: Session, name: Annotated[str, argument("WORKER", "A name, or the start of one.")], yes: inputs.Yes = False
) -> Json:
    """Revoke a worker's token. Its runs are interrupted, and go on at another worker of its pool."""
    worker = pick("worker", name, [each for each in cli.api.every(_PATH) if each["status"] != "revoked"])
    cli.confirm(f"Revoke the worker {worker['name']}?", yes=yes)
    revoked: Json = cli.api.delete(f"{_PATH}/{worker['id']}")
    cli.out.say(f"Revoked the worker {worker['name']}.")
    return revoked
