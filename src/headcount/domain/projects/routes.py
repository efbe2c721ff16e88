from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Page
from headcount.domain.projects import edit, store
from headcount.domain.projects.model import NewProject, Project, ProjectPatch
from headcount.domain.workspaces import edit as workspaces

route = Router("Projects")


@route("GET", "/companies/{companyId}/projects", Who.MEMBER)
async def list_projects(db: Reader, query: Page) -> list[Project]:
    """The company's projects, oldest first."""
    return await store.list_all(db, query)


@route("POST", "/companies/{companyId}/projects", Who.MEMBER, creates=store.get)
async def create_project(db: Reader, write: Write, body: NewProject) -> Project:
    """Add a project. A name that is taken gains a number."""
    if body.workspace and db.actor.agent_id:
        raise Forbidden("Only the board can give a project a workspace. Leave out workspace.")
    if body.workspace:
        db.actor.require_instance_owner("give a project a workspace")
    workspace = await workspaces.examine(body.workspace) if body.workspace else None
    return await write(lambda tx: edit.create(tx, body, workspace))


@route("GET", "/projects/{projectId}", Who.MEMBER)
async def get_project(db: Reader, project_id: UUID) -> Project:
    """One project."""
    return await store.get(db, project_id)


@route("PATCH", "/projects/{projectId}", Who.MEMBER)
async def update_project(tx: Tx, project_id: UUID, body: ProjectPatch) -> Project:
    """Change a project."""
    return await edit.update(tx, project_id, body)


@route("DELETE", "/projects/{projectId}", Who.BOARD)
async def delete_project(tx: Tx, project_id: UUID) -> Project:
    """Delete a project that nothing refers to."""
    return await edit.delete(tx, project_id)
