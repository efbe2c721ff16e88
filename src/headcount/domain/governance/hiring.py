"""A proposed hire is an agent that cannot work yet. That record is the command, and its approval shows it as it is."""

from dataclasses import replace
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.http.decoding import convert
from headcount.base.http.shapes import JsonObject
from headcount.domain.activity.model import Difference
from headcount.domain.agents import checks, edit, hidden_settings, snapshots
from headcount.domain.agents import store as agents
from headcount.domain.agents.host_settings import changes_what_executes, host_settings
from headcount.domain.agents.model import NewAgent
from headcount.domain.agents.runtime_config import merge
from headcount.domain.approvals.model import Approval, Draft
from headcount.domain.companies import store as companies
from headcount.domain.governance import staffing
from headcount.domain.identity.permissions import require_permission
from headcount.domain.skills import store as skills
from headcount.runtimes.registry import adapter_of


async def draft(tx: Tx, payload: JsonObject, earlier: Approval | None) -> Draft:
    await require_permission(tx, "canCreateAgents")
    if tx.actor.agent_id:
        checks.require_able_to_work(await agents.settings(tx, tx.actor.agent_id), despite="company_paused")
    agent_id = earlier.agent_id if earlier else None
    if agent_id:
        payload = await _revised(tx, agent_id, payload)
    new = convert(payload, NewAgent, tx.warnings, at=["payload"])
    columns = await edit.columns_of_new(tx, new, agent_id)
    if agent_id:
        await agents.update(tx, agent_id, columns)
    else:
        agent_id = await edit.create(tx, columns, "pending_approval")
    await staffing.equip(tx, agent_id, new, is_revision=earlier is not None)
    return replace(await as_it_is(tx, agent_id), needs_board=await _needs_board(tx, agent_id, new))


async def _revised(tx: Tx, agent_id: UUID, payload: JsonObject) -> JsonObject:
    """What is left out stays, and so does a hidden value that comes back redacted."""
    stored = await _settings(tx, agent_id)
    sent = {key: value for key, value in payload.items() if key != "agentId"}
    if isinstance(config := sent.get("adapterConfig"), dict):
        sent["adapterConfig"] = hidden_settings.replacing(stored["adapterConfig"], config, tx.warnings)
    elif sent.get("adapterType", stored["adapterType"]) != stored["adapterType"]:
        sent.setdefault("adapterConfig", {})
    return stored | sent


async def _settings(db: Reader, agent_id: UUID) -> JsonObject:
    budget = (await agents.get(db, agent_id)).budget_monthly_cents
    attached = [skill.slug for skill in await skills.attached_to(db, agent_id)]
    return await snapshots.take(db, agent_id) | {"budgetMonthlyCents": budget, "desiredSkills": attached}


async def as_it_is(db: Reader, agent_id: UUID) -> Draft:
    settings = await _settings(db, agent_id)
    usual = {"runtimeConfig": merge(settings["adapterType"], {}, {}, []), "desiredSkills": []}
    changes = snapshots.differences(usual, settings, is_proposal=True)
    return Draft(
        title=f"Hire {settings['name']}" + (f" as {settings['title']}" if settings["title"] else ""),
        payload=snapshots.redacted(settings) | {"agentId": agent_id},
        changes=[Difference(each.field, None, each.after) for each in changes],
        agent_id=agent_id,
        needs_instance_owner=changes_what_executes(None, settings),
    )


async def refresh(db: Reader, approval: Approval) -> None:
    if approval.agent_id:
        now = await as_it_is(db, approval.agent_id)
        approval.title, approval.payload, approval.changes = now.title, now.payload, now.changes
        approval.needs_instance_owner = now.needs_instance_owner


async def _needs_board(tx: Tx, agent_id: UUID, new: NewAgent) -> bool:
    """Even where hires need no approval, an agent gets no command and no budget that it has not got itself."""
    if not tx.actor.agent_id or (await companies.get(tx, tx.company_id)).require_board_approval_for_new_agents:
        return True
    own, hired = await _settings(tx, tx.actor.agent_id), await snapshots.take(tx, agent_id)
    is_like_its_own = (own["adapterType"], host_settings(own)) == (hired["adapterType"], host_settings(hired))
    runs_here = not adapter_of(own["adapterType"]).capabilities.remote and not own["runtimeConfig"].get("pool")
    is_harmless = not host_settings(hired) and (runs_here or adapter_of(new.adapter_type).capabilities.remote)
    limit = own["budgetMonthlyCents"]
    return not (is_like_its_own or is_harmless) or bool(limit and not 0 < new.budget_monthly_cents <= limit)


async def carry_out(tx: Tx, approval: Approval, _command: JsonObject) -> None:
    assert approval.agent_id
    agent = await agents.settings(tx, approval.agent_id)
    if agent.standing != "pending_approval":
        raise Conflict(f"{agent.name} is not waiting for approval.")
    await edit.set_standing(tx, agent, "active", "agent.approved")


async def drop(tx: Tx, approval: Approval) -> None:
    if approval.agent_id:
        await staffing.terminate(tx, approval.agent_id)
