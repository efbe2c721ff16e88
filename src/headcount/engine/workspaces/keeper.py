"""The loop for workspaces. It is apart from the engine's so that a slow fetch never delays a run."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from asyncpg import Record

from headcount.base.database import DATABASE_AWAY
from headcount.base.errors import Conflict
from headcount.base.signals import WORKSPACES
from headcount.domain.issues import review_store
from headcount.domain.workspaces import execution_store, host_store
from headcount.engine.background import for_each, keep_making_passes, set_aside, set_aside_from
from headcount.engine.checks.examination import Examination
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces import upkeep
from headcount.engine.workspaces.context import FAULTS, Context, clone_of
from headcount.engine.workspaces.delivery import deliver
from headcount.engine.workspaces.dev_servers import DevServer

log = logging.getLogger(__name__)

KEEP_CLOSED_WORKTREES = timedelta(days=3)

_SWEEP_EVERY = timedelta(minutes=10)
_JOBS_AT_ONCE = 8
_CHECKS_AT_ONCE = 4
_TASK = "tend workspace"
_LAST_WORDS_SEC = 10


class Keeper:
    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._database = place.database
        self._host_id = place.home.host_id()
        # By execution workspace: its delivery or clean-up, and its dev server.
        self._jobs: dict[UUID, asyncio.Task[None]] = {}
        self._serving: dict[UUID, asyncio.Task[None]] = {}
        self._servers: dict[UUID, DevServer] = {}
        # By issue: its checks, and the revision that they are for.
        self._examining: dict[UUID, asyncio.Task[None]] = {}
        self._revisions: dict[UUID, int] = {}
        self._next_sweep = self._database.clock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, seconds = asyncio.Event(), self._place.settings.tick_seconds
        passes = keep_making_passes(self._database, "workspaces", WORKSPACES, seconds, self._make_pass, stop)
        loop = asyncio.create_task(passes)
        try:
            yield
        finally:
            stop.set()
            self._database.signals.notify(WORKSPACES)
            await loop
            if self._place.restarting.is_set():
                for task in self._serving.values():
                    task.cancel()
            else:
                for server in self._servers.values():
                    server.stop()
            # Checks are made again at the next start.
            self._stop_checks_except({})
            if unfinished := [*self._jobs.values(), *self._serving.values(), *self._examining.values()]:
                await asyncio.wait(unfinished, timeout=_LAST_WORDS_SEC)
                for task in unfinished:
                    task.cancel()
                await asyncio.gather(*unfinished, return_exceptions=True)

    async def _make_pass(self) -> None:
        await self._take_workspaces()
        await self._match_dev_servers()
        await self._start_jobs()
        await self._match_checks()

    async def _take_workspaces(self) -> None:
        if not (self._place.settings.runs_per_host or self._place.settings.temporal_address):
            return
        offered = await host_store.to_take(self._database.reader(), self._host_id)
        rows = [row for row in offered if row["is_free"] or self._has_files(row)]
        await for_each(self._database, "take workspace", rows, lambda tx, key: host_store.take(tx, key, self._host_id))

    def _has_files(self, workspace: Record) -> bool:
        """The repository alone will not do: what is uncommitted lies in a worktree, and that is in one home."""
        source = workspace["cwd"] or clone_of(self._place.settings, workspace["id"])
        worktrees = [Path(cwd) for cwd in workspace["at_work"]]
        in_this_home = all(each.is_relative_to(self._place.home.path) for each in worktrees)
        return in_this_home and all(map(os.path.isdir, [source, *worktrees]))

    async def _match_checks(self) -> None:
        db = self._database.reader()
        due = await review_store.being_checked(db, self._host_id)
        self._stop_checks_except({row["id"]: row["revision"] for row in due})
        resting = await set_aside_from(db, _TASK) if due else set()
        for key, company_id, revision, can_start in due:
            if (
                can_start
                and key not in self._examining
                and key not in resting
                and len(self._examining) < _CHECKS_AT_ONCE
            ):
                self._revisions[key] = revision
                self._spawn(
                    self._examining, key, company_id, Examination(self._place, company_id, key, revision).make()
                )

    def _stop_checks_except(self, wanted: dict[UUID, int]) -> None:
        """Each is cancelled once, and then left to clean up."""
        for key in [key for key, revision in self._revisions.items() if wanted.get(key) != revision]:
            del self._revisions[key]
            if task := self._examining.get(key):
                task.cancel()
                task.add_done_callback(partial(self._forget, key))

    def _forget(self, key: UUID, _task: object) -> None:
        """A task that is cancelled before it has begun does not do so itself."""
        self._examining.pop(key, None)
        self._database.signals.notify(WORKSPACES)

    async def _match_dev_servers(self) -> None:
        rows = await execution_store.services_to_tend(self._database.reader(), self._host_id)
        wanted = {row["id"]: row for row in rows}
        self._servers = {key: server for key, server in self._servers.items() if key in self._serving}
        for key, row in wanted.items():
            if key not in self._servers:
                server = self._servers[key] = DevServer(self._place, row["company_id"], key, row["service_id"])
                self._spawn(self._serving, key, row["company_id"], server.see_through())
        for key, server in self._servers.items():
            now = wanted.get(key)
            if now is None or now["service_id"] != server.service_id or now["service_status"] == "stopping":
                server.stop()

    async def _start_jobs(self) -> None:
        db = self._database.reader()
        deliveries = await execution_store.due_for_delivery(db, self._host_id)
        resting = await set_aside_from(db, _TASK) if deliveries else set()
        for key, company_id in deliveries:
            if self._has_room_for(key) and key not in resting:
                self._spawn(self._jobs, key, company_id, deliver(self._place, company_id, key))
        if db.now >= self._next_sweep:
            due = await execution_store.due_for_clean_up(
                db, self._host_id, db.now - KEEP_CLOSED_WORKTREES, _JOBS_AT_ONCE
            )
            self._next_sweep = db.now if due else db.now + _SWEEP_EVERY
            for key, company_id in due:
                if self._has_room_for(key):
                    self._spawn(self._jobs, key, company_id, self._clean_up(company_id, key))

    def _has_room_for(self, key: UUID) -> bool:
        return key not in self._jobs and len(self._jobs) < _JOBS_AT_ONCE

    async def _clean_up(self, company_id: UUID, branch_id: UUID) -> None:
        branch = await execution_store.branch(self._database.reader(company_id), branch_id)
        context = await Context.of_engine(self._place, company_id, branch.workspace_id)
        try:
            await upkeep.clean_up(context, branch)
        except Conflict:
            return
        except FAULTS as error:
            problem = {"clean_up_problem": await context.masked(error)}
            await context.write(lambda tx: execution_store.update(tx, branch_id, problem))

    def _spawn(
        self, tasks: dict[UUID, asyncio.Task[None]], key: UUID, company_id: UUID, job: Coroutine[Any, Any, None]
    ) -> None:
        async def guarded() -> None:
            try:
                await job
            except DATABASE_AWAY as error:
                log.warning("Work on workspace %s waits for the database: %s", key, error)
            except Exception as error:
                await set_aside(self._database, _TASK, key, error, company_id)
            else:
                # After a failure only a tick tries again, or it would spin.
                self._database.signals.notify(WORKSPACES)
            finally:
                del tasks[key]

        tasks[key] = asyncio.create_task(guarded())
