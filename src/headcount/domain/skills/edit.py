import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from uuid import UUID

from msgspec import UNSET

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.domain.activity.store import record
from headcount.domain.skills import built_in, store
from headcount.domain.skills.bundles import Bundle, bundle_of, require_unreserved
from headcount.domain.skills.files import ENTRY, File, path_problem, shown
from headcount.domain.skills.model import MAX_SKILLS_PER_COMPANY, FileChange, NewSkill, SkillDetail
from headcount.runtimes.supervisor.masking import ByteMasker


async def create(tx: Tx, new: NewSkill) -> SkillDetail:
    entry = {ENTRY: File((new.markdown or f"# {new.name}\n").encode())}
    description = (new.description or "").strip()
    bundle = await asyncio.to_thread(bundle_of, entry, new.name, slug=new.slug or new.name, description=description)
    await _require_free(tx, bundle.slug)
    await require_room(tx, 1)
    skill_id = await save(tx, None, replace(bundle, name=new.name), {"source_type": "app"})
    record(tx, "skill.created", "skill", skill_id, {"name": new.name})
    return await store.get(tx, skill_id)


async def change_files(tx: Tx, skill_id: UUID, changes: list[FileChange], hidden: Sequence[str]) -> SkillDetail:
    """All of the changes or none. A new `name` in SKILL.md renames the skill."""
    before = await _changeable(tx, skill_id)
    files = await store.files_of(tx, skill_id)
    # The request itself was masked, but not what it holds in base64.
    masker = ByteMasker(hidden)
    for change in changes:
        _apply(change, files, masker)
    bundle = await asyncio.to_thread(bundle_of, files, before.slug)
    if bundle.digest != before.digest:
        if bundle.slug == before.slug:
            bundle = replace(bundle, name=before.name)
        else:
            await _require_free(tx, bundle.slug)
        await save(tx, skill_id, bundle, {})
        paths = [change.path for change in changes[:20]]
        record(tx, "skill.updated", "skill", skill_id, {"name": bundle.name, "paths": paths})
    return await store.get(tx, skill_id)


async def delete(tx: Tx, skill_id: UUID) -> SkillDetail:
    await _changeable(tx, skill_id)
    skill = await store.get(tx, skill_id)
    await store.delete(tx, skill_id)
    details = {"name": skill.name, "detachedAgentIds": [agent["id"] for agent in skill.used_by_agents]}
    record(tx, "skill.deleted", "skill", skill_id, details)
    return skill


async def save(tx: Tx, skill_id: UUID | None, bundle: Bundle, source: Mapping[str, object]) -> UUID:
    values = {"slug": bundle.slug, "name": bundle.name, "description": bundle.description, "digest": bundle.digest}
    if skill_id:
        await store.update(tx, skill_id, {**values, **source})
    else:
        skill_id = await store.insert(tx, {**values, **source})
    await store.set_files(tx, skill_id, bundle.files)
    return skill_id


async def require_room(db: Reader, adding: int) -> None:
    if adding and await store.count(db) + adding > MAX_SKILLS_PER_COMPANY:
        raise Unprocessable(f"A library holds at most {MAX_SKILLS_PER_COMPANY:,} skills. Delete some first.")


def _apply(change: FileChange, files: dict[str, File], masker: ByteMasker) -> None:
    if problem := path_problem(change.path):
        raise Unprocessable(f"{shown(change.path)}: {problem}", code="invalid_path")
    current = files.get(change.path)
    if (digest := current.digest if current else None) != change.base_digest:
        problem = "was changed since you read it" if current else "was deleted, or never existed"
        if change.base_digest is None:
            problem = "already exists. To replace it, read it and send its digest as baseDigest"
        raise Conflict(f"{change.path} {problem}.", code="stale_file", details={"path": change.path, "digest": digest})
    if change.content is None:
        files.pop(change.path, None)
        return
    content = masker.feed(change.data(), last=True)
    by_default = current.executable if current else content.startswith(b"#!")
    files[change.path] = File(content, by_default if change.executable is UNSET else change.executable)


async def _changeable(db: Reader, skill_id: UUID) -> store.Known:
    if skill_id == built_in.id_in(db.company_id):
        raise Unprocessable("The built-in skill comes with Headcount and cannot be changed.", code="read_only")
    for skill in (await store.by_slug(db, (), [skill_id])).values():
        return skill
    raise store.no_such(skill_id)


async def _require_free(db: Reader, slug: str) -> None:
    require_unreserved(slug)
    if await store.by_slug(db, [slug]):
        raise Conflict(f"The library already has a skill called {slug}.", code="name_taken")
