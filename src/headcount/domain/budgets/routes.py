from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.budgets import ledger_store, model, price_store, prices
from headcount.domain.budgets.charge import charge, correct

route = Router("Costs")


@route(
    "POST",
    "/companies/{companyId}/cost-events",
    Who.MEMBER,
    role="admin",
    creates=ledger_store.get,
    after_run=True,
    status_only=True,
)
async def report_cost(tx: Tx, body: model.CostReport) -> model.CostEvent:
    """Record a cost. The agent, run, issue, project and goal come from the token where they are not stated."""
    return await ledger_store.get(tx, await charge(tx, body))


@route("POST", "/companies/{companyId}/cost-events/{costEventId}/corrections", Who.BOARD, creates=ledger_store.get)
async def correct_cost(tx: Tx, cost_event_id: UUID, body: model.Correction) -> model.CostEvent:
    """Put an entry right. It stays as it is, and a new entry holds the differences."""
    return await ledger_store.get(tx, await correct(tx, cost_event_id, body))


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
