from itertools import count
from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.commands.secret import read_value
from headcount.cli.failure import Failure, Refusal
from headcount.cli.inputs import NULL, argument, flag, given, is_none, option
from headcount.cli.output.printer import Cell, Columns
from headcount.cli.output.words import Styled, created
from headcount.cli.session import Session

app = Commands("model-account", "Send agents' model calls through the gateway, where a budget is a ceiling.")

AccountName = Annotated[str, argument("ACCOUNT", "A name, or the start of one.")]
BaseUrl = Annotated[str | None, option("URL", "Where its API is, or none for the provider's own address.")]
Secret = Annotated[str | None, option("SECRET", "The stored secret that holds its key.", "--secret")]
NoKey = Annotated[bool, flag("--no-key", "For a server that asks for none.")]

_COLOURS = {"info": "green", "warn": "yellow", "error": "red"}
_PROMPT = "Key"


@app.add("list")
def list_accounts(cli: Session, limit: inputs.Limit = 200, offset: inputs.Offset = 0) -> list[Json]:
    """List the model accounts."""
    accounts = cli.page(f"{cli.names.company_path}/model-accounts", limit, offset)
    columns: Columns = {
        "ACCOUNT": lambda account: account["name"],
        "PROVIDER": lambda account: account["provider"],
        "ADDRESS": lambda account: account["baseUrl"],
        "KEY": _key,
        "AGENTS": lambda account: account["agentCount"],
    }
    cli.out.table(columns, accounts, empty="No model accounts. To add one: headcount model-account create --help")
    return accounts


def _key(account: Json) -> Cell:
    return account["secretName"] or (Styled("secret deleted", "red") if account["secretId"] else "none")


@app.add("create")
def create(
    cli: Session,
    name: Annotated[str, argument("NAME", "What to call it. The key is never an argument.")],
    provider: Annotated[
        Literal["anthropic", "openai", "google", "gemini"],
        option("API", "anthropic, openai or google. Most local servers speak openai."),
    ],
    base_url: BaseUrl = None,
    secret: Secret = None,
    no_key: NoKey = False,
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Add a model account. Without --secret or --no-key, its key is read from stdin or a prompt."""
    body = given(name=name, provider=provider, idempotencyKey=idempotency_key)
    body |= _settings(cli, base_url, secret, no_key=no_key, new_key=False)
    key = None if "secretId" in body else read_value(None, _PROMPT, "name a --secret")
    # The account comes first, so that one which is refused leaves no secret behind.
    account: Json = cli.api.post(f"{cli.names.company_path}/model-accounts", body)
    if key and not account.get("deduplicated"):
        try:
            account = _give_key(cli, account, key)
        except Refusal:
            cli.api.delete(f"/model-accounts/{account['id']}")
            raise
    cli.out.say(f"{created(account)} the model account {account['name']}{_where_the_key_is(account)}.")
    cli.out.say("Give it to an agent with --model-account on `agent create` or `update`.")
    return account


@app.add("update")
def update(
    cli: Session,
    name: AccountName,
    new_name: Annotated[str | None, option("NAME", "A new name.", "--name")] = None,
    base_url: BaseUrl = None,
    secret: Secret = None,
    new_key: Annotated[bool, flag("--new-key", "Read a key from stdin or a prompt, and store it as a secret.")] = False,
    no_key: NoKey = False,
) -> Json:
    """Change a model account, from its next call on."""
    account = cli.names.model_account(name)
    body = given(name=new_name) | _settings(cli, base_url, secret, no_key=no_key, new_key=new_key)
    key = read_value(None, _PROMPT, "name a --secret") if new_key else None
    if body or not key:
        account = cli.api.patch(f"/model-accounts/{account['id']}", body)
    if key:
        account = _give_key(cli, account, key)
    cli.out.say(f"Updated the model account {account['name']}{_where_the_key_is(account)}.")
    return account


def _settings(cli: Session, base_url: str | None, secret: str | None, *, no_key: bool, new_key: bool) -> Json:
    if [secret is not None, no_key, new_key].count(True) > 1:
        raise Failure("Say in only one way what its key is.")
    try:
        secret_id = NULL if no_key else None if secret is None else cli.names.secret(secret)["id"]
    except Refusal:
        raise
    except Failure as failure:
        # What was typed may be the key itself, which must not be echoed.
        raise Failure(str(failure).replace(f'"{secret}"', "of that name", 1)) from None
    return given(baseUrl=NULL if base_url is not None and is_none(base_url) else base_url, secretId=secret_id)


def _give_key(cli: Session, account: Json, key: str) -> Json:
    taken, stem = {each["name"].casefold() for each in cli.names.secrets}, f"{account['name'][:180]} key"
    names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    name = next(each for each in names if each.casefold() not in taken)
    secret = cli.api.post(f"{cli.names.company_path}/secrets", {"name": name, "value": key})
    changed: Json = cli.api.patch(f"/model-accounts/{account['id']}", {"secretId": secret["id"]})
    return changed


def _where_the_key_is(account: Json) -> str:
    return f', whose key is the secret "{account["secretName"]}"' if account["secretName"] else ", which has no key"


@app.add("test")
def test(cli: Session, name: AccountName) -> Json:
    """Ask the provider for its list of models, which is free and shows whether it takes the key."""
    check: Json = cli.api.post(f"/model-accounts/{cli.names.model_account(name)['id']}/test")
    cli.out.say(Styled(check["message"], _COLOURS[check["level"]]))
    if check["hint"]:
        cli.out.say(check["hint"])
    cli.exit_code = int(check["level"] == "error")
    return check


@app.add("delete")
def delete(cli: Session, name: AccountName, yes: inputs.Yes = False) -> Json:
    """Delete a model account that no agent uses. Its secret stays."""
    account = cli.names.model_account(name)
    cli.confirm(f"Delete the model account {account['name']}?", yes=yes)
    deleted: Json = cli.api.delete(f"/model-accounts/{account['id']}")
    cli.out.say(f"Deleted the model account {account['name']}.")
    return deleted
