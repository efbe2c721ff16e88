"""Fetching skills from a git repository or a folder of the server. This is slow, so no lock may be held."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from headcount.base.errors import Unprocessable
from headcount.base.http.decoding import invalid
from headcount.domain.skills import folders
from headcount.domain.skills.files import Tree, path_problem, shown
from headcount.domain.skills.model import SkillSource, Source
from headcount.runtimes.git import GitError, address_problem, git

FETCH_TIMEOUT_SEC = 90

# What a browser's address bar shows for a folder or a SKILL.md on GitHub or GitLab.
_PAGE = re.compile(
    r"(https://github\.com/[^/]+/[^/]+|https://[^?#]+(?=/-/))(?:/-)?/(?:tree|blob)/(\w[\w.@+-]*)"
    r"(?:/([^?#]*?))??(?:/SKILL\.md)?/?(?:[?#].*)?"
)


def source_of(wanted: SkillSource) -> Source:
    address, ref, path = wanted.source.strip(), wanted.ref, wanted.path
    if page := _PAGE.fullmatch(address):
        address, ref, path = page[1], ref or page[2], path or unquote(page[3] or "")
    if problem := address_problem(address):
        raise invalid(["source"], problem)
    path = (path or "").removeprefix("./").rstrip("/")
    if path and (problem := path_problem(path)):
        raise invalid(["path"], problem)
    is_folder = address.startswith("/") and not ref and not address.endswith(".git")
    return Source("local_path" if is_folder else "git", address.rstrip("/") or "/", ref, path)


async def fetch(source: Source) -> tuple[Source, Tree]:
    assert source.locator
    if source.type == "local_path":
        return source, await asyncio.to_thread(_read_within, Path(source.locator), source.path)
    async with checked_out(source) as (clone, commit):
        tree = await asyncio.to_thread(_read_within, clone, source.path)
    if not source.path:
        tree.name = name_of(source.locator)
    return replace(source, commit=commit), tree


def name_of(address: str) -> str:
    return re.split("[/:]", address)[-1].removesuffix(".git")


@asynccontextmanager
async def checked_out(source: Source) -> AsyncIterator[tuple[Path, str]]:
    """A scratch folder that has the source's path in it, and the commit."""
    assert source.locator
    clone = Path(tempfile.mkdtemp(prefix="headcount-import-"))
    try:
        await git(clone, "init", "--quiet", "--template=")
        what = ("--", source.locator, source.ref or "HEAD")
        await git(clone, "fetch", "--quiet", "--depth=1", "--no-tags", *what, timeout_sec=FETCH_TIMEOUT_SEC)
        commit = await git(clone, "rev-parse", "FETCH_HEAD^{commit}")
        # The files as they were committed, whatever this user's settings say of line endings.
        await git(clone, "config", "core.autocrlf", "false")
        await git(clone, "checkout", "--quiet", commit, "--", source.path or ".", timeout_sec=FETCH_TIMEOUT_SEC)
        yield clone, commit
    except GitError as error:
        raise Unprocessable(f"Cannot import from {source.locator}: {error}", code="git_failed") from None
    finally:
        await asyncio.to_thread(shutil.rmtree, clone, ignore_errors=True)


def within(root: Path, path: str) -> Path:
    if Path(os.path.realpath(root / path)) != Path(os.path.realpath(root), path):
        raise Unprocessable(f"{shown(path)} leads through a symbolic link, and links are not followed.")
    return root / path


def _read_within(root: Path, path: str) -> Tree:
    return folders.read(within(root, path))
