"""docs/routes.md, as the route table has it. `scripts/route-list` writes it."""

import inspect
from pathlib import Path

from headcount.base.http.routing import Who
from headcount.server.routes import ROUTES

PAGE = Path(__file__).parents[2] / "docs" / "routes.md"

_INTRODUCTION = """\
# Routes

<!-- Written by scripts/route-list. Do not edit. -->

Every route under `/api`. `GET /api/openapi.json` has their fields, [the API](api.md) has their conventions and the
WebSocket, and [switching from Paperclip](switching.md#differences) has where they differ from Paperclip's. Outside
`/api` are [MCP](mcp.md), the [model gateway](gateway.md) and [metrics](observability.md).

**Who** names the least [role](people.md#roles) that a person needs, and says whether the company's agents may call the
route too. An agent may also need a [permission](approvals.md#permissions).
"""


def who(route):
    person = {"person": "any person", "instance_owner": "owner of the server"}.get(route.role, route.role)
    callers = {Who.PUBLIC: "anyone", Who.CALLER: "any token", Who.AGENT: "agents", Who.MEMBER: f"{person}, agents"}
    return callers.get(route.who, person)


def route_list():
    lines = [_INTRODUCTION]
    for tag in dict.fromkeys(route.tag for route in ROUTES):
        lines += [f"## {tag}", "", "| Route | Who | What it does |", "|---|---|---|"]
        lines += [f"| `{each}` | {who(each)} | {inspect.getdoc(each.handler)} |" for each in ROUTES if each.tag == tag]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(route_list())
