"""Turns a body or a query string into a typed value, or into a 400 that names what is wrong and where."""

import difflib
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct, inspect

from headcount.base.errors import ApiError, BadRequest, Unprocessable
from headcount.base.http.shapes import NOT_BLANK, Input
from headcount.base.names import shorten

S = TypeVar("S", bound=Struct)

MAX_BODY_BYTES = Input.max_bytes
MAX_NESTING = 32


def invalid(path: Sequence[str | int], problem: str, code: str = "invalid_value") -> BadRequest:
    where = ".".join(map(str, path))
    message = shorten(f"{where}: {problem}" if where else problem, 1000)
    detail = {"code": code, "path": list(path), "message": message}
    return BadRequest("Validation error", code="validation_error", details=[detail])


def cause_of(error: ApiError) -> str:
    """In one sentence, for where there is no room for `details`."""
    if error.code == "validation_error" and isinstance(error.details, list):
        return str(error.details[0]["message"])
    return error.message


def decode_body(raw: bytes, shape: type[S], warnings: list[str]) -> S:
    return convert(parse_json(raw), shape, warnings)


def parse_json(raw: bytes) -> Any:
    try:
        data = msgspec.json.decode(raw) if raw.strip() else {}
    except RecursionError:
        raise invalid([], f"JSON may be nested at most {MAX_NESTING} levels deep", "too_big") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadRequest(f"The body is not valid JSON ({error}).", code="invalid_json") from None
    _check_storable(data, [])
    return data


def decode_query(pairs: Iterable[tuple[str, str]], shape: type[S], warnings: list[str]) -> S:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        if value:
            values.setdefault(name, []).append(value)
    # A repeated parameter reads as a comma list, which fields that take only one value then refuse.
    data = {name: ",".join(repeats) for name, repeats in values.items()}
    _check_storable(data, [])
    return convert(data, shape, warnings, strict=False)


def convert(data: Any, shape: type[S], warnings: list[str], *, at: Sequence[str] = (), strict: bool = True) -> S:
    if isinstance(data, dict):
        data = without_foreign_fields(data, shape, warnings, at)
    try:
        return msgspec.convert(data, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise _explain(str(error), shape, at) from None


def without_foreign_fields(
    data: dict[str, Any], shape: type[Struct], warnings: list[str], at: Sequence[str] = ()
) -> dict[str, Any]:
    """Drop, with a warning, what Paperclip defines and we do not use. A safety setting is refused instead."""
    refused: frozenset[str] = getattr(shape, "refused", frozenset())
    foreign = data.keys() & (refused | getattr(shape, "ignored", frozenset()))
    for name in sorted(foreign):
        where = ".".join([*at, name])
        if name in refused and data[name]:
            message, code = (
                f"Headcount would not enforce {where}, so it refuses it. Leave it out.",
                "unsupported_setting",
            )
            raise Unprocessable(message, code=code, details=[{"code": code, "path": [*at, name], "message": message}])
        warnings.append(f"{where} is ignored")
    if foreign:
        data = {name: value for name, value in data.items() if name not in foreign}
    for name, part in _parts(shape).items():
        if isinstance(data.get(name), dict):
            data = data | {name: without_foreign_fields(data[name], part, warnings, [*at, name])}
    return data


@cache
def _parts(shape: type[Struct]) -> dict[str, type[Struct]]:
    """The fields that hold an object which has foreign fields of its own."""
    return {
        field.encode_name: kind
        for field in msgspec.structs.fields(shape)
        for kind in get_args(field.type) or (field.type,)
        if getattr(kind, "ignored", None) or getattr(kind, "refused", None)
    }


def _check_storable(value: object, path: list[str | int]) -> None:
    if isinstance(value, str):
        if "\0" in value:
            raise invalid(path, "text cannot contain a NUL character", "invalid_format")
    elif isinstance(value, dict | list):
        if len(path) >= MAX_NESTING:
            raise invalid(path[:1], f"JSON may be nested at most {MAX_NESTING} levels deep", "too_big")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_storable(key, path)
            path.append(key)
            _check_storable(item, path)
            path.pop()


def _explain(message: str, shape: type[Struct], at: Sequence[str]) -> BadRequest:
    """Reword msgspec's message, adding the valid choices where there are any."""
    found = re.fullmatch(r"(.*?)(?: - at (`key` in )?`\$([\w.\[\]]*)`)?", message, re.DOTALL)
    assert found
    problem, in_key, location = found.groups("")
    steps: list[str | int] = [name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", location)]
    path = [*at, *steps]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        name = shorten(unknown[1], 100)
        return invalid(
            [*path, name], f"unknown field. {_suggestion(name, _type_at(shape, steps))}", "unrecognized_keys"
        )
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return invalid([*path, missing[1]], "this field is required", "invalid_type")
    if problem.startswith("Invalid enum value") and isinstance(kind := _type_at(shape, steps), inspect.LiteralType):
        return invalid(path, f"must be one of {', '.join(str(value) for value in kind.values if value != '')}")
    if problem.endswith(f"matching regex {NOT_BLANK!r}"):
        return invalid(path, "must not be blank", "too_small")
    if length := re.fullmatch(r"Expected `str` of length ([<>])= (\d+)", problem):
        bound, code = ("least", "too_small") if length[1] == ">" else ("most", "too_big")
        said = f"must have at {bound} {length[2]} character{'s' * (length[2] != '1')}"
        return invalid(path, f"in a key: {said}" if in_key else said, code)
    codes = {">=": "too_small", "<=": "too_big", ", got ": "invalid_type"}
    code = next((code for mark, code in codes.items() if mark in problem), "invalid_format")
    return invalid(path, f"in a key: {problem}" if in_key else problem, code)


def _suggestion(name: str, kind: inspect.Type) -> str:
    names = [field.encode_name for field in getattr(kind, "fields", ())]
    by_spelling = {known.lower(): known for known in names}
    if nearest := difflib.get_close_matches(name.lower(), by_spelling, n=1, cutoff=0.5):
        return f"Did you mean {by_spelling[nearest[0]]}?"
    return f"The valid ones are {', '.join(names)}." if names else "This takes none."


def _type_at(shape: type[Struct], path: Sequence[str | int]) -> inspect.Type:
    kind = inspect.type_info(shape)
    for step in path:
        fields = {field.encode_name: field.type for field in getattr(kind, "fields", ())}
        kind = fields.get(step) or getattr(kind, "item_type", kind)
        while isinstance(kind, inspect.Metadata | inspect.UnionType):
            kind = kind.type if isinstance(kind, inspect.Metadata) else kind.types[0]
    return kind
