"""The tool gateway's routes. Those that wait for a tool server do so outside the request's transaction."""

from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Page
from headcount.base.settings import Settings
from headcount.domain.tools import call_store, calls, catalogue, grant_store, grants, model, servers, store
from headcount.domain.tools.model import GrantedTool, ToolCall, ToolGrant, ToolServer
from headcount.integrations.tools.refresh import refresh
from headcount.integrations.tools.waiting import wait_for_end
from headcount.server.dispatch import Exchange
from headcount.server.idempotency import Repeated

route = Router("Tools")


async def _refreshed(exchange: Exchange, actor: Actor, server: ToolServer) -> ToolServer:
    return await refresh(exchange.services.database, exchange.services.settings, actor, server.company_id, server.id)


@route("GET", "/companies/{companyId}/tool-servers", Who.BOARD)
async def list_tool_servers(db: Reader, query: Page) -> list[ToolServer]:
    """The company's MCP servers, by name."""
    return await store.list_all(db, query)


@route("POST", "/companies/{companyId}/tool-servers", Who.BOARD, creates=store.get)
async def create_tool_server(
    db: Reader, write: Write, exchange: Exchange, settings: Settings, body: model.NewToolServer
) -> ToolServer:
    """Register an MCP server and ask it for its tools. If that fails, it is kept, and `refreshError` says why."""
    server = await write(lambda tx: servers.create(tx, settings, body))
    return (
        server if isinstance(server, Repeated) or not server.enabled else await _refreshed(exchange, db.actor, server)
    )


@route("GET", "/tool-servers/{toolServerId}", Who.BOARD)
async def get_tool_server(db: Reader, tool_server_id: UUID) -> ToolServer:
    """One tool server."""
    return await store.get(db, tool_server_id)


@route("PATCH", "/tool-servers/{toolServerId}", Who.BOARD)
async def update_tool_server(
    db: Reader, write: Write, exchange: Exchange, settings: Settings, tool_server_id: UUID, body: model.ToolServerPatch
) -> ToolServer:
    """Change it. After a change of address, command or credentials, no call that was already asked for can run."""
    before = await store.get(db, tool_server_id)
    server = await write(lambda tx: servers.update(tx, settings, tool_server_id, body))
    may_differ = server.enabled and not server.plugin_id and (server.revision != before.revision or not before.enabled)
    return await _refreshed(exchange, db.actor, server) if may_differ else server


@route("DELETE", "/tool-servers/{toolServerId}", Who.BOARD)
async def delete_tool_server(tx: Tx, tool_server_id: UUID) -> ToolServer:
    """Remove it with its grants. Its calls stay on record."""
    return await servers.delete(tx, tool_server_id)


@route("POST", "/tool-servers/{toolServerId}/refresh", Who.BOARD)
async def refresh_tool_server(db: Reader, write: Write, exchange: Exchange, tool_server_id: UUID) -> ToolServer:
    """Ask it for its tools again. If that fails, the known ones stay, and `refreshError` says why."""
    server = await write(lambda tx: store.get(tx, tool_server_id))
    if server.plugin_id:
        raise Conflict(f"The tools of {server.name} come from its plugin, which keeps them up to date.")
    return await _refreshed(exchange, db.actor, server)


@route("GET", "/tool-servers/{toolServerId}/tools", Who.BOARD)
async def list_server_tools(db: Reader, tool_server_id: UUID, query: Page) -> list[model.Tool]:
    """What it offered when it was last asked."""
    return await store.tools_of(db, tool_server_id, query)


@route("POST", "/tool-servers/{toolServerId}/accept-tools", Who.BOARD)
async def accept_tools(tx: Tx, tool_server_id: UUID, body: model.Acceptance) -> ToolServer:
    """Let the grants of the whole server cover tools that it has added since."""
    return await catalogue.accept(tx, tool_server_id, body.tools)


@route("GET", "/tool-servers/{toolServerId}/grants", Who.BOARD)
async def list_tool_grants(db: Reader, tool_server_id: UUID, query: Page) -> list[ToolGrant]:
    """Who may use what of it."""
    return await grant_store.of_server(db, tool_server_id, query)


@route("PUT", "/tool-servers/{toolServerId}/grants", Who.BOARD)
async def set_tool_grant(tx: Tx, tool_server_id: UUID, body: model.ToolGrantChange) -> ToolGrant:
    """Allow, deny or ask for approval: for one agent or all, and for one tool or the whole server."""
    return await grants.set_grant(tx, tool_server_id, body)


@route("DELETE", "/tool-servers/{toolServerId}/grants/{grantId}", Who.BOARD)
async def remove_tool_grant(tx: Tx, tool_server_id: UUID, grant_id: UUID) -> ToolGrant:
    """Remove a grant. A less specific one then decides, and with none the tool is denied."""
    return await grants.remove(tx, tool_server_id, grant_id)


@route("GET", "/agents/me/tools", Who.AGENT)
async def list_my_tools(db: Reader, query: Page) -> list[GrantedTool]:
    """The tools that you can call. A status-only run has none."""
    assert db.actor.agent_id
    return [] if db.actor.status_only else await grant_store.granted_to(db, db.actor.agent_id, query)


@route("GET", "/agents/{agentId}/tools", Who.BOARD)
async def list_agent_tools(db: Reader, agent_id: UUID, query: Page) -> list[GrantedTool]:
    """What all the grants come to for one agent."""
    return await grant_store.granted_to(db, agent_id, query)


@route("POST", "/companies/{companyId}/tool-calls", Who.AGENT, creates=call_store.get)
async def call_tool(
    db: Reader, write: Write, exchange: Exchange, settings: Settings, body: model.NewToolCall
) -> ToolCall:
    """Call a tool, and wait up to 30 s. If `finishedAt` is still null, you are woken with the result."""
    call = await write(lambda tx: calls.request(tx, body))
    if isinstance(call, Repeated) or call.status == "denied":
        return call
    return await wait_for_end(exchange.services.database, settings, call, db.actor.run_id or call.run_id)


@route("GET", "/companies/{companyId}/tool-calls", Who.BOARD)
async def list_tool_calls(db: Reader, query: model.ToolCallFilter) -> list[model.ListedToolCall]:
    """Every call, refused ones included, newest first."""
    return await call_store.search(db, query)


@route("GET", "/tool-calls/{toolCallId}", Who.MEMBER)
async def get_tool_call(db: Reader, tool_call_id: UUID) -> ToolCall:
    """One call, with its arguments and result. An agent can read only its own."""
    return await call_store.get(db, tool_call_id)
