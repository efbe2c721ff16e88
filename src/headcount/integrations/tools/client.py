"""One MCP session with a tool server, through the official SDK. It is heavy, so this is loaded by `loading.py`."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from mcp import Client, MCPError, types

from headcount import __version__
from headcount.base.http.shapes import JsonObject
from headcount.base.settings import Settings
from headcount.domain.tools.credentials import Connection
from headcount.domain.tools.model import MAX_TOOLS_PER_SERVER, OfferedTool
from headcount.integrations.tools import outcome, stdio, streamable_http
from headcount.integrations.tools.outcome import Outcome
from headcount.integrations.tools.trouble import Trouble
from headcount.runtimes.supervisor.masking import Masker

_MAX_PAGES = 100
_SHOWN_STDERR_CHARS = 600
# With these, a server says that it did not take the request.
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)

# The SDK logs what a server sent, which may quote a secret. What matters is in the outcome.
for _name in ("mcp.client", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


async def list_tools(connection: Connection, settings: Settings) -> list[OfferedTool] | str:
    """Or why there are none."""
    trouble, masker = Trouble(), Masker(connection.hidden)
    found: list[OfferedTool] = []
    cursor, is_complete = None, False
    try:
        async with _session(connection, settings, trouble) as client:
            for _ in range(_MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                found += [_offered(outcome.masked(_plain(tool), masker)) for tool in page.tools]
                if not (cursor := page.next_cursor) or len(found) > MAX_TOOLS_PER_SERVER:
                    break
            is_complete = True
    except Exception as error:
        if not is_complete:
            # Only the board reads this. A piece that is not the last is masked up to where a secret could begin.
            said = masker.feed(trouble.stderr.decode(errors="replace")).strip()[-_SHOWN_STDERR_CHARS:]
            return outcome.safe_words(f"{_cause(error, connection, trouble)} {said}".strip(), connection.hidden)
    return found


async def call_tool(connection: Connection, settings: Settings, name: str, arguments: JsonObject) -> Outcome:
    trouble, hidden = Trouble(), connection.hidden
    is_sent, result = False, None
    try:
        async with _session(connection, settings, trouble) as client:
            is_sent = True
            result = _plain(await client.call_tool(name, arguments))
    except Exception as error:
        # Trouble in saying goodbye does not undo an answer.
        if result is None:
            cause, first = _cause(error, connection, trouble), _first(error)
            is_refused = isinstance(first, MCPError) and first.code in _REFUSALS
            return outcome.unknown(cause, hidden) if is_sent and not is_refused else outcome.not_sent(cause, hidden)
    assert result is not None
    return outcome.answered(result, hidden)


@asynccontextmanager
async def _session(connection: Connection, settings: Settings, trouble: Trouble) -> AsyncIterator[Client]:
    streams = stdio.streams if connection.server.transport == "stdio" else streamable_http.streams
    client = Client(
        streams(connection, settings, trouble),
        client_info=types.Implementation(name="headcount", version=__version__),
        validate_tool_results=False,
        cache=None,
    )
    with anyio.fail_after(connection.server.timeout_sec):
        async with client:
            yield client


def _plain(model: types.Tool | types.CallToolResult) -> JsonObject:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _offered(tool: JsonObject) -> OfferedTool:
    return OfferedTool(tool["name"], tool.get("description", ""), tool["inputSchema"], tool.get("annotations", {}))


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _cause(error: Exception, connection: Connection, trouble: Trouble) -> str:
    first, server = _first(error), connection.server
    if isinstance(first, TimeoutError):
        return f"The tool server {server.name} did not answer in {server.timeout_sec} s."
    # Other errors' words are left out, since they could quote a header.
    said = first.message if isinstance(first, MCPError) else type(first).__name__
    is_its_own = isinstance(first, MCPError) and first.code == types.INVALID_PARAMS
    words = trouble.cause if trouble.cause and not is_its_own else said
    return f"The tool server {server.name} failed. {words.rstrip('.')}."
