"""Creating and changing an agent's own record. Budgets and the right to do so are governance's."""

from typing import Any
from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.errors import Conflict
from headcount.base.names import unused_name, url_key
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents import checks, config, runtime_config, store
from headcount.domain.agents.hidden_settings import check_bindings
from headcount.domain.agents.model import AgentPatch, NewAgent, Standing, default_permissions
from headcount.domain.agents.model_account import check_account
from headcount.runtimes.gateway import SETTING


async def create(tx: Tx, new: NewAgent, standing: Standing) -> UUID:
    if new.reports_to:
        await _check_manager(tx, None, new.reports_to)
    name = unused_name(new.name, await store.keys_starting_with(tx, url_key(new.name)))
    adapter_settings, run_settings = runtime_config.take_from_adapter_config(new.adapter_config, new.runtime_config)
    values: dict[str, Any] = new.given(without=("budget_monthly_cents", "desired_skills")) | {
        "name": name,
        "url_key": url_key(name),
        "standing": standing,
        "adapter_config": config.merge_adapter_config(new.adapter_type, {}, adapter_settings, tx.warnings),
        "runtime_config": runtime_config.merge(new.adapter_type, {}, run_settings, tx.warnings),
        "permissions": config.merge_permissions(default_permissions(new.role), new.permissions, tx.warnings),
    }
    await check_bindings(tx, {}, values["adapter_config"])
    await check_account(tx, new.adapter_type, values["adapter_config"])
    values["account"] = runtime_config.account_of(
        tx.company_id, new.adapter_type, values["adapter_config"], values["runtime_config"]
    )
    agent_id = await store.insert(tx, values | {"folder": config.folder_of(values["adapter_config"])})
    details = {"name": name, "role": new.role, "adapterType": new.adapter_type, "reportsTo": new.reports_to}
    record(tx, "agent.created" if standing == "active" else "agent.hire_created", "agent", agent_id, details)
    return agent_id


async def update(tx: Tx, agent_id: UUID, patch: AgentPatch) -> None:
    stored, shown = await store.settings(tx, agent_id), await store.get(tx, agent_id)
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
    values["runtime_config"] = runtime_config.merge(adapter_type, stored.runtime_config, run_settings, tx.warnings)
    if patch.permissions is not UNSET:
        values["permissions"] = config.merge_permissions(stored.permissions, patch.permissions, tx.warnings)
    values = differing(shown, values)
    if manager_id := values.get("reports_to"):
        await _check_manager(tx, agent_id, manager_id)
    if "name" in values:
        values["url_key"] = key = url_key(values["name"])
        if key in await store.keys_starting_with(tx, key, other_than=agent_id):
            raise Conflict(f"Another agent is already called {values['name']}.", code="name_taken")

    details: dict[str, object] = {"name": values.get("name", shown.name), "changes": describe_changes(shown, values)}
    if patch.adapter_config is not UNSET or "adapter_type" in values:
        old = stored.adapter_config
        new = config.merge_adapter_config(
            adapter_type,
            old,
            adapter_settings,
            tx.warnings,
            keep="none" if patch.replace_adapter_config else "shared" if "adapter_type" in values else "all",
        )
        await check_account(tx, adapter_type, new)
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
        await store.update(tx, agent_id, values)
        record(tx, "agent.updated", "agent", agent_id, details)


async def set_standing(tx: Tx, agent: store.Settings, standing: Standing, action: str) -> None:
    await store.update(tx, agent.id, {"standing": standing, "paused_at": tx.now if standing == "paused" else None})
    record(tx, action, "agent", agent.id, {"name": agent.name})


async def _check_manager(tx: Tx, agent_id: UUID | None, manager_id: UUID) -> None:
    await checks.employee_named_in(tx, "reportsTo", manager_id)
    await store.ORG.check_placement(tx, agent_id, manager_id)
