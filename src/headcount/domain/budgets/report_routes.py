from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.http.transfer import Download
from headcount.domain.budgets import export, forecast, outcome_store, ranking_store, report_store, rollup_store
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.model import CostEvent

route = Router("Cost reports")


@route("GET", "/companies/{companyId}/cost-events", Who.MEMBER)
async def list_cost_events(db: Reader, query: model.CostFilter) -> list[CostEvent]:
    """The ledger's entries, newest first."""
    return await report_store.search(db, query)


@route("GET", "/companies/{companyId}/costs/summary", Who.MEMBER)
async def cost_summary(db: Reader, query: model.CostFilter) -> model.CostSummary:
    """Spend in a period, this month by default, beside the company's monthly budget."""
    return await report_store.summary(db, query)


@route("GET", "/companies/{companyId}/costs/by-agent", Who.MEMBER)
async def costs_by_agent(db: Reader, query: model.CostFilter) -> list[model.AgentSpend]:
    """Spend per agent, highest first."""
    return await report_store.by_agent(db, query)


@route("GET", "/companies/{companyId}/costs/by-agent-model", Who.MEMBER)
async def costs_by_agent_and_model(db: Reader, query: model.CostFilter) -> list[model.AgentModelSpend]:
    """Spend per agent and model, highest first."""
    return await report_store.by_agent_and_model(db, query)


@route("GET", "/companies/{companyId}/costs/by-project", Who.MEMBER)
async def costs_by_project(db: Reader, query: model.CostFilter) -> list[model.ProjectSpend]:
    """Spend per project, highest first, with one row for work outside any."""
    return await report_store.by_project(db, query)


@route("GET", "/companies/{companyId}/costs/by-goal", Who.MEMBER)
async def costs_by_goal(db: Reader, query: model.CostFilter) -> list[model.GoalSpend]:
    """Spend per goal, by itself and with the goals below it, with one row for work outside any."""
    return await rollup_store.by_goal(db, query)


@route("GET", "/companies/{companyId}/costs/by-issue", Who.MEMBER)
async def costs_by_issue(db: Reader, query: model.CostFilter) -> list[model.TaskSpend]:
    """Spend per issue, without its subtasks, highest first, with one row for work outside any."""
    return await ranking_store.by_issue(db, query)


@route("GET", "/companies/{companyId}/costs/by-run", Who.MEMBER)
async def costs_by_run(db: Reader, query: model.CostFilter) -> list[model.RunSpend]:
    """Spend per run, highest first, with one row for costs outside any. One far above the usual is flagged."""
    return await ranking_store.by_run(db, query)


@route("GET", "/companies/{companyId}/costs/by-day", Who.MEMBER)
async def costs_by_day(db: Reader, query: model.CostFilter) -> list[model.DaySpend]:
    """Spend on each UTC day that had any, oldest first."""
    return await report_store.by_day(db, query)


@route("GET", "/companies/{companyId}/costs/by-provider", Who.MEMBER)
async def costs_by_provider(db: Reader, query: model.CostFilter) -> list[model.ProviderSpend]:
    """Spend per provider and model, highest first."""
    return await report_store.by_provider(db, query)


@route("GET", "/companies/{companyId}/costs/window-spend", Who.MEMBER)
async def costs_by_window(db: Reader, query: model.Narrowing) -> list[model.WindowSpend]:
    """Spend per provider in the last 5 hours, 24 hours and 7 days."""
    return await report_store.by_window(db, query)


@route("GET", "/companies/{companyId}/costs/by-provider-total", Who.MEMBER)
async def costs_by_provider_total(db: Reader, query: model.CostFilter) -> list[model.ProviderTotal]:
    """Spend per provider, highest first."""
    return await report_store.by_provider_total(db, query)


@route("GET", "/companies/{companyId}/costs/by-model", Who.MEMBER)
async def costs_by_model(db: Reader, query: model.CostFilter) -> list[model.ModelSpend]:
    """Spend per model, whoever provided it, highest first."""
    return await report_store.by_model(db, query)


@route("GET", "/companies/{companyId}/costs/by-biller", Who.MEMBER)
async def costs_by_biller(db: Reader, query: model.CostFilter) -> list[model.BillerSpend]:
    """Spend by who sends the bill, highest first."""
    return await report_store.by_biller(db, query)


@route("GET", "/companies/{companyId}/costs/by-requester", Who.MEMBER)
async def costs_by_requester(db: Reader, query: model.CostFilter) -> list[model.RequesterSpend]:
    """Spend by the agent that asked for the work, with one row for what no agent asked for."""
    return await report_store.by_requester(db, query)


@route("GET", "/companies/{companyId}/costs/by-team", Who.MEMBER)
async def costs_by_team(db: Reader, query: model.CostFilter) -> list[model.TeamSpend]:
    """Each agent's own spend, and that of its team: itself and everyone who was below it at the time."""
    return await rollup_store.by_team(db, query)


@route("GET", "/companies/{companyId}/costs/by-subtree", Who.MEMBER)
async def costs_by_subtree(db: Reader, query: model.CostFilter) -> list[model.SubtreeSpend]:
    """Spend per issue, by itself and with its subtasks and all that was asked for on them."""
    return await ranking_store.by_subtree(db, query)


@route("GET", "/companies/{companyId}/costs/by-billing-code", Who.MEMBER)
async def costs_by_billing_code(db: Reader, query: model.CostFilter) -> list[model.BillingCodeSpend]:
    """Spend per billing code, by itself and with the work that was delegated under other codes."""
    return await rollup_store.by_billing_code(db, query)


@route("GET", "/companies/{companyId}/costs/outcomes", Who.MEMBER)
async def cost_outcomes(db: Reader, query: model.CostFilter) -> model.Outcomes:
    """What the issues that were finished in a period cost, what was spent on failed runs, and how many were unusual."""
    return await outcome_store.outcomes(db, query)


@route("GET", "/companies/{companyId}/costs/unusual-runs", Who.MEMBER)
async def list_unusual_runs(db: Reader, query: model.CostFilter) -> list[model.UnusualRun]:
    """The runs of a period that cost far more than their agent's usual, furthest above it first."""
    return await outcome_store.unusual_runs(db, query)


@route("GET", "/companies/{companyId}/costs/forecast", Who.MEMBER)
async def cost_forecast(db: Reader) -> model.Forecast:
    """This month's spend against the company's budget, and where the recent rate leads."""
    return await forecast.of_month(db)


@route("GET", "/companies/{companyId}/costs/export", Who.MEMBER)
async def export_costs(db: Reader, query: model.ExportFilter) -> Download:
    """The ledger's entries as CSV, oldest first."""
    return await export.as_csv(db, query)
