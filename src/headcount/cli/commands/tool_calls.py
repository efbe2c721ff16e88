"""An agent's tools, calling one, and the record of calls."""

import json
from typing import Annotated

from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.client.matching import is_id, short_id
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, given, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import moment, state
from headcount.cli.session import Session

app = Commands()

_FOUND_BY_SHORT_ID = 1000


@app.add("granted")
def granted(
    cli: Session, agent: Annotated[str | None, argument("[AGENT]", "With an agent's token, leave it out.")] = None
) -> list[Json]:
    """The tools that an agent can call."""
    if agent is None and not cli.names.caller["agentId"]:
        raise Failure("Name an agent.")
    tools = list(cli.api.every(f"{cli.names.path('agent', agent) if agent else '/agents/me'}/tools"))
    columns: Columns = {
        "TOOL": lambda tool: tool["name"],
        "ACCESS": lambda tool: tool["access"],
        "DESCRIPTION": lambda tool: tool["description"],
    }
    cli.out.table(columns, tools, empty="No tools are granted.")
    return tools


@app.add("call")
def call(
    cli: Session,
    name: Annotated[str, argument("TOOL", "As `tool granted` names it.")],
    arguments: Annotated[str, argument("[JSON]", "Its arguments, @FILE, or - for stdin.")] = "{}",
    idempotency_key: inputs.IdempotencyKey = None,
) -> Json:
    """Call a tool, with a run's token. It waits up to 30 s, and exits with 1 if the call ended badly."""
    if not cli.names.caller["agentId"]:
        raise Failure("Only an agent calls tools, with its run's token.")
    body = given(name=name, arguments=inputs.json_object("JSON", arguments), idempotencyKey=idempotency_key)
    made: Json = cli.api.post(f"{cli.names.company_path}/tool-calls", body)
    cli.out.say(_ending(made) or "It is pending. End your run, and you will be woken with the result.")
    cli.exit_code = int(bool(made["finishedAt"]) and made["status"] != "succeeded")
    return made


@app.add("calls")
def list_calls(
    cli: Session,
    agent: Annotated[str | None, option("AGENT", "Only this agent's.")] = None,
    run: Annotated[str | None, option("RUN", "Only this run's.")] = None,
    status: Annotated[str | None, option("STATUS", "Such as denied, failed or unknown.")] = None,
    limit: inputs.Limit = 50,
    offset: inputs.Offset = 0,
) -> list[Json]:
    """Every call, refused ones included, newest first."""
    wanted = given(agentId=cli.names.id("agent", agent), runId=run and cli.names.run(run)["id"])
    calls = cli.page(f"{cli.names.company_path}/tool-calls", limit, offset, status=inputs.choice(status), **wanted)
    columns: Columns = {
        "CALL": lambda each: short_id(each["id"]),
        "TOOL": lambda each: each["name"],
        "AGENT": lambda each: each["agentName"],
        "STATUS": lambda each: state(each["status"]),
        "WHEN": lambda each: moment(each["createdAt"]),
    }
    cli.out.table(columns, calls, empty="No calls.")
    return calls


@app.add("result")
def result(cli: Session, typed: Annotated[str, argument("CALL", "Its id, or the start of a recent one's.")]) -> Json:
    """One call, with its arguments and result."""
    if not is_id(typed):
        recent = cli.api.get(f"{cli.names.company_path}/tool-calls", limit=_FOUND_BY_SHORT_ID)
        if len(found := [each["id"] for each in recent if each["id"].startswith(typed)]) != 1:
            raise Failure(f'{"More than one" if found else "No"} recent call starts with "{typed}". Give its whole id.')
        typed = found[0]
    made: Json = cli.api.get(f"/tool-calls/{typed}")
    cli.out.title(made["name"])
    cli.out.facts(
        {
            "Status": state(made["status"]),
            "Agent": made["agentName"],
            "Run": short_id(made["runId"]),
            "Issue": made["issueIdentifier"],
            "Called": moment(made["createdAt"]),
        }
    )
    cli.out.heading("Arguments")
    cli.out.say(json.dumps(made["arguments"], indent=2, ensure_ascii=False), lead="  ")
    if ending := _ending(made):
        cli.out.heading("Result")
        cli.out.say(ending, lead="  ")
    return made


def _ending(made: Json) -> str:
    if not made["result"]:
        return made["error"] or ""
    parts = [part.get("text", f"[{part['type']}, which --json shows]") for part in made["result"]["content"]]
    return "\n".join(parts) or json.dumps(made["result"].get("structuredContent", {}))
