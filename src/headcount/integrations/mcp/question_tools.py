"""Questions for people: an agent asks, and the board's assistant reads them and passes on the answer."""

from typing import Annotated, Literal

from headcount.base.http.routing import Who
from headcount.base.http.shapes import JsonObject
from headcount.integrations.mcp.api import Refusal
from headcount.integrations.mcp.caller import Caller
from headcount.integrations.mcp.task_tools import OnTask
from headcount.integrations.mcp.tool import Step, Toolbox, about, given, only

tool = Toolbox()


class Asking(OnTask):
    question: str
    options: list[str] = []
    pick: Annotated[Literal["one", "many", "tasks"], about("tasks: those picked become subtasks.")] = "one"
    document: Annotated[Step | None, about("Key of one to approve.")] = None


@tool(Who.AGENT, "adds")
async def ask_person(caller: Caller, arguments: Asking) -> JsonObject:
    """Ask the board for a yes or no, or to pick from options, then stop. The answer wakes you."""
    path = f"/issues/{arguments.task}"
    body = _question(arguments)
    if arguments.document:
        if "prompt" not in body["payload"]:
            raise Refusal("A document goes with a yes or no, or with pick: many.")
        document = await caller.api.get(f"{path}/documents/{arguments.document}")
        target = {"type": "issue_document", "key": document["key"], "revisionId": document["latestRevisionId"]}
        body["payload"]["target"] = target
    body["payload"]["version"] = 1
    return {"question": (await caller.api.post(f"{path}/interactions", body))["id"]}


def _question(arguments: Asking) -> JsonObject:
    prompt = arguments.question
    options = [{"id": str(number), "label": label} for number, label in enumerate(arguments.options, 1)]
    if not options:
        return {"kind": "request_confirmation", "payload": {"prompt": prompt}}
    if arguments.pick == "many":
        return {"kind": "request_checkbox_confirmation", "payload": {"prompt": prompt, "options": options}}
    if arguments.pick == "tasks":
        tasks = [{"clientKey": option["id"], "title": option["label"]} for option in options]
        return {"kind": "suggest_tasks", "summary": prompt, "payload": {"tasks": tasks}}
    choice = {"id": "1", "prompt": prompt, "selectionMode": "single", "required": True, "options": options}
    return {"kind": "ask_user_questions", "payload": {"questions": [choice]}}


@tool(Who.BOARD, "reads")
async def read_questions(caller: Caller, arguments: OnTask) -> list[JsonObject]:
    """A task's open questions for a person, with their options."""
    return [
        {"question": each["id"], "by": each["askerName"], **only(each, "kind", "title", "summary", "payload")}
        for each in await caller.api.get(f"/issues/{arguments.task}/interactions", status="pending")
    ]


class Answering(OnTask):
    question: Annotated[Step, about("From read_questions.")]
    decision: Annotated[Literal["accept", "reject", "respond", "cancel"], about("respond for ask_user_questions.")]
    selected: Annotated[list[str] | None, about("To accept only some: option ids, or tasks' clientKeys.")] = None
    answers: Annotated[list[JsonObject] | None, about("To respond: each {questionId, optionIds, otherText}.")] = None
    reason: Annotated[str | None, about("To reject or cancel.")] = None


@tool(Who.BOARD, "changes")
async def answer_question(caller: Caller, arguments: Answering) -> JsonObject:
    """Give the person's answer to an agent's question, which wakes the agent. Accepted tasks are created."""
    path = f"/issues/{arguments.task}/interactions/{arguments.question}"
    body = given(answers=arguments.answers, reason=arguments.reason)
    if arguments.selected is not None:
        are_tasks = (await caller.api.get(path))["kind"] == "suggest_tasks"
        body["selectedClientKeys" if are_tasks else "selectedOptionIds"] = arguments.selected
    return only(await caller.api.post(f"{path}/{arguments.decision}", body), "status", "answer")
