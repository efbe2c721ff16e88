"""A plugin's tools, as one tool server in each company that uses it. Grants, approvals and the audit are the same."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.http.decoding import convert
from headcount.base.http.shapes import Input, JsonObject
from headcount.domain.tools import catalogue, servers, store
from headcount.domain.tools.model import DEFAULT_TIMEOUT_SEC, OfferedTool, ServerName, ToolServer


@dataclass(frozen=True)
class PluginCall:
    plugin_id: UUID
    # As the plugin named it.
    tool: str
    arguments: JsonObject
    call_id: UUID
    company_id: UUID
    agent_id: UUID
    # After an approval, this run has usually ended.
    run_id: UUID
    issue_id: UUID | None


class NotSent(Exception):
    """The tool was certainly not called. The message says why, and the agent reads it."""


# Gives MCP's result: `content`, and perhaps `isError` and `structuredContent`. It is called outside any transaction,
# and cancelled at the server's time limit. That, or any exception but NotSent, makes the outcome unknown.
CallPlugin = Callable[[PluginCall], Awaitable[JsonObject]]


class _Named(Input):
    name: ServerName


async def register(tx: Tx, plugin_id: UUID, name: str, tools: Sequence[OfferedTool]) -> ToolServer:
    """Again, it replaces the tools, and keeps the name and the grants. Calls that await approval then cannot run."""
    if server := await store.of_plugin(tx, plugin_id):
        await store.update(tx, server.id, {"revision": server.revision + 1})
    else:
        values = convert({"name": name}, _Named, []).given() | {"timeout_sec": DEFAULT_TIMEOUT_SEC}
        server = await servers.add(tx, values | {"transport": "plugin", "plugin_id": plugin_id})
    return await catalogue.replace_all(tx, server, tools)


async def remove(tx: Tx, plugin_id: UUID) -> None:
    if server := await store.of_plugin(tx, plugin_id):
        await servers.remove(tx, server)
