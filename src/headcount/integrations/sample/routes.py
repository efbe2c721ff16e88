from headcount.base.database import Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Create
from headcount.base.settings import Settings
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import Company
from headcount.integrations.sample.company import set_up

route = Router("Companies")


class NewSampleCompany(Create):
    """The app and `headcount up --demo` both send the key `sample`, so that they share one company."""


@route("POST", "/sample-company", Who.BOARD, creates=companies.get)
async def create_sample_company(tx: Tx, body: NewSampleCompany, settings: Settings) -> Company:
    """Start a company of three scripted agents, with a task that they begin at once. It needs git, and no model."""
    return await set_up(tx, settings.home)
