from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.companies import store
from headcount.domain.companies.model import Company, CompanyFilter, CompanyStats

route = Router("Companies")


@route("GET", "/companies", Who.BOARD, role="person")
async def list_companies(db: Reader, query: CompanyFilter) -> list[Company]:
    """The companies that you belong to, oldest first."""
    return await store.list_all(db, query)


@route("GET", "/companies/stats", Who.BOARD, role="person")
async def company_stats(db: Reader, query: Page) -> dict[str, CompanyStats]:
    """How many agents and issues each company has, by company id."""
    return await store.stats(db, query)


@route("GET", "/companies/{companyId}", Who.MEMBER)
async def get_company(db: Reader, company_id: UUID) -> Company:
    """One company."""
    return await store.get(db, company_id)
