from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.budgets import ledger_store, model, price_store, prices, report_store
from headcount.domain.budgets.charge import charge, correct

route = Router("Costs")


@route(
    "POST", "/companies/{companyId}/cost-events", Who.MEMBER, creates=ledger_store.get, after_run=True, status_only=True
)
async def report_cost(tx: Tx, body: model.CostReport) -> model.CostEvent:
    """Record a cost. The agent, run, issue, project and goal come from the token where they are not stated."""
    return await ledger_store.get(tx, await charge(tx, body))


@route("POST", "/companies/{companyId}/cost-events/{costEventId}/corrections", Who.BOARD, creates=ledger_store.get)
async def correct_cost(tx: Tx, cost_event_id: UUID, body: model.Correction) -> model.CostEvent:
    """Put an entry right. It stays as it is, and a new entry holds the differences."""
    return await ledger_store.get(tx, await correct(tx, cost_event_id, body))


@route("GET", "/companies/{companyId}/cost-events", Who.MEMBER)
async def list_cost_events(db: Reader, query: model.CostFilter) -> list[model.CostEvent]:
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
    """Spend per goal, highest first, with one row for work outside any."""
    return await report_store.by_goal(db, query)


@route("GET", "/companies/{companyId}/costs/by-issue", Who.MEMBER)
async def costs_by_issue(db: Reader, query: model.CostFilter) -> list[model.TaskSpend]:
    """Spend per issue, without its subtasks, highest first, with one row for work outside any."""
    return await report_store.by_issue(db, query)


@route("GET", "/companies/{companyId}/costs/by-run", Who.MEMBER)
async def costs_by_run(db: Reader, query: model.CostFilter) -> list[model.RunSpend]:
    """Spend per run, highest first, with one row for costs outside any."""
    return await report_store.by_run(db, query)


@route("GET", "/companies/{companyId}/costs/by-day", Who.MEMBER)
async def costs_by_day(db: Reader, query: model.CostFilter) -> list[model.DaySpend]:
    """Spend on each UTC day that had any, oldest first."""
    return await report_store.by_day(db, query)


@route("GET", "/companies/{companyId}/costs/by-provider", Who.MEMBER)
async def costs_by_provider(db: Reader, query: model.CostFilter) -> list[model.ProviderSpend]:
    """Spend per provider and model, highest first."""
    return await report_store.by_provider(db, query)


@route("GET", "/companies/{companyId}/costs/window-spend", Who.MEMBER)
async def costs_by_window(db: Reader, query: Page) -> list[model.WindowSpend]:
    """Spend per provider in the last 5 hours, 24 hours and 7 days."""
    return await report_store.by_window(db, query)


@route("GET", "/companies/{companyId}/model-prices", Who.MEMBER)
async def list_prices(db: Reader, query: Page) -> list[model.ModelPrice]:
    """The company's own prices, which replace the published ones."""
    return await price_store.list_all(db, query)


@route("POST", "/companies/{companyId}/model-prices", Who.BOARD)
async def set_price(tx: Tx, body: model.PriceChange) -> model.ModelPrice:
    """Set or change the company's price for a model, from now on."""
    return await prices.set_price(tx, body)


@route("DELETE", "/companies/{companyId}/model-prices/{priceId}", Who.BOARD)
async def remove_price(tx: Tx, price_id: UUID) -> model.ModelPrice:
    """Go back to the published price."""
    return await prices.remove_price(tx, price_id)
