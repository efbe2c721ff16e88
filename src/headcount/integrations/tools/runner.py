"""Makes the calls that are queued. Any number of servers may, since each call is claimed under its company's lock."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.settings import Settings
from headcount.base.signals import TOOLS
from headcount.domain.tools import call_store, calls, news
from headcount.domain.tools.calls import Claimed
from headcount.domain.tools.plugin_servers import CallPlugin, NotSent, PluginCall
from headcount.engine.background import for_each, keep_making_passes, set_aside, set_aside_from
from headcount.integrations.tools import outcome
from headcount.integrations.tools.loading import mcp_client
from headcount.integrations.tools.outcome import Outcome

log = logging.getLogger(__name__)

CALLS_PER_HOST = 32
# How long a server that is stopping lets its calls finish.
_STOP_GRACE_SEC = 3
_TRIES_TO_RECORD = 20
_START = "start tool call"


class ToolRunner:
    def __init__(self, database: Database, settings: Settings, call_plugin: CallPlugin | None = None) -> None:
        self._database = database
        self._settings = settings
        self._call_plugin = call_plugin
        self._under_way: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, seconds = asyncio.Event(), self._settings.tick_seconds
        loop = asyncio.create_task(keep_making_passes(self._database, "tools", TOOLS, seconds, self.make_pass, stop))
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(TOOLS)
            await loop
            if self._under_way:
                _, unfinished = await asyncio.wait(self._under_way, timeout=_STOP_GRACE_SEC)
                for task in unfinished:
                    task.cancel()
                await asyncio.gather(*unfinished, return_exceptions=True)

    async def make_pass(self) -> None:
        database = self._database
        due = await call_store.due(database.reader())
        lost, owed, queued = ([row for row in due if row["step"] == step] for step in ("give_up", "wake", "start"))
        await for_each(database, "give up on tool call", lost, calls.give_up_if_lost)
        await for_each(database, "wake the caller of tool call", owed, news.wake_if_due)
        resting = await set_aside_from(database.reader(), _START) if queued else set()
        for row in queued:
            if row["id"] not in resting and len(self._under_way) < CALLS_PER_HOST:
                await self._start(row["company_id"], row["id"])

    async def _start(self, company_id: UUID, call_id: UUID) -> None:
        try:
            async with self._database.transaction(company_id) as tx:
                claimed = await calls.claim(tx, self._settings, call_id)
        except DATABASE_AWAY:
            raise
        except Exception as error:
            await set_aside(self._database, _START, call_id, error)
            return
        if claimed:
            self._under_way.add(task := asyncio.create_task(self._see_through(claimed)))
            task.add_done_callback(self._make_room)

    def _make_room(self, task: asyncio.Task[None]) -> None:
        self._under_way.discard(task)
        self._database.signals.notify(TOOLS)

    async def _see_through(self, claimed: Claimed) -> None:
        tries = _TRIES_TO_RECORD
        try:
            ended = await (self._ask_plugin if claimed.connection.server.plugin_id else self._ask_server)(claimed)
        except asyncio.CancelledError:
            ended, tries = outcome.unknown("Headcount stopped during the call.", ()), 1
        except Exception as error:
            # Not its words, which may quote what the tool sent.
            log.warning("The tool call %s failed with %s", claimed.call.id, type(error).__name__)
            ended = outcome.unknown(f"The call broke off ({type(error).__name__}).", ())
        for tries_left in reversed(range(tries)):
            try:
                async with self._database.transaction(claimed.call.company_id) as tx:
                    await calls.finish(tx, claimed.call.id, ended.status, result=ended.result, error=ended.error)
                return
            except DATABASE_AWAY:
                await asyncio.sleep(min(1, tries_left))
            except Exception:
                log.exception("Could not record the end of the tool call %s", claimed.call.id)
                return

    async def _ask_server(self, claimed: Claimed) -> Outcome:
        client = await mcp_client()
        return await client.call_tool(
            claimed.connection, self._settings, claimed.name_on_server, claimed.call.arguments
        )

    async def _ask_plugin(self, claimed: Claimed) -> Outcome:
        call, server, hidden = claimed.call, claimed.connection.server, claimed.connection.hidden
        assert server.plugin_id
        if self._call_plugin is None:
            return outcome.not_sent("This server runs no plugins.", hidden)
        whose = (call.id, call.company_id, call.agent_id, call.run_id, call.issue_id)
        try:
            async with asyncio.timeout(server.timeout_sec):
                result = await self._call_plugin(
                    PluginCall(server.plugin_id, claimed.name_on_server, call.arguments, *whose)
                )
        except NotSent as cause:
            return outcome.not_sent(str(cause), hidden)
        except TimeoutError:
            return outcome.unknown(f"The plugin {server.name} did not answer in {server.timeout_sec} s.", hidden)
        return outcome.answered(result, hidden)
