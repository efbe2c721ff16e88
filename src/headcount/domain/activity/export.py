"""The log as a file."""

from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from uuid import UUID

import msgspec

from headcount.base.database import Reader
from headcount.base.http.transfer import Download
from headcount.base.spreadsheet import Cell, csv_download
from headcount.domain.activity import store
from headcount.domain.activity.model import Activity, ActivityExport

_AS_STORED = (
    *("seq", "actor_type", "actor_name", "action", "entity_type"),
    *("actor_id", "entity_id", "agent_id", "run_id", "issue_id", "id"),
)


async def download(db: Reader, wanted: ActivityExport, *, of_instance: bool = False) -> Download:
    """The log as it stands now: what happens during the download is left out."""
    batches = store.batches(db, wanted, await store.latest_cursor(db, of_instance=of_instance), of_instance=of_instance)
    name = f"activity-{db.day}.{wanted.format}"
    if wanted.format == "csv":
        return csv_download(
            name, ("created_at", *_AS_STORED, "details"), (map(_cells, batch) async for batch in batches)
        )
    return Download.named(name, "application/x-ndjson", _lines(batches))


async def _lines(batches: AsyncIterator[list[Activity]]) -> AsyncIterator[bytes]:
    encoder = msgspec.json.Encoder()
    async for batch in batches:
        yield encoder.encode_lines(batch)


def _cells(entry: Activity) -> list[Cell]:
    stored = {column: getattr(entry, column) for column in _AS_STORED}
    # As an id, so that it is written as the other columns write it.
    with suppress(ValueError):
        stored["actor_id"] = UUID(entry.actor_id)
    return [datetime.fromisoformat(entry.created_at), *stored.values(), msgspec.json.encode(entry.details).decode()]
