"""The Agent Skills format: from files to the skills that they make up."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from headcount.base.errors import Unprocessable
from headcount.base.names import shorten, url_key
from headcount.domain.skills import files
from headcount.domain.skills.files import ENTRY, File, Files, Tree

BUILT_IN = "headcount"
MAX_SLUG_CHARS = 64
MAX_DESCRIPTION_CHARS = 1024
MAX_IMPORT_SKILLS = 500


@dataclass(frozen=True)
class Bundle:
    """A skill that has been checked, with a SKILL.md that any runtime can read."""

    slug: str
    name: str
    description: str
    files: Files

    @cached_property
    def digest(self) -> str:
        return files.digest_of(self.files)


@dataclass(frozen=True)
class Found:
    # By folder, which is empty for the root.
    bundles: dict[str, Bundle]
    skipped: dict[str, str]


def bundle_of(given: Files, default_name: str, *, slug: str | None = None, description: str | None = None) -> Bundle:
    """`slug` and `description` win over what SKILL.md says. It is rewritten only where that is needed."""
    from headcount.base import front_matter  # noqa: PLC0415 - YAML is slow to import

    files.check(given)
    if not (entry := next(filter(files.is_entry, given), None)):
        raise Unprocessable(f"A skill must have a {ENTRY}.")
    if len(given[entry].content) > files.MAX_ENTRY_BYTES:
        raise Unprocessable(f"{entry} is over {files.MAX_ENTRY_BYTES >> 10} KiB. Move the detail to other files.")
    document = front_matter.read(given[entry].content, entry, texts=("name", "description"))
    if not document.text.strip():
        raise Unprocessable(f"{entry} is empty.")
    name = " ".join((document.fields.get("name") or "").split()) or default_name
    about = description or document.fields.get("description") or _first_sentences(document.body) or name
    fields = {"name": slug_of(slug or name), "description": about}
    text = document.text
    if document.forgiven or fields != {key: document.fields.get(key) for key in fields}:
        rest = {key: value for key, value in document.fields.items() if key not in fields}
        text = front_matter.write(fields | rest, document.body if document.fields else "\n" + document.body)
    others = {path: file for path, file in given.items() if path != entry}
    summary = shorten(" ".join(about.split()), MAX_DESCRIPTION_CHARS)
    return Bundle(fields["name"], shorten(name, 200), summary, {ENTRY: File(text.encode()), **others})


def slug_of(name: str) -> str:
    slug = url_key(name)
    if not re.search(r"[^\W_]", name) or len(slug) > MAX_SLUG_CHARS or files.path_problem(slug):
        raise Unprocessable(f"A skill's name must have from 1 to {MAX_SLUG_CHARS} letters, digits and hyphens.")
    return slug


def require_unreserved(slug: str) -> None:
    if slug == BUILT_IN:
        raise Unprocessable(f"The name {BUILT_IN} is the built-in skill's. Choose another.", code="reserved_name")


def find_in(tree: Tree) -> Found:
    """A folder with a SKILL.md is one skill, with all that is below it. A faulty skill does not stop the others."""
    found = Found({}, dict(tree.skipped))
    first_seen: dict[str, str] = {}
    for folder, contents in sorted(_by_skill(tree.files).items()):
        try:
            bundle = bundle_of(contents, folder.rpartition("/")[2] or tree.name)
            require_unreserved(bundle.slug)
            if first_seen.setdefault(bundle.slug, folder) != folder:
                raise Unprocessable(f"The skill in {first_seen[bundle.slug]} is also called {bundle.slug}.")
            found.bundles[folder] = bundle
        except Unprocessable as fault:
            found.skipped[folder or files.shown(tree.name) or ENTRY] = fault.message
    if not found.bundles:
        reasons = [f"{path}: {reason}" for path, reason in list(found.skipped.items())[::-1][:5]]
        why = " ".join(reasons) or f"A skill is a folder with a {ENTRY} in it."
        raise Unprocessable(f"There is no skill to import. {why}", code="no_skills")
    return found


def _by_skill(everything: Files) -> dict[str, dict[str, File]]:
    folders = {folder for folder, _, name in (path.rpartition("/") for path in everything) if files.is_entry(name)}
    grouped: dict[str, dict[str, File]] = defaultdict(dict)
    for path, file in everything.items():
        parts = path.split("/")
        for depth in range(len(parts)):
            if (folder := "/".join(parts[:depth])) in folders:
                grouped[folder]["/".join(parts[depth:])] = file
                break
    if len(grouped) > MAX_IMPORT_SKILLS:
        raise Unprocessable(f"One import takes at most {MAX_IMPORT_SKILLS} skills. Import a subfolder.")
    return grouped


def _first_sentences(body: str) -> str:
    paragraphs = (each for each in re.sub(r"(?m)^#.*", "", body).split("\n\n") if each.strip())
    return shorten(" ".join(next(paragraphs, "").split()), 300)
