from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Page
from headcount.domain.workspaces import deliveries, edit, execution_store, model, services, snapshot_store, store
from headcount.domain.workspaces.model import ExecutionWorkspace, Workspace

route = Router("Workspaces")


@route("GET", "/projects/{projectId}/workspaces", Who.MEMBER)
async def list_workspaces(db: Reader, project_id: UUID) -> list[Workspace]:
    """The project's workspace, in a list that is empty if it has none."""
    return await store.of_projects(db, [project_id])


@route("POST", "/projects/{projectId}/workspaces", Who.BOARD, role="instance_owner", creates=store.get)
async def create_workspace(write: Write, project_id: UUID, body: model.NewWorkspace) -> Workspace:
    """Point a project at a folder or a git address."""
    columns = await edit.examine(body)
    return await write(lambda tx: edit.create(tx, project_id, columns))


@route("PATCH", "/projects/{projectId}/workspaces/{workspaceId}", Who.BOARD, role="instance_owner")
async def update_workspace(
    db: Reader, write: Write, project_id: UUID, workspace_id: UUID, body: model.WorkspacePatch
) -> Workspace:
    """Change a workspace. Pointed elsewhere it gets a new id, unless its repository was only moved there."""
    columns, has_moved = await edit.examine_change(db, await store.current(db, project_id, workspace_id), body)
    return await write(lambda tx: edit.update(tx, project_id, workspace_id, columns, has_moved=has_moved))


@route("DELETE", "/projects/{projectId}/workspaces/{workspaceId}", Who.BOARD, role="instance_owner")
async def delete_workspace(tx: Tx, project_id: UUID, workspace_id: UUID) -> Workspace:
    """Stop using a folder or a repository. Nothing in it is deleted."""
    return await edit.remove(tx, project_id, workspace_id)


@route("GET", "/companies/{companyId}/execution-workspaces", Who.MEMBER)
async def list_execution_workspaces(db: Reader, query: model.ExecutionWorkspaceFilter) -> list[ExecutionWorkspace]:
    """The issues' branches and the shared folders, newest first."""
    return await execution_store.search(db, query)


@route("GET", "/execution-workspaces/{executionWorkspaceId}", Who.MEMBER)
async def get_execution_workspace(db: Reader, execution_workspace_id: UUID) -> ExecutionWorkspace:
    """One branch or shared folder, with its delivery and its dev server."""
    return await execution_store.get(db, execution_workspace_id)


@route("GET", "/execution-workspaces/{executionWorkspaceId}/snapshots", Who.MEMBER)
async def list_snapshots(db: Reader, execution_workspace_id: UUID, query: Page) -> list[model.Snapshot]:
    """The states that a worktree can be restored to, newest first."""
    return await snapshot_store.newest(db, execution_workspace_id, query)


@route("POST", "/execution-workspaces/{executionWorkspaceId}/runtime-services/{action}", Who.MEMBER, status=202)
async def control_service(
    tx: Tx, execution_workspace_id: UUID, action: str, body: model.ServiceChoice
) -> ExecutionWorkspace:
    """`start`, `stop` or `restart` the dev server. It is `running` once its port answers."""
    return await services.control(tx, execution_workspace_id, action)


@route("POST", "/issues/{issueId}/merge", Who.MEMBER, role="member", status=202)
async def approve_merge(tx: Tx, issue_id: UUID, body: model.MergeApproval) -> ExecutionWorkspace:
    """Approve merging a finished issue into the base, or try a failed delivery again. `delivery` shows how it goes."""
    return await deliveries.approve(tx, issue_id, body)


@route("POST", "/issues/{issueId}/decline-merge", Who.MEMBER, role="member")
async def decline_merge(tx: Tx, issue_id: UUID) -> ExecutionWorkspace:
    """Leave a finished issue's work on its branch. What waited for the merge goes on without it."""
    return await deliveries.decline(tx, issue_id)
