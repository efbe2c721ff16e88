"""Taking skills into the library, and taking them again without losing what was changed here."""

from posixpath import join

from headcount.base.database import Tx
from headcount.domain.activity.model import differing
from headcount.domain.activity.store import record
from headcount.domain.skills import edit, store
from headcount.domain.skills.bundles import Bundle, Found
from headcount.domain.skills.model import ImportedSkill, SkillImport, SkippedPath, Source, kind_of

MAX_SKIPPED_LISTED = 200


async def import_skills(tx: Tx, found: Found, source: Source, *, overwrite: bool = False) -> SkillImport:
    known = await store.by_slug(tx, [bundle.slug for bundle in found.bundles.values()])
    await edit.require_room(tx, len(found.bundles) - len(known))
    skills = [
        await _take(tx, bundle, known.get(bundle.slug), source, folder, overwrite)
        for folder, bundle in found.bundles.items()
    ]
    # The faults of whole skills come last, and matter most.
    skipped = sorted(list(found.skipped.items())[-MAX_SKIPPED_LISTED:])
    return await store.insert_import(tx, skills, [SkippedPath(path=path, reason=why) for path, why in skipped])


async def _take(
    tx: Tx, bundle: Bundle, known: store.Known | None, source: Source, folder: str, overwrite: bool
) -> ImportedSkill:
    has_scripts = any(kind_of(path, file.executable) == "script" for path, file in bundle.files.items())
    result = ImportedSkill(
        id="", slug=bundle.slug, name=bundle.name, outcome="created", reason=None, hasScripts=has_scripts
    )
    origin = {
        "source_type": source.type,
        "source_locator": source.locator,
        "source_ref": source.ref,
        "source_path": join(source.path, folder).rstrip("/") or None if source.locator else None,
        "source_commit": source.commit,
        "imported_digest": bundle.digest,
    }
    if known:
        result["id"], result["outcome"] = str(known.id), "unchanged" if known.digest == bundle.digest else "updated"
        if result["outcome"] == "updated" and not overwrite and (reason := _reason_to_keep(known, source)):
            result["outcome"], result["reason"] = "kept", reason
            return result
        if result["outcome"] == "unchanged" and not differing(known, origin):
            return result
    skill_id = await edit.save(tx, known.id if known else None, bundle, origin)
    details = {"name": bundle.name, "outcome": result["outcome"], "source": source.locator, "commit": source.commit}
    record(tx, "skill.imported", "skill", skill_id, details)
    result["id"] = str(skill_id)
    return result


def _reason_to_keep(known: store.Known, source: Source) -> str | None:
    if known.imported_digest is None:
        return "A skill of this name was written here."
    if known.digest != known.imported_digest:
        return "It was edited here since it was imported."
    if (known.source_locator or "").removesuffix(".git") != (source.locator or "").removesuffix(".git"):
        return f"A skill of this name came from {known.source_locator or 'an uploaded folder'}."
    return None
