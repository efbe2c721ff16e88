"""What the board is shown of a call that needs its approval."""

import json

from headcount.base.http.shapes import JsonObject
from headcount.domain.activity.model import Difference
from headcount.domain.approvals.model import Draft
from headcount.domain.tools.model import GrantedTool


def draft_of(tool: GrantedTool, arguments: JsonObject) -> Draft:
    payload = {
        "serverId": tool.server_id,
        "server": tool.server_name,
        "tool": tool.name_on_server,
        "arguments": arguments,
    }
    changes = [Difference("arguments", None, _spelled_out(arguments))]
    return Draft(f"Call {tool.name_on_server} on {tool.server_name}", payload, changes=changes)


def _spelled_out(arguments: JsonObject) -> str:
    """As text, since a browser rounds long numbers. What has no width or turns the text around is escaped."""
    text = json.dumps(arguments, indent=2, ensure_ascii=False)
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)
