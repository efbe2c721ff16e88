"""The tools that a server offers are kept here, so that listing them starts no process and calls nobody."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.errors import Unprocessable
from headcount.base.names import shorten
from headcount.domain.activity.store import record
from headcount.domain.tools import grant_store, store
from headcount.domain.tools.model import MAX_TOOLS_PER_SERVER, OfferedTool, ToolServer

# None of Headcount's own tools has this in its name.
SEPARATOR = "__"
# Model APIs take 64 characters, and the longest that a client puts in front is this.
MAX_NAME_CHARS = 64 - len("mcp__headcount__")
MAX_DESCRIPTION_CHARS = 4000
MAX_SCHEMA_BYTES = 50_000

_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_NAMED_IN_THE_LOG = 20


def name_for_agents(server: str, tool: str) -> str:
    """It depends on nothing else, so it stays the same whatever other tools come and go."""
    whole = f"{server}{SEPARATOR}{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    if plain == whole and len(whole) <= MAX_NAME_CHARS:
        return whole
    return f"{plain[: MAX_NAME_CHARS - 9]}_{hashlib.sha256(tool.encode()).hexdigest()[:8]}"


async def replace_all(tx: Tx, server: ToolServer, offered: Sequence[OfferedTool]) -> ToolServer:
    """A tool that a model's API would refuse is left out, since it would fail every request of its agents."""
    usable: dict[str, OfferedTool] = {}
    left_out = []
    for tool in offered:
        name = name_for_agents(server.name, tool.name)
        if flaw := _flaw(tool, name, usable):
            left_out.append(f"{shorten(tool.name, 60)} ({flaw})")
        else:
            hints = {hint: value for hint in _HINTS if isinstance(value := tool.annotations.get(hint), bool)}
            description = shorten(tool.description, MAX_DESCRIPTION_CHARS)
            usable[name] = replace(tool, description=description, annotations=hints)
    before, after = await store.tool_names(tx, server.id), {tool.name for tool in usable.values()}
    await store.replace_tools(tx, server.id, usable, added_are_new=await grant_store.is_granted_whole(tx, server.id))
    error = shorten(f"Left out: {', '.join(left_out)}.", 1000) if left_out else None
    await store.update(tx, server.id, {"refreshed_at": tx.now, "refresh_error": error})
    added, removed = (sorted(names)[:_NAMED_IN_THE_LOG] for names in (after - before, before - after))
    return await _recorded(tx, "refreshed", server.id, toolCount=len(after), added=added, removed=removed)


def _flaw(tool: OfferedTool, name: str, usable: Collection[str]) -> str | None:
    if not 1 <= len(tool.name) <= 200:
        return "its name must have 1 to 200 characters"
    if name in usable:
        return "another tool has its name"
    if tool.input_schema.get("type") != "object":
        return "its arguments are not an object"
    if len(msgspec.json.encode(tool.input_schema)) > MAX_SCHEMA_BYTES:
        return f"its schema is over {MAX_SCHEMA_BYTES:,} bytes"
    return f"the limit is {MAX_TOOLS_PER_SERVER} tools" if len(usable) >= MAX_TOOLS_PER_SERVER else None


async def note_failure(tx: Tx, server_id: UUID, error: str) -> ToolServer:
    """The tools that were known stay."""
    await store.update(tx, server_id, {"refresh_error": error})
    return await _recorded(tx, "refresh_failed", server_id)


async def accept(tx: Tx, server_id: UUID, tools: Collection[str]) -> ToolServer:
    await require_offered(tx, server_id, "tools", tools)
    await store.accept(tx, server_id, tools)
    return await _recorded(tx, "tools_accepted", server_id, tools=sorted(tools)[:_NAMED_IN_THE_LOG])


async def require_offered(db: Reader, server_id: UUID, field: str, tools: Collection[str]) -> None:
    if missing := set(tools) - await store.tool_names(db, server_id):
        message = f"{field}: this server has no tool {min(missing)!r}. If it was just added, refresh the server."
        raise Unprocessable(message, code="unknown_reference")


async def _recorded(tx: Tx, what: str, server_id: UUID, **details: object) -> ToolServer:
    server = await store.get(tx, server_id)
    record(tx, f"tool_server.{what}", "tool_server", server_id, {"name": server.name, **details})
    return server
