"""Saving a worktree's state, and remembering it as the one that Headcount last knew."""

from headcount.base.database import Tx
from headcount.domain.workspaces import execution_store, snapshot_store
from headcount.domain.workspaces.model import Branch, SnapshotReason
from headcount.engine.workspaces.context import Context, Layout
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces.worktree import State, Worktree


async def save(worktree: Worktree) -> State:
    """The ref is named for the commit, so a worktree that has not changed gains none."""
    state = await worktree.state()
    await worktree.repository.keep(f"{worktree.folder.name}/{state.files[:12]}", state.files)
    return state


async def remember(tx: Tx, branch: Branch, state: State) -> None:
    await execution_store.update(tx, branch.id, {"kept_head": state.head, "kept_files": state.files})


async def remember_commit(context: Context, branch: Branch, commit: str) -> None:
    await context.write(lambda tx: remember(tx, branch, State(commit, commit)))


async def add(tx: Tx, branch: Branch, reason: SnapshotReason, state: State) -> None:
    commits = {"head_commit": state.head, "files_commit": state.files}
    await snapshot_store.insert(tx, {"execution_workspace_id": branch.id, "reason": reason, **commits})


async def is_as_kept(layout: Layout, branch: Branch, state: State) -> bool:
    return state.head == branch.kept_head and await layout.repository.same_files(state.files, branch.kept_files)


async def make_way_for_merge(context: Context, branch: Branch) -> None:
    """What runs left uncommitted is committed. Anything else uncommitted is a person's, and is not ours to touch."""
    worktree = context.worktree(branch)
    if not worktree.is_filled:
        return
    state = await worktree.state()
    if state.files != state.head and not await context.repository.same_files(state.files, branch.kept_files):
        raise GitError(
            f"{worktree.folder} has uncommitted changes that no run made, so it was left alone. "
            "Commit or discard them, and try again."
        )
    await commit_leftovers(worktree, branch)


async def commit_leftovers(worktree: Worktree, branch: Branch) -> None:
    await worktree.commit_leftovers(f"Keep what was left uncommitted on {branch.identifier}")
