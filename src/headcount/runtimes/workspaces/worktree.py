"""One issue's folder. Git's own lock on it holds our mark, so we can tell that it is ours before we delete it."""

import asyncio
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from uuid import UUID

from headcount.runtimes.git import GitError, Untidy, attempt, git, readable
from headcount.runtimes.supervisor.protocol import remove_folder
from headcount.runtimes.workspaces import inner_repositories, merging
from headcount.runtimes.workspaces.locks import stays_locked, turn_at
from headcount.runtimes.workspaces.repository import Repository

# In git's folder for the worktree, so that they go when it goes.
_FILLED, _SET_UP = "headcount-filled", "headcount-set-up"
_STALE_LOCK_SEC = 10
_REFLOG_ENTRIES = 1000


@dataclass(frozen=True)
class State:
    """A worktree at one moment. `files` is `head` itself, or a commit on top of it with the uncommitted work."""

    head: str
    files: str
    # Git's words for what it had to leave out of `files`.
    unsaved: str | None = None
    tree: str | None = None


@dataclass(frozen=True)
class Worktree:
    id: UUID
    repository: Repository
    folder: Path
    branch: str

    async def is_filled(self) -> bool:
        if self.folder.is_dir() and not os.path.lexists(self.folder / ".git"):
            await self._reconnect()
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
                shutil.copy2(records / "index", scratch, follow_symlinks=False)
            unsaved = await self._stage_all(index)
            written = await attempt(self.folder, "write-tree", env=index)
        head, committed = (await git(self.folder, "rev-parse", "HEAD", "HEAD:")).split()
        if written.code or written.text == committed:
            return State(head, head, unsaved or (written.complaint if written.code else None), committed)
        files = await self.repository.commit(written.text, [head], f"Uncommitted work on {self.branch}")
        return State(head, files, unsaved, written.text)

    async def keep(self, commit: str) -> None:
        """The ref is named for the commit, so a worktree that has not changed gains none."""
        await self.repository.keep(f"{self.folder.name}/{commit[:12]}", commit)

    async def set_draft(self, commit: str) -> None:
        """How far a run has got in a copy of this worktree on another machine."""
        await self.repository.keep(f"{self.folder.name}/draft", commit)

    async def draft(self) -> str | None:
        return await self.repository.resolve(f"refs/headcount/{self.folder.name}/draft")

    async def clear_stale_lock(self) -> None:
        """Only when no run is at work here. That goes for all that writes to the folder's index."""
        lock = self._own_records() / "index.lock"
        if await stays_locked(lock, _STALE_LOCK_SEC):
            lock.unlink(missing_ok=True)

    async def put_back(self, state: State) -> None:
        """Discards what is there now, so save that first."""
        await self.clear_stale_lock()
        submodules = await inner_repositories.submodules(self.folder)
        if unsaved := await self._stage_all({}):
            raise self._not_all_saved(unsaved)
        await git(self.folder, "checkout", "--quiet", "--force", "-B", self.branch, state.files)
        await inner_repositories.follow(self.folder, submodules)
        await git(self.folder, "reset", "--quiet", state.head)

    async def advance(self, commit: str) -> None:
        """Move the branch forward. Uncommitted files stay, and git refuses if one is in the way."""
        if not await self.is_filled():
            return await merging.advance(self.repository, self.branch, commit)
        submodules = await inner_repositories.submodules(self.folder)
        moved = await attempt(self.folder, *merging.FAST_FORWARD, commit)
        if moved.code:
            raise GitError(f"{self.folder} cannot be moved forward: {moved.complaint}")
        return await inner_repositories.follow(self.folder, submodules)

    async def settle_on_branch(self) -> None:
        """Before a commit or a merge. Work that went on under another name is taken onto the branch."""
        await self.clear_stale_lock()
        rebasing = any((self._own_records() / name).exists() for name in ("rebase-merge", "rebase-apply"))
        if rebasing or (await attempt(self.folder, "ls-files", "--unmerged", max_bytes=1)).stdout:
            raise Untidy(f"A merge or rebase in {self.folder} is not finished", advice="Finish it, or abort it.")
        if await git(self.folder, "branch", "--show-current") != self.branch:
            tip = await self.repository.tip(self.branch)
            if tip and not await self.repository.contains(await git(self.folder, "rev-parse", "HEAD"), tip):
                advice = f"Put the work on `{self.branch}`, and check that out."
                raise Untidy(f"{self.folder} has left its branch", advice=advice)
            await git(self.folder, "checkout", "--quiet", "-B", self.branch)

    async def commit_leftovers(self, message: str) -> None:
        """Make the branch hold all that git can take from the folder. No file changes."""
        await self._stage_all({})
        if self._is_merging or (await attempt(self.folder, "diff-index", "--cached", "--quiet", "HEAD")).code:
            identity = await self.repository.identity()
            made = await attempt(
                self.folder, "commit", "--no-gpg-sign", "--file=-", env=identity, stdin=message.encode()
            )
            if made.code:
                raise GitError(f"The uncommitted work in {self.folder} cannot be committed: {made.complaint}")

    async def commit_as_of(self, earlier: State, message: str) -> None:
        """Commit what was uncommitted then, and leave later changes as they are."""
        if earlier.files != earlier.head == await self.repository.tip(self.branch) and not self._is_merging:
            commit = await self.repository.commit(f"{earlier.files}:", [earlier.head], message)
            await git(self.folder, "reset", "--quiet", commit)

    async def require_deliverable(self, since: str) -> None:
        """That a commit would hold all the work that was done here after `since`."""
        state = await self.state()
        if state.unsaved:
            advice = "Make them ordinary files that can be read, with no .git of their own, or have git ignore them."
            raise Untidy("Some files cannot be committed", [state.unsaved], advice)
        if problems := await inner_repositories.undeliverable(self.folder, state.files, since):
            raise Untidy("What is in these folders would not be delivered", problems)

    async def require_all_saved_in(self, state: State) -> None:
        if state.unsaved:
            raise self._not_all_saved(state.unsaved)
        if inner := await inner_repositories.with_unsaved_work(self.folder, state.files):
            where = readable(str(inner))
            raise GitError(f"{where} is a repository of its own with work that is nowhere else. Move it first.")

    async def side_branches(self, head: str) -> list[str]:
        """Where commits were made in this folder and left, that `head` lacks."""
        log = await attempt(self.folder, "reflog", "--no-show-signature", f"-{_REFLOG_ENTRIES}", "--format=%H %gs")
        left: dict[str, str] = {}
        for later, earlier in pairwise(log.text.splitlines()):
            leaves = re.match(r"\w+ checkout: moving from (\S+)", later)
            if leaves and leaves[1] != self.branch and re.match(r"\w+ (commit|cherry-pick|revert|rebase)", earlier):
                left.setdefault(leaves[1], earlier.split()[0])
        return [name for name, commit in left.items() if not await self.repository.contains(head, commit)]

    async def _stage_all(self, index: dict[str, str]) -> str | None:
        """Says what was left out. A submodule counts only once it is staged, as its checkout may merely be behind."""
        apart = [f":(exclude,literal){path}" for path in await inner_repositories.submodules(self.folder)]
        env = index | {"GIT_LITERAL_PATHSPECS": "0"}
        added = await attempt(self.folder, "add", "--all", "--sparse", "--ignore-errors", "--", *apart, env=env)
        return added.complaint if added.code or "could not open directory" in added.stderr else None

    async def _reconnect(self) -> None:
        """Puts back a `.git` file that was deleted, if the folder still looks like the one that we filled."""
        path = self.repository.path
        records = path / await git(path, "rev-parse", "--git-common-dir") / "worktrees" / self.folder.name
        names = (await attempt(path, "ls-tree", "--name-only", "-z", f"refs/heads/{self.branch}")).fields
        is_familiar = any(os.path.lexists(self.folder / name) for name in names) and not self.folder.is_symlink()
        if is_familiar and (records / _FILLED).exists():
            (self.folder / ".git").write_text(f"gitdir: {records}\n")

    def _not_all_saved(self, unsaved: str) -> GitError:
        return GitError(f"Some files in {self.folder} cannot be saved, so it is left alone: {unsaved}")

    @property
    def _is_merging(self) -> bool:
        return (self._own_records() / "MERGE_HEAD").exists()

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
        if not self.repository.path.exists():
            raise GitError(f"{self.repository.path} is gone. If it was moved, set the workspace to its new path.")
        raise GitError(f"{self.folder} lacks the .git file that Headcount gave it, so it is left alone. Move it away.")

    def _delete_folder(self) -> None:
        for entry in self.folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                remove_folder(entry)
            elif entry.name != ".git":
                entry.unlink()
        if left := [entry.name for entry in self.folder.iterdir() if entry.name != ".git"]:
            raise GitError(f"{self.folder / left[0]} could not be deleted.")
        remove_folder(self.folder)
