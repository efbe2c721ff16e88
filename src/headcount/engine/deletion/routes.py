from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Ok
from headcount.base.settings import Settings
from headcount.engine.deletion import company

route = Router("Companies")


@route("DELETE", "/companies/{companyId}", Who.BOARD, role="owner")
async def delete_company(db: Reader, write: Write, settings: Settings) -> Ok:
    """Stop a company's work, and remove all of its records and files for good. Archiving keeps them."""
    await company.delete(db, write, settings.home)
    return Ok()
