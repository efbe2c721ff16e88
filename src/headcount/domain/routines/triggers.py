"""Making and changing what sets a routine off."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.shapes import Page, camel
from headcount.base.settings import Settings
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.routines import firing_store, rights, schedule, store, templates, trigger_store
from headcount.domain.routines.model import (
    MAX_TRIGGERS,
    IssuedTrigger,
    NewTrigger,
    RoutineStatus,
    RoutineTrigger,
    SecretMaterial,
    StoredRoutine,
    TriggerKind,
    TriggerPatch,
)
from headcount.domain.secrets import owned

WEBHOOK_PATH = "/routine-triggers/public/{publicId}/fire"

_DEFAULTS: dict[TriggerKind, dict[str, Any]] = {
    "schedule": {"cron_expression": "", "timezone": "UTC"},
    "webhook": {"signing_mode": "bearer", "replay_window_sec": 300},
    "api": {},
}


async def create(tx: Tx, settings: Settings, base_url: str, routine_id: UUID, new: NewTrigger) -> IssuedTrigger:
    routine = await store.stored(tx, routine_id)
    await _require_may_change(tx, routine, new.kind)
    if len(await trigger_store.of_routine(tx, routine_id)) >= MAX_TRIGGERS:
        raise Unprocessable(f"A routine can have at most {MAX_TRIGGERS} triggers.")
    values = _checked(tx, routine, new.kind, _DEFAULTS[new.kind] | new.given())
    secret = None
    if new.kind == "webhook":
        values["public_id"] = secrets.token_hex(12)
        if values["signing_mode"] != "none":
            values["secret_id"], secret = await _new_secret(tx, settings, routine, None)
    trigger_id = await trigger_store.insert(tx, values | {"routine_id": routine_id})
    await _finish(tx, routine, trigger_id, "created")
    return await issued(tx, trigger_id, base_url, secret)


async def update(tx: Tx, trigger_id: UUID, patch: TriggerPatch) -> RoutineTrigger:
    before = await trigger_store.get(tx, trigger_id)
    routine = await store.stored(tx, before.routine_id)
    await _require_may_change(tx, routine, before.kind)
    present = {name: getattr(before, name) for name in ("enabled", *_DEFAULTS[before.kind])}
    if not (values := differing(before, _checked(tx, routine, before.kind, present | patch.given()))):
        return before
    if values.get("signing_mode", "none") != "none" and not before.secret_id:
        tx.warnings.append("this webhook has no secret yet, so it refuses every request until you rotate its secret")
    await trigger_store.update(tx, trigger_id, values)
    replan = bool(values.keys() & {"enabled", "cron_expression", "timezone"})
    await _finish(tx, routine, trigger_id, "updated", replan=replan, changes=describe_changes(before, values))
    return await trigger_store.get(tx, trigger_id)


async def rotate_secret(tx: Tx, settings: Settings, base_url: str, trigger_id: UUID, grace_sec: int) -> IssuedTrigger:
    trigger = await trigger_store.get(tx, trigger_id)
    if trigger.signing_mode in (None, "none"):
        raise Conflict("Only a webhook with a signing mode has a secret.")
    routine = await store.stored(tx, trigger.routine_id)
    secret_id, secret = await _new_secret(tx, settings, routine, trigger.secret_id)
    until = tx.now + timedelta(seconds=grace_sec) if grace_sec else None
    await trigger_store.update(tx, trigger_id, {"secret_id": secret_id, "previous_secret_until": until})
    _record(tx, routine, trigger, "secret_rotated", graceSec=grace_sec)
    return await issued(tx, trigger_id, base_url, secret)


async def delete(tx: Tx, trigger_id: UUID) -> None:
    trigger = await trigger_store.get(tx, trigger_id)
    routine = await store.stored(tx, trigger.routine_id)
    await _require_may_change(tx, routine, trigger.kind)
    await discard(tx, trigger)
    _record(tx, routine, trigger, "deleted")


async def discard(tx: Tx, trigger: RoutineTrigger) -> None:
    await trigger_store.delete(tx, trigger.id)
    await owned.discard(tx, trigger.secret_id)


async def plan(tx: Tx, trigger_id: UUID, routine_status: RoutineStatus) -> None:
    """From now on. Slots that passed while it was off were not missed."""
    trigger = await trigger_store.get(tx, trigger_id)
    if not trigger.schedule:
        return
    next_run_at = None
    if trigger.enabled and routine_status == "active":
        # A clock that was put back must not bring a slot round again.
        after = max(tx.now, await firing_store.last_slot(tx, trigger_id) or tx.now)
        next_run_at = schedule.next_slot(trigger.schedule.cron_expression, trigger.schedule.timezone, after)
    await trigger_store.update(tx, trigger_id, {"next_run_at": next_run_at})


async def issued(db: Reader, trigger_id: UUID, base_url: str | None = None, secret: str | None = None) -> IssuedTrigger:
    trigger = await trigger_store.get(db, trigger_id)
    (revision,) = await store.revisions(db, trigger.routine_id, Page(limit=1))
    url = base_url and trigger.public_id and f"{base_url}/api{WEBHOOK_PATH.format(publicId=trigger.public_id)}"
    return IssuedTrigger(trigger_id, trigger, revision, SecretMaterial(url, secret) if url else None)


async def _require_may_change(tx: Tx, routine: StoredRoutine, kind: TriggerKind) -> None:
    await rights.require_may_change(tx, routine)
    if kind == "webhook":
        rights.require_admin(tx, "set up a webhook, which lets outsiders start work")


def _checked(tx: Tx, routine: StoredRoutine, kind: TriggerKind, values: Mapping[str, Any]) -> dict[str, Any]:
    for other_kind, names in _DEFAULTS.items():
        if other_kind != kind and (misplaced := names.keys() & values.keys()):
            raise Unprocessable(f"{camel(min(misplaced))} is for a trigger of the kind {other_kind}. Leave it out.")
    if kind != "schedule":
        return dict(values)
    expression, timezone = schedule.checked(values["cron_expression"], values["timezone"], tx.now)
    if values["enabled"]:
        templates.require_defaults(routine.variables)
    return {**values, "cron_expression": expression, "timezone": timezone}


async def _new_secret(tx: Tx, settings: Settings, routine: StoredRoutine, secret_id: UUID | None) -> tuple[UUID, str]:
    value = secrets.token_hex(24)
    return await owned.put(tx, settings, secret_id, f"Webhook of {routine.title}", value), value


async def _finish(
    tx: Tx, routine: StoredRoutine, trigger_id: UUID, deed: str, *, replan: bool = True, **details: object
) -> None:
    if replan:
        await plan(tx, trigger_id, routine.status)
    # Setting when it fires makes one its author, as any other change does.
    await store.update(tx, routine.id, {})
    _record(tx, routine, await trigger_store.get(tx, trigger_id), deed, **details)


def _record(tx: Tx, routine: StoredRoutine, trigger: RoutineTrigger, deed: str, **details: object) -> None:
    details |= {"title": routine.title, "triggerId": trigger.id, "kind": trigger.kind}
    details |= {"cronExpression": trigger.cron_expression} if trigger.schedule else {}
    record(tx, f"routine.trigger_{deed}", "routine", routine.id, details)
