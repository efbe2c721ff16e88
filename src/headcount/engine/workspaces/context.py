"""What work on a repository needs. Git is slow, so it runs between transactions and never inside one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Write
from headcount.base.settings import Settings
from headcount.domain.workspaces import host_store, store
from headcount.domain.workspaces.model import Branch, Workspace
from headcount.engine.bindings import Bound, bind_for_project
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces.masking import masked
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces.repository import Repository
from headcount.runtimes.workspaces.worktree import Worktree

T = TypeVar("T")

# What goes wrong in a repository or on a disk. Not OSError, which would take in a lost database.
FAULTS = (GitError, FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)


@dataclass(frozen=True)
class Layout:
    """Where one workspace's things are on this machine."""

    settings: Settings
    workspace: Workspace

    @property
    def repository(self) -> Repository:
        workspace = self.workspace
        own = workspace.repository_path
        return Repository(
            path=Path(own) if own else clone_of(self.settings, workspace.id),
            base=workspace.repo_ref or "",
            address=None if own else workspace.repo_url,
            ends_on_remote=not own or workspace.finish == "pull_request",
        )

    def worktree(self, branch: Branch) -> Worktree:
        folder = self.settings.home.path / "worktrees" / f"{branch.identifier}-{branch.id.hex[:8]}"
        return Worktree(branch.id, self.repository, folder, branch.name)

    def cwd(self, branch: Branch) -> Path:
        return self.worktree(branch).folder / self.workspace.subfolder


@dataclass(frozen=True)
class Context(Layout):
    db: Reader
    write: Write

    @classmethod
    async def of_engine(cls, place: Workplace, company_id: UUID, workspace_id: UUID) -> Self:
        async def write(change: Callable[[Tx], Awaitable[T]], _: UUID | None = None) -> T:
            async with place.database.transaction(company_id) as tx:
                return await change(tx)

        db = place.database.reader(company_id)
        return cls(place.settings, await store.get(db, workspace_id), db, write)

    async def masked(self, said: object) -> str:
        return await masked(self.db, self.settings, said)

    async def project_variables(self, purpose: str) -> Bound:
        return await self.write(lambda tx: bind_for_project(tx, self.settings, self.workspace.project_id, purpose))


def clone_of(settings: Settings, workspace_id: UUID) -> Path:
    return settings.home.path / "repositories" / f"{workspace_id}.git"


async def workspace_here(
    db: Reader, settings: Settings, workspace_id: UUID, *, unless_silent: bool = False
) -> Workspace:
    """For a request, which may have reached any server."""
    await host_store.require_here(db, workspace_id, settings.home.host_id(), unless_silent=unless_silent)
    return await store.get(db, workspace_id)


def service_dir(settings: Settings, execution_workspace_id: UUID) -> Path:
    return settings.home.path / "services" / str(execution_workspace_id)
