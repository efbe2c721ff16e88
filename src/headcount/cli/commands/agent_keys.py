from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.inputs import AgentName, argument, given, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import moment
from headcount.cli.session import Session

app = Commands("keys", "Make and revoke an agent's long-lived keys.")


@app.add("list")
def list_keys(cli: Session, agent: AgentName, limit: inputs.Limit = 100, offset: inputs.Offset = 0) -> list[Json]:
    """List an agent's keys."""
    keys = cli.page(f"{cli.names.path('agent', agent)}/keys", limit, offset)
    columns: Columns = {
        "KEY ID": lambda key: short_id(key["id"]),
        "NAME": lambda key: key["name"],
        "MADE": lambda key: moment(key["createdAt"]),
        "LAST USED": lambda key: moment(key["lastUsedAt"]),
        "REVOKED": lambda key: moment(key["revokedAt"]),
    }
    cli.out.table(columns, keys, empty="No keys.")
    return keys


@app.add("create")
def create(
    cli: Session,
    agent: AgentName,
    name: Annotated[str | None, option("NAME", "What the key is for.", "--name")] = None,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Make a key and print it, this once."""
    key: Json = cli.api.post(f"{cli.names.path('agent', agent)}/keys", given(name=name, idempotencyKey=idempotency_key))
    if key.get("token"):
        cli.out.raw(key["token"] + "\n")
        cli.out.note("Keep this key now: it is not shown again.")
    else:
        cli.out.note("This key was already created, and is not shown again.")
    return key


@app.add("revoke")
def revoke(cli: Session, agent: AgentName, name: Annotated[str, argument("KEY", "Its name or its id.")]) -> Json:
    """Revoke a key at once."""
    path = f"{cli.names.path('agent', agent)}/keys"
    key = pick("working key", name, [key for key in cli.api.every(path) if not key["revokedAt"]])
    reply: Json = cli.api.delete(f"{path}/{key['id']}")
    cli.out.say(f'Revoked the key "{key["name"]}".')
    return reply
