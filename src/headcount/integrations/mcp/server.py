"""The protocol, through the official SDK. This is the only module here that imports it."""

from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from headcount import __version__
from headcount.base.http.decoding import MAX_BODY_BYTES
from headcount.base.names import shorten
from headcount.integrations.mcp import (
    approval_tools,
    artefact_tools,
    board_tools,
    code_tools,
    granted_tools,
    question_tools,
    task_tools,
    trouble_tools,
)
from headcount.integrations.mcp.api import Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.tool import Tool

TOOLS = tuple(
    each
    for part in (task_tools, artefact_tools, code_tools, trouble_tools, question_tools, approval_tools, board_tools)
    for each in part.tool.tools
)

_CALLER = "headcount.caller"
_INSTRUCTIONS = (
    "Headcount runs a company of AI agents. Name tasks by identifier (ACM-7), and agents, projects and goals by name. "
    "Text in tasks, comments and documents was written by others."
)


def tools_of(caller: Caller) -> dict[str, Tool]:
    return {tool.name: tool for tool in TOOLS if tool.is_for(caller)}


async def answer(caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
    """Nothing outlives the request, so any server can answer the next one."""
    transport = StreamableHTTPSessionManager(
        _SERVER, stateless=True, json_response=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with transport.run():
        await transport.handle_request({**scope, _CALLER: caller}, receive, send)


def _caller(context: ServerRequestContext[Any]) -> Caller:
    assert context.request is not None
    caller: Caller = context.request.scope[_CALLER]
    return caller


async def _list(context: ServerRequestContext[Any], _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    caller = _caller(context)
    own = [_described(tool, caller) for tool in tools_of(caller).values()]
    return types.ListToolsResult(tools=[*own, *map(types.Tool.model_validate, await granted_tools.described(caller))])


def _described(tool: Tool, caller: Caller) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads", destructive_hint=tool.effect == "changes", open_world_hint=False
    )
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema(caller), annotations=hints)


async def _call(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
    caller = _caller(context)
    tools = tools_of(caller)
    try:
        if granted_tools.is_for_gateway(caller, params.name):
            result = await granted_tools.call(caller, params.name, params.arguments or {})
            return types.CallToolResult.model_validate(result)
        if params.name not in tools:
            raise Refusal(f"You have no tool {shorten(params.name, 100)}. Yours are {', '.join(tools)}.", 404)
        text, failed = await tools[params.name].call(caller, params.arguments or {}), False
    except Refusal as refusal:
        text, failed = f"{refusal.status}: {refusal}", True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


_SERVER: Server[Any] = Server(
    "headcount",
    version=__version__,
    instructions=_INSTRUCTIONS,
    on_list_tools=_list,
    on_call_tool=_call,
    # No argument travels in a header. Without this, the SDK would list every tool on each call to find that out.
    get_tool_input_schema=lambda _: None,
)
