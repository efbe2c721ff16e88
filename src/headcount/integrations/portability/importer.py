"""Takes a package into a company, in the caller's one transaction. A preview does the same and rolls it back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID, uuid4

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.settings import Settings
from headcount.domain.activity.store import record
from headcount.domain.companies import store as companies
from headcount.domain.companies.model import CompanyPatch
from headcount.domain.files.blobs import Blob
from headcount.domain.governance.companies import update_company
from headcount.domain.skills.model import kind_of
from headcount.integrations.portability import import_agents, import_plans, store
from headcount.integrations.portability.held import commands_of, inputs_of, key_of
from headcount.integrations.portability.import_tasks import import_tasks
from headcount.integrations.portability.model import Executable, ImportedCompany, ImportResult, Include, PreviewRequest
from headcount.integrations.portability.package import COMPANY_FILE, Runtime, credit_of, slug_of
from headcount.integrations.portability.progress import Progress
from headcount.integrations.portability.set_up import store_secret
from headcount.integrations.portability.whole_package import Package

SETTINGS = (
    *("max_concurrent_runs", "max_runs_without_progress", "run_allowance", "approval_expiry_days"),
    *("require_board_approval_for_new_agents", "require_board_approval_for_strategy"),
    "require_board_approval_for_org_changes",
)


@dataclass(frozen=True)
class Job:
    request: PreviewRequest
    package: Package
    # Also of a company that is yet to be made, since its attachments are stored first.
    company_id: UUID


def select(package: Package, request: PreviewRequest) -> None:
    """Drops what was not asked for. Whatever named it then names nothing."""
    include, chosen = request.include, set(map(slug_of, package.agents if request.agents == "all" else request.agents))
    overrides = {slug_of(slug): override for slug, override in request.adapter_overrides.items()}
    for field, slugs in (("agents", chosen), ("adapterOverrides", overrides)):
        if unknown := sorted(set(slugs) - {*package.agents} - {slug_of(slug) for slug in package.agents}):
            raise invalid([field], f"the package has no agent {unknown[0]}")
    for slug, agent in package.agents.items():
        if override := overrides.get(slug):
            kept = agent.adapter.config if override.adapter_type == agent.adapter.type else {}
            agent.adapter = Runtime(type=override.adapter_type, config=override.adapter_config or kept)
    package.agents = {
        slug: agent for slug, agent in package.agents.items() if include.agents and slug_of(slug) in chosen
    }
    if request.selected_files is not None:
        _keep_selected(package, include, set(request.selected_files))
    for wanted, things in (
        (include.company, package.goals),
        (include.projects, package.projects),
        (include.routines, package.routines),
        (include.skills, package.skills),
        (include.issues is not False, package.tasks),
        (include.agents, package.former_agents),
    ):
        if not wanted:
            things.clear()


def _keep_selected(package: Package, include: Include, paths: set[str]) -> None:
    include.company &= COMPANY_FILE in paths
    groups: list[tuple[dict[str, Any], str]] = [
        (package.agents, "agents/{}/AGENTS.md"),
        (package.projects, "projects/{}/PROJECT.md"),
        (package.routines, "tasks/{}/TASK.md"),
        (package.tasks, "tasks/{}/TASK.md"),
        (package.skills, "skills/{}/SKILL.md"),
    ]
    for things, pattern in groups:
        for slug in [slug for slug in things if pattern.format(slug) not in paths]:
            del things[slug]


async def run(tx: Tx, settings: Settings, job: Job, blobs: Mapping[tuple[str, int], Blob]) -> ImportResult:
    request, package, is_new = job.request, job.package, job.request.target.company_id is None
    if is_new:
        name, prefix = request.target.new_company_name or package.company.name, package.company.issue_prefix
        await companies.insert(tx, name, package.company.description, job.company_id, prefix)
        record(tx, "company.created", "company", job.company_id, {"name": name})
    existing = {} if is_new else await store.existing(tx, with_tasks=bool(package.tasks or package.routines))
    progress = Progress(tx, package, request.collision_strategy, existing, blobs, is_new)
    takes_settings = request.include.company and (is_new or request.collision_strategy == "replace")
    if takes_settings:
        await _take_settings(progress)
    await import_agents.import_skills(progress)
    if is_new:
        await import_agents.import_former_agents(progress)
    await import_agents.import_agents(progress)
    await import_plans.import_goals(progress)
    await import_plans.import_projects(progress)
    await import_agents.limit_to_projects(progress)
    await import_tasks(progress)
    await import_plans.import_routines(progress, settings)
    await import_plans.import_costs(progress)
    await import_plans.import_budgets(progress, of_company=takes_settings)
    await _keep_notices(progress)
    await _take_secrets(progress, settings, request.secret_values)
    result = await _result(progress, "created" if is_new else "updated" if takes_settings else "unchanged")
    details = {"name": package.company.name, "counts": result.counts}
    record(tx, "company.imported", "company", tx.company_id, details)
    await store.keep_report(tx, result)
    return result


async def _take_settings(progress: Progress) -> None:
    company, before = progress.package.company, await companies.get(progress.tx, progress.tx.company_id)
    values = {name: value for name in ("description", *SETTINGS) if (value := getattr(company, name)) is not None}
    await update_company(progress.tx, CompanyPatch(**values))
    for name, value in values.items():
        if value is False and getattr(before, name):
            progress.warnings.append(
                f"The board's approval of {name.partition('_for_')[2].replace('_', ' ')} is turned off."
            )


async def _keep_notices(progress: Progress) -> None:
    """In another company, a package's licence goes into a folder of its own."""
    tx, package = progress.tx, progress.package
    notes = await store.notes_of(tx, "companies", tx.company_id)
    is_own = progress.is_new_company or package.slug == notes.get("slug")
    notices = {
        path if is_own or "/" in path else f"licenses/{package.slug}/{path}": text
        for path, text in package.notices.items()
        if is_own or not path.casefold().startswith("readme")
    }
    teams = msgspec.to_builtins(package.teams)
    kept = {"notices": notes.get("notices", {}) | notices, "teams": notes.get("teams", {}) | teams}
    if is_own:
        kept |= {"slug": package.slug, "about": package.company.about, "credit": credit_of(package.company)}
    await store.note(tx, "companies", tx.company_id, kept)


async def _take_secrets(progress: Progress, settings: Settings, values: Mapping[str, str]) -> None:
    wanted, ids = {each.key for each in inputs_of(progress.awaiting)}, {}
    for stated, value in values.items():
        # Paperclip's clients send `agent:ceo:GH_TOKEN`.
        *scope, key = [stated] if stated in wanted else stated.split(":")
        if key not in wanted:
            raise Unprocessable(f"secretValues: the package asks for no {key}.")
        ids[stated] = await store_secret(progress.tx, settings, key, value)
        only = progress.id_of(*scope) if len(scope) == 2 else None
        for each in progress.awaiting:
            if only in (None, each.id) and key in {key_of(*pair) for pair in each.held.inputs.items()}:
                each.held.secret_ids[key] = ids[stated]
                await store.hold(progress.tx, each.kind, each.id, each.held)


async def _result(progress: Progress, action: Literal["created", "updated", "unchanged"]) -> ImportResult:
    company, package = await companies.get(progress.tx, progress.tx.company_id), progress.package
    scripts = [
        Executable("skill", slug, "script", path)
        for slug, bundle in package.skills.items()
        for path, file in bundle.files.items()
        if progress.was_written("skill", slug) and kind_of(path, file.executable) == "script"
    ]
    kinds = ("agent", "project", "routine", "skill", "goal", "task")
    return ImportResult(
        uuid4(),
        ImportedCompany(company.id, company.name, company.issue_prefix, action),
        **{{"task": "issues"}.get(kind, f"{kind}s"): list(progress.outcomes[kind].values()) for kind in kinds},
        counts=dict(+progress.counts),
        env_inputs=inputs_of(progress.awaiting),
        executables=commands_of(progress.awaiting) + scripts,
        warnings=list(dict.fromkeys(package.warnings + progress.warnings)),
        needs_set_up=bool(progress.awaiting),
    )
