from typing import Any
from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.base.http.shapes import JsonObject
from headcount.base.names import key_start, unused_name, url_key
from headcount.base.references import require_known, unless_in_use
from headcount.base.signals import WORKSPACES
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents.checks import employee_named_in
from headcount.domain.gates import rules as gates
from headcount.domain.goals.edit import require_no_budget_left
from headcount.domain.projects import store
from headcount.domain.projects.model import NewProject, Project, ProjectPatch
from headcount.domain.secrets import variables
from headcount.domain.secrets.store import project_variables
from headcount.domain.workspaces import edit as workspaces


async def create(tx: Tx, new: NewProject, workspace: workspaces.Columns | None = None) -> Project:
    """`workspace` is `new.workspace` once it has been examined."""
    if tx.actor.project_ids is not None:
        raise Forbidden("You are limited to some projects, so you cannot start another.", code="project_limited")
    values = gates.as_stored(_with_one_goal_list(new.given(without=("workspace",))))
    await _check(tx, values)
    await _check_gates(tx, {name: values[name] for name in gates.COLUMNS if values[name]}, None)
    values["env"] = await _environment(tx, {}, new.env or {})
    goal_ids = values.pop("goal_ids")
    name = unused_name(new.name, await store.keys_starting_with(tx, key_start(new.name)))
    project_id = await store.insert(tx, values | {"name": name, "url_key": url_key(name)})
    await store.set_goals(tx, project_id, goal_ids)
    record(tx, "project.created", "project", project_id, {"name": name})
    if workspace:
        await workspaces.create(tx, project_id, workspace)
    return await store.get(tx, project_id)


async def update(tx: Tx, project_id: UUID, patch: ProjectPatch) -> Project:
    before = await store.get(tx, project_id)
    values = differing(before, gates.as_stored(_with_one_goal_list(patch.given(without=("env",)))))
    await _check_gates(tx, values, before)
    details = {"name": values.get("name", before.name), "changes": describe_changes(before, values)}
    if patch.env is not UNSET:
        _, old = await project_variables(tx, project_id)
        if (new := await _environment(tx, old, patch.env or {})) != old:
            values["env"] = new
            # Agents can read the log, so it names the variables and not their values.
            details["variables"] = sorted(name for name in old | new if old.get(name) != new.get(name))
    if not values:
        return before
    await _check(tx, values)
    if "name" in values:
        values["url_key"] = key = url_key(values["name"])
        if key in await store.keys_starting_with(tx, key, other_than=project_id):
            raise Conflict(f"Another project is already called {values['name']}.", code="name_taken")
    if "goal_ids" in values:
        await require_no_budget_left(tx, before.goal_id, next(iter(values["goal_ids"]), None))
        await store.set_goals(tx, project_id, values.pop("goal_ids"))
    await store.update(tx, project_id, values)
    record(tx, "project.updated", "project", project_id, details)
    return await store.get(tx, project_id)


async def delete(tx: Tx, project_id: UUID) -> Project:
    project = await store.get(tx, project_id)
    with unless_in_use(project.name, "Set its status to cancelled instead."):
        await store.delete(tx, project_id)
    # Its dev server, if it has one running, is now nobody's.
    tx.notify(WORKSPACES)
    record(tx, "project.deleted", "project", project_id, {"name": project.name})
    return project


async def _environment(tx: Tx, stored: JsonObject, sent: JsonObject) -> JsonObject:
    """Even a plain variable, such as PATH or a proxy, would let an agent collect the secrets of others' runs."""
    if sent == variables.redacted(stored):
        return stored
    if tx.actor.agent_id:
        raise Forbidden("Only the board can change a project's variables. Leave out env.")
    tx.actor.require_instance_owner("change a project's variables")
    env = variables.replacing(stored, sent, tx.warnings)
    await variables.check_bindings(tx, "env", stored, env)
    return env


def _with_one_goal_list(values: dict[str, Any]) -> dict[str, Any]:
    """`goalId` is shorthand for the first of `goalIds`."""
    if "goal_id" in values or "goal_ids" in values:
        named = [values.pop("goal_id", None), *values.get("goal_ids", [])]
        values["goal_ids"] = list(dict.fromkeys(filter(None, named)))
    return values


async def _check_gates(tx: Tx, changed: dict[str, Any], before: Project | None) -> None:
    if changed.keys() & set(gates.COLUMNS) and not tx.actor.has_role("admin"):
        raise Forbidden("Only the board can set a project's execution policy or checks.", code="gates_are_set")
    await gates.check_change(tx, changed, before.execution_policy if before else None, before.checks if before else [])


async def _check(tx: Tx, values: dict[str, Any]) -> None:
    await require_known(tx, "goalIds", "goals", values.get("goal_ids", []))
    if lead_id := values.get("lead_agent_id"):
        await employee_named_in(tx, "leadAgentId", lead_id)
