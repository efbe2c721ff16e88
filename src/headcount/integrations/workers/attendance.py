"""Sees one run through on a worker. Its folder is there from its start until a server has recorded its end."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

import msgspec
from msgspec import Struct

from headcount.base.home import Home
from headcount.domain.skills import folders
from headcount.engine.follow import CANCELLED, failed_set_up
from headcount.engine.transcript import Transcript
from headcount.engine.workers import protocol
from headcount.engine.workers.protocol import Checkout, Ending, Order, Progress, SentOutcome
from headcount.engine.workspaces.context import FAULTS
from headcount.integrations.workers import checkouts
from headcount.integrations.workers.link import Link, Refused
from headcount.runtimes.contract import Adapter, Invocation, Outcome, SetupError, Usage
from headcount.runtimes.registry import adapter_of
from headcount.runtimes.reporting import TakesReports
from headcount.runtimes.run_log import read_log
from headcount.runtimes.supervisor import follower
from headcount.runtimes.supervisor.launcher import Launcher
from headcount.runtimes.supervisor.protocol import SCRATCH, read_json, remove_folder, write_json
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.repository import FALLBACK_EMAIL, OUR_NAME, identity_variables
from headcount.runtimes.workspaces.set_up import set_up_argv

log = logging.getLogger(__name__)

_NOTE = "worker.json"
_LOG_PAGE_BYTES = 256_000


class _Note(Struct):
    """Written before anything is started. All that a restarted worker needs, and no secret."""

    adapter_type: str
    checkout: Checkout | None
    start: protocol.Start | None = None


class Attendance:
    def __init__(self, run_id: UUID, home: Home, link: Link, launcher: Launcher, api_url: str) -> None:
        self._run_id, self._home, self._link, self._launcher, self._api_url = run_id, home, link, launcher, api_url
        self._run_dir = home.run_dir(run_id)
        self._transcript = Transcript()
        self._last_usage: list[Usage] = []
        self._log_sent = 0
        self._stop = asyncio.Event()
        self._has_reported = False

    def stop(self, *, has_reported: bool = False) -> None:
        self._has_reported = has_reported
        self._stop.set()

    async def see_through(self) -> None:
        try:
            outcome = await self._outcome()
            if outcome:
                await self._end(outcome)
        except Refused as refusal:
            await self._halt()
            # Unless its company was deleted, the folder is kept for another try.
            if refusal.status != 404:
                raise
        await asyncio.to_thread(remove_folder, self._run_dir)

    async def _outcome(self) -> Outcome | None:
        """None for a run that is over."""
        try:
            if note := _note_in(self._run_dir):
                outcome = await self._follow(note)
                is_lost = (outcome.status, outcome.error_code) == ("failed", "process_lost")
                # Whatever took the worker is likely to have taken the run too, so this is not put down to its agent.
                return replace(outcome, status="interrupted") if is_lost else outcome
            claim = protocol.Claim(str(self._home.path), self._api_url)
            claimed: protocol.Claimed = await self._link.insist(self._run_id, "claim", claim, protocol.Claimed)
            if claimed.order is None:
                return claimed.outcome and claimed.outcome.received()
            # Runs arrive in a worktree one at a time, so that each sees those before it.
            checkout = claimed.order.checkout
            async with turn_at(self._home.runs_dir / str(checkout.id if checkout else self._run_id)):
                note = await self._start(claimed.order)
            return await self._follow(note) if note else CANCELLED
        except SetupError as error:
            return failed_set_up(error)
        except Exception as error:
            if isinstance(error, Refused) and (error.is_of_worker or error.status == 404):
                raise
            log.exception("Run %s could not be followed", self._run_id)
            await self._halt()
            return Outcome(status="failed", error_code="process_lost", error=f"Its worker lost this run: {error!r}")

    async def _start(self, order: Order) -> _Note | None:
        adapter = adapter_of(order.adapter_type)
        shape: Any = Invocation.__class_getitem__(adapter.config_type)  # type: ignore[attr-defined]
        invocation: Invocation[Any] = msgspec.convert(order.invocation, shape, dec_hook=lambda _, path: Path(path))
        if order.checkout:
            invocation = await self._in_worktree(invocation, order.checkout)
        if self._stop.is_set():
            return None
        note = _Note(adapter.name, order.checkout)
        try:
            (self._run_dir / SCRATCH).mkdir(mode=0o700, parents=True, exist_ok=True)
            skills_dir = self._run_dir / SCRATCH / "skills"
            for slug, files in order.skills.items():
                await asyncio.to_thread(folders.write, skills_dir / slug, files)
            write_json(self._run_dir / _NOTE, msgspec.to_builtins(note))
        except OSError as error:
            raise SetupError(f"Cannot write to {self._run_dir} on the worker: {error.strerror}.") from error
        invocation = replace(invocation, skills_dir=skills_dir if order.skills else None)
        note.start = protocol.Start(await adapter.invoke(invocation, self._launcher), invocation.warnings)
        write_json(self._run_dir / _NOTE, msgspec.to_builtins(note))
        return note

    async def _in_worktree(self, invocation: Invocation[Any], checkout: Checkout) -> Invocation[Any]:
        async def fetch(wanted: protocol.WantedCommits) -> bytes:
            pack: protocol.Pack = await self._link.insist(self._run_id, "commits", wanted, protocol.Pack)
            return pack.data

        worktree = checkouts.worktree_of(self._home, checkout)

        def may_reset() -> bool:
            """A consult does not, under a run that may be at work there."""
            others = (_note_in(folder) for folder in self._home.runs_dir.iterdir())
            is_shared = any(note and note.checkout and note.checkout.id == checkout.id for note in others)
            return invocation.env["PAPERCLIP_RUN_MODE"] == "work" or not is_shared

        try:
            await checkouts.lay_out(worktree, checkout, fetch, resets=may_reset())
            has_identity = await worktree.repository.configured_email()
        except (*FAULTS, Refused) as error:
            raise SetupError(f"The worktree is not ready on the worker. {error}", "issue") from error
        env = ({} if has_identity else identity_variables(OUR_NAME, FALLBACK_EMAIL)) | invocation.config.env
        return replace(
            invocation,
            config=msgspec.structs.replace(invocation.config, env=env),
            set_up_argv=set_up_argv(worktree.set_up_marker, checkout.set_up_command),
        )

    async def _follow(self, note: _Note) -> Outcome:
        adapter = adapter_of(note.adapter_type)
        beside = [asyncio.create_task(self._cancel_when_told(adapter)), asyncio.create_task(self._show_work(note))]
        try:
            if note.start:
                await self._link.insist(self._run_id, "start", note.start)
            async for batch in adapter.follow(self._run_dir):
                entries = self._transcript.read(batch)
                usage = [event for event in batch if isinstance(event, Usage)]
                if self._transcript.outcome:
                    self._last_usage, usage = usage, []
                await self._send(Progress(entries, usage))
        finally:
            for task in beside:
                task.cancel()
        if self._transcript.outcome is None:
            raise RuntimeError("The adapter's events ended without an outcome")
        return self._transcript.outcome

    async def _show_work(self, note: _Note) -> None:
        """A refusal ends only this. The work still goes back when the run ends."""
        if checkout := note.checkout:
            with suppress(Refused, *FAULTS):
                send = partial(self._link.insist, self._run_id, "draft")
                await checkouts.send_drafts(checkouts.worktree_of(self._home, checkout), checkout, send)

    async def _send(self, progress: Progress) -> None:
        """With all of the log that has not been sent."""
        while True:
            if page := read_log(self._run_dir, self._log_sent, _LOG_PAGE_BYTES):
                progress.log_offset, progress.log = self._log_sent, page.content.encode()
                self._log_sent = page.end_offset
            if not (progress.log or progress.entries or progress.usage):
                return
            await self._link.insist(self._run_id, "progress", progress)
            if page is None or page.next_offset is None:
                return
            progress = Progress()

    async def _cancel_when_told(self, adapter: Adapter[Any]) -> None:
        await self._stop.wait()
        if isinstance(adapter, TakesReports) and self._has_reported:
            await adapter.dismiss(self._run_dir)
        else:
            await adapter.cancel(self._run_dir)

    async def _halt(self) -> None:
        """Returns once no process of the run is left."""
        await follower.stop(self._run_dir, "cancelled")
        async for _ in follower.follow(self._run_dir, lambda: None):
            pass

    async def _end(self, outcome: Outcome) -> None:
        ending = Ending(SentOutcome.of(outcome), self._transcript.summary(), self._last_usage)
        if (note := _note_in(self._run_dir)) and note.checkout:
            try:
                worktree = checkouts.worktree_of(self._home, note.checkout)
                ending.work, ending.unsaved = await checkouts.gather(worktree, note.checkout)
            except FAULTS as error:
                ending.unsaved = str(error)
        try:
            await self._link.insist(self._run_id, "end", ending)
        except Refused as refusal:
            # A proxy may take less than the server does.
            if refusal.status != 413:
                raise
            ending.work, ending.unsaved = None, str(refusal)
            await self._link.insist(self._run_id, "end", ending)


def _note_in(run_dir: Path) -> _Note | None:
    return msgspec.convert(read_json(run_dir / _NOTE), _Note | None)
