"""An agent's life in the company: hired, changed, paused, resumed and let go."""

from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Tx
from headcount.base.http.decoding import convert
from headcount.base.references import require_known, unless_in_use
from headcount.base.signals import ROUNDS, RUNS
from headcount.domain.activity.store import record
from headcount.domain.agents import checks, edit, revision_store, snapshots, store
from headcount.domain.agents.host_settings import changes_what_executes
from headcount.domain.agents.model import AgentDetail, AgentPatch, NewAgent, Rollback
from headcount.domain.approvals import store as approvals
from headcount.domain.budgets.policies import set_budget
from headcount.domain.issues import escalations, open_questions
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.issues.submissions import pass_over
from headcount.domain.runs import store as runs
from headcount.domain.runs import wakes
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.skills import attach
from headcount.domain.skills.model import SkillSync


async def hire(tx: Tx, new: NewAgent) -> AgentDetail:
    """A person's own hire is its approval."""
    await require_known(tx, "sourceIssueId", "issues", [new.source_issue_id])
    await require_known(tx, "sourceIssueIds", "issues", new.source_issue_ids)
    columns = await edit.columns_of_new(tx, new)
    if changes_what_executes(None, snapshots.of_columns(columns)):
        tx.actor.require_instance_owner(edit.HOST_SETTINGS)
    agent_id = await edit.create(tx, columns, "active")
    await equip(tx, agent_id, new)
    return await store.get(tx, agent_id)


async def equip(tx: Tx, agent_id: UUID, new: NewAgent, *, is_revision: bool = False) -> None:
    if new.budget_monthly_cents or is_revision:
        await set_budget(tx, agent_id, new.budget_monthly_cents)
    if new.desired_skills or is_revision:
        await attach.sync(tx, agent_id, SkillSync("replace", new.desired_skills))


async def update(tx: Tx, agent_id: UUID, patch: AgentPatch, source: str = "patch") -> AgentDetail:
    await _apply(tx, await edit.plan(tx, agent_id, patch), source)
    if patch.budget_monthly_cents is not UNSET:
        await set_budget(tx, agent_id, patch.budget_monthly_cents)
    return await store.get(tx, agent_id)


async def roll_back(tx: Tx, agent_id: UUID, revision_id: UUID, rollback: Rollback) -> AgentDetail:
    """It is checked like any other change, and is itself a revision."""
    revision = await revision_store.with_hidden_values(tx, agent_id, revision_id)
    config = revision.after_config if rollback.to == "after" else revision.before_config
    patch = convert(config | {"replaceAdapterConfig": True}, AgentPatch, tx.warnings)
    await _apply(tx, await edit.plan(tx, agent_id, patch, replaces_runtime_config=True), "rollback", revision_id)
    return await store.get(tx, agent_id)


async def _apply(tx: Tx, change: edit.Plan, source: str, rolled_back_from: UUID | None = None) -> None:
    await edit.apply(tx, change, source, rolled_back_from)
    after = await store.settings(tx, change.agent_id)
    if change.columns.keys() & {"adapter_type", "adapter_config"}:
        await escalations.release_agent(tx, after)
    if "permissions" in change.columns and after.permissions["projectIds"] is not None:
        await _take_out_of_other_projects(tx, after)
    if "runtime_config" in change.columns:
        await wakes.queue_waiting(tx, agent_id=after.id)
    if change.columns and after.standing == "pending_approval" and (hire := await approvals.hire_of(tx, after.id)):
        await approvals.update(tx, hire.id, {"revision": hire.revision + 1})
    # A higher limit on runs, or another folder, may let a queued run start.
    tx.notify(RUNS)


async def _take_out_of_other_projects(tx: Tx, agent: store.Settings) -> None:
    for issue_id in await issues.open_ids_involving(tx, agent.id):
        if not await store.may_see(tx, agent.id, (await issues.get(tx, issue_id)).project_id):
            await _pass_on(tx, issue_id, agent.id, agent.reports_to)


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
    if await pass_over(tx, issue, leaver_id):
        return
    manager_id = await store.first_employed_from(tx, manager_id, issue.project_id)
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
