"""Takes a call from the tool gateway to a plugin, on whichever server runs it."""

from contextlib import suppress
from datetime import timedelta

from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.errors import NotFound
from headcount.base.http.shapes import JsonObject
from headcount.domain.plugins import store, tool_call_store
from headcount.domain.tools.plugin_servers import NotSent, PluginCall

# For a process that is starting, is busy with other calls, or is on another server.
PATIENCE = timedelta(seconds=20)
_POLL_SEC = 0.25


class PluginStopped(Exception):
    """It had the call, and did not answer. The gateway takes the outcome to be unknown."""


async def call_tool(database: Database, call: PluginCall) -> JsonObject:
    """The gateway has decided that the agent may, and sets the time limit."""
    async with database.transaction(call.company_id) as tx:
        try:
            plugin = await store.get(tx, call.plugin_id)
        except NotFound:
            raise NotSent("The plugin has been removed.") from None
        if "tools" not in plugin.granted or call.tool not in plugin.manifest.tools:
            raise NotSent(f"The plugin {plugin.name} no longer has this tool.")
        if plugin.status in ("stopped", "needs_settings", "paused"):
            raise NotSent(f"The plugin {plugin.name} is not running.")
        whose = {"agentId": call.agent_id, "runId": call.run_id, "issueId": call.issue_id}
        request = {"id": call.call_id, "name": call.tool, "arguments": call.arguments, **whose}
        row_id = await tool_call_store.add(tx, plugin.id, request, deadline := tx.now + PATIENCE)
        tx.notify(call.company_id)
    try:
        with database.signals.listen(row_id) as listener:
            while (row := await tool_call_store.find(database.reader(), row_id)) and row["status"] != "lost":
                if row["answer"] is not None:
                    return {"content": [{"type": "text", "text": row["answer"]}], "isError": row["status"] == "failed"}
                if row["status"] == "waiting" and database.clock() > deadline:
                    async with database.transaction(call.company_id) as tx:
                        is_withdrawn = await tool_call_store.withdraw(tx, row_id)
                    if is_withdrawn:
                        raise NotSent(f"The plugin {plugin.name} is down or busy.")
                await listener.wait(_POLL_SEC)
        raise PluginStopped
    finally:
        with suppress(*DATABASE_AWAY):
            async with database.transaction(call.company_id) as tx:
                await tool_call_store.remove(tx, row_id)
