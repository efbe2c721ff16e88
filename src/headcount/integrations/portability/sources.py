"""Getting a package's files, and the skills that it only points at. This is slow, so no lock may be held."""

import asyncio
import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from headcount.base import front_matter
from headcount.base.errors import NotFound, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.names import shorten
from headcount.domain.skills import sources as git_sources
from headcount.domain.skills.bundles import Bundle, bundle_of
from headcount.domain.skills.files import ENTRY, File, is_entry, path_problem, shown
from headcount.domain.skills.model import SkillSource, Source
from headcount.integrations.portability import model
from headcount.integrations.portability.contents import Contents, from_folder, from_zip
from headcount.integrations.portability.whole_package import Package

STARTERS = Path(__file__).parent / "starters"
MAX_FETCHED_SKILLS = 100


def starter_folders() -> dict[str, Path]:
    return {
        each.name: each for each in sorted(STARTERS.iterdir(), key=lambda each: not each.name.startswith("software"))
    }


async def fetch(source: model.PackageSource) -> Contents:
    if isinstance(source, model.InlineSource):
        return await asyncio.to_thread(_inline, source)
    if isinstance(source, model.ZipSource):
        return await asyncio.to_thread(from_zip, source.data)
    if isinstance(source, model.StarterSource):
        if (folder := starter_folders().get(source.slug)) is None:
            raise NotFound(
                f"There is no starter {shorten(source.slug, 100)}. Choose from {', '.join(starter_folders())}."
            )
        return await asyncio.to_thread(from_folder, folder)
    address = re.sub(r"(?i)/COMPANY\.md$", "", source.url.strip())
    where = git_sources.source_of(SkillSource(address, source.ref, source.path))
    return await _from_git(where, posixpath.basename(where.path) or git_sources.name_of(where.locator or ""))


def _inline(source: model.InlineSource) -> Contents:
    if source.expected_file_count not in (None, len(source.files)):
        raise invalid(
            ["source", "files"], f"has {len(source.files)} files, and {source.expected_file_count} were expected"
        )
    contents, folder = Contents(), posixpath.basename((source.root_path or "").rstrip("/"))
    for path, file in source.files.items():
        contents.add(path, File(file.encode()) if isinstance(file, str) else File(file.data, file.executable))
    return replace(contents, name=folder)


async def _from_git(where: Source, name: str = "") -> Contents:
    async with git_sources.checked_out(where) as (clone, _):
        if (path := git_sources.within(clone, where.path)).is_file():
            # Nothing else was checked out.
            path = path.parent
        return replace(await asyncio.to_thread(from_folder, path), name=name)


async def resolve_skills(package: Package, *, fetches: bool) -> list[model.RemoteSkill]:
    found: list[model.RemoteSkill] = []
    for slug, bundle in package.skills.items():
        if b"referenced" not in bundle.files[ENTRY].content:
            continue
        stub = front_matter.read(bundle.files[ENTRY].content, ENTRY)
        metadata = stub.fields.get("metadata")
        sources = metadata.get("sources") if isinstance(metadata, dict) else None
        for source in sources if isinstance(sources, list) else ():
            if isinstance(source, dict) and source.get("usage") == "referenced":
                can_fetch = source.get("kind") in ("github-file", "github-dir")
                where = shown(
                    " ".join(str(source[key]) for key in ("repo", "url", "path", "commit") if source.get(key))
                )
                found.append(
                    remote := model.RemoteSkill(slug, where, fetches and can_fetch and len(found) < MAX_FETCHED_SKILLS)
                )
                if remote.is_fetched:
                    package.skills[slug] = await _fetched(bundle, stub, source)
                break
    if left := [each.slug for each in found if not each.is_fetched]:
        advice = (
            "Only skills on GitHub can be fetched."
            if fetches
            else "To get their content, import with the skills fetched."
        )
        package.warnings.append(f"These skills only point at their content: {shorten(', '.join(left), 500)}. {advice}")
    return found


async def _fetched(bundle: Bundle, stub: front_matter.Document, source: dict[str, Any]) -> Bundle:
    """The stub's front matter stays, since it has the attribution."""
    repository, path, ref = (str(source.get(key) or "") for key in ("repo", "path", "commit"))
    try:
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repository) or not re.fullmatch(r"(\w[\w./-]*)?", ref):
            raise Unprocessable("its source needs a `repo` such as owner/name, and a `commit` that is one.")
        if problem := path and path_problem(path.rstrip("/")):
            raise Unprocessable(problem)
        files = (
            await _from_git(Source("git", f"https://github.com/{repository}", ref or None, path.rstrip("/")))
        ).files
        name = posixpath.basename(path) if source["kind"] == "github-file" else next(filter(is_entry, files), ENTRY)
        if (entry := files.pop(name, None)) is None:
            raise Unprocessable(f"its source has no {name}.")
        if source.get("sha256") and str(source["sha256"]).lower() != entry.digest:
            raise Unprocessable(f"what was fetched has the sha256 {entry.digest}, and the package states another.")
        real, source["usage"] = front_matter.read(entry.content, name), "vendored"
        text = front_matter.write(real.fields | stub.fields, real.body)
        return bundle_of({**bundle.files, **files, ENTRY: File(text.encode())}, bundle.slug, slug=bundle.slug)
    except Unprocessable as error:
        raise Unprocessable(f"The skill {bundle.slug}: {error.message}", code="invalid_package") from None
