from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Ok, Page, Reply
from headcount.domain.agents import revision_store
from headcount.domain.agents import store as agent_store
from headcount.domain.agents.model import AgentDetail, AgentPatch, ConfigRevision, NewAgent, Rollback
from headcount.domain.approvals import store as approval_store
from headcount.domain.approvals.model import Approval, Decision, NewApproval
from headcount.domain.companies import store as company_store
from headcount.domain.companies.model import Company, CompanyPatch, NewCompany, Pause
from headcount.domain.governance import approvals, brakes, companies, instance_store, staffing
from headcount.domain.governance.instance_store import Instance
from headcount.domain.projects.model import Project

company_route = Router("Companies")
agent_route = Router("Agents")
brake_route = Router("Unattended")


@company_route("POST", "/companies", Who.BOARD, creates=company_store.get)
async def create_company(tx: Tx, body: NewCompany) -> Company:
    """Start a company."""
    return await companies.create_company(tx, body)


@company_route("PATCH", "/companies/{companyId}", Who.BOARD)
async def update_company(tx: Tx, body: CompanyPatch) -> Company:
    """Change a company. Status `paused` starts no more runs, and `active` serves what waited."""
    return await companies.update_company(tx, body)


@company_route("POST", "/companies/{companyId}/archive", Who.BOARD)
async def archive_company(tx: Tx) -> Company:
    """Stop all of a company's work and keep its records. Setting its status to `active` undoes this."""
    return await companies.update_company(tx, CompanyPatch(status="archived"))


@agent_route("POST", "/companies/{companyId}/agents", Who.BOARD, creates=agent_store.get)
async def create_agent(tx: Tx, body: NewAgent) -> AgentDetail:
    """Add an agent. A name that is taken gains a number."""
    return await staffing.hire(tx, body)


class Hire(Reply):
    id: UUID
    agent: AgentDetail
    # Null where none was needed.
    approval: Approval | None


async def _get_hire(db: Reader, agent_id: UUID) -> Hire:
    approval = await approval_store.hire_of(db, agent_id)
    was_needed = approval and (approval.status != "approved" or approval.decided_by_user_id)
    shown = await approvals.shown(db, approval) if approval and was_needed else None
    return Hire(agent_id, await agent_store.get(db, agent_id), shown)


@agent_route("POST", "/companies/{companyId}/agent-hires", Who.MEMBER, creates=_get_hire)
async def propose_hire(tx: Tx, body: NewAgent) -> Hire:
    """Propose an agent, which is `pending_approval` until the board approves. An agent needs `canCreateAgents`."""
    needs_approval = (await company_store.get(tx, tx.company_id)).require_board_approval_for_new_agents
    if tx.actor.has_role("admin") and not needs_approval:
        return await _get_hire(tx, (await staffing.hire(tx, body)).id)
    linked = [*filter(None, [body.source_issue_id]), *body.source_issue_ids]
    approval = await approvals.request(tx, NewApproval("hire_agent", msgspec.to_builtins(body), issue_ids=linked))
    assert approval.agent_id
    return await _get_hire(tx, approval.agent_id)


@agent_route("POST", "/agents/{agentId}/approve", Who.BOARD)
async def approve_agent(tx: Tx, agent_id: UUID) -> AgentDetail:
    """Approve a proposed hire, as its approval's own route does."""
    approval = await approval_store.hire_of(tx, agent_id)
    if approval is None or not approval.is_open:
        raise Conflict(f"{(await agent_store.settings(tx, agent_id)).name} is not waiting for approval.")
    await approvals.decide(tx, approval.id, "approved", Decision())
    return await agent_store.get(tx, agent_id)


@agent_route("GET", "/agents/{agentId}/config-revisions", Who.BOARD)
async def list_config_revisions(db: Reader, agent_id: UUID, query: Page) -> list[ConfigRevision]:
    """The changes to an agent's settings, newest first, each with its differences."""
    return await revision_store.newest(db, agent_id, query)


@agent_route("POST", "/agents/{agentId}/config-revisions/{revisionId}/rollback", Who.BOARD)
async def roll_back_config(tx: Tx, agent_id: UUID, revision_id: UUID, body: Rollback) -> AgentDetail:
    """Put an agent's settings back to how they were after that revision, or before it."""
    return await staffing.roll_back(tx, agent_id, revision_id, body)


@agent_route("PATCH", "/agents/{agentId}", Who.BOARD)
async def update_agent(tx: Tx, agent_id: UUID, body: AgentPatch) -> AgentDetail:
    """Change an agent. Configs and permissions merge by key, and a redacted value sent back keeps the stored one."""
    return await staffing.update(tx, agent_id, body)


@agent_route("POST", "/agents/{agentId}/pause", Who.BOARD)
async def pause_agent(tx: Tx, agent_id: UUID) -> AgentDetail:
    """Stop an agent's runs and start no more. Its work goes on when it is resumed."""
    return await staffing.pause(tx, agent_id)


@agent_route("POST", "/agents/{agentId}/resume", Who.BOARD)
async def resume_agent(tx: Tx, agent_id: UUID) -> AgentDetail:
    """Undo a pause. An agent that is paused for budget resumes when the budget is raised instead."""
    return await staffing.resume(tx, agent_id)


@agent_route("POST", "/agents/{agentId}/terminate", Who.BOARD)
async def terminate_agent(tx: Tx, agent_id: UUID) -> AgentDetail:
    """End an agent for good. Its keys stop working, and its reports and open issues pass to its manager."""
    await approvals.end_those_of(tx, agent_id, "The agent was terminated.")
    return await staffing.terminate(tx, agent_id)


@agent_route("DELETE", "/agents/{agentId}", Who.BOARD)
async def delete_agent(tx: Tx, agent_id: UUID) -> Ok:
    """Delete an agent that has no history."""
    await approvals.end_those_of(tx, agent_id, "The agent was deleted.")
    await staffing.delete(tx, agent_id)
    return Ok()


@brake_route("POST", "/companies/{companyId}/pause", Who.BOARD)
async def pause_company(tx: Tx, body: Pause) -> Company:
    """Start no more of a company's runs, and with `stop` end those that are running."""
    return await brakes.set_company_pause(tx, body.mode)


@brake_route("POST", "/companies/{companyId}/resume", Who.BOARD)
async def resume_company(tx: Tx) -> Company:
    """Undo a pause, and serve what waited."""
    return await brakes.set_company_pause(tx, None)


@brake_route("POST", "/projects/{projectId}/pause", Who.BOARD)
async def pause_project(tx: Tx, project_id: UUID, body: Pause) -> Project:
    """Start no more runs on a project's issues, and with `stop` end those that are running."""
    return await brakes.set_project_pause(tx, project_id, body.mode)


@brake_route("POST", "/projects/{projectId}/resume", Who.BOARD)
async def resume_project(tx: Tx, project_id: UUID) -> Project:
    """Undo a pause, and serve what waited."""
    return await brakes.set_project_pause(tx, project_id, None)


@brake_route("GET", "/instance", Who.BOARD, role="person")
async def get_instance(db: Reader) -> Instance:
    """Whether all companies are paused."""
    return await instance_store.get(db)


@brake_route("POST", "/instance/pause", Who.BOARD)
async def pause_instance(tx: Tx, body: Pause) -> Instance:
    """Start no more runs in any company, and with `stop` end those that are running."""
    return await brakes.set_instance_pause(tx, body.mode)


@brake_route("POST", "/instance/resume", Who.BOARD)
async def resume_instance(tx: Tx) -> Instance:
    """Undo a pause, and serve what waited."""
    return await brakes.set_instance_pause(tx, None)
