from typing import Annotated, Literal

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.directory import pick_person
from headcount.cli.client.matching import pick, short_id
from headcount.cli.command import Commands
from headcount.cli.inputs import argument, flag, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import moment
from headcount.cli.session import Session

app = Commands("person", "Invite people, and say what they may do.")

Role = Literal["viewer", "member", "admin", "owner"]
PersonName = Annotated[str, argument("PERSON", "A name or an email.")]

_ROLES = "viewer, member, admin or owner."


@app.add("list")
def list_people(
    cli: Session,
    everyone: Annotated[bool, flag("--instance", "Every account on the server.")] = False,
    limit: inputs.Limit = 100,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """List the company's people."""
    people = cli.page("/instance/people" if everyone else f"{cli.names.company_path}/people", limit, offset)
    columns: Columns = {
        "NAME": lambda person: person["name"],
        "EMAIL": lambda person: person["email"],
        "ROLE": lambda person: "owns the server" if person["isInstanceOwner"] else person.get("role"),
    }
    cli.out.table(columns, people)
    return people


@app.add("invite")
def invite(
    cli: Session,
    name: Annotated[str, argument("NAME", "Whom it is for.")],
    role: Annotated[Role, option("ROLE", _ROLES, "--role")] = "member",
    days: Annotated[int, option("N", "How long the link works, up to 30.")] = 7,
) -> Json:
    """Print a link with which one person joins. No email is sent."""
    made: Json = cli.api.post(
        f"{cli.names.company_path}/invitations", {"name": name, "role": role, "expiresInDays": days}
    )
    _print_link(cli, made["link"])
    return made


def _print_link(cli: Session, link: Json) -> None:
    if not link["url"] and cli.api.connection.is_local:
        cli.warn("this link works only on this machine. `headcount up --public-url` gives links another address.")
    link["url"] = link["url"] or cli.api.connection.url + link["path"]
    cli.out.raw(link["url"] + "\n")
    cli.out.note(f"Pass it on. It works once, until {moment(link['expiresAt'])}, and is not shown again.")


@app.add("invitations")
def invitations(cli: Session, limit: inputs.Limit = 200, offset: inputs.Offset = 0) -> list[Json]:
    """List the invitations that are still open."""
    rows = cli.page(f"{cli.names.company_path}/invitations", limit, offset)
    columns: Columns = {
        "ID": lambda row: short_id(row["id"]),
        "FOR": lambda row: row["name"],
        "ROLE": lambda row: row["role"],
        "BY": lambda row: row["inviterName"],
        "UNTIL": lambda row: moment(row["expiresAt"]),
    }
    cli.out.table(columns, rows, empty="No open invitations.")
    return rows


@app.add("uninvite")
def uninvite(cli: Session, name: Annotated[str, argument("INVITATION", "Whom it is for, or its id.")]) -> Json:
    """Revoke an invitation."""
    path = f"{cli.names.company_path}/invitations"
    invitation = pick("invitation", name, list(cli.api.every(path)))
    reply: Json = cli.api.delete(f"{path}/{invitation['id']}")
    cli.out.say(f"Revoked the invitation of {invitation['name']}.")
    return reply


@app.add("role")
def change_role(cli: Session, name: PersonName, role: Annotated[Role, argument("ROLE", _ROLES)]) -> Json:
    """Give a person another role in the company."""
    person: Json = cli.api.patch(f"{cli.names.company_path}/people/{cli.names.person(name)['id']}", {"role": role})
    cli.out.say(f"{person['name']} now has the role of {role}.")
    return person


@app.add("remove")
def remove(cli: Session, name: PersonName, yes: Annotated[bool, flag("--yes", "Do not ask.", "-y")] = False) -> Json:
    """Take a person out of the company, and unassign their open issues."""
    person = cli.names.person(name)
    cli.confirm(f"Remove {person['name']} from {cli.names.company()['name']}?", yes=yes)
    reply: Json = cli.api.delete(f"{cli.names.company_path}/people/{person['id']}")
    cli.out.say(f"Removed {person['name']}.")
    return reply


@app.add("instance-owner")
def instance_owner(
    cli: Session, name: PersonName, undo: Annotated[bool, flag("--undo", "Take it away.")] = False
) -> Json:
    """Make a person an owner of the server, who can run any command on its machine."""
    account: Json = cli.api.patch(_account_path(cli, name), {"isInstanceOwner": not undo})
    cli.out.say(f"{account['name']} {'does not own' if undo else 'owns'} this server.")
    return account


@app.add("reset-password")
def reset_password(cli: Session, name: PersonName) -> Json:
    """Print a link that sets a new password. On the server's machine, this needs no login."""
    link: Json = cli.api.post(f"{_account_path(cli, name)}/password-reset")
    _print_link(cli, link)
    return link


def _account_path(cli: Session, typed: str) -> str:
    return f"/instance/people/{pick_person(typed, list(cli.api.every('/instance/people')))['id']}"
