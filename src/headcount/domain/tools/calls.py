"""A call's life in the database. It is `running` before anything is sent and never queued again, so it runs once."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden, TooManyRequests
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import JsonObject
from headcount.base.settings import Settings
from headcount.base.signals import TOOLS
from headcount.domain.activity.store import record
from headcount.domain.approvals import lifecycle
from headcount.domain.approvals import store as approvals
from headcount.domain.tools import call_store, credentials, grant_store, news, store
from headcount.domain.tools.credentials import Connection
from headcount.domain.tools.model import MAX_ARGUMENT_BYTES, MAX_UNFINISHED_PER_AGENT, CallStatus, NewToolCall, ToolCall
from headcount.domain.tools.proposal import draft_of
from headcount.runtimes.contract import SetupError

# After its time limit, for a server that is alive to record how the call ended.
LOST_AFTER = timedelta(seconds=30)
MAY_HAVE_RUN = "It may or may not have had its effect, and is not tried again. Check before you repeat it."


@dataclass(frozen=True)
class Claimed:
    call: ToolCall
    name_on_server: str
    connection: Connection


async def request(tx: Tx, new: NewToolCall) -> ToolCall:
    """A refusal by the grants is a call like any other, so that it stays on record."""
    agent_id, run_id, issue_id = tx.actor.agent_id, tx.actor.run_id, tx.actor.run_issue_id
    if not (agent_id and run_id):
        raise Forbidden("A tool is called from a run. Use the run's token, or check a task out.", code="run_required")
    if len(msgspec.json.encode(new.arguments)) > MAX_ARGUMENT_BYTES:
        raise invalid(["arguments"], f"must be at most {MAX_ARGUMENT_BYTES:,} bytes of JSON", "too_big")
    if earlier := await call_store.owed_like(tx, new):
        await call_store.update(tx, earlier, {"owed_to_run_id": run_id})
        return _recorded(tx, "repeated", await call_store.get(tx, earlier))
    values = new.given() | {"agent_id": agent_id, "run_id": run_id, "issue_id": issue_id}
    if not (tool := await grant_store.granted(tx, agent_id, new.name)):
        values |= {"status": "denied", "finished_at": tx.now, "server_id": await store.server_offering(tx, new.name)}
        values["error"] = f"You have no tool {new.name}. Only the board can grant one."
        return _recorded(tx, "denied", await call_store.get(tx, await call_store.insert(tx, values)))
    if await call_store.count_unfinished(tx, agent_id) >= MAX_UNFINISHED_PER_AGENT:
        raise TooManyRequests(f"You have {MAX_UNFINISHED_PER_AGENT} tool calls unfinished. Wait for one to end.")
    server = await store.get(tx, tool.server_id)
    values |= {"status": "queued", "server_id": server.id, "server_revision": server.revision}
    if tool.access == "approval":
        asker = {"requested_by_agent_id": agent_id, "origin_issue_id": issue_id}
        approval = await lifecycle.open_request(tx, "call_tool", draft_of(tool, new.arguments), **asker)
        await approvals.link(tx, approval.id, [issue_id] if issue_id else [])
        values |= {"status": "awaiting_approval", "approval_id": approval.id, "owed_to_run_id": run_id}
    tx.notify(TOOLS)
    return _recorded(tx, "requested", await call_store.get(tx, await call_store.insert(tx, values)))


async def obstacle(db: Reader, call: ToolCall) -> str | None:
    """Why a call that was asked for can no longer run."""
    facts = await call_store.circumstances(db, call.id)
    if call.server_id is None:
        return "Its tool server has been removed."
    if facts["is_repointed"]:
        return "Its tool server's address, command or credentials have changed since the call was made."
    if facts["agent_is_gone"]:
        return "Its agent was terminated, or the company archived."
    if facts["issue_is_cancelled"]:
        return "Its task was cancelled."
    if not (tool := await grant_store.granted(db, call.agent_id, call.name)):
        return "The agent no longer has this tool."
    if call.approval_id:
        return None
    if tool.access == "approval":
        return "This tool now needs the board's approval."
    was_left_waiting = facts["run_status"] == "succeeded" and facts["owed_to_run_id"]
    return None if facts["run_status"] == "running" or was_left_waiting else "Its run ended before it could start."


async def claim(tx: Tx, settings: Settings, call_id: UUID) -> Claimed | None:
    """Whoever gets it must make the call, once this transaction has committed."""
    if await call_store.step_due(tx, call_id) != "start":
        return None
    call = await call_store.get(tx, call_id)
    if why_not := await obstacle(tx, call):
        await finish(tx, call_id, "cancelled", error=f"The call was not made. {why_not}")
        return None
    tool = await grant_store.granted(tx, call.agent_id, call.name)
    assert tool
    try:
        connection = await credentials.open_for(tx, settings, tool.server_id, toolCallId=call_id)
    except SetupError as problem:
        await finish(tx, call_id, "failed", error=f"The call was not made. {problem}")
        return None
    lost_at = tx.now + timedelta(seconds=connection.server.timeout_sec) + LOST_AFTER
    await call_store.update(tx, call_id, {"status": "running", "started_at": tx.now, "lost_at": lost_at})
    return Claimed(_recorded(tx, "started", call), tool.name_on_server, connection)


async def finish(
    tx: Tx, call_id: UUID, status: CallStatus, *, result: JsonObject | None = None, error: str | None = None
) -> None:
    """The first ending stands."""
    if await call_store.is_finished(tx, call_id):
        return
    await call_store.update(tx, call_id, {"status": status, "result": result, "error": error, "finished_at": tx.now})
    _recorded(tx, status, await call_store.get(tx, call_id))
    tx.notify(call_id)
    await news.wake_if_due(tx, call_id)


async def give_up_if_lost(tx: Tx, call_id: UUID) -> None:
    if await call_store.step_due(tx, call_id) == "give_up":
        await finish(tx, call_id, "unknown", error=f"Headcount stopped during the call. {MAY_HAVE_RUN}")


def _recorded(tx: Tx, what: str, call: ToolCall) -> ToolCall:
    """Without arguments or result, since every agent can read the log."""
    links = {"issue_id": call.issue_id, "agent_id": call.agent_id, "run_id": call.run_id}
    record(tx, f"tool_call.{what}", "tool_call", call.id, {"name": call.name, "serverId": call.server_id}, **links)
    return call
