from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Ok
from headcount.domain.agents import store as agent_store
from headcount.domain.agents.model import AgentDetail, AgentPatch, Hire, NewAgent
from headcount.domain.companies import store as company_store
from headcount.domain.companies.model import Company, CompanyPatch, NewCompany, Pause
from headcount.domain.governance import brakes, companies, instance_store, staffing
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


async def _get_hire(db: Reader, agent_id: UUID) -> Hire:
    agent = await agent_store.get(db, agent_id)
    return Hire(agent.id, agent)


@agent_route("POST", "/companies/{companyId}/agent-hires", Who.MEMBER, creates=_get_hire)
async def propose_hire(tx: Tx, body: NewAgent) -> Hire:
    """Propose an agent. This needs `canCreateAgents`, and the hire is `pending_approval` until the board approves."""
    agent = await staffing.hire(tx, body)
    return Hire(agent.id, agent)


@agent_route("POST", "/agents/{agentId}/approve", Who.BOARD)
async def approve_agent(tx: Tx, agent_id: UUID) -> AgentDetail:
    """Approve a proposed hire. To refuse one, terminate it."""
    return await staffing.approve(tx, agent_id)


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
    return await staffing.terminate(tx, agent_id)


@agent_route("DELETE", "/agents/{agentId}", Who.BOARD)
async def delete_agent(tx: Tx, agent_id: UUID) -> Ok:
    """Delete an agent that has no history."""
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
