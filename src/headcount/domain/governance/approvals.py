"""An agent proposes, a person decides, and what was shown is done once, in the transaction of that decision."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from uuid import UUID

import msgspec

from headcount.base.clock import timestamp
from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Forbidden, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.base.references import require_known
from headcount.base.signals import RUNS
from headcount.domain.agents.checks import employee_named_in
from headcount.domain.approvals import lifecycle, model, store
from headcount.domain.approvals.model import Approval, ApprovalComment, ApprovalType, Decision, Draft, Status
from headcount.domain.governance import agent_changes, budget_requests, hiring, strategies, tool_requests
from headcount.domain.issues.requests import issue_at_hand
from headcount.domain.runs.reasons import Reason


async def _nothing(*_: object) -> None:
    pass


async def _free_form(_tx: Tx, payload: JsonObject, _earlier: Approval | None) -> Draft:
    return Draft(strategies.title_in(payload, "A request"), payload)


@dataclass(frozen=True)
class Kind:
    # Validates a payload with the asker's rights. It is given the request that it revises, if any.
    draft: Callable[[Tx, JsonObject, Approval | None], Awaitable[Draft]]
    carry_out: Callable[[Tx, Approval, JsonObject], Awaitable[None]] = _nothing
    # For every other ending.
    drop: Callable[[Tx, Approval], Awaitable[None]] = _nothing
    # Brings what an open request shows up to date.
    refresh: Callable[[Reader, Approval], Awaitable[None]] = _nothing


KINDS: dict[ApprovalType, Kind] = {
    "hire_agent": Kind(hiring.draft, hiring.carry_out, hiring.drop, hiring.refresh),
    "approve_ceo_strategy": Kind(strategies.draft, strategies.carry_out, strategies.drop, strategies.refresh),
    "change_org": Kind(agent_changes.draft_org_change, agent_changes.carry_out, refresh=agent_changes.refresh),
    "change_agent": Kind(agent_changes.draft_agent_change, agent_changes.carry_out, refresh=agent_changes.refresh),
    "budget_override_required": Kind(
        budget_requests.draft, budget_requests.carry_out, budget_requests.drop, budget_requests.refresh
    ),
    "request_board_approval": Kind(_free_form),
    "call_tool": Kind(tool_requests.draft, tool_requests.carry_out, tool_requests.drop, tool_requests.refresh),
}


async def shown(db: Reader, approval: Approval) -> Approval:
    if approval.is_open:
        await KINDS[approval.type].refresh(db, approval)
    return store.as_seen_by(db, approval)


async def read(db: Reader, approval_id: UUID) -> Approval:
    return await shown(db, await store.get(db, approval_id))


async def request(tx: Tx, new: model.NewApproval) -> Approval:
    actor, asker_id = tx.actor, new.requested_by_agent_id or tx.actor.agent_id
    if actor.agent_id not in (None, asker_id):
        raise Forbidden("An agent can ask only in its own name.")
    if asker_id:
        await employee_named_in(tx, "requestedByAgentId", asker_id)
    if await store.count_open_of_actor(tx) >= model.MAX_OPEN_PER_ASKER:
        raise Unprocessable(f"You have {model.MAX_OPEN_PER_ASKER} requests open. Wait for a decision, or cancel one.")
    await require_known(tx, "issueIds", "issues", new.issue_ids)
    draft = await _draft(tx, new.type, new.payload, None)
    at_hand = await issue_at_hand(tx) if actor.agent_id else None
    is_strategy = new.type == "approve_ceo_strategy"
    origin = at_hand or (None if is_strategy else next(iter(new.issue_ids), None))
    asker = {"requested_by_agent_id": asker_id, "requested_by_user_id": actor.user_id, "origin_issue_id": origin}
    approval = await lifecycle.open_request(tx, new.type, draft, **asker)
    planned = await strategies.made_so_far(tx, actor.agent_id, origin) if is_strategy and actor.agent_id else []
    await _link(tx, approval, {*new.issue_ids, *planned, *filter(None, [origin])}, holds=draft.needs_board)
    if not draft.needs_board:
        await _approve(tx, await read(tx, approval.id), "The company's settings need no approval for this.")
    return await read(tx, approval.id)


async def _draft(tx: Tx, kind: ApprovalType, payload: JsonObject, earlier: Approval | None) -> Draft:
    if len(msgspec.json.encode(payload)) > model.MAX_PAYLOAD_BYTES:
        raise invalid(["payload"], f"must be at most {model.MAX_PAYLOAD_BYTES:,} bytes of JSON", "too_big")
    return await KINDS[kind].draft(tx, payload, earlier)


async def decide(tx: Tx, approval_id: UUID, status: Status, decision: Decision) -> Approval:
    """The same decision again changes nothing, so of two people who approve at once, one does."""
    approval, note = await read(tx, approval_id), decision.decision_note or None
    if decision.revision not in (None, approval.revision):
        raise Conflict("This request has changed since you looked at it. Look again.", code="stale_revision")
    if approval.status == status:
        return approval
    _require_open(tx, approval)
    if status == "approved":
        if approval.out_of_date:
            raise Conflict(approval.out_of_date, code="stale_approval")
        if approval.needs_instance_owner:
            tx.actor.require_instance_owner("approve this, because it sets what executes on the server's machine")
        await _approve(tx, approval, note)
    elif status != "revision_requested":
        await end(tx, approval, status, note)
    elif approval.type == "call_tool":
        raise Conflict("A call's arguments cannot be revised. Reject it with a note, and the agent can call again.")
    elif approval.incident_id:
        raise Conflict("Nobody asked for this: the budget did. Answer its incident with another amount instead.")
    else:
        await lifecycle.set_status(tx, approval, status, note)
    return await read(tx, approval_id)


async def _approve(tx: Tx, approval: Approval, note: str | None) -> None:
    command = await store.command_of(tx, approval.id)
    await _close(tx, approval, "approved", note)
    await KINDS[approval.type].carry_out(tx, approval, command)
    if command.get("terminate") and approval.agent_id:
        await end_those_of(tx, approval.agent_id, "The agent was terminated.")


async def end(tx: Tx, approval: Approval, status: Status, note: str | None) -> None:
    await _close(tx, approval, status, note)
    await KINDS[approval.type].drop(tx, approval)


async def _close(tx: Tx, approval: Approval, status: Status, note: str | None) -> None:
    """What was decided on is kept as it was shown."""
    await store.update(tx, approval.id, {name: getattr(approval, name) for name in ("title", "payload", "changes")})
    await lifecycle.set_status(tx, approval, status, note)


async def resubmit(tx: Tx, approval_id: UUID, again: model.Resubmission) -> Approval:
    approval = await _own(tx, approval_id, "resubmit")
    if approval.status != "revision_requested":
        raise Unprocessable(f"Only a request whose revision was asked for can be resubmitted. This is {_is(approval)}.")
    payload = again.payload
    if payload is None:
        stored = (await store.command_of(tx, approval_id)).get("patch")
        payload = approval.payload | ({"changes": stored} if approval.type == "change_agent" else {})
    draft = await _draft(tx, approval.type, msgspec.to_builtins(payload), approval)
    await store.update(tx, approval_id, await lifecycle.as_pending(tx, draft) | {"revision": approval.revision + 1})
    lifecycle.announce(tx, "resubmitted", revised := await read(tx, approval_id))
    return revised


async def cancel(tx: Tx, approval_id: UUID, decision: Decision) -> Approval:
    if (approval := await _own(tx, approval_id, "cancel")).status != "cancelled":
        _require_open(tx, approval)
        await end(tx, approval, "cancelled", decision.decision_note)
    return await read(tx, approval_id)


async def expire(tx: Tx, approval_id: UUID) -> None:
    approval = await read(tx, approval_id)
    if approval.is_open and _is_overdue(tx, approval):
        await end(tx, approval, "expired", "Nobody decided on it in time.")


async def end_those_of(tx: Tx, agent_id: UUID, why: str) -> None:
    """Before an agent goes: what it has asked for, and what has been asked about it."""
    for approval in await store.open_where(tx, "agent_id", agent_id):
        await _close(tx, await shown(tx, approval), "rejected" if approval.type == "hire_agent" else "cancelled", why)
    for approval in await store.open_where(tx, "requested_by_agent_id", agent_id):
        await end(tx, await shown(tx, approval), "cancelled", why)


async def comment(tx: Tx, approval_id: UUID, body: str) -> ApprovalComment:
    approval = await store.get(tx, approval_id)
    said = await store.add_comment(tx, approval_id, body)
    lifecycle.announce(tx, "comment_added", approval, commentId=said.id)
    if approval.is_open and tx.actor.user_id:
        news = {"comment": shorten(body, 4000), "commentBy": said.author_name}
        await lifecycle.tell_asker(tx, approval, Reason.APPROVAL_COMMENTED, news)
    return said


async def link(tx: Tx, issue_id: UUID, approval_id: UUID) -> None:
    await require_known(tx, "approvalId", "approvals", [approval_id])
    approval = await _own(tx, approval_id, "link")
    if issue_id not in approval.issue_ids:
        await _link(tx, approval, [issue_id], holds=approval.is_open)
        await _note_link(tx, approval, "linked", issue_id)


async def unlink(tx: Tx, issue_id: UUID, approval_id: UUID) -> None:
    approval = await _own(tx, approval_id, "unlink")
    if approval.type == "approve_ceo_strategy" and approval.is_open and not tx.actor.has_role("admin"):
        raise Forbidden("Only the board can take work out from under a strategy that it has not decided on.")
    if issue_id in approval.issue_ids:
        await store.unlink(tx, approval_id, issue_id)
        await _note_link(tx, approval, "unlinked", issue_id)


async def _link(tx: Tx, approval: Approval, issue_ids: Collection[UUID], *, holds: bool) -> None:
    if len({*approval.issue_ids, *issue_ids}) > model.MAX_LINKED_ISSUES:
        raise Unprocessable(f"An approval can be linked to at most {model.MAX_LINKED_ISSUES} issues.")
    await store.link(tx, approval.id, issue_ids)
    if approval.type == "approve_ceo_strategy":
        await strategies.require_may_hold(tx, [each for each in issue_ids if each != approval.origin_issue_id])
        if holds:
            await strategies.stop_work_under(tx, approval)


async def _note_link(tx: Tx, approval: Approval, what: str, issue_id: UUID) -> None:
    if approval.type == "approve_ceo_strategy" and approval.is_open:
        await store.update(tx, approval.id, {"revision": approval.revision + 1})
        tx.notify(RUNS)
    lifecycle.announce(tx, what, approval, issueId=issue_id)


async def _own(tx: Tx, approval_id: UUID, verb: str) -> Approval:
    approval = await read(tx, approval_id)
    askers = (str(approval.requested_by_agent_id), approval.requested_by_user_id)
    if tx.actor.id not in askers and not tx.actor.has_role("admin"):
        raise Forbidden(f"Only its asker or the board can {verb} a request.")
    return approval


def _require_open(tx: Tx, approval: Approval) -> None:
    if not approval.is_open or _is_overdue(tx, approval):
        state = "expired" if approval.is_open else _is(approval)
        raise Unprocessable(f"This request is {state}, and that cannot be changed.", code="already_decided")


def _is_overdue(db: Reader, approval: Approval) -> bool:
    return approval.expires_at is not None and approval.expires_at <= timestamp(db.now)


def _is(approval: Approval) -> str:
    return approval.status.replace("_", " ")
