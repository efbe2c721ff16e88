"""Submodules, and other repositories inside a worktree. A commit holds only the name of a commit of theirs."""

from pathlib import Path

from headcount.runtimes.git import NETWORK_TIMEOUT_SEC, attempt, git, readable

_GITLINK = "160000"


async def recorded_in(folder: Path, commit: str) -> dict[str, str]:
    """The commit that each is at, by path."""
    return _gitlinks((await attempt(folder, "ls-tree", "-r", "-d", "-z", commit)).fields, commit_at=2)


async def submodules(folder: Path) -> dict[str, str]:
    """Those that are declared and checked out, each with the commit that the index has for it."""
    if not (folder / ".gitmodules").exists():
        return {}
    declared = await attempt(folder, "config", "--file=.gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$")
    paths = [path for entry in declared.fields if (folder / (path := entry.partition("\n")[2]) / ".git").exists()]
    listed = (await attempt(folder, "ls-files", "--stage", "-z", "--", *paths)).fields if paths else []
    return _gitlinks(listed, commit_at=1)


async def follow(folder: Path, before: dict[str, str]) -> None:
    """Check out what the index now has, in the submodules that were at `before`. Delivery notices a failure."""
    now = await submodules(folder)
    moved = [path for path in now if now[path] != before.get(path) == await _head_of(folder / path)]
    if moved:
        update = ("submodule", "update", "--quiet", "--checkout", "--recursive", "--", *moved)
        await attempt(folder, *update, timeout_sec=NETWORK_TIMEOUT_SEC)


async def undeliverable(folder: Path, files: str, since: str) -> list[str]:
    """Each one whose content would not arrive with the commit `files`, and what to do about it."""
    if not (present := await recorded_in(folder, files)):
        return []
    earlier, declared, problems = await recorded_in(folder, since), await submodules(folder), []
    for path, commit in present.items():
        inner, moved = folder / path, commit != earlier.get(path)
        if not _has_files(inner):
            continue
        if not (inner / ".git").exists() or (moved and path not in declared):
            problem = (
                "is recorded as a repository of its own (delete any .git in it and git rm --cached it, or ignore it)"
            )
        elif await git(inner, "status", "--porcelain"):
            problem = "has uncommitted changes (commit and push them there, or discard them)"
        elif await _head_of(inner) != commit:
            problem = "is not at the commit that the branch records (git add it, or git submodule update it)"
        elif moved and await _has_unpushed(inner, "HEAD"):
            problem = "is at a commit that is not pushed (push it from there)"
        else:
            continue
        problems.append(f"{readable(path)} {problem}")
    return problems


async def with_unsaved_work(folder: Path, files: str) -> Path | None:
    for inner in filter(_has_files, (folder / path for path in await recorded_in(folder, files))):
        is_repository = (inner / ".git").exists()
        if not is_repository or await _has_unpushed(inner, "--all") or await git(inner, "status", "--porcelain"):
            return inner
    return None


def _gitlinks(listing: list[str], commit_at: int) -> dict[str, str]:
    entries = (entry.partition("\t") for entry in listing if entry.startswith(_GITLINK))
    return {path: facts.split()[commit_at] for facts, _, path in entries}


def _has_files(inner: Path) -> bool:
    return inner.is_dir() and any(inner.iterdir())


async def _head_of(inner: Path) -> str:
    return (await attempt(inner, "rev-parse", "HEAD")).text


async def _has_unpushed(inner: Path, which: str) -> bool:
    return bool(await git(inner, "rev-list", "--max-count=1", which, "--not", "--remotes", "--tags"))
