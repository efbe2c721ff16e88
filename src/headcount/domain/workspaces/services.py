"""Asking for a workspace's dev server to start or stop. The engine makes it so."""

from uuid import UUID, uuid4

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Forbidden, NotFound
from headcount.base.signals import WORKSPACES
from headcount.domain.activity.store import record
from headcount.domain.workspaces import execution_store, store
from headcount.domain.workspaces.model import ExecutionWorkspace, ServiceStatus


async def control(tx: Tx, execution_workspace_id: UUID, action: str) -> ExecutionWorkspace:
    if action not in ("start", "stop", "restart"):
        raise NotFound("There is no such action. A service can start, stop or restart.")
    await require_working_in(tx, execution_workspace_id)
    found = await execution_store.get(tx, execution_workspace_id)
    _, status = await execution_store.service_state(tx, found.id)
    is_up = status in ("starting", "running")
    if action == "stop":
        if is_up:
            await set_status(tx, found, "stopping")
    elif not (await store.get(tx, found.project_workspace_id)).dev_command:
        raise Conflict("This workspace declares no dev server. Set its devCommand.", code="no_service")
    elif action == "restart" or not is_up:
        await execution_store.update(tx, found.id, {"service_id": uuid4()})
        await set_status(tx, found, "starting")
    return await execution_store.get(tx, found.id)


async def set_status(tx: Tx, found: ExecutionWorkspace, status: ServiceStatus, error: str | None = None) -> None:
    values = {"service_status": status, "service_error": error, "service_since": tx.now}
    await execution_store.update(tx, found.id, values)
    name = found.issue_identifier or await store.project_name(tx, found.project_id)
    details = {"name": name, "error": error}
    record(tx, f"service.{status}", "execution_workspace", found.id, details, issue_id=found.issue_id)
    tx.notify(WORKSPACES)


async def require_working_in(db: Reader, execution_workspace_id: UUID) -> None:
    """The server has the project's secrets, so among agents only those whose runs have them too may deal with it."""
    if db.actor.agent_id:
        own = db.actor.run_issue_id and await execution_store.of_issue(db, db.actor.run_issue_id)
        if not own or own.id != execution_workspace_id:
            raise Forbidden("An agent can reach only the dev server of the workspace that its run is in.")
