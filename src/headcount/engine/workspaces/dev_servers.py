"""Runs a workspace's dev server under a supervisor, from its start to its end."""

import asyncio
from contextlib import aclosing, suppress
from pathlib import Path
from uuid import UUID

from headcount.base.errors import NotFound
from headcount.domain.workspaces import execution_store, services
from headcount.domain.workspaces.model import ExecutionWorkspace, ServiceStatus
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.branches import ensure_port, ensure_worktree, is_free, variables
from headcount.engine.workspaces.context import FAULTS, Context, service_dir
from headcount.engine.workspaces.masking import masked
from headcount.runtimes import environment
from headcount.runtimes.contract import SetupError
from headcount.runtimes.supervisor import follower
from headcount.runtimes.supervisor.launcher import LaunchError
from headcount.runtimes.supervisor.protocol import SCRATCH, Exit, Launch, read_json, remove_folder, write_json
from headcount.runtimes.transcript import outcome_of
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.set_up import SHELL, set_up_argv

# Which start the process in a service's folder belongs to.
_STARTED_FOR = "service.json"
_GRACE_SEC = 5
_SLOWEST_PROBE_SEC = 1.0


class DevServer:
    """One start of one dev server. After a restart of Headcount, a new one picks the same process up."""

    def __init__(self, place: Workplace, company_id: UUID, execution_workspace_id: UUID, service_id: UUID) -> None:
        self._place = place
        self._company_id = company_id
        self._id = execution_workspace_id
        self._folder = service_dir(place.settings, execution_workspace_id)
        self._stop = asyncio.Event()
        self.service_id = service_id

    def stop(self) -> None:
        self._stop.set()

    async def see_through(self) -> None:
        try:
            if read_json(self._folder / _STARTED_FOR) != str(self.service_id):
                await end_process(self._folder)
                await self._start()
            async with asyncio.TaskGroup() as group:
                helpers = [group.create_task(self._stop_when_told()), group.create_task(self._announce_when_up())]
                ending = await ending_of(self._folder)
                for helper in helpers:
                    helper.cancel()
            error = None if self._stop.is_set() or ending.reason == "cancelled" else outcome_of(ending).error
        except (*FAULTS, LaunchError, SetupError) as failure:
            error = await masked(self._place.database.reader(self._company_id), self._place.settings, failure)
        await self._report("failed" if error else "stopped", ("starting", "running", "stopping"), error)

    async def _start(self) -> None:
        found = await self._record()
        context = await Context.of_engine(self._place, self._company_id, found.project_workspace_id)
        if found.issue_id is None:
            cwd, port = Path(found.cwd or ""), await ensure_port(context, found.id, found.port)
            await self._launch(context, cwd, variables(context, None, cwd, port), None)
            return
        worktree = context.worktree(await execution_store.branch(context.db, found.id))
        async with turn_at(worktree.folder):
            branch = await ensure_worktree(context, await execution_store.branch(context.db, found.id), [])
            cwd, set_up = context.cwd(branch), set_up_argv(worktree.set_up_marker, context.workspace.setup_command)
            await self._launch(context, cwd, variables(context, branch, cwd, branch.port or 0), set_up)

    async def _launch(self, context: Context, cwd: Path, ours: dict[str, str], set_up: list[str] | None) -> None:
        if await execution_store.service_state(context.db, self._id) != (self.service_id, "starting"):
            self.stop()
            return
        port = ours["PAPERCLIP_WORKSPACE_PORT"]
        if not is_free(int(port)):
            raise SetupError(f"Its port, {port}, is taken by another program.")
        bound = await context.project_variables("dev server")
        remove_folder(self._folder)
        (self._folder / SCRATCH).mkdir(mode=0o700, parents=True)
        write_json(self._folder / _STARTED_FOR, str(self.service_id))
        launch = Launch(
            argv=[SHELL, "-c", context.workspace.dev_command or ""],
            cwd=str(cwd),
            env=environment.for_run(bound.env, ours | {"PORT": port}, self._folder / SCRATCH),
            secrets=bound.hidden,
            grace_sec=_GRACE_SEC,
            set_up_argv=set_up,
        )
        await self._place.launcher.launch(self._folder, launch)

    async def _stop_when_told(self) -> None:
        await self._stop.wait()
        await follower.stop(self._folder, "cancelled")

    async def _announce_when_up(self) -> None:
        with suppress(NotFound):
            port, pause = (await self._record()).port, 0.02
            while not (port and await _answers(port)):  # noqa: ASYNC110 (a port gives no event)
                await asyncio.sleep(pause := min(pause * 1.5, _SLOWEST_PROBE_SEC))
            await asyncio.shield(self._report("running", ("starting",)))

    async def _record(self) -> ExecutionWorkspace:
        return await execution_store.get(self._place.database.reader(self._company_id), self._id)

    async def _report(self, status: ServiceStatus, only_from: tuple[str, ...], error: str | None = None) -> None:
        async with self._place.database.transaction(self._company_id) as tx:
            service_id, present = await execution_store.service_state(tx, self._id)
            if service_id == self.service_id and present in only_from:
                await services.set_status(tx, await execution_store.get(tx, self._id), status, error)


async def end_process(folder: Path) -> None:
    if folder.exists():
        await follower.stop(folder, "cancelled")
        await ending_of(folder)


async def ending_of(folder: Path) -> Exit:
    async with aclosing(follower.follow(folder, lambda: None)) as batches:
        async for batch in batches:
            if isinstance(batch, Exit):
                return batch
    raise RuntimeError("Following always ends with an Exit")


async def _answers(port: int) -> bool:
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError):
            _, writer = await asyncio.open_connection(host, port)
            writer.close()
            return True
    return False
