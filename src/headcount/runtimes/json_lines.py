"""Decodes a program's JSON lines, which arrive in pieces, into values that are safe to store."""

import re
from collections.abc import Iterator
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta

MAX_LINE_CHARS = 16_000_000
MAX_TEXT_CHARS = 32_000

# PostgreSQL can store neither a NUL nor half a surrogate pair. The first two branches step over what is harmless.
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f]..)", re.IGNORECASE)

Count = Annotated[int, Meta(ge=0, le=10**12)]
Name = Annotated[str, Meta(max_length=500)]

LineT = TypeVar("LineT")


class JsonLines(Generic[LineT]):
    def __init__(self, decoder: msgspec.json.Decoder[LineT]) -> None:
        self._decoder = decoder
        self._unfinished: list[str] = []
        self._chars = 0

    def feed(self, chunk: str) -> Iterator[LineT]:
        """The lines that `chunk` completes, apart from those that are too long or of no known shape."""
        *ends, rest = chunk.split("\n")
        for end in ends:
            self._hold(end)
            line, self._unfinished, self._chars = "".join(self._unfinished), [], 0
            try:
                yield self._decoder.decode(_ESCAPES.sub(lambda match: "\ufffd" if match[1] else match[0], line))
            except (msgspec.DecodeError, RecursionError):
                continue
        self._hold(rest)

    def _hold(self, piece: str) -> None:
        self._chars += len(piece)
        if self._chars <= MAX_LINE_CHARS:
            self._unfinished.append(piece)
        else:
            self._unfinished.clear()


def clip(text: str) -> str:
    """Short enough for an event. The whole of it stays in the log."""
    return text if len(text) <= MAX_TEXT_CHARS else text[: MAX_TEXT_CHARS - 1] + "…"


def clip_value(value: object) -> object:
    """The value itself, or the start of its JSON if it is too large for an event."""
    text = msgspec.json.encode(value).decode()
    return value if len(text) <= MAX_TEXT_CHARS else {"clipped": clip(text)}
