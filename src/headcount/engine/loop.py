"""Starts and follows runs. Each pass makes this host match the tables, so no signal or memory is relied on."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import UUID

from headcount.base.database import DATABASE_AWAY
from headcount.base.signals import RUNS
from headcount.domain.runs import store as runs
from headcount.domain.runs import wakes
from headcount.engine import store
from headcount.engine.admit import try_to_admit
from headcount.engine.background import keep_making_passes, set_aside, set_aside_from
from headcount.engine.follow import Follower
from headcount.engine.workplace import Workplace

log = logging.getLogger(__name__)

# How long a restart waits for the runs that are being prepared. The next server retries the rest.
_START_PATIENCE_SEC = 3


class Engine:
    def __init__(self, place: Workplace, host: store.Host, tick_seconds: float) -> None:
        self._place = place
        self._database = place.database
        self._host = host
        self._tick_seconds = tick_seconds
        # The runs being followed, each with the event that tells its follower to stop it.
        self._stops: dict[UUID, asyncio.Event] = {}
        self._followers: set[asyncio.Task[None]] = set()
        self._starts: dict[UUID, asyncio.Event] = {}
        self._closing = asyncio.Event()
        self._next_tick = 0.0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.create_task(
            keep_making_passes(self._database, "engine", RUNS, self._tick_seconds, self._make_pass, self._closing)
        )
        try:
            yield
        finally:
            self._closing.set()
            self._database.signals.notify(RUNS)
            await loop
            try:
                await (self._leave_runs() if self._place.restarting.is_set() else self._interrupt_runs())
            except DATABASE_AWAY as error:
                log.error("Runs were left going, to be picked up at the next start: %s", error)
                for follower in self._followers:
                    follower.cancel()
            await asyncio.gather(*self._followers, return_exceptions=True)

    async def _make_pass(self) -> None:
        is_tick = time.monotonic() >= self._next_tick
        if is_tick:
            self._next_tick = time.monotonic() + self._tick_seconds
        if (await self._match_live_runs(pick_up=is_tick)).may_start:
            await self._start_runs()

    async def _match_live_runs(self, *, pick_up: bool) -> store.Outlook:
        """Stop the processes of runs that have ended, and follow any run that a restart or a fault left unfollowed."""
        resting = await set_aside_from(self._database.lookup(), "finish run") if pick_up else set()
        outlook = await store.outlook(self._database.lookup(), self._host)
        # Another server declared these lost while this one was frozen or cut off.
        for run_id in self._stops.keys() - {run_id for run_id, _, _ in outlook.live}:
            self._stops[run_id].set()
        for run_id, company_id, status in outlook.live:
            if pick_up and run_id not in self._stops and run_id not in resting:
                run = await runs.get(self._database.lookup(company_id), run_id)
                # Its follower may have finished it since the list was read.
                if run.live:
                    self._follow(Follower(self._place, run), run_id, None)
            if status != "running" and run_id in self._stops:
                self._stops[run_id].set()
        return outlook

    async def _start_runs(self) -> None:
        candidates = await store.startable(self._database.lookup(), self._host)
        for run_id, company_id in candidates:
            if self._closing.is_set():
                return
            if admitted := await try_to_admit(self._database, self._host, run_id, company_id):
                self._follow(Follower(self._place, admitted.run), run_id, admitted.token)

    def _follow(self, follower: Follower, run_id: UUID, token: str | None) -> None:
        async def follow() -> None:
            try:
                await follower.see_through(token, self._stops[run_id])
            except DATABASE_AWAY as error:
                log.warning("Run %s will be picked up when the database is back: %s", run_id, error)
            except Exception as error:
                await set_aside(self._database, "finish run", run_id, error)
            finally:
                del self._stops[run_id], self._starts[run_id]

        self._stops[run_id], self._starts[run_id] = asyncio.Event(), follower.past_start
        task = asyncio.create_task(follow())
        self._followers.add(task)
        task.add_done_callback(self._followers.discard)

    async def _leave_runs(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_PATIENCE_SEC):
                for past_start in list(self._starts.values()):
                    await past_start.wait()
        for task in self._followers:
            task.cancel()

    async def _interrupt_runs(self) -> None:
        """On a clean stop, no agent is left spending with nobody watching. Its work goes on at the next start."""
        for run_id, company_id, _ in (await store.outlook(self._database.lookup(), self._host)).live:
            async with self._database.transaction(company_id) as tx:
                await wakes.interrupt(tx, run_id, "interrupted", "server_stopped", "The server was stopped.")
        await self._match_live_runs(pick_up=True)
