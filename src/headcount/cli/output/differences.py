"""A before-and-after, as approvals and an agent's revisions have it."""

import difflib
import shlex
from collections.abc import Iterable
from typing import Any

from headcount.base.money import MICROS_PER_CENT
from headcount.cli.client.api import Json
from headcount.cli.client.matching import short_id
from headcount.cli.failure import Refusal
from headcount.cli.output import words
from headcount.cli.output.permissions import PERMISSIONS, projects
from headcount.cli.output.words import Styled
from headcount.cli.session import Session

_HIDDEN = "***REDACTED***"
_LABELS = {
    "reportsTo": "Reports to",
    "budgetMonthlyCents": "Monthly budget",
    "desiredSkills": "Skills",
    "adapterType": "Adapter",
    "adapterConfig.args": "Arguments",
    "adapterConfig.cwd": "Folder",
    "adapterConfig.modelAccountId": "Model account",
    "permissions.projectIds": "Projects",
    **{f"permissions.{each.field}": f"May {each.allows}" for each in PERMISSIONS.values()},
}
_NAMED = {"adapterConfig.env.": "Variable", "adapterConfig.headers.": "Header"}


def print_differences(cli: Session, changes: Iterable[Json], *, is_new: bool = False) -> None:
    """Nothing is shortened, since this is what a person approves. What `is_new` had no values before."""
    for change in changes:
        field, before, after = change["field"], change["before"], change["after"]
        if any(isinstance(value, str) and "\n" in value for value in (before, after)):
            cli.out.say(f"{_label(field)}:", lead="  ")
            old, new = ([] if value is None else words.literal(value).split("\n") for value in (before, after))
            for line in list(difflib.unified_diff(old, new, lineterm=""))[3:]:
                cli.out.say(Styled(line, {"+": "green", "-": "red"}.get(line[0], "dim")), lead="    ")
        else:
            values = [after] if is_new else [before, after]
            cli.out.say(f"{_label(field)}: {' → '.join(_value(cli, field, each) for each in values)}", lead="  ")


def _label(field: str) -> str:
    for prefix, noun in _NAMED.items():
        if field.startswith(prefix):
            return f"{noun} {field.removeprefix(prefix)}"
    # One with a space is in words already, such as an issue under a strategy.
    return _LABELS.get(field) or (field if " " in field else words.spoken(field.rpartition(".")[2]).capitalize())


def _value(cli: Session, field: str, value: Any) -> str:
    match field, value:
        case "reportsTo", _:
            return cli.names.name("agent", value) or "the board"
        case "permissions.projectIds", _:
            return projects(cli, value)
        case "budgetMonthlyCents", _:
            return words.budget((value or 0) * MICROS_PER_CENT)
        case "role", str():
            return words.spoken(value)
        case "adapterConfig.modelAccountId", str():
            return _name(cli, "model-accounts", value)
        case _, {"type": "secret_ref", "secretId": str(secret_id)}:
            version = value.get("version", "latest")
            pinned = "" if version == "latest" else f", version {version}"
            return f"secret {_name(cli, 'secrets', secret_id)}{pinned}"
        case _, None:
            return "not set"
        case _, bool():
            return "yes" if value else "no"
        case _, [str(), *_]:
            return shlex.join(map(str, value))
    return "hidden" if value == _HIDDEN else words.literal(value)


def _name(cli: Session, things: str, row_id: str) -> str:
    """Its short id for a caller who may not list them, and for one that is gone."""
    try:
        query = {"includeInstance": True} if things == "secrets" else {}
        rows = [] if cli.names.caller["agentId"] else list(cli.api.every(f"{cli.names.company_path}/{things}", **query))
    except Refusal as refusal:
        if refusal.status != 403:
            raise
        rows = []
    return next((str(row["name"]) for row in rows if row["id"] == row_id), short_id(row_id))
