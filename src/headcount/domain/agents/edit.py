"""Creating and changing an agent's own record. Budgets and the right to do so are governance's."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.base.http.shapes import JsonObject
from headcount.base.names import key_start, unused_name, url_key
from headcount.base.references import require_known
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents import checks, config, revision_store, runtime_config, snapshots, store
from headcount.domain.agents.hidden_settings import check_bindings
from headcount.domain.agents.host_settings import changes_what_executes
from headcount.domain.agents.model import AgentPatch, NewAgent, Standing
from headcount.domain.agents.model_account import check_account
from headcount.domain.identity.permissions import Permissions, beyond, defaults_for
from headcount.runtimes.gateway import SETTING

HOST_SETTINGS = "set an agent's command, arguments, folder, variables or sandbox"

_NOT_COLUMNS = ("budget_monthly_cents", "desired_skills", "source_issue_id", "source_issue_ids")


@dataclass(frozen=True)
class Plan:
    """A change that has been checked and not yet made."""

    agent_id: UUID
    columns: dict[str, Any]
    before: JsonObject
    after: JsonObject
    # For the log.
    details: dict[str, object]


async def columns_of_new(tx: Tx, new: NewAgent, in_place_of: UUID | None = None) -> dict[str, Any]:
    if new.reports_to:
        await _check_manager(tx, in_place_of, new.reports_to)
    name = unused_name(new.name, await store.keys_starting_with(tx, key_start(new.name), other_than=in_place_of))
    adapter_settings, run_settings = runtime_config.take_from_adapter_config(new.adapter_config, new.runtime_config)
    own = (await store.settings(tx, tx.actor.agent_id)).permissions if tx.actor.agent_id else None
    values: dict[str, Any] = new.given(without=_NOT_COLUMNS) | {
        "name": name,
        "url_key": url_key(name),
        "adapter_config": config.merge_adapter_config(new.adapter_type, {}, adapter_settings, tx.warnings),
        "runtime_config": runtime_config.merge(new.adapter_type, {}, run_settings, tx.warnings),
        "permissions": await _permissions(tx, defaults_for(new.role, own), new.permissions),
    }
    if own and (more := beyond(values["permissions"], own)):
        raise Forbidden(f"An agent cannot grant more than it holds: {', '.join(more)}.", code="permission_required")
    await check_bindings(tx, {}, values["adapter_config"])
    await check_account(tx, new.adapter_type, values["adapter_config"], {})
    values["account"] = runtime_config.account_of(
        tx.company_id, new.adapter_type, values["adapter_config"], values["runtime_config"]
    )
    return values | {"folder": config.folder_of(values["adapter_config"])}


async def create(tx: Tx, columns: dict[str, Any], standing: Standing) -> UUID:
    agent_id = await store.insert(
        tx, columns | {"standing": standing, "paused_at": tx.now if standing == "paused" else None}
    )
    shown = snapshots.of_columns(columns)
    details = {name: shown[name] for name in ("name", "role", "adapterType", "reportsTo")}
    record(tx, "agent.hire_created" if standing == "pending_approval" else "agent.created", "agent", agent_id, details)
    return agent_id


async def plan(tx: Tx, agent_id: UUID, patch: AgentPatch, *, replaces_runtime_config: bool = False) -> Plan:
    stored, shown = await store.settings(tx, agent_id), await store.get(tx, agent_id)
    shown.runtime_config = stored.runtime_config
    if stored.standing == "terminated":
        checks.require_employed(stored)
    values = patch.given(without=("budget_monthly_cents", "replace_adapter_config", "adapter_config"))
    adapter_type = values.get("adapter_type", stored.adapter_type)
    adapter_settings, run_settings = runtime_config.take_from_adapter_config(
        patch.adapter_config or {}, patch.runtime_config or {}
    )
    if adapter_type != stored.adapter_type:
        # A profile is written for one adapter.
        run_settings = {"modelProfiles": None} | run_settings
    kept = {} if replaces_runtime_config else stored.runtime_config
    values["runtime_config"] = runtime_config.merge(adapter_type, kept, run_settings, tx.warnings)
    if patch.permissions is not UNSET:
        values["permissions"] = await _permissions(tx, stored.permissions, patch.permissions)
    values = differing(shown, values)
    if manager_id := values.get("reports_to"):
        await _check_manager(tx, agent_id, manager_id)
    if "name" in values:
        values["url_key"] = key = url_key(values["name"])
        if key in await store.keys_starting_with(tx, key, other_than=agent_id):
            raise Conflict(f"Another agent is already called {values['name']}.", code="name_taken")

    logged = {name: value for name, value in values.items() if name != "url_key"}
    details: dict[str, object] = {"name": values.get("name", shown.name), "changes": describe_changes(shown, logged)}
    if patch.adapter_config is not UNSET or "adapter_type" in values:
        old = stored.adapter_config
        new = config.merge_adapter_config(
            adapter_type,
            old,
            adapter_settings,
            tx.warnings,
            keep="none" if patch.replace_adapter_config else "shared" if "adapter_type" in values else "all",
        )
        await check_account(tx, adapter_type, new, old)
        if old.get(SETTING) and SETTING not in new and SETTING not in adapter_settings:
            tx.warnings.append("the agent no longer has a model account, so its budgets are no longer a ceiling")
        if new != old:
            await check_bindings(tx, old, new)
            values |= {"adapter_config": new, "folder": config.folder_of(new)}
            # Colleagues can read the log, so it names the keys and not their values.
            details["adapterConfigKeys"] = sorted(key for key in old | new if old.get(key) != new.get(key))
    if values:
        configs = (values.get(name, getattr(stored, name)) for name in ("adapter_config", "runtime_config"))
        values["account"] = runtime_config.account_of(tx.company_id, adapter_type, *configs)
    before = await snapshots.take(tx, agent_id)
    return Plan(agent_id, values, before, before | snapshots.of_columns(values), details)


async def apply(tx: Tx, change: Plan, source: str = "patch", rolled_back_from: UUID | None = None) -> None:
    if not change.columns:
        return
    if changes_what_executes(change.before, change.after):
        tx.actor.require_instance_owner(HOST_SETTINGS)
    await store.update(tx, change.agent_id, change.columns)
    origin = {"source": source, "rolled_back_from_revision_id": rolled_back_from}
    await revision_store.add(tx, change.agent_id, change.before, change.after, origin)
    record(tx, "agent.updated", "agent", change.agent_id, change.details | {"source": source})


async def update(tx: Tx, agent_id: UUID, patch: AgentPatch) -> None:
    await apply(tx, await plan(tx, agent_id, patch))


async def set_standing(tx: Tx, agent: store.Settings, standing: Standing, action: str) -> None:
    if standing == "active" and agent.awaits_set_up:
        raise checks.not_set_up(agent.name)
    await store.update(tx, agent.id, {"standing": standing, "paused_at": tx.now if standing == "paused" else None})
    record(tx, action, "agent", agent.id, {"name": agent.name})


async def _permissions(tx: Tx, stored: Permissions, change: JsonObject) -> Permissions:
    merged = config.merge_permissions(stored, change, tx.warnings)
    added = set(merged["projectIds"] or ()).difference(stored["projectIds"] or ())
    await require_known(tx, "permissions.projectIds", "projects", [UUID(each) for each in added])
    return merged


async def _check_manager(tx: Tx, agent_id: UUID | None, manager_id: UUID) -> None:
    await checks.employee_named_in(tx, "reportsTo", manager_id)
    await store.ORG.check_placement(tx, agent_id, manager_id)
