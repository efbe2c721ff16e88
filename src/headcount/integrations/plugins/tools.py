"""Calls a plugin's tool, from whichever server the agent has reached."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.errors import Conflict, NotFound
from headcount.base.http.shapes import JsonObject
from headcount.domain.plugins import store, tool_call_store

# Besides the plugin's own time limit, for a process that is starting or is on another server.
_PATIENCE_SEC = 15
_POLL_SEC = 0.25


@dataclass(frozen=True)
class ToolAnswer:
    text: str
    is_error: bool


async def call_tool(
    database: Database, company_id: UUID, plugin_id: UUID, name: str, arguments: JsonObject, caller: Actor
) -> ToolAnswer:
    """Whether the caller may is for the tool gateway to decide. Raises ApiError if the call was not passed on."""
    async with database.transaction(company_id) as tx:
        plugin = await store.get(tx, plugin_id)
        if "tools" not in plugin.granted or name not in plugin.manifest.tools:
            raise NotFound(f"The plugin {plugin.name} has no tool {name}.")
        if plugin.status in ("stopped", "needs_settings", "paused"):
            raise Conflict(f"The plugin {plugin.name} is not running.", code="plugin_not_running")
        request = {"name": name, "arguments": arguments, "agentId": caller.agent_id, "runId": caller.run_id}
        seconds = plugin.manifest.timeout + _PATIENCE_SEC
        call_id = await tool_call_store.add(tx, plugin_id, request, seconds)
        tx.notify(company_id)
    try:
        with database.signals.listen(call_id) as listener, suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while call := await tool_call_store.find(database.reader(), call_id):
                    if call["answer"] is not None:
                        return ToolAnswer(call["answer"], call["status"] == "failed")
                    await listener.wait(_POLL_SEC)
        return ToolAnswer(f"The plugin {plugin.name} did not answer. The call may have had its effect.", is_error=True)
    finally:
        with suppress(*DATABASE_AWAY):
            async with database.transaction(company_id) as tx:
                await tool_call_store.remove(tx, call_id)
