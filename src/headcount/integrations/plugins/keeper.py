"""Takes on the plugins that no other server is running, and restarts their processes."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from uuid import UUID

from headcount.base.database import DATABASE_AWAY
from headcount.base.errors import NotFound
from headcount.base.signals import PLUGINS
from headcount.domain.plugins import duty_store, store, tool_call_store
from headcount.domain.plugins.duty_store import Post
from headcount.engine.background import keep_making_passes
from headcount.engine.lease import LEASES_UNTIL_LOST
from headcount.integrations.plugins.session import Session, Site
from headcount.runtimes.supervisor.protocol import remove_folder

log = logging.getLogger(__name__)

# A change made on this server nudges it, so polling is only for what other servers do.
_TICKS_PER_PASS = 5


class PluginKeeper:
    def __init__(self, site: Site) -> None:
        self._site, self._database = site, site.database
        self._kept: dict[UUID, asyncio.Task[None]] = {}
        # When, by our own clock, each other host's count of renewals was first seen. Clocks need not agree.
        self._heard: dict[tuple[UUID | None, int | None], datetime] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, seconds = asyncio.Event(), _TICKS_PER_PASS * self._site.settings.tick_seconds
        loop = asyncio.create_task(keep_making_passes(self._database, "plugins", PLUGINS, seconds, self._make, stop))
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(PLUGINS)
            await loop
            for task in (tasks := list(self._kept.values())):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _make(self) -> None:
        # A pass that fails forgets every silence: while the database was away, nobody else could renew either.
        earlier, self._heard = self._heard, {}
        db = self._database.reader()
        posts = await duty_store.posts(db)
        for post in (post for post in posts if post.should_run and post.id not in self._kept):
            if post.host_id not in (None, self._site.host_id):
                sign = post.host_id, post.renewals
                since = self._heard[sign] = earlier.get(sign, db.now)
                if (db.now - since).total_seconds() < LEASES_UNTIL_LOST * (post.lease_sec or 0):
                    continue
            async with self._database.transaction(post.company_id) as tx:
                is_ours = await duty_store.claim(tx, post, self._site.host_id)
            if is_ours:
                self._kept[post.id] = asyncio.create_task(self._keep(post))
        await self._sweep({*(post.id for post in posts), *self._kept})

    async def _keep(self, post: Post) -> None:
        is_over = False
        try:
            await self._keep_running(post)
            is_over = True
        except DATABASE_AWAY as error:
            log.warning("The database is away, so the plugin %s waits: %s", post.id, error)
        except Exception:
            log.exception("Could not keep the plugin %s", post.id)
        finally:
            with suppress(TimeoutError, *DATABASE_AWAY):
                async with asyncio.timeout(5), self._database.transaction(post.company_id) as tx:
                    if await duty_store.release(tx, post.id, self._site.host_id):
                        await tool_call_store.abandon_taken(tx, post.id)
            del self._kept[post.id]
        # It may have been started again since, by a change whose pass found it still here.
        if is_over:
            self._database.signals.notify(PLUGINS)

    async def _keep_running(self, post: Post) -> None:
        with self._database.signals.listen(post.company_id) as listener, suppress(NotFound):
            while duty := await duty_store.duty(self._database.reader(), post.id, self._site.host_id):
                if duty.start_in > 0:
                    await listener.wait(max(min(duty.start_in, self._site.settings.tick_seconds), 0.05))
                    continue
                # Read after its edition, so that it is never the older of the two.
                plugin = await store.get(self._database.reader(post.company_id), post.id)
                await Session(self._site, plugin, duty.edition).run()

    async def _sweep(self, installed: set[UUID]) -> None:
        folder, names = self._site.settings.home.plugins_dir, set(map(str, installed))
        for left in [each for each in folder.iterdir() if each.name not in names] if folder.is_dir() else ():
            await asyncio.to_thread(remove_folder, left)
