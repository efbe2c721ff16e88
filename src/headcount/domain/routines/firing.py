"""One firing, whatever set it off: a row on record, and an issue unless a policy or a rule says otherwise."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import ApiError, Conflict, TooLarge, Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.domain.activity.store import record
from headcount.domain.agents.checks import not_set_up
from headcount.domain.companies import store as companies
from headcount.domain.issues.create import create_issue
from headcount.domain.issues.model import NewIssue
from headcount.domain.issues.origin import Origin
from headcount.domain.routines import firing_store, rights, store, templates, trigger_store
from headcount.domain.routines.model import MAX_PAYLOAD_BYTES, RoutineRun, RunRequest, Source, StoredRoutine

MAX_OPEN_ISSUES = 100


@dataclass(frozen=True)
class Cause:
    source: Source
    trigger_id: UUID | None = None
    payload: JsonObject | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    idempotency_key: str | None = None
    signature: bytes | None = None
    scheduled_for: datetime | None = None
    slot_count: int = 1
    timezone: str = "UTC"

    def fingerprint(self, routine: StoredRoutine) -> str:
        """A task made before the routine was changed does not stand for one that is asked for now."""
        asked = [routine.latest_revision_id, self.payload or {}, self.variables]
        return hashlib.sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()


async def run_now(tx: Tx, routine_id: UUID, request: RunRequest) -> RoutineRun:
    """The caller is there to be told of a refusal, so that leaves no record. A person can try a paused routine."""
    routine = await store.stored(tx, routine_id)
    await rights.require_may_run(tx, routine)
    key, trigger_id = request.idempotency_key, request.trigger_id
    if key and (first := await firing_store.with_key(tx, routine_id, trigger_id, key)):
        return first
    if routine.status == "archived" or (routine.status == "paused" and tx.actor.agent_id):
        raise Conflict(f"This routine is {routine.status}.", code="routine_inactive")
    if await store.awaits_set_up(tx, routine_id):
        raise not_set_up(routine.title)
    if routine.assignee_agent_id is None:
        raise Unprocessable("This routine has no assignee. Give it one first.")
    if len(msgspec.json.encode(request.payload)) > MAX_PAYLOAD_BYTES:
        raise TooLarge(f"The payload is too large: the limit is {MAX_PAYLOAD_BYTES} bytes.")
    if trigger_id:
        trigger = next((each for each in await trigger_store.of_routine(tx, routine_id) if each.id == trigger_id), None)
        if trigger is None or trigger.kind != "api":
            raise Unprocessable("triggerId must name one of this routine's triggers of the kind api.")
        if not (trigger.enabled and routine.status == "active"):
            raise Conflict("This trigger or its routine is paused.", code="routine_inactive")
    payload, given = request.payload, request.variables or {}
    if given and routine.env and tx.actor.agent_id:
        # It may not reword a routine that has secrets, so what it fills in counts as outside data.
        payload, given = (payload or {}) | {"variables": given}, {}
    cause = Cause("api" if trigger_id else request.source, trigger_id, payload, given, key)
    firing_id = uuid4()
    return await _put_on_record(tx, routine, cause, firing_id, await _dispatch(tx, routine, cause, firing_id))


async def fire_unattended(tx: Tx, routine: StoredRoutine, cause: Cause) -> RoutineRun:
    """A refusal is recorded as a failed firing, which the inbox shows."""
    if (status := (await companies.get(tx, tx.company_id)).status) != "active":
        return await skip(tx, routine, cause, f"The company was {status}.")
    firing_id = uuid4()
    try:
        async with tx.attempt():
            await rights.require_author_still_may(tx, routine)
            outcome = await _dispatch(tx, routine, cause, firing_id)
    except ApiError as refusal:
        # Without its signature, so that the sender can try again once the cause is mended.
        outcome = {"status": "failed", "failure_reason": refusal.message, "signature": None}
    return await _put_on_record(tx, routine, cause, firing_id, outcome)


async def skip(tx: Tx, routine: StoredRoutine, cause: Cause, reason: str) -> RoutineRun:
    return await _put_on_record(tx, routine, cause, uuid4(), {"status": "skipped", "failure_reason": reason})


async def _dispatch(tx: Tx, routine: StoredRoutine, cause: Cause, firing_id: UUID) -> dict[str, Any]:
    filled = templates.fill(routine.variables, cause.variables, cause.payload)
    active, fingerprint = await firing_store.active(tx, routine.id), cause.fingerprint(routine)
    if active and routine.concurrency_policy == "skip_if_active":
        reason = f"{active[0]['identifier']} was still open."
        return {"status": "skipped", "failure_reason": reason, "linked_issue_id": active[0]["issue_id"]}
    same = next((each for each in active if each["dispatch_fingerprint"] == fingerprint), None)
    if same and routine.concurrency_policy == "coalesce_if_active":
        return {"status": "coalesced", "linked_issue_id": same["issue_id"], "coalesced_into_run_id": same["id"]}
    if len(active) >= MAX_OPEN_ISSUES:
        raise Conflict(f"This routine has {MAX_OPEN_ISSUES} open tasks, which is the limit. Close some of them.")
    when = (cause.scheduled_for or tx.now).astimezone(ZoneInfo(cause.timezone))
    title, description = templates.issue_text(routine, filled, cause.payload, when, firing_id)
    new = NewIssue(
        title,
        description,
        priority=routine.priority,
        project_id=routine.project_id,
        goal_id=routine.goal_id,
        parent_id=routine.parent_issue_id,
        assignee_agent_id=routine.assignee_agent_id,
    )
    origin = Origin(
        "routine_execution", str(routine.id), routine.author_user_id, routine.author_agent_id, routine.author_run_id
    )
    return {"status": "issue_created", "linked_issue_id": (await create_issue(tx, new, origin)).id}


async def _put_on_record(
    tx: Tx, routine: StoredRoutine, cause: Cause, firing_id: UUID, outcome: dict[str, Any]
) -> RoutineRun:
    values = {
        "id": firing_id,
        "routine_id": routine.id,
        "routine_revision_id": routine.latest_revision_id,
        "trigger_id": cause.trigger_id,
        "source": cause.source,
        "scheduled_for": cause.scheduled_for,
        "slot_count": cause.slot_count,
        "idempotency_key": cause.idempotency_key,
        "signature": cause.signature,
        "trigger_payload": cause.payload,
        "dispatch_fingerprint": cause.fingerprint(routine),
    }
    await firing_store.insert(tx, values | outcome)
    firing = await firing_store.get(tx, firing_id)
    details = {
        "title": routine.title,
        "routineRunId": firing_id,
        "source": cause.source,
        "status": firing.status,
        "issueIdentifier": firing.linked_issue and firing.linked_issue["identifier"],
        "error": firing.failure_reason,
    }
    record(tx, "routine.fired", "routine", routine.id, details)
    return firing
