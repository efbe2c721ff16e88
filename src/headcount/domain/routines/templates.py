"""From a routine's title and description, its variables and a payload, to an issue's text."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.errors import Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.domain.issues.origin import fenced, outside_notice
from headcount.domain.routines.model import (
    MAX_VALUE_CHARS,
    MAX_VARIABLES,
    VARIABLE_NAME,
    RoutineDefinition,
    RoutineVariable,
)

BUILT_IN = ("date", "timestamp")
SHOWN_PAYLOAD_CHARS = 8000
_MAX_DESCRIPTION_CHARS = 100_000
_PLACEHOLDER = re.compile(r"\{\{ *(?=[\w.]{1,100}[ }])(" + VARIABLE_NAME + r") *\}\}")
_EXPECTED = {"number": "a number", "boolean": "true or false", "date": "a date such as 2031-03-14"}


@dataclass(frozen=True)
class Filled:
    values: dict[str, str]
    # The names of those that a payload gave.
    from_outside: list[str]


def declared(variables: Sequence[RoutineVariable], *texts: str | None) -> list[RoutineVariable]:
    """With a required text variable for each placeholder that has none."""
    by_name: dict[str, RoutineVariable] = {}
    for variable in variables:
        if by_name.setdefault(variable.name, variable) is not variable:
            raise _refusal(f"variables: {variable.name} is there twice.")
        if variable.type == "select" and not variable.options:
            raise _refusal(f"variables: {variable.name} is a select, so it needs options.")
        if variable.default_value not in (None, ""):
            _as_text(variable, variable.default_value)
    for name in placeholders(*texts):
        if name not in BUILT_IN:
            by_name.setdefault(name, RoutineVariable(name))
    if len(by_name) > MAX_VARIABLES:
        raise _refusal(f"A routine can have at most {MAX_VARIABLES} variables, and this has {len(by_name)}.")
    return list(by_name.values())


def placeholders(*texts: str | None) -> list[str]:
    return [name for text in texts for name in _PLACEHOLDER.findall(text or "")]


def require_defaults(variables: Sequence[RoutineVariable]) -> None:
    if lacking := [each.name for each in variables if each.required and each.default_value in (None, "")]:
        names = ", ".join("{{" + name + "}}" for name in lacking)
        raise _refusal(f"A routine with a schedule needs a default for {names}, or else that must be optional.")


def fill(variables: Sequence[RoutineVariable], given: Mapping[str, Any], payload: JsonObject | None) -> Filled:
    """A value that is given wins over the payload's, and that over the default."""
    if unknown := given.keys() - {each.name for each in variables}:
        known = ", ".join(each.name for each in variables) or "none"
        raise _refusal(f"The routine has no variable {shorten(min(unknown), 100)}. It has {known}.")
    filled, missing = Filled({}, []), []
    for variable in variables:
        value = given.get(variable.name)
        if value in (None, "") and (value := _in_payload(payload, variable.name)) not in (None, ""):
            filled.from_outside.append(variable.name)
        if value in (None, ""):
            value = variable.default_value
        if value in (None, "") and variable.required:
            missing.append(variable.name)
        filled.values[variable.name] = "" if value in (None, "") else _as_text(variable, value)
    if missing:
        raise _refusal(f"The routine needs a value for {', '.join(missing)}.")
    return filled


def _in_payload(payload: JsonObject | None, name: str) -> Any:
    for value in ((payload or {}).get("variables"), payload):
        if isinstance(value, dict) and name in value:
            return value[name]
    for step in name.split("."):
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _as_text(variable: RoutineVariable, value: Any) -> str:
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    with suppress(ValueError):
        if variable.type in ("text", "textarea"):
            return shorten(text, MAX_VALUE_CHARS)
        if variable.type == "date":
            return date.fromisoformat(text).isoformat()
        if variable.type == "boolean" and text.lower() in ("true", "false"):
            return text.lower()
        if variable.type == "select" and text in variable.options:
            return text
        if variable.type == "number" and len(text) <= 100 and math.isfinite(float(text)):
            return text.strip()
    expected = _EXPECTED.get(variable.type) or f"one of {', '.join(variable.options)}"
    raise _refusal(f"The variable {variable.name} must be {expected}, and {shorten(text, 100)!r} is not.")


def issue_text(
    routine: RoutineDefinition, filled: Filled, payload: JsonObject | None, when: datetime, firing_id: UUID
) -> tuple[str, str | None]:
    """A value from outside is put on one line, so that it cannot start a section that passes for the routine's own."""
    values = {"date": when.date().isoformat(), "timestamp": when.isoformat(timespec="seconds"), **filled.values}
    values |= {name: " ".join(values[name].split()) for name in filled.from_outside}
    title = shorten(" ".join(_expanded(routine.title, values).split()), 500) or routine.title
    description = _expanded(routine.description or "", values)
    if not payload:
        return title, description or None
    used = [name for name in filled.from_outside if name in placeholders(routine.title, routine.description)]
    what = f"The payload below, from which {', '.join(f'`{name}`' for name in used)} was filled in," if used else None
    text = msgspec.json.format(msgspec.json.encode(payload).decode(), indent=2)
    if len(text) > SHOWN_PAYLOAD_CHARS:
        text = msgspec.json.encode(payload).decode()
    rest = f" Cut short: `GET /api/routine-runs/{firing_id}` has all of it." * (len(text) > SHOWN_PAYLOAD_CHARS)
    ending = f"Payload (outside data).{rest}\n\n{fenced(text[:SHOWN_PAYLOAD_CHARS], 'json')}"
    notice = outside_notice(what or "The payload below")
    room = _MAX_DESCRIPTION_CHARS - len(notice) - len(ending) - 4
    return title, "\n\n".join(filter(None, (notice, shorten(description, room), ending)))


def _expanded(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value's own braces stay as they are. It stops growing at the limit."""
    room = _MAX_DESCRIPTION_CHARS

    def value_of(found: re.Match[str]) -> str:
        nonlocal room
        value = values[found[1]][:room]
        room -= len(value)
        return value

    return shorten(_PLACEHOLDER.sub(value_of, template), _MAX_DESCRIPTION_CHARS)


def _refusal(message: str) -> Unprocessable:
    return Unprocessable(message, code="invalid_variables")
