"""A tool call that needs approval. Approving only queues it: the call is made outside the decision's transaction."""

from headcount.base.database import Reader, Tx
from headcount.base.errors import Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.base.signals import TOOLS
from headcount.domain.approvals import store as approvals
from headcount.domain.approvals.model import Approval, Draft
from headcount.domain.tools import call_store, calls
from headcount.domain.tools.model import CallStatus

_ENDINGS: dict[str, tuple[CallStatus, str]] = {
    "rejected": ("rejected", "The board rejected the call, so it was not made. Do not ask for the same again."),
    "expired": ("expired", "The call was not made."),
    "cancelled": ("cancelled", "The request was cancelled, so the call was not made."),
}


async def draft(_tx: Tx, _payload: JsonObject, _earlier: Approval | None) -> Draft:
    raise Unprocessable("Call the tool itself. If it needs approval, the board is asked for you.")


async def refresh(db: Reader, approval: Approval) -> None:
    if why_not := await calls.obstacle(db, await call_store.of_approval(db, approval.id)):
        approval.out_of_date = f"{why_not} Reject this request."


async def carry_out(tx: Tx, approval: Approval, _command: JsonObject) -> None:
    await call_store.update(tx, (await call_store.of_approval(tx, approval.id)).id, {"status": "queued"})
    tx.notify(TOOLS)


async def drop(tx: Tx, approval: Approval) -> None:
    ended, call = await approvals.get(tx, approval.id), await call_store.of_approval(tx, approval.id)
    status, words = _ENDINGS[ended.status]
    await calls.finish(tx, call.id, status, error=f"{words} {ended.decision_note or ''}".strip())
