from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.domain.activity.store import record
from headcount.domain.agents.checks import employee_named_in
from headcount.domain.tools import catalogue, grant_store, store
from headcount.domain.tools.model import MAX_GRANTS_PER_SERVER, ToolGrant, ToolGrantChange


async def set_grant(tx: Tx, server_id: UUID, change: ToolGrantChange) -> ToolGrant:
    """It holds from the next call on, also for runs that are under way and for calls that await approval."""
    if change.agent_id:
        await employee_named_in(tx, "agentId", change.agent_id)
    if before := await grant_store.find(tx, server_id, change.agent_id, change.tool):
        if before.access == change.access:
            return before
        await grant_store.update(tx, grant_id := before.id, change)
    else:
        await catalogue.require_offered(tx, server_id, "tool", [change.tool] if change.tool else [])
        if await grant_store.count(tx, server_id) >= MAX_GRANTS_PER_SERVER:
            raise Unprocessable(f"A tool server can have at most {MAX_GRANTS_PER_SERVER} grants.")
        grant_id = await grant_store.insert(tx, server_id, change)
    return await _recorded(tx, "grant_set", await grant_store.get(tx, server_id, grant_id))


async def remove(tx: Tx, server_id: UUID, grant_id: UUID) -> ToolGrant:
    grant = await grant_store.get(tx, server_id, grant_id)
    await grant_store.delete(tx, grant_id)
    return await _recorded(tx, "grant_removed", grant)


async def _recorded(tx: Tx, what: str, grant: ToolGrant) -> ToolGrant:
    name = (await store.get(tx, grant.server_id)).name
    details = {"name": name, "tool": grant.tool, "agentName": grant.agent_name, "access": grant.access}
    record(tx, f"tool_server.{what}", "tool_server", grant.server_id, details, agent_id=grant.agent_id)
    return grant
