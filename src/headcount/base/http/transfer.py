"""Requests and replies that are too large to hold, or are not JSON."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass

from headcount.base.errors import TooLarge


def stated_length(headers: Mapping[str, str]) -> int:
    """Nought if none is stated. The HTTP parser has refused any that is not a number."""
    return int(headers.get("content-length", "").lstrip("0") or 0)


def require_fits(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The body is too large: the limit is {limit} bytes ({limit >> 20} MiB).")


@dataclass(frozen=True)
class Upload:
    """A request's body as it arrives. The handler sets its own limit."""

    content_type: str
    # As the client stated it, or else nought.
    length: int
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
