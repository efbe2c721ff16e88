"""Merges are worked out in the object database. A checkout only ever moves forward to the finished result."""

import os
from pathlib import Path

from headcount.runtimes.git import NETWORK_TIMEOUT_SEC, GitError, attempt, git, readable, some_of
from headcount.runtimes.workspaces.locks import stays_locked, turn_at
from headcount.runtimes.workspaces.repository import Repository

# Only ever forward, and never over a file that is not committed.
FAST_FORWARD = ("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures")

_BUSY_CHECKOUT_SEC = 60
_MARKER = "^(<{7}|>{7}) "


class MergeConflict(GitError):
    def __init__(self, files: list[str], marked_tree: str) -> None:
        self.files, self.marked_tree = files, marked_tree
        super().__init__(f"These files conflict: {some_of(files)}.")


async def merged_tree(repository: Repository, ours: str, theirs: str) -> str:
    merged = await attempt(
        repository.path, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs
    )
    tree, *files = merged.stdout.decode(errors="replace").removesuffix("\0").split("\0")
    if merged.code == 1 and tree:
        raise MergeConflict(files, tree)
    if merged.code:
        raise GitError(f"Cannot merge: {merged.complaint}")
    return tree


async def merge_commit(repository: Repository, ours: str, theirs: str, message: str) -> str:
    return await repository.commit(await merged_tree(repository, ours, theirs), [ours, theirs], message)


async def files_adding_markers(repository: Repository, base: str, head: str) -> list[str]:
    touched = await attempt(repository.path, "diff-tree", "-r", "--name-only", "-z", f"-G{_MARKER}", base, head)
    if not touched.fields:
        return []
    marked = await attempt(repository.path, "grep", "-lzE", _MARKER, head, "--", *touched.fields)
    return [readable(name.removeprefix(f"{head}:")) for name in marked.fields]


async def advance(repository: Repository, branch: str, commit: str) -> None:
    """Move a branch forward, with the user's checkout of it if there is one. Refuses if that has changes."""
    if checkout := await _checkout_of(repository, branch):
        await _wait_for_git_in(checkout)
    async with turn_at(repository.path):
        if (checkout := await _checkout_of(repository, branch)) is None:
            # Unlike update-ref, this moves only forward, and not under a rebase.
            here = ("--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules", ".")
            await git(repository.path, "fetch", "--quiet", *here, f"{commit}:refs/heads/{branch}")
        elif changed := await _uncommitted(checkout):
            raise GitError(
                f"{checkout} has uncommitted changes ({some_of(changed)}), so it was left alone. "
                "Commit or stash them, or switch it to another branch, and try again."
            )
        else:
            await git(checkout, *FAST_FORWARD, commit)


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


async def _wait_for_git_in(checkout: Path) -> None:
    """A merge that is under way, such as our own from before a crash, looks like uncommitted changes."""
    lock = checkout / await git(checkout, "rev-parse", "--git-path", "index.lock")
    if await stays_locked(lock, _BUSY_CHECKOUT_SEC):
        raise GitError(f"Git is busy in {checkout}. If it is not, delete {lock}. Then try again.")


async def _uncommitted(checkout: Path) -> list[str]:
    # A merge changes nothing inside a submodule, so one that an earlier merge left behind is not in the way.
    options = ("--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all", "-z")
    status = await attempt(checkout, "status", *options)
    if status.code:
        raise GitError(f"{checkout} cannot be read: {status.complaint}")
    return [readable(entry[3:]) for entry in status.fields]
