"""What falls due with time: retries, timers, routines, escalations, and a look for anything that has stalled."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from uuid import UUID

from headcount.base.database import Database, Tx
from headcount.base.settings import Settings
from headcount.base.signals import ROUNDS
from headcount.domain.approvals import store as approval_store
from headcount.domain.governance import approvals
from headcount.domain.issues import escalation_store, escalations
from headcount.domain.routines import catching_up, trigger_store
from headcount.domain.runs import wake_store, wakes
from headcount.engine import breakers, external, next_move, timers
from headcount.engine.background import for_each, keep_making_passes

TIMERS_EVERY = timedelta(seconds=4)
SWEEP_EVERY = timedelta(seconds=30)


class Rounds:
    """Any number of servers may make them at once, since each step checks again under its company's lock."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._last: dict[timedelta, datetime] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, seconds = asyncio.Event(), self._settings.tick_seconds
        loop = asyncio.create_task(keep_making_passes(self._database, "rounds", ROUNDS, seconds, self.make, stop))
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(ROUNDS)
            await loop

    async def make(self) -> None:
        database, reader = self._database, self._database.lookup
        stopping = """
            SELECT id, company_id FROM runs
            WHERE live AND status = 'running' AND (SELECT pause_mode FROM instance) = 'stop'"""
        await for_each(database, "stop run", await reader().rows(stopping), _stop_for_instance)
        await external.settle_those_over(database, self._settings)
        await for_each(database, "wake agent", await wake_store.agents_with_ready_wakes(reader()), _queue_wakes)
        escalating = {row["company_id"] for row in await escalation_store.due(reader(), None)}
        await for_each(database, "escalate in company", [(each, each) for each in escalating], _escalate)
        holding = await breakers.companies_with_new_holds(reader())
        await for_each(database, "log the holds of company", [(each, each) for each in holding], _announce_holds)
        await for_each(database, "fire trigger", await trigger_store.due(reader()), catching_up.fire_due_slots)
        if self._is_time(TIMERS_EVERY):
            await for_each(database, "expire approval", await approval_store.overdue(reader()), approvals.expire)
            await for_each(database, "tick for agent", await timers.due(reader()), timers.fire)
        if self._is_time(SWEEP_EVERY):
            await for_each(database, "move issue", await next_move.stalled(reader()), self._move)

    def _is_time(self, period: timedelta) -> bool:
        now, last = self._database.clock(), self._last.get(period)
        # Also when the clock was put back.
        if last and last <= now < last + period:
            return False
        self._last[period] = now
        return True

    async def _move(self, tx: Tx, issue_id: UUID) -> None:
        await next_move.move_if_stalled(tx, self._settings, issue_id)


async def _stop_for_instance(tx: Tx, run_id: UUID) -> None:
    await wakes.interrupt(tx, run_id, "cancelled", "instance_paused", "Headcount was paused.")


async def _queue_wakes(tx: Tx, agent_id: UUID) -> None:
    await wakes.queue_waiting(tx, agent_id=agent_id)


async def _escalate(tx: Tx, _: UUID) -> None:
    await escalations.advance_all(tx)


async def _announce_holds(tx: Tx, _: UUID) -> None:
    await breakers.announce_holds(tx)
