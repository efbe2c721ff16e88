"""Keeps this host's runs going, and takes work back from a host that has gone silent.

A supervisor stops its run after one lease without a renewal. Other servers wait for three.
"""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Database, Tx
from headcount.base.settings import Settings
from headcount.domain.budgets import call_store
from headcount.domain.budgets.settlement import settle_abandoned
from headcount.domain.runs import store as runs
from headcount.engine.background import for_each, keep_making_passes
from headcount.engine.finish import finish
from headcount.engine.transcript import Transcript
from headcount.runtimes.contract import Outcome

log = logging.getLogger(__name__)

RENEWALS_PER_LEASE = 12
LEASES_UNTIL_LOST = 3

_TOPIC = "lease"
# A worker holds its runs as a server does.
_HOLDERS = """(
    SELECT id, renewals, lease_sec, 'server that ran it, on ' || name AS who FROM hosts
    UNION ALL SELECT id, renewals, lease_sec, 'worker that ran it, ' || name FROM workers)"""


def lease_seconds(settings: Settings) -> float:
    """Nothing is done more often than a tick, renewing included."""
    return max(settings.lease_sec, RENEWALS_PER_LEASE * settings.tick_seconds)


@dataclass(frozen=True)
class _Silence:
    renewals: int | None
    # Counted in this server's own renewals, so it stands still while this server is asleep or frozen.
    seconds: float = 0


class Lease:
    def __init__(self, database: Database, settings: Settings, host_id: UUID) -> None:
        self._database = database
        self._settings = settings
        self._host_id = host_id
        self._seconds = lease_seconds(settings)
        self._interval = self._seconds / RENEWALS_PER_LEASE
        # Of each other host that has live runs or model calls. To forget it only makes this server wait longer.
        self._silences: dict[UUID, _Silence] = {}
        self._started_at = database.clock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._renew()
        stop = asyncio.Event()
        loop = asyncio.create_task(keep_making_passes(self._database, "lease", _TOPIC, self._interval, self.make, stop))
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(_TOPIC)
            await loop

    async def make(self) -> None:
        # A pass that fails starts every count afresh: while the database was away, nobody else could renew either.
        earlier, self._silences = self._silences, {}
        began = time.monotonic()
        await self._renew()
        sql = f"""
            SELECT busy.host_id, h.renewals, coalesce(h.lease_sec, $2) FROM (
                SELECT host_id FROM runs WHERE live AND host_id <> $1
                UNION SELECT host_id FROM gateway_calls WHERE host_id <> $1
            ) busy LEFT JOIN {_HOLDERS} h ON h.id = busy.host_id"""
        others = await self._database.lookup().rows(sql, self._host_id, self._seconds)
        if time.monotonic() - began > self._seconds:
            # The same goes for a database that kept us waiting.
            earlier = {}
        for host_id, renewals, its_lease in others:
            known = earlier.get(host_id)
            quiet = known.seconds + self._interval if known and known.renewals == renewals else 0
            self._silences[host_id] = _Silence(renewals, quiet)
            if quiet >= LEASES_UNTIL_LOST * its_lease:
                await self._declare_lost(host_id, renewals)

    async def _renew(self) -> None:
        """One statement that takes no lock, so that no writer can hold it up."""
        db = self._database.lookup()
        sql = """
            INSERT INTO hosts AS h (id, name, started_at, lease_sec, renewed_at) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (id) DO UPDATE SET name = $2, started_at = $3, lease_sec = $4, renewed_at = $5,
                renewals = h.renewals + 1"""
        await db.value(sql, self._host_id, socket.gethostname(), self._started_at, self._seconds, db.now)
        file = self._settings.home.lease_file
        try:
            os.utime(file)
        except FileNotFoundError:
            file.touch(0o600)

    async def _declare_lost(self, host_id: UUID, renewals: int | None) -> None:
        async def lose(tx: Tx, run_id: UUID) -> None:
            host = await tx.row(f"SELECT who, renewals FROM {_HOLDERS} h WHERE id = $1", host_id)
            run = await runs.get(tx, run_id)
            if run.live and (host and host["renewals"]) == renewals:
                error = f"The {host['who']}, went silent." if host else "The server that ran it went silent."
                lost = Outcome(status="interrupted", error_code="process_lost", error=error)
                await finish(tx, self._settings, run, lost, Transcript(), [])

        log.warning("Host %s has gone silent, so its runs are taken to be lost.", host_id)
        calls = await call_store.of_host(self._database.lookup(), host_id)
        await for_each(self._database, "settle model call", calls[:100], settle_abandoned)
        # A few at a time, since our own renewal waits for this.
        sql = "SELECT id, company_id FROM runs WHERE live AND host_id = $1 ORDER BY random() LIMIT 100"
        await for_each(self._database, "take back run", await self._database.lookup().rows(sql, host_id), lose)
