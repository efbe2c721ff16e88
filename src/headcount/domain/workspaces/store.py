"""Projects' workspaces."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.domain.workspaces.model import Workspace

_SELECT = """
    SELECT id, company_id, project_id, name, kind, true AS is_primary, cwd, repository_path, subfolder, repo_url,
        repo_ref, setup_command, copy_files, copy_from, dev_command, finish, created_at, updated_at,
        CASE WHEN cwd IS NULL THEN 'git_repo' ELSE 'local_path' END AS source_type
    FROM workspaces WHERE company_id = $1"""


async def get(db: Reader, workspace_id: UUID) -> Workspace:
    """Also one that was retired."""
    if workspace := await db.load(Workspace, f"{_SELECT} AND id = $2", db.company_id, workspace_id):
        return workspace
    raise NotFound(f"There is no workspace {workspace_id}.")


async def of_projects(db: Reader, project_ids: list[UUID]) -> list[Workspace]:
    sql = f"{_SELECT} AND project_id = ANY($2) AND retired_at IS NULL"
    return await db.load_all(Workspace, sql, db.company_id, project_ids)


async def current(db: Reader, project_id: UUID, workspace_id: UUID) -> Workspace:
    found = await of_projects(db, [project_id])
    if not found or found[0].id != workspace_id:
        raise NotFound(f"This project has no workspace {workspace_id}.")
    return found[0]


async def project_name(db: Reader, project_id: UUID) -> str:
    if name := await db.value("SELECT name FROM projects WHERE id = $1", project_id):
        return str(name)
    raise NotFound(f"There is no project {project_id}.")


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("workspaces", {**values, "updated_at": tx.now})


async def update(tx: Tx, workspace_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("workspaces", workspace_id, values)
