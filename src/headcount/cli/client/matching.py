"""From what a person typed to the one thing that they mean."""

import difflib
import re
from collections.abc import Sequence
from uuid import UUID

from headcount.base.names import shorten
from headcount.cli.client.api import Json
from headcount.cli.failure import Failure

SHORT_ID_CHARS = 8
_MAX_CANDIDATES = 10


def short_id(full: str) -> str:
    return full[:SHORT_ID_CHARS]


def is_short_id(text: str) -> bool:
    return bool(re.fullmatch(f"[0-9a-fA-F]{{{SHORT_ID_CHARS}}}", text))


def is_id(text: str) -> bool:
    try:
        return str(UUID(text)) == text.lower()
    except ValueError:
        return False


def name_of(row: Json) -> str:
    return str(row.get("name") or row.get("title") or short_id(row["id"]))


def pick(noun: str, typed: str, rows: Sequence[Json]) -> Json:
    """A whole name in any case wins over a key or an id, and those over the start of a name."""
    wanted = " ".join(typed.split()).casefold()
    for fits in (_is_named, _has_key, _has_id, _starts_with):
        found = [row for row in rows if wanted and fits(row, wanted)]
        if len(found) == 1:
            return found[0]
        if found:
            raise Failure(f'"{typed}" fits more than one {noun}:\n{candidates(found)}')
    if not rows:
        raise Failure(f'There is no {noun} "{typed}", nor any other.')
    nearest = sorted(rows, key=lambda row: -difflib.SequenceMatcher(None, wanted, name_of(row).casefold()).ratio())
    raise Failure(f'There is no {noun} "{typed}". Choose from:\n{candidates(nearest)}')


def candidates(rows: Sequence[Json]) -> str:
    """One to a line, with a way to tell apart those of the same name."""
    names = [name_of(row) for row in rows]
    lines = []
    for row, name in zip(rows[:_MAX_CANDIDATES], names, strict=False):
        handle = row.get("issuePrefix") or (short_id(row["id"]) if names.count(name) > 1 else None)
        lines.append(f"  {shorten(name, 60)}" + (f" ({handle})" if handle else ""))
    if len(rows) > len(lines):
        lines.append(f"  and {len(rows) - len(lines)} more")
    return "\n".join(lines)


def _is_named(row: Json, wanted: str) -> bool:
    return name_of(row).casefold() == wanted


def _has_key(row: Json, wanted: str) -> bool:
    return wanted in (row.get("urlKey"), row.get("key"), row.get("issuePrefix", "").casefold())


def _has_id(row: Json, wanted: str) -> bool:
    return len(wanted) >= SHORT_ID_CHARS and row["id"].startswith(wanted)


def _starts_with(row: Json, wanted: str) -> bool:
    return name_of(row).casefold().startswith(wanted)
