"""Your own account, and logging in to a server on another machine."""

import socket
import sys
from contextlib import closing, suppress
from typing import Annotated

import typer

from headcount.cli.client import login as logins
from headcount.cli.client.api import Api, Json
from headcount.cli.client.connection import Connection, base_url
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure, Refusal
from headcount.cli.inputs import argument, flag, given, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import moment
from headcount.cli.session import Session

app = Commands()
account = Commands("account", "Your own name, password, keys and browser sessions.")
app.add_typer(account)


def _hidden(prompt: str, *, twice: bool = False) -> str:
    """Never an argument, which other users of the machine can see. From a pipe, it is the next line."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    if line := sys.stdin.readline().rstrip("\r\n"):
        return line
    raise Failure(f"{prompt}: give it as a line on stdin.")


@app.add("login")
def log_in(
    cli: Session,
    address: Annotated[str, argument("URL", "Such as https://headcount.example.com.")],
    email: Annotated[str | None, option("EMAIL", "Whom to log in as.", "--email")] = None,
    with_key: Annotated[bool, flag("--with-key", "Ask for a key that you have, in place of a password.")] = False,
) -> Json:
    """Log in to a server. Later commands use it, until `logout`."""
    url, earlier = base_url(address), logins.stored(cli.home)
    if earlier and earlier.url != url:
        raise Failure(f"You are logged in to {earlier.url}. Run `headcount logout` first, or give another --home.")
    if url.startswith("http:") and not Connection(url, None).is_local:
        cli.warn("plain HTTP shows your password and key to the network.")
    token = _hidden("Key").strip() if with_key else _key_for_password(cli, url, email)
    with closing(Api(Connection(url, token), cli.warn)) as api:
        me: Json = api.get("/account")
    logins.store(cli.home, logins.Login(url, token))
    if earlier and earlier.token != token:
        _revoke(cli, earlier)
    cli.out.say(f"Logged in to {url} as {me['name']}.")
    return me | {"url": url}


def _key_for_password(cli: Session, url: str, email: str | None) -> str:
    if email is None and not sys.stdin.isatty():
        raise Failure("Give --email, and the password on stdin.")
    body = {"email": email or typer.prompt("Email", err=True), "password": _hidden("Password")}
    with closing(Api(Connection(url, None), cli.warn)) as api:
        return str(api.post("/auth/keys", body | {"name": f"Command line on {socket.gethostname()[:100]}"})["token"])


@app.add("logout")
def log_out(cli: Session) -> Json:
    """Revoke the key of `login`, and forget it."""
    if (login := logins.stored(cli.home)) is None:
        raise Failure("You are not logged in to any server.")
    _revoke(cli, login)
    logins.forget(cli.home)
    cli.out.say(f"Logged out of {login.url}.")
    return {"url": login.url}


def _revoke(cli: Session, login: logins.Login) -> None:
    try:
        # A key that is refused is of no use to anyone already.
        with closing(Api(Connection(login.url, login.token), cli.warn)) as api, suppress(Refusal):
            if key_id := api.get("/cli-auth/me")["keyId"]:
                api.delete(f"/account/keys/{key_id}")
    except Failure:
        cli.warn(f"{login.url} did not answer, so the key still works. Revoke it in the app, under Account.")


@account.add("show")
def show(cli: Session) -> Json:
    """Show your account."""
    me: Json = cli.api.get("/account")
    owns = "yes" if me["isInstanceOwner"] else "no"
    cli.out.facts({"Name": me["name"], "Email": me["email"] or "not set", "Owns the server": owns})
    return me


@account.add("rename")
def rename(cli: Session, name: Annotated[str, argument("NAME", "What others see.")]) -> Json:
    """Change your name."""
    me: Json = cli.api.patch("/account", {"name": name})
    cli.out.say(f"You are now {me['name']}.")
    return me


@account.add("password")
def password(
    cli: Session, email: Annotated[str | None, option("EMAIL", "What to sign in as.", "--email")] = None
) -> Json:
    """Set your password, and sign your browsers out. The owner's token needs no current one."""
    current = _hidden("Current password") if cli.names.caller["keyId"] and cli.api.get("/account")["email"] else None
    body = given(currentPassword=current, password=_hidden("New password", twice=True), email=email)
    me: Json = cli.api.post("/account/password", body)
    cli.out.say(f"The password of {me['email']} is set.")
    return me


@account.add("keys")
def keys(cli: Session) -> list[Json]:
    """List your working keys."""
    rows: list[Json] = cli.api.get("/account/keys")
    columns: Columns = {
        "KEY ID": lambda key: short_id(key["id"]),
        "NAME": lambda key: key["name"],
        "MADE": lambda key: moment(key["createdAt"]),
        "LAST USED": lambda key: moment(key["lastUsedAt"]),
    }
    cli.out.table(columns, rows, empty="No keys.")
    return rows


@account.add("create-key")
def create_key(cli: Session, name: Annotated[str, argument("NAME", "What the key is for.")]) -> Json:
    """Make a key that acts as you, and print it, this once."""
    key: Json = cli.api.post("/account/keys", {"name": name})
    cli.out.raw(key["token"] + "\n")
    cli.out.note("Keep this key now: it is not shown again.")
    return key


@account.add("revoke-key")
def revoke_key(cli: Session, name: Annotated[str, argument("KEY", "Its name or its id.")]) -> Json:
    """Revoke one of your keys at once."""
    key = pick("working key", name, cli.api.get("/account/keys"))
    reply: Json = cli.api.delete(f"/account/keys/{key['id']}")
    cli.out.say(f'Revoked the key "{key["name"]}".')
    return reply


@account.add("sessions")
def sessions(cli: Session) -> list[Json]:
    """List the browsers that are signed in as you."""
    rows: list[Json] = cli.api.get("/account/sessions")
    columns: Columns = {
        "SESSION": lambda session: short_id(session["id"]),
        "BEGAN": lambda session: moment(session["createdAt"]),
        "FROM": lambda session: session["address"],
        "BROWSER": lambda session: session["userAgent"],
    }
    cli.out.table(columns, rows, empty="No browser is signed in.")
    return rows


@account.add("end-session")
def end_session(cli: Session, typed: Annotated[str, argument("SESSION", "Its id.")]) -> Json:
    """Sign one of your browsers out."""
    named = [each | {"name": each["address"] or "unknown"} for each in cli.api.get("/account/sessions")]
    reply: Json = cli.api.delete(f"/account/sessions/{pick('session', typed, named)['id']}")
    cli.out.say("That browser is signed out.")
    return reply
