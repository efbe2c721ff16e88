"""Carrying commits between two repositories that cannot reach each other."""

from collections.abc import Sequence
from pathlib import Path

from headcount.runtimes.git import GitError, attempt

MAX_PACK_BYTES = 128 * 1024 * 1024


async def pack(repository: Path, wanted: Sequence[str], known: Sequence[str]) -> bytes:
    """All that `wanted` needs and `known` lacks. A known commit that is not here is passed over."""
    listed = await attempt(repository, "cat-file", "--batch-check=%(objectname)", stdin=_lines(known))
    shared = [f"^{line}" for line in listed.text.splitlines() if " " not in line]
    arguments = ("pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
    packed = await attempt(repository, *arguments, stdin=_lines([*wanted, *shared]), max_bytes=MAX_PACK_BYTES)
    if packed.cut_short:
        raise GitError(f"The commits are larger than the {MAX_PACK_BYTES >> 20} MiB that can be sent at once.")
    if packed.code:
        raise GitError(f"The commits cannot be packed: {packed.complaint}")
    return packed.stdout


async def unpack(repository: Path, data: bytes, *, strict: bool) -> None:
    """`strict` refuses malformed objects, which the old history of a real project may well have."""
    taken = await attempt(repository, "index-pack", "--stdin", *(["--strict"] if strict else []), stdin=data)
    if taken.code:
        raise GitError(f"The commits that were sent cannot be read: {taken.complaint}")


def _lines(items: Sequence[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
