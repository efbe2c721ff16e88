"""Proposals to change an agent: its place in the org chart, or anything else about it."""

from dataclasses import replace
from uuid import UUID

import msgspec
from msgspec import UNSET, UnsetType

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.decoding import convert
from headcount.base.http.shapes import Input, JsonObject, Label
from headcount.domain.activity.model import Difference
from headcount.domain.agents import checks, edit, revision_store, snapshots
from headcount.domain.agents import store as agents
from headcount.domain.agents.host_settings import changes_what_executes
from headcount.domain.agents.model import AgentPatch, Role
from headcount.domain.approvals import store
from headcount.domain.approvals.model import Approval, Draft, Note
from headcount.domain.companies import store as companies
from headcount.domain.governance import staffing
from headcount.domain.issues import store as issues

_WHAT_NOW = "Ask for a revision, or reject it."
_CHANGED_SINCE = f"The agent has been changed since this was asked, so this would not do what it shows. {_WHAT_NOW}"


class OrgChange(Input):
    agent_id: UUID
    reports_to: UUID | UnsetType | None = UNSET
    role: Role | UnsetType = UNSET
    title: Label | UnsetType | None = UNSET
    terminate: bool = False
    reason: Note | None = None


class AgentChange(Input):
    # As for `PATCH /agents/{id}`.
    changes: JsonObject
    # By default, the asker.
    agent_id: UUID | None = None
    reason: Note | None = None


async def draft_org_change(tx: Tx, payload: JsonObject, _earlier: Approval | None) -> Draft:
    wanted = convert(payload, OrgChange, tx.warnings, at=["payload"])
    agent = await checks.employee_named_in(tx, "payload.agentId", wanted.agent_id)
    patch: JsonObject = {key: payload[key] for key in ("reportsTo", "role", "title") if key in payload}
    if wanted.terminate and patch:
        raise Unprocessable("A termination cannot go with another change.")
    if wanted.terminate:
        found = Draft(f"Terminate {agent.name}", payload, {"terminate": True}, await _ending(tx, agent.id), agent.id)
    else:
        found = await _draft(tx, f"Move {agent.name} in the org chart", agent.id, patch, payload)
    return replace(found, needs_board=not await _is_within_own_team(tx, wanted))


async def _ending(db: Reader, agent_id: UUID) -> list[Difference]:
    agent = await agents.settings(db, agent_id)
    heir = (await agents.settings(db, agent.reports_to)).name if agent.reports_to else "the board"
    passed_on = {
        "direct report": len(await agents.direct_reports(db, agent_id)),
        "open task": len(await issues.open_ids_involving(db, agent_id)),
    }
    moves = [Difference(f"{n} {noun}{'s' * (n > 1)}", agent.name, heir) for noun, n in passed_on.items() if n]
    return [Difference("status", "employed", "terminated"), *moves]


async def refresh(db: Reader, approval: Approval) -> None:
    if approval.agent_id is None:
        approval.out_of_date = "The agent has been deleted."
        return
    command = await store.command_of(db, approval.id)
    if command.get("terminate"):
        approval.changes = await _ending(db, approval.agent_id)
        return
    manager = await agents.settings(db, UUID(named)) if (named := command["patch"].get("reportsTo")) else None
    shown = {each.field: each.before for each in approval.changes}
    budget = (await agents.get(db, approval.agent_id)).budget_monthly_cents
    touched = await revision_store.fields_changed_since(db, approval.agent_id, approval.updated_at)
    if manager and manager.standing == "terminated":
        approval.out_of_date = f"{manager.name} has been terminated since this was asked. {_WHAT_NOW}"
    elif shown.get("budgetMonthlyCents", budget) != budget or touched & shown.keys():
        approval.out_of_date = _CHANGED_SINCE


async def _is_within_own_team(tx: Tx, wanted: OrgChange) -> bool:
    """Where the company allows it, a manager arranges those below it, and nobody else."""
    manager_id = tx.actor.agent_id
    if not manager_id or (await companies.get(tx, tx.company_id)).require_board_approval_for_org_changes:
        return False
    if wanted.reports_to is None or wanted.role == "ceo":
        return False
    stays = wanted.reports_to is UNSET or manager_id in await agents.ORG.line_from(tx, wanted.reports_to)
    return stays and manager_id in (await agents.ORG.line_from(tx, wanted.agent_id))[1:]


async def draft_agent_change(tx: Tx, payload: JsonObject, _earlier: Approval | None) -> Draft:
    wanted = convert(payload, AgentChange, tx.warnings, at=["payload"])
    if (agent_id := wanted.agent_id or tx.actor.agent_id) is None:
        raise Unprocessable("payload.agentId must say which agent is to change.")
    agent = await checks.employee_named_in(tx, "payload.agentId", agent_id)
    shown = payload | {"agentId": agent_id, "changes": snapshots.redacted(wanted.changes)}
    return await _draft(tx, f"Change {agent.name}", agent_id, wanted.changes, shown)


async def _draft(tx: Tx, title: str, agent_id: UUID, sent: JsonObject, shown: JsonObject) -> Draft:
    patch = convert(sent, AgentPatch, tx.warnings, at=["payload", "changes"])
    change = await edit.plan(tx, agent_id, patch)
    before, after = dict(change.before), dict(change.after)
    if patch.budget_monthly_cents is not UNSET:
        before["budgetMonthlyCents"] = (await agents.get(tx, agent_id)).budget_monthly_cents
        after["budgetMonthlyCents"] = patch.budget_monthly_cents
    if not (changes := snapshots.differences(before, after, is_proposal=True)):
        raise Unprocessable("The agent is already like that, so there is nothing to approve.")
    needs_owner = changes_what_executes(change.before, change.after)
    return Draft(title, shown, {"patch": sent}, changes, agent_id, needs_instance_owner=needs_owner)


async def carry_out(tx: Tx, approval: Approval, command: JsonObject) -> None:
    assert approval.agent_id
    if command.get("terminate"):
        await staffing.terminate(tx, approval.agent_id)
        return
    now = await _draft(tx, "", approval.agent_id, command["patch"], {})
    if _comparable(now.changes) != _comparable(approval.changes):
        raise Conflict(_CHANGED_SINCE, code="stale_approval")
    await staffing.update(tx, approval.agent_id, convert(command["patch"], AgentPatch, []), "approval")


def _comparable(changes: list[Difference]) -> dict[str, object]:
    return {each.field: msgspec.to_builtins(each) for each in changes}
