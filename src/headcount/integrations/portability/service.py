"""What the routes do: each step that is slow or reads files comes before the transaction."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any
from uuid import uuid4

from headcount.base.actor import Actor
from headcount.base.database import DATABASE_AWAY, Database, Reader
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.routing import Write
from headcount.base.settings import Settings
from headcount.domain.companies import store as companies
from headcount.domain.files import blobs
from headcount.domain.files.blobs import Blob
from headcount.domain.files.sweep import discard
from headcount.domain.secrets.hidden import hidden_values_of
from headcount.domain.skills.files import File, digest_of
from headcount.integrations.portability import importer, model, reader, replacing, sources, store, writer
from headcount.integrations.portability.contents import Contents, from_folder, require_room
from headcount.integrations.portability.exporter import export
from headcount.integrations.portability.importer import Job
from headcount.integrations.portability.package import COMPANY_FILE, PAPERCLIP_FILE, Company
from headcount.integrations.portability.whole_package import Package
from headcount.runtimes.supervisor.masking import ByteMasker

_PLANNED: dict[str, model.Action] = {"created": "create", "updated": "update", "skipped": "skip"}
_COMPANY_PLANNED: dict[str, Any] = {"created": "create", "updated": "update", "unchanged": "none"}


class _Previewed(Exception):
    """Rolls the transaction back."""

    def __init__(self, result: model.ImportResult) -> None:
        self.result = result


async def preview(
    database: Database, actor: Actor, settings: Settings, request: model.PreviewRequest
) -> model.ImportPreview:
    contents, target_id = await sources.fetch(request.source), request.target.company_id
    seen = model.ImportPreview(request.include, target_id, request.collision_strategy, digest_of(contents.files))
    # Paperclip's CLI shows the errors only beside a manifest.
    seen.manifest = manifest_of(Package("", Company(name="")))
    try:
        package = await _read(database.reader(target_id, actor), settings, request, contents)
        seen.manifest = manifest_of(package)
        importer.select(package, request)
        seen.remote_skills = await sources.resolve_skills(package, fetches=request.fetch_skills)
        job = Job(request, package, target_id or uuid4())
        unsaved = {
            at: Blob(None, str(uuid4()), len(file.content), file.digest) for at, file in _attachments(package).items()
        }
        async with database.transaction(target_id, actor) as tx:
            raise _Previewed(await importer.run(tx, settings, job, unsaved))
    except Unprocessable as fault:
        seen.errors = (
            fault.details["errors"]
            if isinstance(fault.details, dict) and "errors" in fault.details
            else [fault.message]
        )
        return seen
    except _Previewed as previewed:
        result = previewed.result
    rows = (result.agents, result.projects, result.issues, result.routines, result.skills, result.goals)
    plans = (
        [model.Planned(row.slug, _PLANNED[row.action], row.name, row.name, row.reason) for row in each] for each in rows
    )
    seen.plan = model.Plan(_COMPANY_PLANNED[result.company.action], *plans)
    seen.target_company_name, seen.selected_agent_slugs = result.company.name, list(package.agents)
    seen.counts, seen.env_inputs, seen.executables, seen.warnings = (
        result.counts,
        result.env_inputs,
        result.executables,
        result.warnings,
    )
    return seen


async def run_import(
    database: Database, actor: Actor, write: Write, settings: Settings, request: model.ImportRequest
) -> model.ImportResult:
    contents, target_id = await sources.fetch(request.source), request.target.company_id
    if request.digest not in (None, digest_of(contents.files)):
        raise Conflict("The package has changed since its preview. Look at it again.", code="package_changed")
    package = await _read(database.reader(target_id, actor), settings, request, contents)
    importer.select(package, request)
    await sources.resolve_skills(package, fetches=request.fetch_skills)
    job, saved = Job(request, package, target_id or uuid4()), dict[tuple[str, int], Blob]()
    try:
        for at, file in _attachments(package).items():
            saved[at] = await blobs.save(settings, job.company_id, in_one_chunk(file.content))
        return await write(lambda tx: importer.run(tx, settings, job, saved), target_id)
    finally:
        # A refusal, a repeat or a task that is skipped leaves no row. A commit can land and still seem to fail.
        db = database.reader(job.company_id)
        with suppress(*DATABASE_AWAY):
            sql = "SELECT object_key FROM attachments WHERE company_id = $1"
            kept = set(await db.column(sql, job.company_id)) if saved else set()
            for blob in (each for each in saved.values() if each.object_key not in kept):
                await discard(db, settings.home, blob)


async def _read(db: Reader, settings: Settings, request: model.PreviewRequest, contents: Contents) -> Package:
    known = {}
    if company_id := request.target.company_id:
        await companies.get(db, company_id)
        there = await store.existing(db, with_tasks=any(path.casefold().endswith("task.md") for path in contents.files))
        known = {kind: {slug: each.name for slug, each in things.items()} for kind, things in there.items()}
    hidden = (*await hidden_values_of(db, settings, company_id), *request.secret_values.values())
    package = await asyncio.to_thread(lambda: reader.read(_masked(contents, hidden), known))
    package.files = (
        {path: File(ByteMasker(hidden).feed(file.content, last=True)) for path, file in package.files.items()}
        if hidden
        else package.files
    )
    if company_id and request.collision_strategy == "replace":
        _, exported = await export_files(db, settings, model.Include())
        await asyncio.to_thread(replacing.compare, package, exported)
    return package


def _masked(contents: Contents, hidden: tuple[str, ...]) -> Contents:
    """An attachment is masked after its hash has been checked."""
    masker = ByteMasker(hidden)
    files = {
        path: file if "blobs/" in path else File(masker.feed(file.content, last=True), file.executable)
        for path, file in contents.files.items()
    }
    return replace(contents, files=files)


def _attachments(package: Package) -> dict[tuple[str, int], File]:
    """One content can be attached many times, and is stored for each."""
    found = {
        (slug, number): package.files[f"blobs/{attachment.sha256}"]
        for slug, task in package.tasks.items()
        for number, attachment in enumerate(task.attachments)
    }
    require_room(len(found), sum(len(file.content) for file in found.values()))
    return found


async def in_one_chunk(content: bytes) -> AsyncIterator[bytes]:
    yield content


async def export_files(db: Reader, settings: Settings, include: model.Include) -> tuple[Package, dict[str, File]]:
    try:
        package = await export(db, settings, include)
        files = await asyncio.to_thread(writer.write, package)
        require_room(len(files), sum(len(file.content) for file in files.values()))
    except Unprocessable as error:
        raise Unprocessable(f"{error.message} Export less, or make a backup.", code=error.code) from None
    return package, files


def on_the_wire(package: Package, files: dict[str, File]) -> model.CompanyExport:
    encoded = {path: _encoded(path, file) for path, file in files.items()}
    return model.CompanyExport(package.slug, manifest_of(package), encoded, package.warnings, PAPERCLIP_FILE)


def _encoded(path: str, file: File) -> str | model.EncodedFile:
    if not (file.executable or path.startswith("blobs/") or b"\0" in file.content):
        with suppress(UnicodeDecodeError):
            return file.content.decode()
    return model.EncodedFile(file.content, content_type="application/octet-stream", executable=file.executable)


def manifest_of(package: Package) -> model.Manifest:
    company = package.company
    return model.Manifest(
        company=model.Listed(package.slug, company.name, COMPANY_FILE),
        description=company.description,
        license=company.license,
        authors=company.authors,
        agents=[
            model.ListedAgent(
                slug, each.name, f"agents/{slug}/AGENTS.md", each.title, each.reports_to, each.adapter.type, each.skills
            )
            for slug, each in package.agents.items()
        ],
        projects=[
            model.Listed(slug, each.name, f"projects/{slug}/PROJECT.md") for slug, each in package.projects.items()
        ],
        issues=[
            model.ListedTask(slug, each.name, f"tasks/{slug}/TASK.md", each.name)
            for slug, each in (*package.routines.items(), *package.tasks.items())
        ],
        skills=[model.Listed(slug, each.name, f"skills/{slug}/SKILL.md") for slug, each in package.skills.items()],
    )


@cache
def starters() -> list[model.Starter]:
    found = {
        slug: manifest_of(reader.read(from_folder(folder), {})) for slug, folder in sources.starter_folders().items()
    }
    return [model.Starter(slug, each.company.name, each.description, each.agents) for slug, each in found.items()]
