"""Requests and replies that are too large to hold, or are not JSON."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Upload:
    """A request's body as it arrives. The handler sets its own limit."""

    content_type: str
    # As the client stated it, if it did.
    length: int | None
    chunks: AsyncIterator[bytes]


@dataclass(frozen=True)
class Download:
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]
