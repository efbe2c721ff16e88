"""`headcount worker`: takes runs from Temporal, and keeps them going for as long as a server says so."""

import asyncio
import logging
import signal
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from uuid import UUID

from temporalio import activity
from temporalio.worker import Worker as TemporalWorker

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.engine.lease import RENEWALS_PER_LEASE
from headcount.engine.workers.protocol import Pulse, Standing
from headcount.integrations.workers import temporal
from headcount.integrations.workers.attendance import Attendance
from headcount.integrations.workers.link import Away, Link, Refused
from headcount.runtimes.confinement import Confinement, confinement_of, enforcing
from headcount.runtimes.supervisor.launcher import Launcher

log = logging.getLogger(__name__)

_RETRY_SEC = 2
_HEARTBEAT = timedelta(seconds=1)


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    home: Home
    pool: str
    url: str
    token: str = field(repr=False)
    # None uses the address that the server does.
    temporal_address: str | None
    max_runs: int
    max_coding_runs: int
    confine: str

    def pulse(self, *, is_listening: bool = False, is_leaving: bool = False) -> Pulse:
        """With no room until it has reached Temporal, so that it is given no run that it would not hear of."""
        room = self.max_runs if is_listening else 0
        return Pulse(self.pool, socket.gethostname(), room, self.max_coding_runs, is_leaving)


async def work(settings: WorkerSettings, announce: Callable[[str], None]) -> None:
    """Until SIGINT or SIGTERM. Raises StartupError when a server will not have this worker."""
    home = settings.home
    if (home.path / "owner-token").exists():
        raise StartupError(f"{home.path} is a server's home. Give the worker one of its own with --home.")
    home.create()
    home.runs_dir.mkdir(exist_ok=True)
    async with AsyncExitStack() as parts:
        parts.enter_context(home.exclusive())
        found = confinement_of(home.path, settings.confine)
        if not isinstance(found, Confinement) and settings.confine == "require":
            raise StartupError(f"Runs cannot be confined, which --confine require asks for: {found.cause}")
        link = Link(settings.url, settings.token, home.host_id())
        await parts.enter_async_context(link.http)
        try:
            standing = await _introduce(link, settings)
            launcher = await parts.enter_async_context(Launcher(home.lease_file, standing.lease_sec))
            if isinstance(found, Confinement):
                launcher.confinement = found
                parts.enter_context(enforcing(found))
            await _Worker(settings, link, launcher, standing).run(announce)
        except Refused as refusal:
            raise StartupError(str(refusal)) from None


async def _introduce(link: Link, settings: WorkerSettings) -> Standing:
    is_first = True
    while True:
        try:
            return await link.ask("/pulse", settings.pulse(), Standing, 30)
        except Away as error:
            if is_first:
                log.warning("Waiting for the server at %s: %s", settings.url, error)
            is_first = False
            await asyncio.sleep(_RETRY_SEC)


class _Worker:
    def __init__(self, settings: WorkerSettings, link: Link, launcher: Launcher, standing: Standing) -> None:
        self._settings, self._link, self._launcher, self._standing = settings, link, launcher, standing
        self._attended: dict[UUID, tuple[Attendance, asyncio.Task[None]]] = {}
        self._hurry = asyncio.Event()
        self._is_listening = self._is_leaving = False

    async def run(self, announce: Callable[[str], None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._leave)
        for folder in self._settings.home.runs_dir.iterdir():
            with suppress(ValueError):
                self._attend(UUID(folder.name))
        listening = asyncio.create_task(self._listen(announce))
        try:
            await self._keep_lease()
        finally:
            attended = list(self._attended.values())
            for attendance, _ in attended:
                attendance.stop()
            await asyncio.gather(*(task for _, task in attended))
            listening.cancel()
            await asyncio.wait([listening], timeout=5)

    def _leave(self) -> None:
        """Its runs are stopped and reported, and go on elsewhere. A second signal does not wait for that."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
        self._is_leaving = True
        for attendance, _ in self._attended.values():
            attendance.stop()
        self._hurry.set()

    async def _keep_lease(self) -> None:
        lease_sec, is_away = self._standing.lease_sec, False
        while True:
            self._hurry.clear()
            was_leaving, known = self._is_leaving, set(self._attended)
            pulse = self._settings.pulse(is_listening=self._is_listening, is_leaving=was_leaving)
            try:
                standing = await self._link.ask("/pulse", pulse, Standing, lease_sec / 2)
            except (Away, Refused) as error:
                if isinstance(error, Refused) and error.is_of_worker:
                    raise
                if not is_away:
                    log.warning("No server answers. After %g s of that, runs are stopped: %s", lease_sec, error)
                is_away = True
            else:
                is_away = False
                self._settings.home.lease_file.touch(0o600)
                self._match(standing, known)
            if was_leaving and not self._attended:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(lease_sec / RENEWALS_PER_LEASE):
                    await self._hurry.wait()

    def _match(self, standing: Standing, known: set[UUID]) -> None:
        """`known` is from before the pulse, since a run that came later may be missing from the answer."""
        for run_id in (known & self._attended.keys()) - {each.run_id for each in standing.assignments}:
            self._attended[run_id][0].stop()
        for each in standing.assignments:
            if each.has_ended or each.is_claimed or self._is_leaving:
                self._attend(each.run_id)
            if each.has_ended:
                self._attended[each.run_id][0].stop(has_reported=each.has_reported)

    def _attend(self, run_id: UUID) -> asyncio.Task[None]:
        async def see_through(attendance: Attendance) -> None:
            try:
                await attendance.see_through()
            except Refused as refusal:
                log.warning("Run %s could not be reported: %s", run_id, refusal)
            except Exception:
                log.exception("Run %s could not be finished", run_id)
            else:
                if self._is_leaving:
                    self._hurry.set()
            finally:
                del self._attended[run_id]

        if run_id not in self._attended:
            attendance = Attendance(run_id, self._settings.home, self._link, self._launcher, self._settings.url)
            self._attended[run_id] = attendance, asyncio.create_task(see_through(attendance))
            if self._is_leaving:
                attendance.stop()
        return self._attended[run_id][1]

    @activity.defn(name=temporal.ACTIVITY)
    async def _attend_run(self, run_id: str) -> None:
        """The run does not depend on this: it goes on if Temporal is lost."""
        task = self._attend(UUID(run_id))
        try:
            while not task.done():
                activity.heartbeat()
                await asyncio.wait([task], timeout=_HEARTBEAT.total_seconds())
        except asyncio.CancelledError:
            # Temporal also cancels what it has merely lost track of, so a server is asked whether the run is to stop.
            self._hurry.set()
            if (why := activity.cancellation_details()) and why.cancel_requested:
                raise

    async def _listen(self, announce: Callable[[str], None]) -> None:
        standing, settings = self._standing, self._settings
        address, is_first = settings.temporal_address or standing.temporal_address, True
        create = partial(
            TemporalWorker,
            task_queue=temporal.queue_of(standing.worker_id),
            workflows=[temporal.RunWorkflow],
            activities=[self._attend_run],
            max_cached_workflows=0,
            # Admission keeps to the limit. An activity outlasts its run by a moment.
            max_concurrent_activities=2 * settings.max_runs,
            max_heartbeat_throttle_interval=_HEARTBEAT,
        )
        while True:
            try:
                listener = create(await temporal.connect(address, standing.temporal_namespace))
                self._is_listening = True
                self._hurry.set()
                announce(f"The worker {standing.name} takes the runs of the pool {settings.pool}. Ctrl-C stops it.")
                await listener.run()
            except Exception as error:
                if is_first or self._is_listening:
                    log.warning("Waiting for Temporal at %s: %s", address, error)
                is_first = self._is_listening = False
                await asyncio.sleep(_RETRY_SEC)
