"""Admits runs to workers, and makes Temporal match the tables. Every server may do so at once."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from uuid import UUID

from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from headcount.base.database import Database, Tx
from headcount.base.settings import Settings
from headcount.base.signals import RUNS
from headcount.domain.runs import wakes
from headcount.engine.admit import try_to_admit
from headcount.engine.background import for_each, keep_making_passes
from headcount.engine.store import Host, startable
from headcount.engine.workers import store
from headcount.integrations.workers import temporal

log = logging.getLogger(__name__)

_PATIENCE = timedelta(seconds=5)
# Temporal may have lost what it was told, so it is told again until the tables show the effect.
_REPEAT_SEC = 5


class _TemporalAway(Exception):
    pass


class Dispatcher:
    def __init__(self, database: Database, settings: Settings, address: str) -> None:
        self._database, self._settings, self._address = database, settings, address
        self._client: Client | None = None
        self._is_away = False
        # When Temporal was last told that a run is running, or is not. To forget it only repeats a call.
        self._told: dict[tuple[UUID, bool], float] = {}
        self._stop = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        seconds = self._settings.tick_seconds
        loop = asyncio.create_task(keep_making_passes(self._database, "workers", RUNS, seconds, self._make, self._stop))
        try:
            yield
        finally:
            self._stop.set()
            self._database.signals.notify(RUNS)
            await loop

    async def _make(self) -> None:
        live = await store.live_runs(self._database.reader())
        revoked = [run for run in live if run["is_revoked"] and run["is_running"]]
        await for_each(self._database, "interrupt run", revoked, _interrupt)
        self._told = {told: at for told, at in self._told.items() if time.monotonic() - at < _REPEAT_SEC}
        try:
            await self._connected()
            for run in live:
                if run["is_running"] != run["is_claimed"] and not run["is_revoked"]:
                    await self._tell(run["id"], run["host_id"], is_running=run["is_running"])
            await self._admit()
            self._is_away = False
        except _TemporalAway as error:
            if not self._is_away:
                log.warning("Temporal at %s is away, so no run starts on a worker: %s", self._address, error)
            self._is_away = True

    async def _admit(self) -> None:
        """Each run goes to the least loaded of the workers that may have it."""
        db = self._database.reader()
        workers = {Host(each.id, each.max_runs, each.max_coding_runs): each for each in await store.online(db)}
        offers = {host: dict(map(tuple, await startable(db, host))) for host in workers}
        while not self._stop.is_set() and (wanting := [host for host in workers if offers[host]]):
            host = min(wanting, key=lambda each: workers[each].live_runs / each.max_runs)
            run_id, company_id = next(iter(offers[host].items()))
            for offer in offers.values():
                offer.pop(run_id, None)
            if await try_to_admit(self._database, host, run_id, company_id):
                workers[host].live_runs += 1
                await self._tell(run_id, host.id, is_running=True)

    async def _connected(self) -> Client:
        try:
            async with asyncio.timeout(_PATIENCE.total_seconds()):
                self._client = self._client or await temporal.connect(self._address, self._settings.temporal_namespace)
        except (RuntimeError, TimeoutError) as error:
            raise _TemporalAway(error) from error
        return self._client

    async def _tell(self, run_id: UUID, worker_id: UUID, *, is_running: bool) -> None:
        if (run_id, is_running) in self._told:
            return
        client = await self._connected()
        try:
            async with asyncio.timeout(_PATIENCE.total_seconds()):
                if is_running:
                    await client.start_workflow(
                        temporal.RunWorkflow.run,
                        str(run_id),
                        id=temporal.workflow_id(run_id),
                        task_queue=temporal.queue_of(worker_id),
                        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                        execution_timeout=temporal.LONGEST,
                        rpc_timeout=_PATIENCE,
                    )
                else:
                    await client.get_workflow_handle(temporal.workflow_id(run_id)).cancel(rpc_timeout=_PATIENCE)
        except (RPCError, TimeoutError) as error:
            if is_running or not (isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND):
                raise _TemporalAway(error) from error
        self._told[run_id, is_running] = time.monotonic()


async def _interrupt(tx: Tx, run_id: UUID) -> None:
    """Its token dies now. It stays live, and holds its issue, until the lease says that its processes are gone."""
    await wakes.interrupt(tx, run_id, "interrupted", "process_lost", "Its worker's token was revoked.")
