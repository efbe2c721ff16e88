"""Reads YAML by the type that each field has, so that `name: No` is a name and `Reports_To` is `reportsTo`."""

import difflib
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from msgspec import Struct, inspect

from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.integrations.portability.package import Kind
from headcount.integrations.portability.whole_package import Place
from headcount.integrations.portability.yaml_text import MAX_NESTING, Node

KeyPath = tuple[str | int, ...]

_TRUTHS = {"true": True, "false": False}
_LOOSE_TRUTHS = _TRUTHS | {"yes": True, "on": True, "no": False, "off": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
# Any file may have these, and they are read elsewhere or say nothing that we need.
_UNIVERSAL = frozenset({"slug", "kind", "schema", "schemaversion"})


@dataclass(frozen=True)
class Mention:
    """Text that names something, to be replaced by its slug once all the files have been seen."""

    kind: Kind
    text: str
    place: Place
    # Words that stand for themselves if they name nothing.
    keywords: tuple[str, ...] = ()


@dataclass
class Reading:
    file: str
    places: dict[KeyPath, Place]
    # Each key that means nothing to us, with where it was first seen and what may have been meant.
    unknown: dict[str, tuple[Place, str | None]] = field(default_factory=dict)

    def fields(self, node: Node, shape: type[Struct], at: KeyPath) -> JsonObject:
        """A key whose value is null is there, with None."""
        self.places.setdefault(at, self._place(node))
        if node.is_null:
            return {}
        if not isinstance(node.value, dict):
            raise self._place(node).fault("lines of `key: value` are expected here")
        known, fields = _fields_of(shape), {}
        for key, inner in node.value.items():
            if found := known.get(spelling(key)):
                if found.encode_name in fields:
                    raise self._place(inner).fault(f"`{found.encode_name}` is given twice")
                fields[found.encode_name] = self.value(inner, found.type, (*at, found.encode_name))
            elif spelling(key) not in _UNIVERSAL and key not in self.unknown and not inner.is_null:
                near = difflib.get_close_matches(spelling(key)[:50], known, 1, 0.8) if len(self.unknown) < 100 else []
                self.unknown[key] = self._place(inner), known[near[0]].encode_name if near else None
        return fields

    def value(self, node: Node, kind: inspect.Type, at: KeyPath) -> Any:
        self.places[at] = place = self._place(node)
        if node.is_null:
            return None
        kind, extra = _bare(kind)
        if isinstance(kind, inspect.StructType):
            return _without_nulls(self.fields(node, kind.cls, at))
        if isinstance(kind, inspect.ListType):
            items = [each for each in _as_list(node, kind.item_type) if not each.is_null]
            return [self.value(each, kind.item_type, (*at, number)) for number, each in enumerate(items)]
        if isinstance(kind, inspect.DictType) and isinstance(node.value, dict):
            entries = {key: self.value(each, kind.value_type, (*at, key)) for key, each in node.value.items()}
            is_free = isinstance(kind.value_type, inspect.AnyType)
            return entries if is_free else {key: {} if each is None else each for key, each in entries.items()}
        if isinstance(kind, inspect.StrType):
            text = self._text(node, at)
            if "names" not in extra:
                return text
            text = text.removesuffix(node.cut_off).strip()
            return Mention(extra["names"], text, place, extra.get("or", ())) if text else None
        if not isinstance(node.value, str):
            return self._anything(node)
        if isinstance(kind, inspect.LiteralType):
            return re.sub("[ -]", "_", node.value.strip().lower())
        if isinstance(kind, inspect.BoolType):
            return _LOOSE_TRUTHS.get(node.value.lower(), node.value)
        if isinstance(kind, inspect.IntType) and re.fullmatch(r"[0-9][0-9_]{0,18}", node.value):
            return int(node.value.replace("_", ""))
        if isinstance(kind, inspect.DateType):
            return node.value.partition("T")[0]
        if isinstance(kind, inspect.DateTimeType) and len(node.value) == len("2000-01-01"):
            return f"{node.value}T00:00:00Z"
        return self._anything(node)

    def _text(self, node: Node, at: KeyPath) -> str:
        if isinstance(node.value, str):
            return node.value + node.cut_off
        if isinstance(node.value, dict) and len(node.value) == 1 and isinstance(at[-1], int):
            # `- Grow: twice a year` is a sentence to its author.
            ((start, rest),) = node.value.items()
            if isinstance(rest.value, str):
                return f"{start}: {rest.value}{rest.cut_off}".strip()
        name = next(step for step in reversed(at) if isinstance(step, str))
        raise self._place(node).fault(f"`{shorten(name, 100)}` must be one text. If this is one, put it in quotes")

    def _anything(self, node: Node, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise self._place(node).fault(f"this expands to over {MAX_NESTING} levels")
        if isinstance(node.value, list):
            return [self._anything(each, depth + 1) for each in node.value]
        if isinstance(node.value, dict):
            return {key: self._anything(each, depth + 1) for key, each in node.value.items()}
        if not node.is_plain:
            return node.value
        if _NUMBER.fullmatch(node.value):
            with suppress(ValueError):
                return int(node.value)
            # A version such as 1.10 is not the number 1.1.
            return float(node.value) if repr(float(node.value)) == node.value else node.value
        return None if node.is_null else _TRUTHS.get(node.value.lower(), node.value)

    def _place(self, node: Node) -> Place:
        return Place(self.file, node.line)


def spelling(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()


def entry(node: Node, *keys: str) -> Node | None:
    """The value of the first of these keys that is there, however it is spelled."""
    entries = {spelling(key): each for key, each in node.value.items()} if isinstance(node.value, dict) else {}
    return next((each for key in keys if (each := entries.get(spelling(key))) and not each.is_null), None)


def text_in(node: Node, *keys: str) -> str:
    found = entry(node, *keys)
    return (found.value + found.cut_off).strip() if found and isinstance(found.value, str) else ""


@cache
def _fields_of(shape: type[Struct]) -> dict[str, inspect.Field]:
    kind = inspect.type_info(shape)
    assert isinstance(kind, inspect.StructType)
    fields = {spelling(each.encode_name): each for each in kind.fields}
    return fields | {spelling(alias): fields[spelling(key)] for alias, key in getattr(shape, "aliases", {}).items()}


def _bare(kind: inspect.Type) -> tuple[inspect.Type, dict[str, Any]]:
    extra: dict[str, Any] = {}
    while True:
        if isinstance(kind, inspect.Metadata):
            extra, kind = extra | (kind.extra or {}), kind.type
        elif isinstance(kind, inspect.UnionType):
            options = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
            kind = options[0] if len(options) == 1 else inspect.AnyType()
        else:
            return kind, extra


def _as_list(node: Node, item_type: inspect.Type) -> list[Node]:
    """One item needs no list, and names may be joined by commas."""
    if isinstance(node.value, list):
        return node.value
    if isinstance(node.value, str) and "names" in _bare(item_type)[1]:
        return [Node(name, node.line) for name in node.value.split(",") if name.strip()]
    return [node]


def _without_nulls(fields: JsonObject) -> JsonObject:
    return {key: value for key, value in fields.items() if value is not None}
