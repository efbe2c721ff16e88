"""The tools of a company's own servers, as an agent gets them beside Headcount's."""

from headcount.base.http.shapes import JsonObject
from headcount.domain.tools.catalogue import SEPARATOR
from headcount.integrations.mcp.caller import Caller

_NEEDS_APPROVAL = "Each call waits for the board's approval."
_PENDING = (
    "Pending: {state}. Do what else you can, then end your run and leave the task's status as it is. You will be woken "
    "with the result. The same call again only waits for this one, and never runs it twice. Call id: {id}"
)


def is_for_gateway(caller: Caller, name: str) -> bool:
    return bool(caller.agent_id) and SEPARATOR in name


async def described(caller: Caller) -> list[JsonObject]:
    return [
        {
            "name": tool["name"],
            "description": f"{tool['description']} {_NEEDS_APPROVAL * (tool['access'] == 'approval')}".strip(),
            "inputSchema": tool["inputSchema"],
            "annotations": tool["annotations"] or None,
        }
        for tool in (await caller.every("/agents/me/tools") if caller.agent_id else [])
    ]


async def call(caller: Caller, name: str, arguments: JsonObject) -> JsonObject:
    """MCP's result. A pending call is no error, or a model would try something else in its place."""
    made = await caller.api.post(f"{await caller.company()}/tool-calls", {"name": name, "arguments": arguments})
    state = "this call needs the board's approval" if made["status"] == "awaiting_approval" else "it is still under way"
    result: JsonObject = made["result"] or {
        "content": [_text(made["error"] or _PENDING.format(state=state, id=made["id"]))],
        "isError": bool(made["error"]),
    }
    result["content"] += [_text(f"Warning: {warning}") for warning in caller.api.warnings]
    return result


def _text(text: str) -> JsonObject:
    return {"type": "text", "text": text}
