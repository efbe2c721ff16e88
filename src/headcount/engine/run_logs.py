"""Removes the folders of runs that ended long ago. Their transcripts, results and costs stay, in the database."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.home import Home
from headcount.domain.runs import log_store
from headcount.runtimes.supervisor.protocol import remove_folder

_BATCH = 1000


async def remove_old(db: Reader, home: Home, days: int) -> None:
    """It starts from the folders, so its cost is that of the logs kept. One that no run names is left alone."""
    sql = "SELECT id FROM runs WHERE id = ANY($1) AND NOT live AND finished_at < $2"
    await log_store.remove_old(db, db.now - timedelta(days=days))
    found = _run_ids(home)
    while batch := await asyncio.to_thread(list, islice(found, _BATCH)):
        for run_id in await db.column(sql, batch, db.now - timedelta(days=days)):
            await asyncio.to_thread(remove_folder, home.run_dir(run_id))


def _run_ids(home: Home) -> Iterator[UUID]:
    with suppress(FileNotFoundError), os.scandir(home.runs_dir) as entries:
        for entry in entries:
            with suppress(ValueError):
                yield UUID(entry.name)
