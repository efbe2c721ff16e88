"""The loop for what keeps the disk in order: the daily backup, old run logs, and what deleted companies left."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.settings import Settings
from headcount.domain.governance import instance_store
from headcount.engine import run_logs
from headcount.engine.background import keep_making_passes
from headcount.engine.backups.daily import back_up_if_due
from headcount.engine.deletion import leftovers

log = logging.getLogger(__name__)

HOUSEKEEPING = "housekeeping"

_TICKS_PER_PASS = 30
_LOGS_EVERY = timedelta(hours=1)


class Housekeeper:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._chores: asyncio.Task[None] | None = None
        self._is_wanted = False
        # When old logs were last looked for, and under which setting.
        self._looked: tuple[datetime, int] | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, seconds = asyncio.Event(), _TICKS_PER_PASS * self._settings.tick_seconds
        passes = keep_making_passes(self._database, HOUSEKEEPING, HOUSEKEEPING, seconds, self._make_pass, stop)
        loop = asyncio.create_task(passes)
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(HOUSEKEEPING)
            await loop
            if self._chores:
                self._chores.cancel()
                await asyncio.wait([self._chores])

    async def _make_pass(self) -> None:
        """The chores may take many minutes, for which a pass would count as stuck."""
        self._is_wanted = True
        if self._chores is None or self._chores.done():
            self._chores = asyncio.create_task(self._keep_up())

    async def _keep_up(self) -> None:
        while self._is_wanted:
            self._is_wanted = False
            await self.do_chores()

    async def do_chores(self) -> None:
        """The backup comes last, when the others have made room and left it less to copy."""
        database, settings = self._database, self._settings
        await _trying("remove old run logs", self._remove_old_logs)
        await _trying("remove a deleted company's files", lambda: leftovers.remove(database.reader(), settings.home))
        await _trying("make the daily backup", lambda: back_up_if_due(database, settings))

    async def _remove_old_logs(self) -> None:
        db = self._database.reader()
        days = (await instance_store.retention(db)).run_log_days
        if self._looked and self._looked[1] == days and timedelta() <= db.now - self._looked[0] < _LOGS_EVERY:
            return
        if days:
            await run_logs.remove_old(db, self._settings.home, days)
            self._looked = db.now, days


async def _trying(task: str, chore: Callable[[], Awaitable[None]]) -> None:
    try:
        await chore()
    except DATABASE_AWAY as error:
        log.warning("The database is away: %s", error)
    except Exception:
        log.exception("Could not %s", task)
