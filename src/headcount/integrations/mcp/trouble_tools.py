"""Work that is stuck: an agent asks for help, and the board finds out why and sets it going again."""

from typing import Annotated, Literal

from headcount.base.http.routing import Who
from headcount.base.http.shapes import Input, JsonObject, Message
from headcount.base.money import format_dollars
from headcount.integrations.mcp import brief
from headcount.integrations.mcp.api import Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.task_tools import OnTask
from headcount.integrations.mcp.tool import Step, Toolbox, about, only

tool = Toolbox()


class Question(OnTask):
    message: Annotated[str, about("What you need, and what you tried.")]


@tool(Who.AGENT, "adds")
async def escalate(caller: Caller, arguments: Question) -> JsonObject:
    """Ask your manager for help with your task, then stop. If you were the one asked, pass it up a level."""
    found = await caller.api.post(f"/issues/{arguments.task}/escalate", {"message": arguments.message})
    asked = [found["askedAgentName"], "board" if found["withBoard"] else None]
    return {"task": arguments.task, "asked": [each for each in asked if each]}


@tool(Who.BOARD, "reads")
async def why(caller: Caller, arguments: OnTask) -> JsonObject:
    """What a task is waiting on, since when, and what would move it."""
    answer = await caller.api.get(f"/issues/{arguments.task}/why")
    return {
        **only(answer, "state", "reason", "message", "since", "until", "action"),
        "waitingOn": answer["waitingOn"] and answer["waitingOn"]["name"],
        "run": answer.get("runId"),
        **brief.handles(answer, answer["reason"]),
    }


class Verdict(Input):
    decision: Literal["continue", "stop"]
    task: Annotated[Step | None, about("One that is held for no_progress.")] = None
    chain: Annotated[Step | None, about("Instead, the chain that dashboard or why gives.")] = None


@tool(Who.BOARD, "changes")
async def continue_or_stop(caller: Caller, arguments: Verdict) -> JsonObject:
    """Decide on work that is held because it may be looping. Continue allows as many paid runs again. Stop cancels
    its runs, and moves the task or the chain's tasks to the backlog."""
    if bool(arguments.task) == bool(arguments.chain):
        raise Refusal("Give either task or chain.")
    if arguments.task:
        issue = await caller.api.post(f"/issues/{arguments.task}/{arguments.decision}")
        return {"task": issue["identifier"], "status": issue["status"]}
    chain = await caller.api.post(f"/chains/{arguments.chain}/{arguments.decision}", {})
    return only(chain, "runs", "allowance") | {"cost": format_dollars(chain["costMicros"])}


class OnEscalation(Input):
    escalation: Annotated[Step, about("From dashboard or why.")]
    comment: Annotated[Message | None, about("An answer, posted on each task that it holds up.")] = None


@tool(Who.BOARD, "changes")
async def retry_escalation(caller: Caller, arguments: OnEscalation) -> JsonObject:
    """Once the cause is fixed, let all that an escalation holds up run again."""
    found = await caller.api.post(f"/escalations/{arguments.escalation}/retry", {"comment": arguments.comment})
    return {"agent": found["agentName"], "retried": True}
