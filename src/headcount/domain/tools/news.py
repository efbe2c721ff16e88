"""How an agent hears the end of a call: in the reply if it is still waiting, and otherwise by a wake. Never both."""

from uuid import UUID

import msgspec

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.domain.runs.model import WakeRequest
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wake_store import Again
from headcount.domain.runs.wakes import wake
from headcount.domain.tools import call_store
from headcount.domain.tools.model import ToolCall

MAX_RESULT_CHARS_IN_A_WAKE = 8000
_MAX_ARGUMENT_CHARS_IN_A_WAKE = 1000


async def reply(tx: Tx, call_id: UUID, run_id: UUID) -> ToolCall:
    """The call as the waiting run is about to be told. If it is unfinished, its end is owed from now on."""
    call = await call_store.get(tx, call_id)
    if await call_store.is_running(tx, run_id):
        await call_store.update(tx, call_id, {"owed_to_run_id": None if call.finished_at else run_id})
    return call


async def wake_if_due(tx: Tx, call_id: UUID) -> None:
    """Not while the run that asked goes on, since that may still fetch the result by repeating the call."""
    if await call_store.step_due(tx, call_id) != "wake":
        return
    with tx.acting_as(SYSTEM):
        call = await call_store.get(tx, call_id)
        await call_store.update(tx, call_id, {"owed_to_run_id": None})
        payload = {
            "toolCallId": call.id,
            "name": call.name,
            "arguments": _cut(msgspec.json.encode(call.arguments).decode(), _MAX_ARGUMENT_CHARS_IN_A_WAKE, call),
            "status": call.status,
            "error": call.error,
            "result": call.result and _cut(_text_of(call), MAX_RESULT_CHARS_IN_A_WAKE, call),
        }
        request = WakeRequest(source="automation", trigger_detail="system", payload=payload)
        # What a person has just decided on is no loop.
        again = Again(free=bool(call.approval_id) and call.status not in ("expired", "cancelled"))
        await wake(
            tx, call.agent_id, call.issue_id, Reason.TOOL_CALL_ENDED, request=request, cause=call.run_id, again=again
        )


def _text_of(call: ToolCall) -> str:
    assert call.result
    parts = [part.get("text", f"[{part['type']}: GET /api/tool-calls/{call.id}]") for part in call.result["content"]]
    return "\n".join(parts) or msgspec.json.encode(call.result.get("structuredContent", {})).decode()


def _cut(text: str, limit: int, call: ToolCall) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[Cut short. GET /api/tool-calls/{call.id} has all of it.]"
