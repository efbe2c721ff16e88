import sys
from pathlib import Path
from typing import Annotated

import typer

from headcount.cli import inputs
from headcount.cli.client.api import LARGEST_PAGE, Json
from headcount.cli.client.matching import short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, flag, given, long_text, option
from headcount.cli.output.activity import print_entry
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import Styled, counted, created, moment, spoken, state
from headcount.cli.session import Session

app = Commands("secret", "Keep keys and passwords for agents.")
master_key = Commands("master-key", "See and replace the key that encrypts all secrets.")
app.add_typer(master_key)

SecretName = Annotated[str, argument("SECRET", "A name, or the start of one.")]
OfInstance = Annotated[bool, flag("--instance", "The instance's secrets, which every company can bind.")]
ValueFile = Annotated[Path | None, option("FILE", "Read the value from a file. Otherwise from stdin, or a prompt.")]
Note = Annotated[str | None, option("TEXT", "What it is for.", "--description", "-d")]


@app.add("list")
def list_secrets(
    cli: Session, instance: OfInstance = False, limit: inputs.Limit = 100, offset: inputs.Offset = 0
) -> list[Json]:
    """List the secrets, without their values."""
    secrets = cli.page(f"{_owner(cli, instance)}/secrets", limit, offset)
    columns: Columns = {
        "SECRET": lambda secret: secret["name"],
        "STATUS": _status,
        "VERSION": lambda secret: secret["latestVersion"],
        "BINDINGS": lambda secret: secret["bindingCount"],
        "LAST USED": lambda secret: moment(secret["lastResolvedAt"]) or "never",
    }
    cli.out.table(columns, secrets, empty="No secrets. Store one with: headcount secret create NAME")
    return secrets


@app.add("create")
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "What to call it. The value is never an argument.")],
    file: ValueFile = None,
    description: Note = None,
    instance: OfInstance = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Store a secret. Bind it with --secret on `agent update` or `project update`."""
    path = f"{_owner(cli, instance)}/secrets"
    body = given(name=name, value=read_value(file), description=description, idempotencyKey=idempotency_key)
    secret: Json = cli.api.post(path, body)
    cli.out.say(f"{created(secret)} the secret {secret['name']}.")
    return secret


@app.add("show")
def show(cli: Session, name: SecretName, instance: OfInstance = False) -> Json:
    """Show a secret and the variables that are bound to it."""
    path = _path(cli, name, instance)
    secret: Json = cli.api.get(path)
    bindings: list[Json] = []
    for offset in range(0, secret["bindingCount"], LARGEST_PAGE):
        bindings += cli.api.get(f"{path}/usage", limit=LARGEST_PAGE, offset=offset)["bindings"]
    cli.out.title(secret["name"])
    cli.out.facts(
        {
            "Status": _status(secret),
            "For": "this company" if secret["companyId"] else "every company",
            "Version": f"{secret['latestVersion']}, stored {moment(secret['lastRotatedAt'])}",
            "Last used": moment(secret["lastResolvedAt"]) or "never",
        }
    )
    cli.out.paragraph(secret["description"])
    cli.out.say()
    columns: Columns = {
        "VARIABLE": lambda binding: binding["variable"],
        "OF": lambda binding: f"{spoken(binding['targetType'])} {binding['target']['label']}",
        "COMPANY": lambda binding: None if secret["companyId"] else binding["companyName"],
        "VERSION": lambda binding: binding["versionSelector"],
    }
    cli.out.table(columns, bindings, empty="No variable is bound to it.")
    return secret | {"bindings": bindings}


@app.add("update")
def update(
    cli: Session,
    name: SecretName,
    new_name: Annotated[str | None, option("NAME", "A new name.", "--name")] = None,
    description: Note = None,
    enabled: Annotated[
        bool | None, typer.Option("--enable/--disable", help="While it is disabled, runs that need it fail.")
    ] = None,
    instance: OfInstance = False,
) -> Json:
    """Rename, describe or disable a secret."""
    status = None if enabled is None else "active" if enabled else "disabled"
    body = given(name=new_name, description=description, status=status)
    secret: Json = cli.api.patch(_path(cli, name, instance), body)
    cli.out.say(f"Updated the secret {secret['name']}.")
    return secret


@app.add("rotate")
def rotate(cli: Session, name: SecretName, file: ValueFile = None, instance: OfInstance = False) -> Json:
    """Give a secret a new value, which the next runs get."""
    secret: Json = cli.api.post(f"{_path(cli, name, instance)}/rotate", {"value": read_value(file)})
    cli.out.say(f"The secret {secret['name']} is now at version {secret['latestVersion']}.")
    return secret


@app.add("delete")
def delete(
    cli: Session,
    name: SecretName,
    force: Annotated[bool, flag("--force", "Even if it is bound. Runs that need it will fail.")] = False,
    instance: OfInstance = False,
    yes: inputs.Yes = False,
) -> Json:
    """Erase a secret and all its versions."""
    secret = cli.names.secret(name, of_instance=instance)
    whose = "the secret" if secret["companyId"] else "the instance's secret"
    cli.confirm(f"Delete {whose} {secret['name']}, with {counted(secret['bindingCount'], 'binding')}?", yes=yes)
    cli.api.request("DELETE", f"/secrets/{secret['id']}", query={"force": force})
    cli.out.say(f"Deleted {whose} {secret['name']}.")
    return secret


@app.add("history")
def history(
    cli: Session,
    instance: OfInstance = False,
    limit: inputs.Limit = 50,
    before: Annotated[int | None, option("CURSOR", "Go back from here.")] = None,
) -> list[Json]:
    """Say who changed and who used secrets, the latest last. Uses are in each company's history."""
    path, query = f"{_owner(cli, instance)}/activity", {} if instance else {"entityType": "secret"}
    entries: list[Json] = cli.api.get(path, limit=limit, before=before, **query)
    if len(entries) == limit and cli.api.get(path, limit=1, before=entries[-1]["seq"], **query):
        cli.mention_more(limit, f"--before {entries[-1]['seq']}")
    for entry in reversed(entries):
        print_entry(cli, entry)
    if not entries:
        cli.out.say("Nothing has happened yet.")
    return entries


@master_key.add("show")
def show_master_key(cli: Session) -> Json:
    """Say where the master key is kept. The key itself is not shown."""
    key: Json = cli.api.get("/instance/master-key")
    fingerprint = short_id(key["id"]) if key["id"] else "none until the first secret is stored"
    cli.out.facts({"Kept in": key["file"] or "HEADCOUNT_MASTER_KEY", "Fingerprint": fingerprint})
    return key


@master_key.add("rotate")
def rotate_master_key(cli: Session, yes: inputs.Yes = False) -> Json:
    """Encrypt every secret with a new master key, while the server runs."""
    cli.confirm("Replace the master key?", yes=yes)
    key: Json = cli.api.post("/instance/master-key/rotate")
    cli.out.say(f"Every secret is now encrypted with the key {short_id(key['id'])}.")
    cli.out.say("Back up the key file again." if key["file"] else "The old key can now leave HEADCOUNT_MASTER_KEY.")
    return key


def _owner(cli: Session, instance: bool) -> str:
    return "/instance" if instance else cli.names.company_path


def _path(cli: Session, name: str, instance: bool) -> str:
    return f"/secrets/{cli.names.secret(name, of_instance=instance)['id']}"


def _status(secret: Json) -> Styled:
    return Styled("needs a new value", "red") if secret["valueLost"] else state(secret["status"])


def read_value(
    file: Path | None, prompt: str = "Value (one line; for more, use --file)", other_way: str = "name a --file"
) -> str:
    """Space around one line comes from an editor or from `echo`. A key of several lines may need its last break."""
    if file is None and sys.stdin.isatty():
        text = str(typer.prompt(prompt, hide_input=True, err=True))
    else:
        text = long_text(None, file or Path("-")) or ""
    if not text.strip():
        raise Failure(f"The value is empty. Pipe it in, {other_way}, or run this in a terminal to be asked for it.")
    return text if "\n" in text.strip() else text.strip()
