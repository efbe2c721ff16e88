from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.dashboard import inbox_store, store
from headcount.domain.dashboard.model import Dashboard, InboxItem

route = Router("Dashboard")


@route("GET", "/companies/{companyId}/dashboard", Who.MEMBER)
async def get_dashboard(db: Reader) -> Dashboard:
    """Counts of agents and issues, this month's spend, and two weeks of runs."""
    return await store.summary(db)


@route("GET", "/companies/{companyId}/inbox", Who.BOARD)
async def board_inbox(db: Reader, query: Page) -> list[InboxItem]:
    """Everything that needs a person."""
    return await inbox_store.items(db, query)
