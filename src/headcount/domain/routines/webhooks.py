"""Incoming webhooks: whether a request is genuine and new, and within its rate."""

import hashlib
import hmac
import math
from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, TooManyRequests, Unauthorized
from headcount.base.settings import Settings
from headcount.domain.routines import firing, firing_store, store, trigger_store
from headcount.domain.routines.model import RoutineRun, RoutineTrigger, RunRequest
from headcount.domain.secrets import owned

FIRINGS_PER_MINUTE = 60

_PROOF = {
    "bearer": ("authorization", "Bearer <secret>"),
    "hmac_sha256": ("x-paperclip-signature", 'sha256=<HMAC of X-Paperclip-Timestamp + "." + the body>'),
    "github_hmac": ("x-hub-signature-256", "sha256=<HMAC of the body>"),
}


async def verify(
    db: Reader, settings: Settings, trigger: RoutineTrigger, headers: Mapping[str, str], body: bytes
) -> bytes | None:
    """Raises Unauthorized. For a signed request, returns what a replay of it would have in common with it."""
    if trigger.signing_mode not in _PROOF:
        return None
    name, form = _PROOF[trigger.signing_mode]
    if not (header := headers.get(name, "").strip()):
        raise Unauthorized(f"This webhook needs the header {name.title()}: {form}.", code="signature_missing")
    keys = await owned.values(db, settings, trigger.secret_id, 2 if trigger.previous_secret_until else 1)
    if not keys:
        raise Unauthorized("This webhook's secret is missing or disabled. Rotate it.", code="signature_invalid")
    if trigger.signing_mode == "bearer":
        scheme, _, token = header.partition(" ")
        _require_match(token.strip() if scheme.lower() == "bearer" else "", keys, "secret")
        return None
    if trigger.signing_mode == "hmac_sha256":
        body = f"{_fresh_timestamp(db, trigger, headers)}.".encode() + body
    signatures = [hmac.new(key.encode(), body, hashlib.sha256).hexdigest() for key in keys]
    _require_match(header.lower().removeprefix("sha256="), signatures, "signature")
    return hashlib.sha256(body).digest()


def _require_match(offered: str, valid: list[str], noun: str) -> None:
    if not any(hmac.compare_digest(offered.encode(), each.encode()) for each in valid):
        raise Unauthorized(f"The {noun} is not right for this webhook.", code="signature_invalid")


def _fresh_timestamp(db: Reader, trigger: RoutineTrigger, headers: Mapping[str, str]) -> str:
    text = headers.get("x-paperclip-timestamp", "").strip()
    if not (text.isascii() and text.isdecimal() and len(text) <= 12):
        raise Unauthorized("X-Paperclip-Timestamp must be the time in Unix seconds.", code="signature_missing")
    assert trigger.replay_window_sec
    if abs(db.now.timestamp() - int(text)) > trigger.replay_window_sec:
        message = f"X-Paperclip-Timestamp is more than {trigger.replay_window_sec} s from the server's time."
        raise Unauthorized(message, code="signature_expired")
    return text


async def require_within_rate(db: Reader, trigger_id: UUID) -> None:
    oldest = await firing_store.time_of_earlier(db, trigger_id, FIRINGS_PER_MINUTE)
    if oldest and 0 < (wait := (oldest + timedelta(minutes=1) - db.now).total_seconds()) <= 61:
        message = f"This webhook takes {FIRINGS_PER_MINUTE} requests a minute."
        raise TooManyRequests(message, details={"retryAfterSec": math.ceil(wait)})


async def receive(
    tx: Tx, trigger_id: UUID, request: RunRequest, signature: bytes | None, *, is_ping: bool
) -> RoutineRun:
    trigger = await trigger_store.get(tx, trigger_id)
    routine, key = await store.stored(tx, trigger.routine_id), request.idempotency_key
    if key and (first := await firing_store.with_key(tx, routine.id, trigger_id, key)):
        return first
    # No signature covers the idempotency key, so a new one does not make a request new.
    if signature and await firing_store.has_signature(tx, trigger_id, signature):
        raise Conflict("This signed request has been received before.", code="replay")
    if not (trigger.enabled and routine.status == "active"):
        raise Conflict("This webhook or its routine is paused.", code="routine_inactive")
    await require_within_rate(tx, trigger_id)
    cause = firing.Cause("webhook", trigger_id, request.payload, idempotency_key=key, signature=signature)
    if is_ping:
        return await firing.skip(tx, routine, cause, "GitHub was only testing the webhook.")
    return await firing.fire_unattended(tx, routine, cause)
