"""Saving a worktree's state, and remembering it as the one that Headcount last knew."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.domain.issues.submissions import work_changed
from headcount.domain.workspaces import execution_store, snapshot_store
from headcount.domain.workspaces.model import Branch, SnapshotReason
from headcount.engine.workspaces.branches import ensure_worktree_if_needed
from headcount.engine.workspaces.context import Context, Layout
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces.worktree import State, Worktree


async def save(worktree: Worktree) -> State:
    state = await worktree.state()
    await worktree.keep(state.files)
    return state


async def remember(tx: Tx, branch: Branch, state: State, run_id: UUID | None = None) -> None:
    """`run_id` is the run that made or found it so."""
    was = await execution_store.kept_tree(tx, branch.id)
    await execution_store.update(
        tx, branch.id, {"kept_head": state.head, "kept_files": state.files, "kept_tree": state.tree}
    )
    if was not in (None, state.tree):
        await work_changed(tx, branch.issue_id, "The worktree", run_id)


async def remember_commit(context: Context, branch: Branch, commit: str) -> None:
    await context.worktree(branch).keep(commit)
    state = State(commit, commit, tree=await context.repository.tree_of(commit))
    await context.write(lambda tx: remember(tx, branch, state))


async def add(tx: Tx, branch: Branch, reason: SnapshotReason, state: State) -> None:
    commits = {"head_commit": state.head, "files_commit": state.files}
    await snapshot_store.insert(tx, {"execution_workspace_id": branch.id, "reason": reason, **commits})


async def is_as_kept(layout: Layout, branch: Branch, state: State) -> bool:
    return state.head == branch.kept_head and await layout.repository.same_files(state.files, branch.kept_files)


async def make_way_for_merge(context: Context, branch: Branch) -> None:
    """What runs left uncommitted is committed. Later changes are a dev server's or a person's, and are left alone."""
    branch, worktree = await ensure_worktree_if_needed(context, branch), context.worktree(branch)
    if not await worktree.is_filled():
        return
    state = await worktree.state()
    is_as_runs_left_it = state.files == state.head or await context.repository.same_files(
        state.files, branch.kept_files
    )
    if not (is_as_runs_left_it or branch.has_served):
        raise GitError(
            f"{worktree.folder} has uncommitted changes that no run made, so it was left alone. "
            "Commit or discard them, and try again."
        )
    await worktree.settle_on_branch()
    if is_as_runs_left_it:
        await worktree.commit_leftovers(leftovers_message(branch))
    else:
        await worktree.commit_as_of(State(branch.kept_head, branch.kept_files), leftovers_message(branch))


def leftovers_message(branch: Branch) -> str:
    return f"Keep what was left uncommitted on {branch.identifier}"
