from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.dashboard import inbox_store, progress_store, store
from headcount.domain.dashboard.model import Dashboard, InboxItem, Progress

route = Router("Dashboard")


@route("GET", "/companies/{companyId}/dashboard", Who.MEMBER)
async def get_dashboard(db: Reader) -> Dashboard:
    """Counts of agents and issues, this month's spend, and two weeks of runs."""
    return await store.summary(db)


@route("GET", "/companies/{companyId}/inbox", Who.BOARD)
async def board_inbox(db: Reader, query: Page) -> list[InboxItem]:
    """Everything that needs a person."""
    return await inbox_store.items(db, query)


@route("GET", "/companies/{companyId}/progress", Who.MEMBER)
async def get_progress(db: Reader, query: Page) -> Progress:
    """How many issues each goal and project has, how many are done, and all that it has cost."""
    return await progress_store.progress(db, query)
