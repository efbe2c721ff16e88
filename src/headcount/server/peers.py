"""Tells the other servers of the database what happens here, and the listeners here what happens there.

It all goes by NOTIFY, after the commit and on a connection of its own, so no write waits for it. A message that is lost
costs only time. A server that has no peers and no object store sends one greeting, and then nothing.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import UUID

import asyncpg
import msgspec
from msgspec import Struct

from headcount.base.connections import connect
from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.errors import NotFound
from headcount.base.settings import Settings
from headcount.base.signals import BACKLOG, SHARED
from headcount.domain.runs import event_store, log_store
from headcount.domain.runs import store as runs
from headcount.domain.runs.model import EventPage
from headcount.engine.follow import RunOutput
from headcount.runtimes.contract import Output
from headcount.runtimes.run_log import read_log

log = logging.getLogger(__name__)

CHANNEL = "headcount"
_PAUSE_SEC = 0.02
_RETRY_SEC = 1
_PART_BYTES = 256_000
# NOTIFY takes 8,000 bytes.
_PER_MESSAGE = 30


class _Progress(Struct, array_like=True):
    """The first and last numbers of a run's new lines and transcript entries, which a peer reads from the tables."""

    company_id: UUID
    run_id: UUID
    lines: tuple[int, int] | None = None
    entries: tuple[int, int] | None = None


class _Message(Struct, omit_defaults=True):
    is_greeting: bool = False
    topics: list[str] = []
    ids: list[UUID] = []
    progress: list[_Progress] = []


class Peers:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._has_peers = False
        self._topics: set[Hashable] = set()
        self._progress: dict[UUID, _Progress] = {}
        self._has_news = asyncio.Event()
        self._heard = asyncio.Queue[_Progress](BACKLOG)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._database.signals.forward = self._note
        tasks = [asyncio.create_task(self._stay_in_touch()), asyncio.create_task(self._show_progress())]
        try:
            yield
        finally:
            self._database.signals.forward = None
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            # The last words of the runs that this server has just stopped.
            with suppress(TimeoutError, *DATABASE_AWAY):
                async with asyncio.timeout(3):
                    for run_id in self._progress:
                        await self._copy_log(run_id)

    def _note(self, topic: Hashable, message: object) -> None:
        if isinstance(message, RunOutput):
            if not (self._has_peers or self._settings.storage_url):
                return
            run = message.run
            news = self._progress.setdefault(run.id, _Progress(run.company_id, run.id))
            for item in message.items:
                name = "lines" if isinstance(item, Output) else "entries"
                setattr(news, name, ((getattr(news, name) or (item.seq,))[0], item.seq))
        elif self._has_peers and (topic in SHARED or isinstance(topic, UUID)):
            self._topics.add(topic)
        else:
            return
        self._has_news.set()

    async def _stay_in_touch(self) -> None:
        while True:
            try:
                connection = await connect(self._settings.database_url, timeout=10)
                try:
                    await self._talk(connection)
                finally:
                    connection.terminate()
            except (asyncpg.InterfaceError, *DATABASE_AWAY):
                log.debug("The connection to the other servers is lost")
            except Exception:
                log.exception("Could not tell the other servers")
            await asyncio.sleep(_RETRY_SEC)

    async def _talk(self, connection: Any) -> None:
        async def send(message: _Message) -> None:
            await connection.execute("SELECT pg_notify($1, $2)", CHANNEL, msgspec.json.encode(message).decode())

        connection.add_termination_listener(lambda _: self._has_news.set())
        await connection.add_listener(CHANNEL, self._hear)
        await send(_Message(is_greeting=True))
        while not connection.is_closed():
            await self._has_news.wait()
            self._has_news.clear()
            topics, self._topics = self._topics, set()
            ids, names = [each for each in topics if isinstance(each, UUID)], [str(each) for each in topics & SHARED]
            for start in range(0, len(ids) or bool(names), _PER_MESSAGE):
                await send(_Message(topics=names, ids=ids[start : start + _PER_MESSAGE]))
            progress = [await self._with_log_copied(run_id) for run_id in list(self._progress)]
            for start in range(0, len(progress) * self._has_peers, _PER_MESSAGE):
                await send(_Message(progress=progress[start : start + _PER_MESSAGE]))
            # What happens meanwhile goes in one message.
            await asyncio.sleep(_PAUSE_SEC)

    async def _with_log_copied(self, run_id: UUID) -> _Progress:
        news = self._progress.pop(run_id)
        try:
            if news.lines:
                await self._copy_log(run_id)
        except (asyncio.CancelledError, *DATABASE_AWAY):
            self._progress.setdefault(run_id, news).lines = news.lines
            self._has_news.set()
            raise
        return news

    async def _copy_log(self, run_id: UUID) -> None:
        db, folder = self._database.reader(), self._settings.home.run_dir(run_id)
        offset = await log_store.size(db, run_id)
        while (page := read_log(folder, offset, _PART_BYTES)) and page.content:
            # It stops short if the run has gone with its company.
            if (offset := await log_store.append(db, run_id, offset, page.content.encode())) < page.end_offset:
                return

    def _hear(self, connection: Any, sender_pid: int, _channel: str, payload: str) -> None:
        if sender_pid == connection.get_server_pid():
            return
        message, signals = msgspec.json.decode(payload, type=_Message), self._database.signals
        self._has_peers = True
        if message.is_greeting:
            # Any answer tells it that it is not alone, and this one makes up for what it may have missed.
            self._topics |= SHARED
            self._has_news.set()
        for topic in (*message.topics, *message.ids):
            signals.notify_here(topic)
        for news in message.progress:
            if signals.is_heard(news.company_id) and not self._heard.full():
                self._heard.put_nowait(news)

    async def _show_progress(self) -> None:
        while True:
            news = await self._heard.get()
            try:
                await self._show(news)
            except (NotFound, *DATABASE_AWAY):
                continue
            except Exception:
                log.exception("Could not show the output of run %s", news.run_id)

    async def _show(self, news: _Progress) -> None:
        db, signals = self._database.reader(news.company_id), self._database.signals
        run = await runs.get(db, news.run_id)
        if news.lines:
            signals.notify_here(news.company_id, RunOutput(run, await log_store.lines(db, run.id, *news.lines)))
        if news.entries:
            first, last = news.entries
            page = EventPage(after_seq=first - 1, limit=min(last - first + 1, 1000))
            signals.notify_here(
                news.company_id, RunOutput(run, await event_store.following(db, run.id, run.agent_id, page))
            )
