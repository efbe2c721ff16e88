"""Merges are worked out in the object database. A checkout only ever moves forward to the finished result."""

import os
from pathlib import Path

from headcount.runtimes.git import NETWORK_TIMEOUT_SEC, GitError, attempt, git
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.repository import Repository

NAMED_FILES = 20


class MergeConflict(GitError):
    def __init__(self, files: list[str]) -> None:
        self.files = files[:NAMED_FILES]
        super().__init__(f"These files conflict: {_some_of(files)}.")


async def merged_tree(repository: Repository, ours: str, theirs: str) -> str:
    merged = await attempt(
        repository.path, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    tree, *files = merged.stdout.decode(errors="replace").removesuffix("\0").split("\0")
    if merged.code == 1 and tree:
        raise MergeConflict(files)
    if merged.code:
        raise GitError(f"Cannot merge: {merged.complaint}")
    return tree


async def merge_commit(repository: Repository, ours: str, theirs: str, message: str) -> str:
    return await repository.commit(await merged_tree(repository, ours, theirs), [ours, theirs], message)


async def advance(repository: Repository, branch: str, commit: str) -> None:
    """Move a branch forward, with its checkout if it has one. Refuses if that has uncommitted changes."""
    async with turn_at(repository.path):
        if (checkout := await _checkout_of(repository, branch)) is None:
            # Unlike update-ref, this moves only forward, and not under a rebase.
            here = ("--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules", ".")
            await git(repository.path, "fetch", "--quiet", *here, f"{commit}:refs/heads/{branch}")
        elif changed := await _uncommitted(checkout):
            raise GitError(
                f"{checkout} has uncommitted changes ({_some_of(changed)}), so it was left alone. "
                "Commit or stash them, or switch it to another branch, and try again."
            )
        else:
            await git(
                checkout, "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", commit
            )


async def push(repository: Repository, commit: str, branch: str, *, replacing: str | None = None) -> None:
    """Only moves the remote branch forward, unless it is exactly at `replacing`. The user's pre-push hook runs."""
    ref = f"refs/heads/{branch}"
    lease = [f"--force-with-lease={ref}:{replacing}"] if replacing else []
    remote = await repository.remote() or "origin"
    arguments = ("push", "--quiet", *lease, "--", remote, f"{commit}:{ref}")
    pushed = await attempt(repository.path, *arguments, hooks=True, timeout_sec=NETWORK_TIMEOUT_SEC)
    if pushed.code:
        raise GitError(f"{branch} could not be pushed: {pushed.complaint}")


async def delete_branch(repository: Repository, branch: str) -> None:
    """Git keeps one that someone has checked out."""
    await attempt(repository.path, "branch", "--quiet", "-D", "--", branch)


async def _checkout_of(repository: Repository, branch: str) -> Path | None:
    listing = await attempt(repository.path, "worktree", "list", "--porcelain", "-z")
    for record in listing.stdout.split(b"\0\0"):
        first, *facts = map(os.fsdecode, record.split(b"\0"))
        if f"branch refs/heads/{branch}" in facts:
            return Path(first.removeprefix("worktree "))
    return None


async def _uncommitted(checkout: Path) -> list[str]:
    status = await attempt(checkout, "status", "--porcelain", "--no-renames", "--untracked-files=normal", "-z")
    if status.code:
        raise GitError(f"{checkout} cannot be read: {status.complaint}")
    return [entry[3:] for entry in status.stdout.decode(errors="replace").split("\0") if entry]


def _some_of(names: list[str]) -> str:
    more = len(names) - NAMED_FILES
    return ", ".join(names[:NAMED_FILES]) + (f" and {more} more" if more > 0 else "")
