import asyncio
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Page
from headcount.base.http.transfer import Upload
from headcount.base.settings import Settings
from headcount.domain.identity.permissions import require_permission
from headcount.domain.secrets.hidden import hidden_values
from headcount.domain.skills import attach, bundles, edit, library, model, sources, store, uploads
from headcount.domain.skills.files import Tree, without_secrets
from headcount.domain.skills.importing import import_skills

route = Router("Skills")


@route("GET", "/companies/{companyId}/skills", Who.MEMBER)
async def list_skills(db: Reader, query: Page) -> list[model.Skill]:
    """The company's library: the built-in skill, then its own by slug."""
    return await library.list_all(db, query)


@route("POST", "/companies/{companyId}/skills", Who.MEMBER, role="admin", creates=store.get)
async def create_skill(tx: Tx, body: model.NewSkill) -> model.SkillDetail:
    """Add a skill that has only a SKILL.md so far."""
    await require_permission(tx, "canCreateSkills")
    return await edit.create(tx, body)


@route("POST", "/companies/{companyId}/skills/import", Who.BOARD, role="instance_owner", creates=store.get_import)
async def import_from_source(
    db: Reader, settings: Settings, write: Write, body: model.SkillSource
) -> model.SkillImport:
    """Import every skill in a git repository or in a folder of the server. Importing again updates them."""
    source, tree = await sources.fetch(sources.source_of(body))
    found = await _skills_in(db, settings, tree)
    return await write(lambda tx: import_skills(tx, found, source, overwrite=body.overwrite))


@route("POST", "/companies/{companyId}/skills/upload", Who.BOARD, creates=store.get_import)
async def import_from_upload(
    db: Reader, settings: Settings, write: Write, upload: Upload, query: model.UploadOptions
) -> model.SkillImport:
    """Import every skill in an uploaded folder: a part for each file, with its path as the file name."""
    found = await _skills_in(db, settings, await uploads.receive(upload))
    return await write(lambda tx: import_skills(tx, found, model.Source("upload"), overwrite=query.overwrite))


@route("GET", "/companies/{companyId}/skills/{skillId}", Who.MEMBER)
async def get_skill(db: Reader, skill_id: UUID) -> model.SkillDetail:
    """One skill, with its SKILL.md and the agents that have it."""
    return await library.get(db, skill_id)


@route("DELETE", "/companies/{companyId}/skills/{skillId}", Who.MEMBER, role="admin")
async def delete_skill(tx: Tx, skill_id: UUID) -> model.SkillDetail:
    """Delete a skill, and take it from the agents that have it."""
    await require_permission(tx, "canCreateSkills")
    return await edit.delete(tx, skill_id)


@route("GET", "/companies/{companyId}/skills/{skillId}/files", Who.MEMBER)
async def get_skill_file(db: Reader, skill_id: UUID, query: model.FileQuery) -> model.SkillFile:
    """One file of a skill, by default its SKILL.md."""
    return await library.get_file(db, skill_id, query.path)


@route("PATCH", "/companies/{companyId}/skills/{skillId}/files", Who.MEMBER, role="admin")
async def change_skill_files(tx: Tx, settings: Settings, skill_id: UUID, body: model.FileChanges) -> model.SkillDetail:
    """Add, change or delete files. A 409 means that one of them is no longer as its `baseDigest` says."""
    await require_permission(tx, "canCreateSkills")
    return await edit.change_files(tx, skill_id, body.files, await hidden_values(tx, settings))


@route("GET", "/agents/{agentId}/skills", Who.MEMBER)
async def list_agent_skills(db: Reader, agent_id: UUID) -> model.AgentSkills:
    """The skills that an agent's runs get."""
    return await attach.skills_of(db, agent_id)


@route("POST", "/agents/{agentId}/skills/sync", Who.MEMBER, role="admin")
async def sync_agent_skills(tx: Tx, agent_id: UUID, body: model.SkillSync) -> model.AgentSkills:
    """Add to, remove from or replace an agent's skills, from its next run."""
    await require_permission(tx, "canCreateSkills")
    if tx.actor.agent_id and (await store.holder(tx, agent_id)).standing == "pending_approval":
        raise Forbidden("An agent cannot change a hire while the board is deciding on it.")
    return await attach.sync(tx, agent_id, body)


async def _skills_in(db: Reader, settings: Settings, tree: Tree) -> bundles.Found:
    hidden = await hidden_values(db, settings)
    return await asyncio.to_thread(lambda: bundles.find_in(without_secrets(tree, hidden)))
