"""Finds out what a folder or an address holds, before a project is pointed at it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from headcount.runtimes.git import GitError, attempt, git

# For `merge-tree --write-tree`, which merges without touching any checkout.
OLDEST_GIT = (2, 38)

_ASKING_TIMEOUT_SEC = 30
_NOWHERE = Path("/")


@dataclass(frozen=True)
class Checkout:
    root: Path
    # The way from the root to the folder that was asked about.
    subfolder: str


async def find_checkout(folder: Path) -> Checkout | None:
    """None for a plain folder, which includes one that merely lies somewhere inside a repository."""
    found = await attempt(folder, "rev-parse", "--show-toplevel")
    if found.code:
        if (folder / ".git").exists() or ((folder / "objects").is_dir() and (folder / "HEAD").is_file()):
            raise GitError(f"{folder} cannot be used: {found.complaint}")
        return None
    root = Path(os.fsdecode(found.stdout.removesuffix(b"\n")))
    if root == folder:
        return Checkout(root, "")
    has_tracked_files = (await attempt(folder, "ls-files", max_bytes=1)).stdout
    return Checkout(root, str(folder.relative_to(root))) if has_tracked_files else None


async def local_base(root: Path, wanted: str | None) -> str:
    """The branch that work starts from: the remote's default if there is one, or else the one that is checked out."""
    await require_recent_git()
    remote_default = (await attempt(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")).text
    branch = wanted or remote_default.removeprefix("origin/") or await git(root, "branch", "--show-current")
    if not branch:
        raise GitError(f"{root} is not on a branch. Name the one to start from in repoRef.")
    for ref in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"):
        if not (await attempt(root, "show-ref", "--verify", "--quiet", ref)).code:
            return branch
    raise GitError(f"{root} has no branch {branch}." if wanted else f"{root} has no commit yet. Make a first one.")


async def remote_base(address: str, wanted: str | None) -> str:
    await require_recent_git()
    ref = f"refs/heads/{wanted}" if wanted else "HEAD"
    listed = await attempt(_NOWHERE, "ls-remote", "--symref", "--", address, ref, timeout_sec=_ASKING_TIMEOUT_SEC)
    if listed.code:
        raise GitError(f"Cannot read {address}: {listed.complaint}")
    if wanted and f"\t{ref}\n" in listed.text + "\n":
        return wanted
    if not wanted and (default := re.match(r"ref: refs/heads/(\S+)\tHEAD\n", listed.text)):
        return default[1]
    raise GitError(
        f"{address} has no branch {wanted}." if wanted else f"{address} has no commit on its default branch."
    )


async def has_moved(old_root: Path, new_root: Path, worktree_ids: list[UUID]) -> bool:
    """Whether the repository with these worktrees' snapshots is now at `new_root`, and no longer at the old one."""
    ours = ("for-each-ref", "--count=1", *(f"refs/headcount/*-{each.hex[:8]}/*" for each in worktree_ids))
    return bool(
        worktree_ids and (await attempt(new_root, *ours)).stdout and not (await attempt(old_root, *ours)).stdout
    )


async def reconnect_worktrees(root: Path) -> None:
    """A worktree finds its repository by a full path. One that cannot be repaired says so when it is next used."""
    await attempt(root, "worktree", "repair")


async def require_recent_git() -> None:
    version = await git(_NOWHERE, "version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise GitError(f"Worktrees need git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later, and this is {version}.")
