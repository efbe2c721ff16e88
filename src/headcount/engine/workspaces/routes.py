from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.errors import Conflict
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Cursor, Input, Reply
from headcount.base.settings import Settings
from headcount.domain.workspaces import execution_store, services
from headcount.domain.workspaces.model import Branch, ExecutionWorkspace, Restoration
from headcount.engine.workspaces import changes, upkeep
from headcount.engine.workspaces.changes import Diff, DiffQuery
from headcount.engine.workspaces.context import FAULTS, Context, service_dir, workspace_here
from headcount.engine.workspaces.masking import masked
from headcount.runtimes.run_log import log_size, read_log

route = Router("Workspaces")

SERVICE_LOG_BYTES = 64_000


class ServiceLog(Reply):
    # Lines of `{ts, stream, chunk, seq}`.
    content: str
    end_offset: int


class ServiceLogRange(Input):
    # By default, the end of the log is given.
    offset: Cursor | None = None


@route("GET", "/issues/{issueId}/diff", Who.MEMBER)
async def get_issue_diff(db: Reader, settings: Settings, issue_id: UUID, query: DiffQuery) -> Diff | None:
    """All that an issue's branch changes, uncommitted work included. Null if it has no branch."""
    async with _explaining_git(db, settings):
        return await changes.of_issue(db, settings, issue_id, query)


@route("GET", "/heartbeat-runs/{runId}/diff", Who.MEMBER)
async def get_run_diff(db: Reader, settings: Settings, run_id: UUID, query: DiffQuery) -> Diff | None:
    """What changed in the worktree during one run. Null if the run had none."""
    async with _explaining_git(db, settings):
        return await changes.of_run(db, settings, run_id, query)


@route("POST", "/execution-workspaces/{executionWorkspaceId}/clean-up", Who.BOARD, role="member")
async def clean_up_worktree(
    db: Reader, write: Write, settings: Settings, execution_workspace_id: UUID
) -> ExecutionWorkspace:
    """Save a worktree to a snapshot and remove its folder. Files that git ignores are not saved."""
    async with _explaining_git(db, settings):
        await upkeep.clean_up(*await _opened(db, write, settings, execution_workspace_id, unless_silent=True))
    return await execution_store.get(db, execution_workspace_id)


@route("POST", "/execution-workspaces/{executionWorkspaceId}/restore", Who.BOARD, role="member")
async def restore_worktree(
    db: Reader, write: Write, settings: Settings, execution_workspace_id: UUID, body: Restoration
) -> ExecutionWorkspace:
    """Bring a worktree back as it last was, or with the files of one snapshot."""
    async with _explaining_git(db, settings):
        await upkeep.restore(*await _opened(db, write, settings, execution_workspace_id), body.snapshot_id)
    return await execution_store.get(db, execution_workspace_id)


@route("GET", "/execution-workspaces/{executionWorkspaceId}/service-log", Who.MEMBER)
async def get_service_log(
    db: Reader, settings: Settings, execution_workspace_id: UUID, query: ServiceLogRange
) -> ServiceLog:
    """Up to 64 KB of what the dev server has printed since it was last started."""
    await services.require_working_in(db, execution_workspace_id)
    await workspace_here(db, settings, (await execution_store.get(db, execution_workspace_id)).project_workspace_id)
    folder = service_dir(settings, execution_workspace_id)
    offset = log_size(folder) - SERVICE_LOG_BYTES if query.offset is None else query.offset
    page = read_log(folder, offset, SERVICE_LOG_BYTES)
    return ServiceLog(page.content, page.end_offset) if page else ServiceLog("", 0)


async def _opened(
    db: Reader, write: Write, settings: Settings, execution_workspace_id: UUID, *, unless_silent: bool = False
) -> tuple[Context, Branch]:
    found = await execution_store.get(db, execution_workspace_id)
    if found.branch_name is None:
        raise Conflict(f"{found.cwd} is the project's own folder. Headcount did not make it, and leaves it alone.")
    workspace = await workspace_here(db, settings, found.project_workspace_id, unless_silent=unless_silent)
    return Context(settings, workspace, db, write), await execution_store.branch(db, found.id)


@asynccontextmanager
async def _explaining_git(db: Reader, settings: Settings) -> AsyncIterator[None]:
    try:
        yield
    except FAULTS as error:
        raise Conflict(await masked(db, settings, error), code="git_failed") from None
