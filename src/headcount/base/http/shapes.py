"""Base classes and field types of requests and replies. Every limit on a field is stated here or beside its field."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, ClassVar
from uuid import UUID

from msgspec import UNSET, Meta, Struct
from msgspec.structs import asdict, astuple

# Something other than white space and characters of no width.
NOT_BLANK = r"[^\s\u200b-\u200f\u2060\ufeff]"

Name = Annotated[str, Meta(pattern=NOT_BLANK, max_length=200)]
Title = Annotated[str, Meta(pattern=NOT_BLANK, max_length=500)]
Label = Annotated[str, Meta(max_length=200)]
Prose = Annotated[str, Meta(max_length=100_000)]
Message = Annotated[str, Meta(pattern=NOT_BLANK, max_length=100_000)]
IdempotencyKey = Annotated[str, Meta(min_length=1, max_length=255)]
Cents = Annotated[int, Meta(ge=0, le=10**11)]
Cursor = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=1000)]
Ids = Annotated[list[UUID], Meta(max_length=100)]
JsonObject = dict[str, Any]

# UTC with milliseconds, as the database layer reads it.
Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]


class Reply(Struct, rename="camel"):
    """Something we send."""


class Ok(Reply):
    ok: bool = True


class Input(Struct, rename="camel", forbid_unknown_fields=True):
    """A body or a query string. In a partial update, a field that was left out is UNSET."""

    # What Paperclip defines and we do not use: accepted, with a warning.
    ignored: ClassVar[frozenset[str]] = frozenset()
    # Paperclip's safety settings that we would not enforce: refused unless empty.
    refused: ClassVar[frozenset[str]] = frozenset()
    # Of the JSON.
    max_bytes: ClassVar[int] = 2**20

    def __post_init__(self) -> None:
        for name, value in zip(self.__struct_fields__, astuple(self), strict=True):
            if name in ("name", "title") and isinstance(value, str):
                setattr(self, name, " ".join(value.split()))
            elif isinstance(value, datetime):
                if not 1970 <= value.year < 3000:
                    raise ValueError(f"The year of `{camel(name)}` must be from 1970 to 2999")
                setattr(self, name, value if value.tzinfo else value.replace(tzinfo=UTC))

    def given(self, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
        """The fields that have a value, by their Python names."""
        return {
            name: value
            for name, value in asdict(self).items()
            if value is not UNSET and name not in without and name != "idempotency_key"
        }


class Keyed(Input, kw_only=True):
    """The body of a create, or of its preview, which takes the same fields and has no use for the key."""

    idempotency_key: IdempotencyKey | None = None


class Create(Keyed, kw_only=True):
    """The body of a create. Repeating it with the same key returns what the first one made."""


class Page(Input):
    limit: Limit = 500
    offset: Annotated[int, Meta(ge=0, le=10_000_000)] = 0


@cache
def snake(name: str) -> str:
    """For names in our own code, since each is remembered."""
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def camel(name: str) -> str:
    first, *rest = name.rstrip("_").split("_")
    return first + "".join(word.capitalize() for word in rest)
