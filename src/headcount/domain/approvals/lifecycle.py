"""Opening a request and changing its status. Whatever ends one goes through here, so its asker always hears of it."""

from datetime import timedelta
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.base.signals import RUNS
from headcount.domain.activity.store import record
from headcount.domain.approvals import store
from headcount.domain.approvals.model import Approval, ApprovalType, Draft, Status
from headcount.domain.companies import store as companies
from headcount.domain.runs.model import WakeRequest
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import wake

_ISSUES_IN_A_WAKE = 50


def columns_of(draft: Draft) -> dict[str, object]:
    kept = ("payload", "command", "changes", "agent_id", "needs_instance_owner")
    return {"title": shorten(" ".join(draft.title.split()), 200), **{name: getattr(draft, name) for name in kept}}


async def as_pending(tx: Tx, draft: Draft) -> dict[str, object]:
    usual = tx.now + timedelta(days=(await companies.get(tx, tx.company_id)).approval_expiry_days)
    undecided = dict.fromkeys(("decision_note", "decided_by_user_id", "decided_at"))
    return columns_of(draft) | undecided | {"status": "pending", "expires_at": min(draft.expires_at or usual, usual)}


async def open_request(tx: Tx, kind: ApprovalType, draft: Draft, **columns: object) -> Approval:
    approval = await store.get(tx, await store.insert(tx, await as_pending(tx, draft) | {"type": kind} | columns))
    announce(tx, "created", approval)
    return approval


async def set_status(tx: Tx, approval: Approval, status: Status, note: str | None) -> None:
    values: dict[str, object] = {"status": status, "decision_note": note, "decided_by_user_id": tx.actor.user_id}
    values |= {"decided_at": tx.now} | ({} if status == "revision_requested" else {"command": None})
    await store.update(tx, approval.id, values)
    announce(tx, status, approval, decisionNote=note, revision=approval.revision)
    # The asker of a tool call hears once, when the call has ended.
    if approval.type != "call_tool":
        await tell_asker(tx, approval, Reason(f"approval_{status}"), {"approvalStatus": status, "decisionNote": note})
    tx.notify(RUNS)


async def end_for_incident(tx: Tx, incident_id: UUID, status: Status, note: str | None) -> None:
    for approval in await store.open_where(tx, "incident_id", incident_id):
        await set_status(tx, approval, status, note)


async def tell_asker(tx: Tx, approval: Approval, reason: Reason, news: JsonObject) -> None:
    if (asker_id := approval.requested_by_agent_id) in (None, tx.actor.agent_id):
        return
    assert asker_id
    about: JsonObject = {
        "approvalId": approval.id,
        "approvalStatus": approval.status,
        "type": approval.type,
        "title": approval.title,
    }
    about |= {"agentId": approval.agent_id, "issueIds": approval.issue_ids[:_ISSUES_IN_A_WAKE]}
    request = WakeRequest(source="automation", trigger_detail="system", payload=about | news)
    await wake(tx, asker_id, approval.origin_issue_id, reason, request=request)


def announce(tx: Tx, what: str, approval: Approval, **details: object) -> None:
    details |= {"title": approval.title, "type": approval.type}
    links = {"issue_id": approval.origin_issue_id, "agent_id": approval.requested_by_agent_id}
    record(tx, f"approval.{what}", "approval", approval.id, details, **links)
