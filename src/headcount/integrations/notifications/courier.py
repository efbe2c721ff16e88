"""The loop that turns news into messages and sends them. Any number of servers may run it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import UUID

from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.settings import Settings
from headcount.base.signals import NOTIFICATIONS
from headcount.domain.notifications import delivery_store, news, store
from headcount.engine.background import for_each, keep_making_passes, set_aside
from headcount.integrations.notifications.sending import SERVICE_SECONDS, send

CHANNELS_AT_ONCE = 4


class Courier:
    def __init__(self, database: Database, settings: Settings, own_url: str) -> None:
        self._database = database
        self._settings = settings
        self._base_url = settings.public_url or own_url
        # A task for each channel, so that a slow receiver holds up only its own messages.
        self._errands: dict[UUID, asyncio.Task[None]] = {}
        self._turns = asyncio.Semaphore(CHANNELS_AT_ONCE)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, seconds = asyncio.Event(), self._settings.tick_seconds
        passes = keep_making_passes(self._database, "notifications", NOTIFICATIONS, seconds, self._make_pass, stop)
        loop = asyncio.create_task(passes)
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(NOTIFICATIONS)
            await loop
            for errand in self._errands.values():
                errand.cancel()
            await asyncio.gather(*self._errands.values(), return_exceptions=True)

    async def _make_pass(self) -> None:
        database = self._database
        await for_each(database, "gather news for channel", await store.with_news(database.reader()), news.gather)
        self._errands = {key: errand for key, errand in self._errands.items() if not errand.done()}
        for channel_id, company_id in await delivery_store.channels_due(database.reader()):
            if channel_id not in self._errands:
                self._errands[channel_id] = asyncio.create_task(self._run_errand(channel_id, company_id))

    async def _run_errand(self, channel_id: UUID, company_id: UUID) -> None:
        try:
            with suppress(*DATABASE_AWAY):
                while await self._send_next(channel_id, company_id):
                    pass
                # More may have come since it last looked, or be waiting in the log for room.
                self._database.signals.notify(NOTIFICATIONS)
        except Exception as error:
            await set_aside(self._database, "send on channel", channel_id, error)

    async def _send_next(self, channel_id: UUID, company_id: UUID) -> bool:
        database = self._database
        async with self._turns:
            async with database.transaction(company_id) as tx:
                delivery = await delivery_store.claim(tx, channel_id, SERVICE_SECONDS + 10)
                channel = await store.watcher(tx, channel_id)
            if not (delivery and channel):
                return False
            outcome = await send(database.reader(company_id), self._settings, self._base_url, channel, delivery)
        async with database.transaction(company_id) as tx:
            is_final = outcome.is_final or delivery.type == "test"
            await delivery_store.note_attempt(tx, delivery, outcome.error, is_final=is_final, wait=outcome.wait)
        return True
