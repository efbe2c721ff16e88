"""A skill's files: which paths they may have, and how many and how large they may be."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from headcount.base.errors import Unprocessable
from headcount.base.names import shorten
from headcount.runtimes.supervisor.masking import ByteMasker, Masker

ENTRY = "SKILL.md"

MAX_FILES = 500
MAX_SKILL_BYTES = 10 * 2**20
MAX_ENTRY_BYTES = 512 * 2**10
MAX_PATH_BYTES = 255
MAX_IMPORT_FILES = 5000
MAX_IMPORT_BYTES = 50 * 2**20

_CLUTTER = frozenset({".git", ".venv", "node_modules", "__pycache__", "__macosx", ".ds_store", "thumbs.db"})


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


Files = Mapping[str, File]


@dataclass
class Tree:
    """What a folder, a repository or an upload holds, by path, and why anything else in it was left out."""

    # What to call a skill at its root that gives itself no name.
    name: str
    files: dict[str, File] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    size: int = 0

    def add(self, path: str, file: File) -> None:
        if is_clutter(path):
            return
        if problem := reason_to_skip(path):
            self.skip(path, problem)
            return
        self.files[path] = file
        self.size += len(file.content)
        if len(self.files) > MAX_IMPORT_FILES or self.size > MAX_IMPORT_BYTES:
            raise import_too_large()

    def skip(self, path: str, reason: str) -> None:
        self.skipped[shown(path)] = reason


def without_secrets(tree: Tree, hidden: Sequence[str]) -> Tree:
    """Every agent can read a skill."""
    names, contents = Masker(hidden), ByteMasker(hidden)
    files = {
        names.feed(path, last=True): replace(file, content=contents.feed(file.content, last=True))
        for path, file in tree.files.items()
    }
    return replace(tree, files=files, skipped={names.feed(path, last=True): why for path, why in tree.skipped.items()})


def import_too_large() -> Unprocessable:
    limits = f"{MAX_IMPORT_FILES:,} files and {MAX_IMPORT_BYTES >> 20} MiB"
    return Unprocessable(f"One import takes at most {limits}. Import a subfolder.", code="import_too_large")


def shown(path: str) -> str:
    return shorten("".join(each if each.isprintable() else "\ufffd" for each in path), 300)


def is_entry(name: str) -> bool:
    return name.casefold() == ENTRY.casefold()


def is_clutter(path: str) -> bool:
    return not _CLUTTER.isdisjoint(path.casefold().split("/"))


def reason_to_skip(path: str) -> str | None:
    if path.rpartition("/")[2] in (".env", ".env.local"):
        return "It may hold secrets, and every agent can read a skill."
    return path_problem(path)


def path_problem(path: str) -> str | None:
    if any(part in ("", ".", "..") for part in path.split("/")) or "\\" in path:
        return "A path must stay inside its folder: names joined by /, with no .. or backslash."
    if ".git" in path.casefold().split("/"):
        return "A path cannot have .git in it."
    if re.search("[\x00-\x1f\x7f\ud800-\udfff]", path):
        return "A path must be UTF-8 text without control characters."
    if len(path.encode()) > MAX_PATH_BYTES:
        return f"A path may be at most {MAX_PATH_BYTES} bytes long."
    return None


def too_large(count: int, size: int) -> str | None:
    if count > MAX_FILES or size > MAX_SKILL_BYTES:
        return f"A skill may have at most {MAX_FILES} files and {MAX_SKILL_BYTES >> 20} MiB."
    return None


def check(files: Files) -> None:
    """That these can be written under one folder on any disk, also one that ignores letter case."""
    if problem := too_large(len(files), sum(len(file.content) for file in files.values())):
        raise Unprocessable(problem, code="skill_too_large")
    taken: dict[str, str] = {}
    for path in sorted(files, key=len):
        if problem := path_problem(path):
            raise Unprocessable(f"{shown(path)}: {problem}", code="invalid_path")
        parts = unicodedata.normalize("NFC", path).casefold().split("/")
        for depth in range(1, len(parts) + 1):
            if other := taken.get("/".join(parts[:depth])):
                raise Unprocessable(f"{path} and {other} cannot both be in one folder.", code="invalid_path")
        taken["/".join(parts)] = path


def digest_of(files: Files) -> str:
    lines = (f"{path}\0{file.digest}\0{file.executable}\n" for path, file in sorted(files.items()))
    return hashlib.sha256("".join(lines).encode()).hexdigest()
