"""Takes known secrets out of a request's JSON before any handler sees it, so that no route can store one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from uuid import UUID

import msgspec
from msgspec import inspect

from headcount.base.database import Reader
from headcount.base.errors import Unprocessable
from headcount.base.http.shapes import Input, camel
from headcount.base.names import shorten
from headcount.base.settings import Settings
from headcount.domain.agents.hidden_settings import CREDENTIALS
from headcount.domain.identity.authenticate import Target
from headcount.domain.secrets.hidden import hidden_values_of
from headcount.domain.secrets.variables import REDACTED
from headcount.runtimes.supervisor.masking import MASK, Masker, spellings_of

_CACHED_COMPANIES = 256
_ANY = inspect.AnyType()
# Decoding admits only what the server itself defines to these, so masking could only spoil them.
_CLOSED_TYPES = (inspect.LiteralType, inspect.EnumType, inspect.UUIDType, inspect.DateType, inspect.DateTimeType)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ENVIRONMENTS = (("env",), ("headers",), ("adapterConfig", "env"), ("adapterConfig", "headers"))


class BodyMasking:
    """Remembers each company's values for as long as authentication reports the same revision of the secrets."""

    def __init__(self) -> None:
        self._known: dict[UUID | None, tuple[int, set[str]]] = {}

    async def spellings(self, db: Reader, settings: Settings, target: Target | None) -> set[str]:
        if target is None:
            return spellings_of(await hidden_values_of(db, settings, db.actor.company_id))
        if target.secrets_revision is None:
            self._known.pop(target.company_id, None)
            return set()
        known = self._known.get(target.company_id)
        if known is None or known[0] != target.secrets_revision:
            known = target.secrets_revision, spellings_of(await hidden_values_of(db, settings, target.company_id))
            if len(self._known) >= _CACHED_COMPANIES:
                del self._known[next(iter(self._known))]
            self._known[target.company_id] = known
        return known[1]


def masked_body(raw: bytes, shape: type[Input], spellings: set[str], token: str | None, warnings: list[str]) -> bytes:
    """`token` is the caller's own. A body that is not valid passes unchanged, for decoding to refuse."""
    if not (spellings or (token and token.encode() in raw)):
        return raw
    try:
        data = msgspec.json.decode(raw)
        text = "\0".join(_strings(data))
        if not (present := {spelling for spelling in (token, *spellings) if spelling and spelling in text}):
            return raw
        masked = _Walk(present).masked(data, _type_of(shape), ())
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return raw
    if masked != data:
        warnings.append(f"a secret in this request was replaced with {MASK}")
    return msgspec.json.encode(masked)


_type_of = cache(inspect.type_info)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


class _Walk:
    """Goes through a body beside its declared type."""

    def __init__(self, spellings: set[str]) -> None:
        self._spellings = spellings
        self._masker = Masker(spellings=spellings)

    def masked(self, value: Any, kind: inspect.Type, path: tuple[str, ...]) -> Any:
        options = list(_options(kind))
        if isinstance(value, str):
            return value if self._is_exempt(value, options) else self._text(value)
        if isinstance(value, list):
            item_kind = next((each.item_type for each in options if isinstance(each, inspect.CollectionType)), _ANY)
            return [self.masked(item, item_kind, (*path, "")) for item in value]
        if not isinstance(value, dict):
            return value
        if path in _ENVIRONMENTS:
            self._refuse_plain_copies(value, path)
            return value
        if path == ("adapterConfig",):
            # `token` is another name for `authToken`.
            self._refuse_plain_copies({key: value[key] for key in (*CREDENTIALS, "token") if key in value}, path)
        structs = [each for each in options if isinstance(each, inspect.StructType)]
        fields = {field.encode_name: field.type for struct in structs for field in struct.fields}
        write_only = {camel(name) for struct in structs for name in getattr(struct.cls, "write_only", ())}
        return {
            key if key in fields else self._text(key): (
                item if key in write_only else self.masked(item, fields.get(key, _ANY), (*path, key))
            )
            for key, item in value.items()
        }

    def _text(self, text: str) -> str:
        return self._masker.feed(text, last=True)

    def _is_exempt(self, text: str, options: list[inspect.Type]) -> bool:
        if any(isinstance(each, inspect.StrType | inspect.AnyType) for each in options):
            # Free-form data carries ids too, and a short secret can be part of one by chance.
            return bool(_UUID.fullmatch(text)) and text not in self._spellings
        return any(isinstance(each, _CLOSED_TYPES) for each in options)

    def _refuse_plain_copies(self, env: dict[str, Any], path: tuple[str, ...]) -> None:
        """Masked, the variable would be silently wrong. Unmasked, the secret would be stored in the clear."""
        for name, entry in env.items():
            value = entry.get("value") if isinstance(entry, dict) else entry
            if isinstance(value, str) and value != REDACTED and self._text(value) != value:
                where = ".".join((*path, shorten(self._text(name), 200)))
                raise Unprocessable(
                    f"{where} holds a stored secret or your own token as plain text. Bind it to a secret instead.",
                    code="secret_in_plain_text",
                )


def _options(kind: inspect.Type) -> Iterator[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        yield from _options(kind.type)
    elif isinstance(kind, inspect.UnionType):
        for each in kind.types:
            yield from _options(each)
    else:
        yield kind
