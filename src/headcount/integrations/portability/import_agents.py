"""An import's skills and agents. An agent is stored paused, with nothing that decides what would run."""

from dataclasses import replace
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import replace as changed

from headcount.base.http.decoding import convert
from headcount.base.http.shapes import JsonObject
from headcount.base.names import unused_name
from headcount.domain.activity.store import record
from headcount.domain.agents import config, edit
from headcount.domain.agents import store as agents
from headcount.domain.agents.host_settings import HARMLESS
from headcount.domain.agents.model import AgentPatch, Heartbeat, NewAgent
from headcount.domain.governance import staffing
from headcount.domain.identity.permissions import PERMISSIONS, beyond, defaults_for
from headcount.domain.runs import store as runs
from headcount.domain.skills import attach
from headcount.domain.skills import edit as library
from headcount.domain.skills import store as skills
from headcount.domain.skills.bundles import bundle_of
from headcount.domain.skills.model import SkillSync
from headcount.integrations.portability.agent_settings import STAND_IN, understood, values_in
from headcount.integrations.portability.completion import role_of
from headcount.integrations.portability.held import Held
from headcount.integrations.portability.package import SkillNote
from headcount.integrations.portability.progress import Progress, still_needed
from headcount.runtimes.registry import ADAPTERS


async def import_skills(progress: Progress) -> None:
    tx, package = progress.tx, progress.package
    known = await skills.by_slug(tx, list(package.skills))
    await library.require_room(tx, len(package.skills) - len(known) * (progress.strategy != "rename"))
    taken = {*progress.existing.get("skill", ()), *package.skills}
    for slug, bundle in package.skills.items():
        there, reason = known.get(slug), None
        if there and (there.digest == bundle.digest or progress.strategy == "skip"):
            reason = (
                "The company has the same skill." if there.digest == bundle.digest else "The company has it already."
            )
            progress.settle("skill", slug, there.id, there.name, "skipped", reason)
            continue
        note = package.skill_notes.get(slug) or SkillNote()
        with progress.about("skill", slug):
            if there and progress.strategy == "rename":
                there, reason = None, f"The name {slug} is taken."
                bundle = bundle_of(bundle.files, slug, slug=unused_name(slug[:60], taken))
                taken.add(bundle.slug)
            named = replace(bundle, name=bundle.slug if reason else note.name or bundle.name)
            whole = progress.credit(changed(package.company, license=note.license, authors=note.authors))
            origin = dict.fromkeys(("source_locator", "source_ref", "source_path", "source_commit"))
            origin |= {"source_type": "upload", "imported_digest": bundle.digest}
            credit = {"credit": {name: whole[name] for name in ("license", "authors") if name in whole}}
            skill_id = await library.save(tx, there.id if there else None, named, origin | {"package_notes": credit})
        outcome: Any = "updated" if there else "created"
        record(tx, "skill.imported", "skill", skill_id, {"name": named.name, "outcome": outcome})
        progress.settle("skill", slug, skill_id, named.name, outcome, reason)


async def import_former_agents(progress: Progress) -> None:
    tx = progress.tx
    for slug, former in progress.package.former_agents.items():
        with progress.about("former", slug):
            columns = await edit.columns_of_new(tx, NewAgent(former.name, role_of(former.role), former.title))
        columns |= {"name": former.name, "standing": "terminated", "package_notes": {"slug": slug}}
        progress.settle("formerAgent", slug, await agents.insert(tx, columns), former.name, "created")


async def import_agents(progress: Progress) -> None:
    for slug, there in progress.to_write("agent", progress.package.agents):
        with progress.about("agent", slug):
            await _import_agent(progress, slug, await agents.settings(progress.tx, there.id) if there else None)


async def limit_to_projects(progress: Progress) -> None:
    """Once the projects are there."""
    for slug, agent in progress.package.agents.items():
        if agent.projects is not None and progress.was_written("agent", slug):
            limit = {"projectIds": [str(each) for each in progress.ids_of("project", agent.projects)]}
            with progress.about("agent", slug, "projects"):
                await staffing.update(progress.tx, progress.outcomes["agent"][slug].id, AgentPatch(permissions=limit))


async def _import_agent(progress: Progress, slug: str, before: agents.Settings | None) -> None:
    tx, agent = progress.tx, progress.package.agents[slug]
    held = Held(
        adapter_type=agent.adapter.type and agent.adapter.type.lower(),
        budget_cents=agent.budget_monthly_cents,
        starts=not agent.paused,
    )
    if held.adapter_type and held.adapter_type not in ADAPTERS:
        held.notes.append(f"There is no runtime called {held.adapter_type} here.")
        held.adapter_type, agent = None, changed(agent, adapter=type(agent.adapter)())
    held.adapter_type = held.adapter_type or (before.adapter_type if before else None)
    adapter_type = held.adapter_type or STAND_IN
    kept = before.adapter_config if before and before.adapter_type == adapter_type else {}
    settings, inputs = understood(adapter_type, agent, held.notes)
    whole = settings["adapterConfig"]
    held.config = {key: value for key, value in whole.items() if key not in HARMLESS and kept.get(key) != value}
    held.model_profiles = settings["runtimeConfig"].pop("modelProfiles", None)
    held.pool = settings["runtimeConfig"].pop("pool", None)
    held.inputs = still_needed(inputs, values_in(kept))
    settings["adapterConfig"] = {key: value for key, value in whole.items() if key in HARMLESS}
    if takes_instructions(adapter_type) and agent.instructions:
        settings["adapterConfig"]["instructions"] = agent.instructions
    body = {"name": agent.name, "role": agent.role, "title": agent.title, "icon": agent.icon, **settings}
    body |= {"capabilities": agent.capabilities or agent.description, "metadata": agent.metadata}
    body |= {"adapterType": adapter_type, "reportsTo": progress.id_of("agent", agent.reports_to)}
    if before:
        held.starts &= before.standing == "active" or before.awaits_set_up
        agent_id = await _replace(progress, before, body, held, progress.package.removed_settings.get(slug, set()))
    else:
        agent_id = await edit.create(tx, await edit.columns_of_new(tx, convert(body, NewAgent, [])), "paused")
    if (skill_ids := progress.ids_of("skill", agent.skills)) or (before and progress.package.skills):
        await attach.sync(tx, agent_id, SkillSync("replace", list(map(str, skill_ids))))
    after = await agents.settings(tx, agent_id)
    for name in beyond(after.permissions, before.permissions if before else defaults_for(role_of(agent.role))):
        if name in PERMISSIONS:
            progress.warnings.append(f"{after.name} is given the right to {PERMISSIONS[name].allows}.")
    progress.warnings += [f"{after.name}: {note}" for note in held.notes]
    instructions = None if takes_instructions(adapter_type) else agent.instructions
    notes = {"description": agent.description, "inputs": inputs, "instructions": instructions}
    await progress.written("agent", slug, agent_id, after.name, replaces=before, held=held, **notes)


async def _replace(
    progress: Progress, before: agents.Settings, body: JsonObject, held: Held, removed: set[str]
) -> UUID:
    """It keeps what the package cannot have: its folder, its secrets and its budget."""
    if await runs.unfinished_ids(progress.tx, agent_id=before.id):
        progress.warnings.append(f"The runs of {before.name} are stopped, and their work goes on after the set-up.")
    for key, _, name in (each.partition(".") for each in removed):
        entries = body["adapterConfig"].get(key, before.adapter_config.get(key, {})) if name else {}
        body["adapterConfig"][key] = {other: value for other, value in entries.items() if other != name} or None
    if "instructions" in before.adapter_config and body["adapterType"] == before.adapter_type:
        body["adapterConfig"].setdefault("instructions", None)
    # What the package does not say goes back to its default.
    body["permissions"] = {**defaults_for(body["role"]), **body["permissions"]}
    # Apart from a limit to projects, which is lifted only by hand.
    del body["permissions"]["projectIds"]
    heartbeat = msgspec.to_builtins(Heartbeat()) | body["runtimeConfig"].get("heartbeat", {})
    body["runtimeConfig"] = body["runtimeConfig"] | {"heartbeat": heartbeat}
    await staffing.pause(progress.tx, before.id)
    agent = await staffing.update(progress.tx, before.id, convert(body, AgentPatch, []))
    if held.budget_cents is None and not before.awaits_set_up:
        held.budget_cents = agent.budget_monthly_cents
    return before.id


def takes_instructions(adapter_type: str) -> bool:
    return "instructions" in config.adapter_named(adapter_type).config_type.__struct_fields__
