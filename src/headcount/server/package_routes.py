"""Import, set-up and export. The code that reads and writes packages is loaded when it is first needed."""

import asyncio
import re
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.transfer import Download
from headcount.base.settings import Settings
from headcount.integrations.portability import model
from headcount.server.dispatch import Exchange

route = Router("Packages")

# YAML and the rest would add to every start, and to the memory of a server that never imports.
# ruff: noqa: PLC0415


async def _report(db: Reader, import_id: UUID) -> model.ImportResult:
    from headcount.integrations.portability import store

    return await store.get_report(db, import_id)


@route("GET", "/starters", Who.BOARD)
async def list_starters() -> list[model.Starter]:
    """The companies that come with Headcount. Import one with the source `starter`."""
    from headcount.integrations.portability import service

    return service.starters()


@route("POST", "/companies/import/preview", Who.BOARD)
async def preview_import(
    db: Reader, settings: Settings, exchange: Exchange, body: model.PreviewRequest
) -> model.ImportPreview:
    """What an import would change, the secrets that it needs and all in it that could run. Nothing is stored."""
    from headcount.integrations.portability import service

    return await service.preview(exchange.services.database, db.actor, settings, body)


@route("POST", "/companies/import", Who.BOARD, creates=_report, status=200)
async def import_package(
    db: Reader, settings: Settings, exchange: Exchange, write: Write, body: model.ImportRequest
) -> model.ImportResult:
    """Import a package, whole or not at all. Its agents and routines start nothing until the set-up."""
    from headcount.integrations.portability import service

    return await service.run_import(exchange.services.database, db.actor, write, settings, body)


@route("GET", "/companies/{companyId}/set-up", Who.BOARD, role="admin")
async def get_set_up(db: Reader) -> model.SetUp:
    """What imports are holding back, and what must be chosen to let it start."""
    from headcount.integrations.portability import set_up

    return await set_up.describe(db)


@route("POST", "/companies/{companyId}/set-up", Who.BOARD, role="instance_owner")
async def complete_set_up(db: Reader, settings: Settings, write: Write, body: model.SetUpChoices) -> model.SetUp:
    """Give all that was imported its runtimes, budgets and secrets, and start it."""
    from headcount.integrations.portability import set_up

    everything, folders = await set_up.examine(db, body)
    return await write(lambda tx: set_up.apply(tx, settings, body, everything, folders))


@route("POST", "/companies/{companyId}/export", Who.BOARD)
async def export_company(db: Reader, settings: Settings, body: model.ExportRequest) -> model.CompanyExport:
    """The company as a package, with no secrets and no paths of this machine. `warnings` lists what is left out."""
    from headcount.integrations.portability import service

    return service.on_the_wire(*await service.export_files(db, settings, body.include))


@route("GET", "/companies/{companyId}/export.zip", Who.BOARD, role="admin")
async def export_zip(db: Reader, settings: Settings, query: model.ExportQuery) -> Download:
    """The same as a zip."""
    from headcount.integrations.portability import contents, service

    package, files = await service.export_files(db, settings, model.Include(issues=query.issues))
    archive = await asyncio.to_thread(contents.to_zip, package.slug, files)
    name = re.sub(r"[^a-z0-9-]", "", package.slug).strip("-") or "company"
    return Download.named(f"{name}.zip", "application/zip", service.in_one_chunk(archive))
