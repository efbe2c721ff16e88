"""Making and changing routines. Each change to what a firing does is a revision."""

from typing import Any
from uuid import UUID

from msgspec import UNSET
from msgspec.structs import asdict

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden, Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.base.references import require_known
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.agents.checks import employee_named_in, not_set_up
from headcount.domain.identity.permissions import require_permission
from headcount.domain.issues.access import require_may_assign
from headcount.domain.routines import firing_store, rights, store, templates, trigger_store, triggers
from headcount.domain.routines.model import MAX_ROUTINES, NewRoutine, RoutineDetail, RoutinePatch, StoredRoutine
from headcount.domain.secrets import variables

_STATUS_DEEDS = {"active": "resumed", "paused": "paused", "archived": "archived"}


async def create(tx: Tx, new: NewRoutine) -> RoutineDetail:
    await require_permission(tx, "canManageRoutines")
    values = new.given() | {"env": await _environment(tx, {}, new.env or {})}
    values["variables"] = templates.declared(new.variables, new.title, new.description)
    if new.status == "active" and not new.assignee_agent_id:
        values["status"] = "paused"
    await _require_room(tx)
    await _check_references(tx, values)
    routine_id = await store.insert(tx, values)
    await store.add_revision(tx, routine_id, 1, values, "Created")
    record(tx, "routine.created", "routine", routine_id, {"title": new.title})
    return await store.get(tx, routine_id)


async def update(tx: Tx, routine_id: UUID, patch: RoutinePatch) -> RoutineDetail:
    before = await store.stored(tx, routine_id)
    if patch.base_revision_id not in (None, before.latest_revision_id):
        message = f"The routine was changed meanwhile, and is at revision {before.latest_revision_number}."
        raise Conflict(message, code="stale_revision", details={"currentRevisionId": before.latest_revision_id})
    wanted = patch.given(without=("base_revision_id",))
    if wanted == {"status": "paused"}:
        await require_permission(tx, "canManageRoutines")
    else:
        await rights.require_may_change(tx, before)
    if patch.env is not UNSET:
        wanted["env"] = await _environment(tx, before.env, patch.env or {})
    return await _change(tx, before, wanted, None)


async def restore(tx: Tx, routine_id: UUID, revision_id: UUID) -> RoutineDetail:
    before = await store.stored(tx, routine_id)
    await rights.require_may_change(tx, before)
    revision = await store.stored_revision(tx, routine_id, revision_id)
    wanted = asdict(revision.snapshot) | {"env": await _environment(tx, before.env, revision.snapshot.env)}
    return await _change(tx, before, wanted, f"Restored revision {revision.revision_number}")


async def delete(tx: Tx, routine_id: UUID) -> RoutineDetail:
    routine = await store.get(tx, routine_id)
    if active := await firing_store.active(tx, routine_id):
        message = f"Its task {active[0]['identifier']} is still open. Close that first, or archive the routine."
        raise Conflict(message, code="in_use")
    for trigger in routine.triggers:
        await triggers.discard(tx, trigger)
    await store.delete(tx, routine_id)
    record(tx, "routine.deleted", "routine", routine_id, {"title": routine.title})
    return routine


async def _change(tx: Tx, before: StoredRoutine, wanted: dict[str, Any], summary: str | None) -> RoutineDetail:
    after = asdict(before) | wanted
    kept = wanted.get("variables", _without_abandoned(before, after))
    after["variables"] = templates.declared(kept, after["title"], after["description"])
    if after["status"] == "active" and not after["assignee_agent_id"]:
        if wanted.get("status") == "active":
            raise Unprocessable("A routine needs an assignee before it can be active.")
        after["status"] = "paused"
    if not (values := differing(before, after)):
        return await store.get(tx, before.id)
    if values.get("status") == "active" and await store.awaits_set_up(tx, before.id):
        raise not_set_up(before.title)
    if values.get("assignee_agent_id") and after["env"]:
        tx.actor.require_instance_owner("give a routine that has environment variables to another agent")
    if before.status == "archived" and "status" in values:
        await _require_room(tx)
    # So that a routine whose assignee has left can still be paused.
    if after["status"] == "active" or values.keys() - {"status"}:
        await _check_references(tx, after)
    own_triggers = await trigger_store.of_routine(tx, before.id)
    if any(trigger.schedule and trigger.enabled for trigger in own_triggers):
        templates.require_defaults(after["variables"])
    if revised := [name for name in values if name != "status"]:
        number = values["latest_revision_number"] = before.latest_revision_number + 1
        fields = ", ".join(name.removesuffix("_id").removesuffix("_agent").replace("_", " ") for name in revised)
        await store.add_revision(tx, before.id, number, after, summary or f"Changed the {fields}")
        # Agents can read the log, so it does not show the environment.
        changes = describe_changes(before, {name: values[name] for name in revised if name not in ("env", "variables")})
        details = {"title": after["title"], "revision": number, "changes": changes, "changeSummary": summary or fields}
        record(tx, "routine.updated", "routine", before.id, details)
    await store.update(tx, before.id, values)
    if "status" in values:
        for trigger in own_triggers:
            await triggers.plan(tx, trigger.id, after["status"])
        record(tx, f"routine.{_STATUS_DEEDS[after['status']]}", "routine", before.id, {"title": after["title"]})
    return await store.get(tx, before.id)


def _without_abandoned(before: StoredRoutine, after: dict[str, Any]) -> list[Any]:
    """A variable goes with its last placeholder, or it would be asked for ever after."""
    gone = set(templates.placeholders(before.title, before.description))
    gone -= set(templates.placeholders(after["title"], after["description"]))
    return [variable for variable in before.variables if variable.name not in gone]


async def _require_room(tx: Tx) -> None:
    if await store.count_unarchived(tx) >= MAX_ROUTINES:
        raise Unprocessable(f"A company can have at most {MAX_ROUTINES} routines. Archive one that is not used.")


async def _check_references(tx: Tx, values: dict[str, Any]) -> None:
    await require_known(tx, "projectId", "projects", [values["project_id"]])
    await require_known(tx, "goalId", "goals", [values["goal_id"]])
    await require_known(tx, "parentIssueId", "issues", [values["parent_issue_id"]])
    if agent_id := values["assignee_agent_id"]:
        assignee = await employee_named_in(tx, "assigneeAgentId", agent_id)
        await require_may_assign(tx, agent_id)
        if not await agents.may_see(tx, agent_id, values["project_id"]):
            raise Unprocessable(f"{assignee.name} may not work in that project.", code="project_limited")


async def _environment(tx: Tx, stored: JsonObject, sent: JsonObject) -> JsonObject:
    if sent in (stored, variables.redacted(stored)):
        return stored
    if tx.actor.agent_id:
        raise Forbidden("Only the board can change a routine's environment. Leave out env.")
    # A variable such as PATH decides what runs on the host.
    tx.actor.require_instance_owner("change a routine's environment")
    env = variables.replacing(stored, sent, tx.warnings)
    await variables.check_bindings(tx, "env", stored, env)
    return env
