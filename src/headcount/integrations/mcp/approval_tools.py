"""Approvals: an agent proposes, and the board's assistant reads the request and passes on the decision."""

from typing import Annotated, Literal

from headcount.base.http.routing import Who
from headcount.base.http.shapes import Input, JsonObject
from headcount.domain.approvals.model import AskableType
from headcount.integrations.mcp.api import Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.tool import Paged, Step, Toolbox, about, given, only

tool = Toolbox()


class Proposal(Input):
    type: AskableType
    payload: JsonObject
    revises: Step | None = None


@tool(Who.AGENT, "adds")
async def ask_approval(caller: Caller, arguments: Proposal) -> JsonObject:
    """Propose to the board, then stop. See the skill."""
    payload = dict(arguments.payload)
    for field in ("agentId", "reportsTo"):
        if isinstance(named := payload.get(field), str):
            payload[field] = await caller.id_of("agent", named)
    if not arguments.revises:
        path, body = f"{await caller.company()}/approvals", {"type": arguments.type, "payload": payload}
    elif (await caller.api.get(f"/approvals/{arguments.revises}"))["type"] == arguments.type:
        path, body = f"/approvals/{arguments.revises}/resubmit", {"payload": payload}
    else:
        raise Refusal("A revision cannot change the type. Leave out `revises` to make a new request.")
    approval = await caller.api.post(path, body)
    return {"approval": approval["id"], **only(approval, "title", "status")}


@tool(Who.BOARD, "reads")
async def list_approvals(caller: Caller, arguments: Paged) -> list[JsonObject]:
    """The requests that await the board, each with exactly what approving it would change."""
    page = {"limit": arguments.limit, "offset": arguments.offset}
    return [
        {"approval": each["id"], "by": each["requestedByName"]}
        | only(each, "type", "title", "revision", "payload", "changes", "expiresAt")
        for each in await caller.api.get(f"{await caller.company()}/approvals", status="pending", **page)
    ]


class Decision(Input):
    approval: Step
    revision: Annotated[int, about("From list_approvals, so that only what the person saw is decided.")]
    decision: Literal["approve", "reject", "request-revision"]
    note: str | None = None


@tool(Who.BOARD, "changes")
async def decide_approval(caller: Caller, arguments: Decision) -> JsonObject:
    """Give the person's decision on a request. Approving carries it out. The asker is woken with the note."""
    body = given(decisionNote=arguments.note, revision=arguments.revision)
    return only(await caller.api.post(f"/approvals/{arguments.approval}/{arguments.decision}", body), "title", "status")
