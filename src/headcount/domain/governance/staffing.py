"""An agent's life in the company: hired, changed, paused, resumed and let go."""

from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.base.references import unless_in_use
from headcount.base.signals import ROUNDS, RUNS
from headcount.domain.activity.store import record
from headcount.domain.agents import checks, edit, store
from headcount.domain.agents.model import AgentDetail, AgentPatch, NewAgent
from headcount.domain.budgets.policies import set_budget
from headcount.domain.issues import escalations, open_questions
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.runs import store as runs
from headcount.domain.runs import wakes
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.skills import attach
from headcount.domain.skills.model import SkillSync


async def hire(tx: Tx, new: NewAgent) -> AgentDetail:
    """The board's own hire is its approval. An agent's does nothing until the board approves it."""
    if tx.actor.agent_id:
        proposer = await store.settings(tx, tx.actor.agent_id)
        if not proposer.permissions["canCreateAgents"]:
            raise Forbidden(f"{proposer.name} lacks the canCreateAgents permission, so it cannot propose a hire.")
        checks.require_able_to_work(proposer, despite="company_paused")
    agent_id = await edit.create(tx, new, "pending_approval" if tx.actor.agent_id else "active")
    if new.budget_monthly_cents:
        await set_budget(tx, agent_id, new.budget_monthly_cents)
    if new.desired_skills:
        await attach.sync(tx, agent_id, SkillSync("replace", new.desired_skills))
    return await store.get(tx, agent_id)


async def approve(tx: Tx, agent_id: UUID) -> AgentDetail:
    agent = await store.settings(tx, agent_id)
    if agent.standing != "pending_approval":
        raise Conflict(f"{agent.name} is not waiting for approval.")
    await edit.set_standing(tx, agent, "active", "agent.approved")
    return await store.get(tx, agent_id)


async def update(tx: Tx, agent_id: UUID, patch: AgentPatch) -> AgentDetail:
    before = await store.settings(tx, agent_id)
    await edit.update(tx, agent_id, patch)
    after = await store.settings(tx, agent_id)
    if (before.adapter_type, before.adapter_config) != (after.adapter_type, after.adapter_config):
        await escalations.release_agent(tx, after)
    if before.runtime_config != after.runtime_config:
        await wakes.queue_waiting(tx, agent_id=agent_id)
    if patch.budget_monthly_cents is not UNSET:
        await set_budget(tx, agent_id, patch.budget_monthly_cents)
    # A higher limit on runs, or another folder, may let a queued run start.
    tx.notify(RUNS)
    return await store.get(tx, agent_id)


async def pause(tx: Tx, agent_id: UUID) -> AgentDetail:
    agent = await store.settings(tx, agent_id)
    checks.require_employed(agent)
    if agent.standing != "paused":
        await edit.set_standing(tx, agent, "paused", "agent.paused")
        await wakes.interrupt_all(tx, agent_id, "agent_paused", f"{agent.name} was paused.")
        tx.notify(ROUNDS)
    return await store.get(tx, agent_id)


async def resume(tx: Tx, agent_id: UUID) -> AgentDetail:
    agent = await store.settings(tx, agent_id)
    if agent.standing == "paused":
        await edit.set_standing(tx, agent, "active", "agent.resumed")
        await wakes.queue_waiting(tx, agent_id=agent_id)
    else:
        checks.require_able_to_work(agent, despite="company_paused")
    await escalations.release_agent(tx, agent)
    return await store.get(tx, agent_id)


async def terminate(tx: Tx, agent_id: UUID) -> AgentDetail:
    """For good. Its reports, open issues and reviews pass to its manager, or to the board if it has none."""
    agent = await store.settings(tx, agent_id)
    if agent.standing == "terminated":
        return await store.get(tx, agent_id)
    await edit.set_standing(tx, agent, "terminated", "agent.terminated")
    for run_id in await runs.unfinished_ids(tx, agent_id=agent_id):
        await end_run(tx, run_id, "cancelled", "agent_terminated", f"{agent.name} was terminated.")
    await open_questions.withdraw_all_of(tx, agent_id, f"{agent.name} was terminated.")
    for report_id in await store.direct_reports(tx, agent_id):
        await edit.update(tx, report_id, AgentPatch(reports_to=agent.reports_to))
    for issue_id in await issues.open_ids_involving(tx, agent_id):
        await _pass_on(tx, issue_id, agent_id, agent.reports_to)
    await escalations.release_agent(tx, agent)
    # What it was being asked goes to the next level.
    tx.notify(ROUNDS)
    return await store.get(tx, agent_id)


async def _pass_on(tx: Tx, issue_id: UUID, leaver_id: UUID, manager_id: UUID | None) -> None:
    issue = await issues.get(tx, issue_id)
    # Named even when unchanged, so that work which is handed in stays with whoever is reviewing it.
    reviewer_id = manager_id if issue.reviewer_agent_id == leaver_id else issue.reviewer_agent_id
    values: dict[str, object] = {"reviewer_agent_id": reviewer_id}
    if issue.assignee_agent_id == leaver_id:
        values["assignee_agent_id"] = manager_id
        if issue.status == "in_progress":
            values["status"] = "todo"
    await change_issue(tx, issue, values)


async def delete(tx: Tx, agent_id: UUID) -> None:
    agent = await store.settings(tx, agent_id)
    with unless_in_use(agent.name, "Terminate it instead, which keeps its history."):
        await store.delete(tx, agent_id)
    record(tx, "agent.deleted", "agent", agent_id, {"name": agent.name})
