from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.base.references import require_known, unknown
from headcount.domain.agents import store as agents
from headcount.domain.agents.model import AgentDetail
from headcount.domain.budgets import ledger_store, model, policies, store
from headcount.domain.budgets.charge import charge
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import Company

route = Router("Costs and budgets")


@route(
    "POST", "/companies/{companyId}/cost-events", Who.MEMBER, creates=ledger_store.get, after_run=True, status_only=True
)
async def report_cost(tx: Tx, body: model.CostReport) -> model.CostEvent:
    """Record a cost. The agent, run, issue, project and goal come from the token where they are not stated."""
    return await ledger_store.get(tx, await charge(tx, body))


@route("GET", "/companies/{companyId}/cost-events", Who.MEMBER)
async def list_cost_events(db: Reader, query: model.CostFilter) -> list[model.CostEvent]:
    """The ledger's entries, newest first."""
    return await ledger_store.search(db, query)


@route("GET", "/companies/{companyId}/costs/summary", Who.MEMBER)
async def cost_summary(db: Reader, query: model.CostFilter) -> model.CostSummary:
    """Spend in a period, this month by default, beside the company's monthly budget."""
    return await ledger_store.summary(db, query)


@route("GET", "/companies/{companyId}/costs/by-agent", Who.MEMBER)
async def costs_by_agent(db: Reader, query: model.CostFilter) -> list[model.AgentSpend]:
    """Spend per agent, highest first."""
    return await ledger_store.by_agent(db, query)


@route("GET", "/companies/{companyId}/costs/by-agent-model", Who.MEMBER)
async def costs_by_agent_and_model(db: Reader, query: model.CostFilter) -> list[model.AgentModelSpend]:
    """Spend per agent and model, highest first."""
    return await ledger_store.by_agent_and_model(db, query)


@route("GET", "/companies/{companyId}/costs/by-project", Who.MEMBER)
async def costs_by_project(db: Reader, query: model.CostFilter) -> list[model.ProjectSpend]:
    """Spend per project, highest first, with one row for work outside any."""
    return await ledger_store.by_project(db, query)


@route("GET", "/companies/{companyId}/costs/by-goal", Who.MEMBER)
async def costs_by_goal(db: Reader, query: model.CostFilter) -> list[model.GoalSpend]:
    """Spend per goal, highest first, with one row for work outside any."""
    return await ledger_store.by_goal(db, query)


@route("GET", "/companies/{companyId}/costs/by-issue", Who.MEMBER)
async def costs_by_issue(db: Reader, query: model.CostFilter) -> list[model.TaskSpend]:
    """Spend per issue, without its subtasks, highest first, with one row for work outside any."""
    return await ledger_store.by_issue(db, query)


@route("GET", "/companies/{companyId}/costs/by-run", Who.MEMBER)
async def costs_by_run(db: Reader, query: model.CostFilter) -> list[model.RunSpend]:
    """Spend per run, highest first, with one row for costs outside any."""
    return await ledger_store.by_run(db, query)


@route("GET", "/companies/{companyId}/costs/by-day", Who.MEMBER)
async def costs_by_day(db: Reader, query: model.CostFilter) -> list[model.DaySpend]:
    """Spend on each UTC day that had any, oldest first."""
    return await ledger_store.by_day(db, query)


@route("GET", "/companies/{companyId}/costs/by-provider", Who.MEMBER)
async def costs_by_provider(db: Reader, query: model.CostFilter) -> list[model.ProviderSpend]:
    """Spend per provider and model, highest first."""
    return await ledger_store.by_provider(db, query)


@route("GET", "/companies/{companyId}/costs/window-spend", Who.MEMBER)
async def costs_by_window(db: Reader, query: Page) -> list[model.WindowSpend]:
    """Spend per provider in the last 5 hours, 24 hours and 7 days."""
    return await ledger_store.by_window(db, query)


@route("PATCH", "/companies/{companyId}/budgets", Who.BOARD)
async def set_company_budget(tx: Tx, company_id: UUID, body: model.MonthlyBudget) -> Company:
    """Set the company's monthly budget; 0 means no limit. Raising it resumes the work that it stopped."""
    await policies.set_budget(tx, None, body.budget_monthly_cents)
    return await companies.get(tx, company_id)


@route("PATCH", "/agents/{agentId}/budgets", Who.BOARD)
async def set_agent_budget(tx: Tx, agent_id: UUID, body: model.MonthlyBudget) -> AgentDetail:
    """Set an agent's monthly budget; 0 means no limit. Raising it resumes the work that it stopped."""
    await policies.set_budget(tx, agent_id, body.budget_monthly_cents)
    return await agents.get(tx, agent_id)


@route("POST", "/companies/{companyId}/budgets/policies", Who.BOARD)
async def set_budget_policy(tx: Tx, company_id: UUID, body: model.PolicyChange) -> model.Policy:
    """Set the same budgets, with their warning level and whether they stop work."""
    agent_id = body.scope_id if body.scope_type == "agent" else None
    if agent_id is None and body.scope_id != company_id:
        raise unknown("scopeId", "company", body.scope_id)
    await require_known(tx, "scopeId", "agents", [agent_id])
    options = body.given(without=("scope_type", "scope_id", "amount", "metric", "window_kind"))
    return await policies.set_budget(tx, agent_id, body.amount, options)


@route("GET", "/companies/{companyId}/budgets/overview", Who.MEMBER)
async def budget_overview(db: Reader, company_id: UUID, query: Page) -> model.BudgetOverview:
    """Every budget with this month's spend, and the open warnings and stops."""
    return model.BudgetOverview(
        company_id,
        await store.list_policies(db, query),
        await store.open_incidents(db, query.limit),
        await store.count_paused_agents(db),
    )


@route("POST", "/companies/{companyId}/budget-incidents/{incidentId}/resolve", Who.BOARD)
async def resolve_budget_incident(tx: Tx, incident_id: UUID, body: model.Resolution) -> model.Incident:
    """Raise the budget, or take note and leave it as it is."""
    return await policies.resolve_incident(tx, incident_id, body)
