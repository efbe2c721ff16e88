"""Routines. Their routes are here because a webhook deals in HTTP itself."""

from typing import Annotated
from uuid import UUID

import msgspec
from msgspec import Meta

from headcount.base.database import Reader, Tx
from headcount.base.errors import BadRequest, NotFound, TooLarge, Unauthorized, Unprocessable
from headcount.base.http.decoding import decode_body, invalid, parse_json
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page, Reply
from headcount.base.settings import Settings
from headcount.domain.identity.authenticate import Target
from headcount.domain.routines import edit, firing, firing_store, schedule, store, trigger_store, triggers, webhooks
from headcount.domain.routines.model import (
    MAX_PAYLOAD_BYTES,
    FiringStatus,
    IssuedTrigger,
    NewRoutine,
    NewTrigger,
    Routine,
    RoutineDetail,
    RoutineFilter,
    RoutinePatch,
    RoutineRevision,
    RoutineRun,
    RoutineTrigger,
    RunRequest,
    Schedule,
    ScheduleQuery,
    SecretRotation,
    TriggerPatch,
)
from headcount.domain.secrets.hidden import hidden_values
from headcount.runtimes.supervisor.masking import spellings_of
from headcount.server import refusals
from headcount.server.body_masking import masked_body
from headcount.server.dispatch import Exchange

route = Router("Routines")


@route("GET", "/companies/{companyId}/routines", Who.MEMBER)
async def list_routines(db: Reader, query: RoutineFilter) -> list[Routine]:
    """The company's routines, oldest first."""
    return await store.list_all(db, query)


@route("POST", "/companies/{companyId}/routines", Who.MEMBER, creates=store.get)
async def create_routine(tx: Tx, body: NewRoutine) -> RoutineDetail:
    """Add a routine: a task that is made again whenever one of its triggers fires."""
    return await edit.create(tx, body)


@route("GET", "/routines/{routineId}", Who.MEMBER)
async def get_routine(db: Reader, routine_id: UUID) -> RoutineDetail:
    """One routine, with its triggers and its latest firings."""
    return await store.get(db, routine_id)


@route("PATCH", "/routines/{routineId}", Who.MEMBER)
async def update_routine(tx: Tx, routine_id: UUID, body: RoutinePatch) -> RoutineDetail:
    """Change, pause, resume or archive a routine. Tasks that it has made stay as they are."""
    return await edit.update(tx, routine_id, body)


@route("DELETE", "/routines/{routineId}", Who.BOARD)
async def delete_routine(tx: Tx, routine_id: UUID) -> RoutineDetail:
    """Delete a routine that has no open task, with its triggers and its history. Its closed tasks stay."""
    return await edit.delete(tx, routine_id)


@route("GET", "/routines/{routineId}/revisions", Who.MEMBER)
async def list_routine_revisions(db: Reader, routine_id: UUID, query: Page) -> list[RoutineRevision]:
    """Newest first."""
    return await store.revisions(db, routine_id, query)


@route("POST", "/routines/{routineId}/revisions/{revisionId}/restore", Who.MEMBER)
async def restore_routine_revision(tx: Tx, routine_id: UUID, revision_id: UUID) -> RoutineDetail:
    """Make an earlier revision the newest, its environment included."""
    return await edit.restore(tx, routine_id, revision_id)


@route("POST", "/routines/{routineId}/run", Who.MEMBER, status=202)
async def run_routine(tx: Tx, exchange: Exchange, routine_id: UUID, body: RunRequest) -> RoutineRun:
    """Fire a routine now."""
    body.idempotency_key = exchange.idempotency_key or body.idempotency_key
    return await firing.run_now(tx, routine_id, body)


class FiringPage(Page):
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    include_payloads: bool = True


@route("GET", "/routines/{routineId}/runs", Who.MEMBER)
async def list_routine_runs(db: Reader, routine_id: UUID, query: FiringPage) -> list[RoutineRun]:
    """Its firings, newest first."""
    return await firing_store.of_routine(db, routine_id, query, with_payloads=query.include_payloads)


@route("GET", "/routine-runs/{routineRunId}", Who.MEMBER)
async def get_routine_run(db: Reader, routine_run_id: UUID) -> RoutineRun:
    """One firing, with all of its payload. A payload is outside data."""
    return await firing_store.get(db, routine_run_id)


@route("GET", "/schedule-preview", Who.CALLER)
async def preview_schedule(db: Reader, query: ScheduleQuery) -> Schedule:
    """A cron schedule in words, with its next five times."""
    return trigger_store.described(db, *schedule.checked(query.cron_expression, query.timezone, db.now))


@route("POST", "/routines/{routineId}/triggers", Who.MEMBER, creates=triggers.issued)
async def create_trigger(
    tx: Tx, settings: Settings, exchange: Exchange, routine_id: UUID, body: NewTrigger
) -> IssuedTrigger:
    """Add a schedule, a webhook or an API trigger. A webhook needs an admin, and its secret is shown only here."""
    return await triggers.create(tx, settings, exchange.base_url, routine_id, body)


@route("PATCH", "/routine-triggers/{triggerId}", Who.MEMBER)
async def update_trigger(tx: Tx, trigger_id: UUID, body: TriggerPatch) -> RoutineTrigger:
    """Change a trigger, or turn it on or off."""
    return await triggers.update(tx, trigger_id, body)


@route("DELETE", "/routine-triggers/{triggerId}", Who.MEMBER, status=204)
async def delete_trigger(tx: Tx, trigger_id: UUID) -> None:
    """Delete a trigger, with its secret."""
    await triggers.delete(tx, trigger_id)


@route("POST", "/routine-triggers/{triggerId}/rotate-secret", Who.BOARD)
async def rotate_trigger_secret(
    tx: Tx, settings: Settings, exchange: Exchange, trigger_id: UUID, body: SecretRotation
) -> IssuedTrigger:
    """Give a webhook a new secret, which is shown only here."""
    return await triggers.rotate_secret(tx, settings, exchange.base_url, trigger_id, body.grace_sec)


class Receipt(Reply):
    """A firing as its sender sees it, without what the task says."""

    id: UUID
    company_id: UUID
    routine_id: UUID
    trigger_id: UUID | None
    source: str
    status: FiringStatus
    triggered_at: str
    idempotency_key: str | None
    dispatch_fingerprint: str
    linked_issue_id: UUID | None
    coalesced_into_run_id: UUID | None
    failure_reason: str | None
    completed_at: str | None
    created_at: str
    updated_at: str


@route("POST", triggers.WEBHOOK_PATH, Who.PUBLIC, status=202)
async def fire_webhook(exchange: Exchange, settings: Settings, public_id: str, raw_body: bytes) -> Receipt:
    """Fire a routine from outside, with any JSON object and the proof that the trigger's signing mode asks for."""
    database, headers = exchange.services.database, exchange.request.headers
    found = await trigger_store.find_public(database.reader(), public_id) if public_id.isalnum() else None
    if found is None:
        raise NotFound("There is no such webhook.")
    if len(raw_body) > MAX_PAYLOAD_BYTES:
        raise TooLarge(f"The payload is too large: the limit is {MAX_PAYLOAD_BYTES} bytes (256 KiB).")
    db = database.reader(found["company_id"])
    trigger = await trigger_store.get(db, found["id"])
    # All that can refuse a flood comes before the company's lock.
    try:
        signature = await webhooks.verify(db, settings, trigger, headers, raw_body)
    except Unauthorized as refusal:
        await refusals.of_outsider(database, _WEBHOOK, refusal, Target(trigger.id, trigger.company_id))
        raise
    await webhooks.require_within_rate(db, trigger.id)
    if raw_body.startswith(b"payload="):
        raise BadRequest("The body is a form. Have the sender use the content type application/json.")
    key = exchange.idempotency_key or headers.get("x-github-delivery")
    if not isinstance(payload := parse_json(raw_body), dict):
        raise invalid([], "Expected `object`: a payload is a JSON object", "invalid_type")
    wrapped = msgspec.json.encode({"payload": payload, "idempotencyKey": key})
    masked = masked_body(wrapped, RunRequest, spellings_of(await hidden_values(db, settings)), None, [])
    request, is_ping = decode_body(masked, RunRequest, []), headers.get("x-github-event") == "ping"
    async with database.transaction(trigger.company_id) as tx:
        fired = await webhooks.receive(tx, trigger.id, request, signature, is_ping=is_ping)
    if fired.status == "failed" and not fired.linked_issue_id:
        raise Unprocessable(fired.failure_reason or "", code="firing_failed", details={"routineRunId": fired.id})
    return Receipt(**{name: getattr(fired, name) for name in Receipt.__struct_fields__})


_WEBHOOK = route.routes[-1]
