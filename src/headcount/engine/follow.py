"""Sees one run through on this host: starts it, stores what it emits, and finishes it."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from headcount.base.database import DATABASE_AWAY, Database
from headcount.domain.budgets.charge import charge_usage
from headcount.domain.runs import accounts, event_store, external_store
from headcount.domain.runs.event_store import NewEvent
from headcount.domain.runs.model import Run, RunEvent
from headcount.engine.admit import Admitted
from headcount.engine.commits import committed_outside_worktree
from headcount.engine.finish import close_transcript, finish
from headcount.engine.phases import attend, phase
from headcount.engine.prepare import prepare
from headcount.engine.sessions import folder_of
from headcount.engine.transcript import Transcript
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.visits import depart
from headcount.runtimes.contract import Adapter, Invocation, Outcome, Output, SetupError, Started, Usage
from headcount.runtimes.registry import adapter_of, fault_of_package
from headcount.runtimes.reporting import TakesReports
from headcount.runtimes.supervisor.protocol import read_json, write_json

log = logging.getLogger(__name__)

T = TypeVar("T")

# What was started, in case the server or the database dies before that is stored.
_STARTED = "started.json"
CANCELLED = Outcome(status="cancelled", error_code="cancelled", error="The run was cancelled.")


@dataclass(frozen=True)
class RunOutput:
    """Sent to a company's live listeners as it happens. The log and the transcript keep it for everyone else."""

    run: Run
    items: Sequence[Output | RunEvent]


class Follower:
    """Everything it stores can be stored again without effect, so a run can be followed afresh after any fault."""

    def __init__(self, place: Workplace, run: Run) -> None:
        self._place = place
        self._database = place.database
        self._run = run
        self._run_dir = place.home.run_dir(run.id)
        self._adapter: Adapter[Any] = adapter_of(run.adapter_type or "")
        self._transcript = Transcript()
        self._last_usage: list[Usage] = []
        self._traceparent: str | None = None
        self.past_start = asyncio.Event()

    async def see_through(self, token: str | None, stop: asyncio.Event) -> None:
        """With a token, start the run. Without one, pick up a run that was started earlier."""
        self._traceparent = await attend(self._database, self._run)
        try:
            outcome = await (self._start_and_follow(token, stop) if token else self._pick_up(stop))
        except SetupError as error:
            outcome = failed_set_up(error)
        except DATABASE_AWAY:
            raise
        except Exception as error:
            log.exception("Run %s could not be followed", self._run.id)
            await self._adapter.cancel(self._run_dir)
            outcome = Outcome(status="failed", error_code="process_lost", error=f"Headcount lost this run: {error!r}")
            if fault := fault_of_package(self._adapter, error):
                outcome = Outcome(status="failed", error_code="setup_failed", error=fault)
        with phase(self._database, "finish"):
            await self._finish(outcome)

    async def _finish(self, outcome: Outcome) -> None:
        await depart(self._place, self._run)
        has_committed = await committed_outside_worktree(
            self._database.lookup(self._run.company_id), self._run, self._run_dir
        )
        await store_end(
            self._place, self._run, outcome, self._transcript, self._last_usage, has_committed=has_committed
        )

    async def _start_and_follow(self, token: str, stop: asyncio.Event) -> Outcome:
        try:
            with phase(self._database, "prepare"):
                if not await self._start(token, stop):
                    return CANCELLED
        finally:
            self.past_start.set()
        with phase(self._database, "execute"):
            return await self._follow_until_stopped(stop)

    async def _pick_up(self, stop: asyncio.Event) -> Outcome:
        self.past_start.set()
        if self._run.process_pid is None and (start := read_json(self._run_dir / _STARTED)):
            await store_start(
                self._database, self._run, start["facts"], [NewEvent(**event) for event in start["opening"]]
            )
        with phase(self._database, "execute", since=self._run.started_at):
            outcome = await self._follow_until_stopped(stop)
        if (outcome.status, outcome.error_code) != ("failed", "process_lost"):
            return outcome
        # Whatever took its follower is likely to have taken the run too, so this is not put down to its agent.
        error = outcome.error if self._run.process_pid else "Headcount or its database went away while it was starting."
        return replace(outcome, status="interrupted", error=error)

    async def _start(self, token: str, stop: asyncio.Event) -> bool:
        """False if the run was stopped while it was being prepared, which with a first fetch can take minutes."""
        place, run = self._place, self._run
        invocation = await _unless_stopped(prepare(place, Admitted(run, token), self._adapter), stop)
        if invocation is None:
            return False
        if self._traceparent:
            invocation = replace(invocation, env={**invocation.env, "TRACEPARENT": self._traceparent})
        started = await self._adapter.invoke(invocation, place.launcher)
        opening = opening_of(run, started, invocation.warnings)
        facts = facts_of_start(self._adapter, invocation) | {"process_pid": started.pid}
        with suppress(OSError):
            write_json(self._run_dir / _STARTED, {"facts": facts, "opening": [asdict(event) for event in opening]})
        await store_start(self._database, run, facts, opening)
        return True

    async def _follow_until_stopped(self, stop: asyncio.Event) -> Outcome:
        async def cancel_when_told() -> None:
            await stop.wait()
            if isinstance(self._adapter, TakesReports) and await self._has_reported():
                await self._adapter.dismiss(self._run_dir)
            else:
                await self._adapter.cancel(self._run_dir)

        canceller = asyncio.create_task(cancel_when_told())
        try:
            return await self._follow()
        finally:
            canceller.cancel()

    async def _has_reported(self) -> bool:
        try:
            return bool(await external_store.report_of(self._database.lookup(), self._run.id))
        except DATABASE_AWAY:
            return False

    async def _follow(self) -> Outcome:
        run = self._run
        async for batch in self._adapter.follow(self._run_dir):
            entries = self._transcript.read(batch)
            usage = [event for event in batch if isinstance(event, Usage)]
            if self._transcript.outcome:
                self._last_usage, usage = usage, []
            stored = await store_progress(self._database, run, entries, usage)
            publish(self._database, run, [event for event in batch if isinstance(event, Output)])
            publish(self._database, run, stored)
        if self._transcript.outcome is None:
            raise RuntimeError("The adapter's events ended without an outcome")
        return self._transcript.outcome


def failed_set_up(error: SetupError) -> Outcome:
    return Outcome(status="failed", error_code="setup_failed", error=str(error), fault_of=error.fault_of)


def facts_of_start(adapter: Adapter[Any], invocation: Invocation[Any]) -> dict[str, object]:
    session_id = invocation.session.id if invocation.session else None
    return {"session_id_before": session_id, "cwd": folder_of(adapter, invocation)}


def opening_of(run: Run, started: Started, warnings: tuple[str, ...]) -> list[NewEvent]:
    headline = f"Started a {run.mode} run: {run.context_snapshot.get('wakeReason')}"
    return [
        NewEvent(
            1, "lifecycle", headline, {"warnings": warnings} if warnings else None, "warn" if warnings else "info"
        ),
        NewEvent(2, "adapter.invoke", started.description, {"adapterType": run.adapter_type, **started.details}),
    ]


async def store_start(database: Database, run: Run, facts: dict[str, object], opening: list[NewEvent]) -> None:
    async with database.transaction(run.company_id, shared=True) as tx:
        stored = await event_store.begin(tx, run, facts, opening)
    publish(database, run, stored)


async def store_progress(database: Database, run: Run, entries: list[NewEvent], usage: list[Usage]) -> list[RunEvent]:
    if usage:
        async with database.transaction(run.company_id, shared=True) as tx:
            for call in usage:
                await charge_usage(tx, run.id, call)
            # A model has answered, so the others need not wait for this run to end.
            await accounts.probe_got_through(tx, run)
    return await event_store.append(database.lookup(run.company_id), run, entries)


async def store_end(
    place: Workplace,
    run: Run,
    outcome: Outcome,
    transcript: Transcript,
    last_usage: list[Usage],
    *,
    has_committed: bool = False,
) -> None:
    async with place.database.transaction(run.company_id, shared=True) as tx:
        ending = await finish(tx, place.settings, run, outcome, transcript, last_usage, has_committed=has_committed)
        stored = await close_transcript(tx, run, transcript, ending)
    publish(place.database, run, stored)


def publish(database: Database, run: Run, items: Sequence[Output | RunEvent]) -> None:
    if items:
        database.signals.notify(run.company_id, RunOutput(run, items))


async def _unless_stopped(work: Awaitable[T], stop: asyncio.Event) -> T | None:
    working, stopped = asyncio.ensure_future(work), asyncio.ensure_future(stop.wait())
    try:
        await asyncio.wait((working, stopped), return_when=asyncio.FIRST_COMPLETED)
    finally:
        stopped.cancel()
        working.cancel()
    await asyncio.wait([working])
    return None if working.cancelled() else working.result()
