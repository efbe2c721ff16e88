"""One issue's folder. Git's own lock on it holds our mark, so we can tell that it is ours before we delete it."""

import asyncio
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from headcount.runtimes.git import GitError, attempt, git
from headcount.runtimes.supervisor.protocol import remove_folder
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.repository import Repository

# In git's folder for the worktree, so that they go when it goes.
_FILLED, _SET_UP = "headcount-filled", "headcount-set-up"


@dataclass(frozen=True)
class State:
    """A worktree at one moment. `files` is `head` itself, or a commit on top of it with the uncommitted work."""

    head: str
    files: str


class UnfinishedMerge(GitError):
    pass


@dataclass(frozen=True)
class Worktree:
    id: UUID
    repository: Repository
    folder: Path
    branch: str

    @property
    def is_filled(self) -> bool:
        records = self._records()
        return bool(records and (records / _FILLED).exists())

    @property
    def set_up_marker(self) -> Path:
        return self._own_records() / _SET_UP

    async def add(self) -> None:
        """Check the branch out. Call `mark_filled` once all else is in place; until then it counts as not there."""
        await self.remove()
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        locked = ("--lock", "--reason", self._mark)
        async with turn_at(self.repository.path):
            await git(self.repository.path, "worktree", "add", "--no-checkout", *locked, str(self.folder), self.branch)
        await git(self.folder, "reset", "--quiet", "--hard", "--no-recurse-submodules")

    def mark_filled(self) -> None:
        (self._own_records() / _FILLED).touch()

    async def remove(self) -> None:
        """Also forgets a folder that someone else deleted. `git worktree prune` would forget the user's own too."""
        if os.path.lexists(self.folder):
            records = self._own_records()
            # In this order, a folder that is only half deleted is still known to be ours, and never taken for work.
            (records / _FILLED).unlink(missing_ok=True)
            await asyncio.to_thread(self._delete_folder)
        async with turn_at(self.repository.path):
            await attempt(self.repository.path, "worktree", "remove", "--force", "--force", str(self.folder))

    async def state(self) -> State:
        """Changes nothing in the folder, its index or its branch. Ignored files are left out."""
        records = self._own_records()
        with tempfile.TemporaryDirectory(dir=records) as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            if (records / "index").exists():
                shutil.copy2(records / "index", scratch)
            added = await attempt(self.folder, "add", "--all", env=index)
            written = added if added.code else await attempt(self.folder, "write-tree", env=index)
        if written.code:
            raise GitError(f"The files in {self.folder} cannot be saved: {written.complaint}")
        head, committed = (await git(self.folder, "rev-parse", "HEAD", "HEAD:")).split()
        if written.text == committed:
            return State(head, head)
        return State(head, await self.repository.commit(written.text, [head], f"Uncommitted work on {self.branch}"))

    async def put_back(self, state: State) -> None:
        """Discards what is there now, so save that first."""
        await git(self.folder, "add", "--all")
        await git(self.folder, "checkout", "--quiet", "--force", "-B", self.branch, state.files)
        await git(self.folder, "reset", "--quiet", state.head)

    async def commit_leftovers(self, message: str) -> None:
        """Make the branch hold all that the folder holds. No file changes."""
        records = self._own_records()
        rebasing = any((records / name).exists() for name in ("rebase-merge", "rebase-apply"))
        if rebasing or (await attempt(self.folder, "ls-files", "--unmerged", max_bytes=1)).stdout:
            raise UnfinishedMerge(f"A merge or rebase in {self.folder} is not finished.")
        if await git(self.folder, "branch", "--show-current") != self.branch:
            tip = await self.repository.tip(self.branch)
            if tip and not await self.repository.contains(await git(self.folder, "rev-parse", "HEAD"), tip):
                raise GitError(f"{self.folder} has left its branch. Put the work on {self.branch}, and check that out.")
            await git(self.folder, "checkout", "--quiet", "-B", self.branch)
        await git(self.folder, "add", "--all")
        if (records / "MERGE_HEAD").exists() or (
            await attempt(self.folder, "diff-index", "--cached", "--quiet", "HEAD")
        ).code:
            identity = await self.repository.identity()
            made = await attempt(
                self.folder, "commit", "--no-gpg-sign", "--file=-", env=identity, stdin=message.encode()
            )
            if made.code:
                raise GitError(f"The uncommitted work in {self.folder} cannot be committed: {made.complaint}")

    async def require_all_saved_in(self, state: State) -> None:
        """Of a repository inside this one, a snapshot holds only the name of a commit."""
        for entry in (await attempt(self.folder, "ls-tree", "-r", "-d", "-z", state.files)).stdout.split(b"\0"):
            inner = self.folder / os.fsdecode(entry.partition(b"\t")[2])
            if entry.startswith(b"160000") and (inner / ".git").exists():
                unpushed = await git(inner, "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags")
                if unpushed or await git(inner, "status", "--porcelain"):
                    raise GitError(f"{inner} is a repository of its own with work that is nowhere else. Move it first.")

    @property
    def _mark(self) -> str:
        return f"Headcount's worktree {self.id}"

    def _records(self) -> Path | None:
        """Git's folder for this worktree, if it is there and is the one that we made."""
        try:
            records = self.folder / (self.folder / ".git").read_text().removeprefix("gitdir: ").removesuffix("\n")
            is_ours = (records / "locked").read_text().strip() == self._mark
        except (OSError, ValueError):
            return None
        return records if is_ours and not self.folder.is_symlink() else None

    def _own_records(self) -> Path:
        if records := self._records():
            return records
        if not os.path.lexists(self.folder):
            raise GitError(f"{self.folder} is gone.")
        raise GitError(f"{self.folder} is not the worktree that Headcount made, so it is left alone. Move it away.")

    def _delete_folder(self) -> None:
        for entry in self.folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                remove_folder(entry)
            elif entry.name != ".git":
                entry.unlink()
        if left := [entry.name for entry in self.folder.iterdir() if entry.name != ".git"]:
            raise GitError(f"{self.folder / left[0]} could not be deleted.")
        remove_folder(self.folder)
