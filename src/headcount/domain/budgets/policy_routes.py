from uuid import UUID

from msgspec.structs import asdict

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.domain.agents import store as agents
from headcount.domain.agents.model import AgentDetail
from headcount.domain.approvals import store as approvals
from headcount.domain.budgets import incident_store, policies, policy_model, store
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import Company

route = Router("Budgets")


@route("PATCH", "/companies/{companyId}/budgets", Who.BOARD)
async def set_company_budget(tx: Tx, company_id: UUID, body: policy_model.MonthlyBudget) -> Company:
    """Set the company's monthly budget; 0 means no limit. Raising it resumes the work that it stopped."""
    await policies.set_budget(tx, None, body.budget_monthly_cents)
    return await companies.get(tx, company_id)


@route("PATCH", "/agents/{agentId}/budgets", Who.BOARD)
async def set_agent_budget(tx: Tx, agent_id: UUID, body: policy_model.MonthlyBudget) -> AgentDetail:
    """Set an agent's monthly budget; 0 means no limit. Raising it resumes the work that it stopped."""
    await policies.set_budget(tx, agent_id, body.budget_monthly_cents)
    return await agents.get(tx, agent_id)


@route("POST", "/companies/{companyId}/budgets/policies", Who.BOARD)
async def set_budget_policy(tx: Tx, body: policy_model.PolicyChange) -> policy_model.Policy:
    """Set a budget on any scope: what it measures, over which window, when it warns and whether it stops work."""
    return (await policies.set_policy(tx, body)).as_policy()


@route("DELETE", "/companies/{companyId}/budgets/policies/{policyId}", Who.BOARD)
async def remove_budget_policy(tx: Tx, policy_id: UUID) -> policy_model.Policy:
    """Remove a budget. The work that it stopped goes on."""
    return (await policies.remove_policy(tx, policy_id)).as_policy()


@route("GET", "/companies/{companyId}/budgets/overview", Who.MEMBER)
async def budget_overview(
    db: Reader, company_id: UUID, query: policy_model.OverviewQuery
) -> policy_model.BudgetOverview:
    """Every budget with its use in the present window, and the open warnings and stops."""
    return policy_model.BudgetOverview(
        company_id,
        [budget.as_policy() for budget in await store.list_all(db, query)],
        [crossing.as_incident() for crossing in await incident_store.list_open(db, query.limit)],
        [crossing.as_incident() for crossing in await incident_store.list_kept_paused(db, query.limit)],
        *await store.count_paused(db),
        await approvals.count_pending(db, "budget_override_required"),
    )


@route("GET", "/companies/{companyId}/budget-incidents/{incidentId}", Who.MEMBER)
async def get_budget_incident(db: Reader, incident_id: UUID) -> policy_model.IncidentDetail:
    """One crossing of a budget's warning level or limit, with that budget as it stands."""
    incident = await incident_store.get(db, incident_id)
    budget = await store.get(db, incident.policy_id, incident.run_id)
    return policy_model.IncidentDetail(**asdict(incident.as_incident()), budget=budget.as_policy())


@route("POST", "/companies/{companyId}/budget-incidents/{incidentId}/resolve", Who.BOARD)
async def resolve_budget_incident(tx: Tx, incident_id: UUID, body: policy_model.Resolution) -> policy_model.Incident:
    """Raise the budget, allow more for this window only, or take note and leave it as it is."""
    return await policies.resolve_incident(tx, incident_id, body)
