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

    @classmethod
    def named(cls, name: str, content_type: str, chunks: AsyncIterator[bytes]) -> "Download":
        """A file to be saved. `name` is ours, never a user's."""
        headers = {
            "Content-Type": content_type,
            "Content-Disposition": f'attachment; filename="{name}"',
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return cls(headers, chunks)
