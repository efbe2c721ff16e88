"""Before a work run, a branch gains the newer work that it should build on."""

from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.model import Branch
from headcount.engine.workspaces import snapshots
from headcount.engine.workspaces.branches import ancestors, ensure_branch, note_conflict, tip_of
from headcount.engine.workspaces.context import Context
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces import merging


async def catch_up(context: Context, branch: Branch, notes: list[str], *, is_new: bool) -> None:
    """With the worktree's turn held, and no other run in it. What cannot be done is told in `notes`."""
    try:
        if not is_new:
            await _follow_source(context, branch, notes)
        if branch.has_blockers:
            await _gain_blockers(context, branch, notes)
    except GitError as error:
        notes.append(f"The branch was not brought up to date. {error}")


async def _follow_source(context: Context, branch: Branch, notes: list[str]) -> None:
    """A branch with nothing of its own follows its source. One with blockers merges it."""
    repository = context.repository
    parent = branch.parent_issue_id and await ensure_branch(context, branch.parent_issue_id, notes)
    source = await tip_of(context, parent) if parent else await repository.base_commit()
    if branch.has_blockers or await repository.contains(source, (await context.worktree(branch).state()).files):
        await _merge_in(context, branch, source if parent else await _fresh_base(context, notes), notes)


async def _gain_blockers(context: Context, branch: Branch, notes: list[str]) -> None:
    """A blocker that is no sibling went into a branch further up, or into the base."""
    repository = context.repository
    for name, commit in await execution_store.merged_blockers(context.db, branch):
        if await repository.contains(await tip_of(context, branch), commit):
            continue
        above = [await tip_of(context, each) for each in await ancestors(context, branch)]
        for source in (*above, await _fresh_base(context, notes)):
            if await repository.contains(source, commit):
                await _merge_in(context, branch, source, notes)
                break
        else:
            notes.append(f"The work of the blocker {name} is not here, as it went elsewhere. Its commit is {commit}.")


async def _fresh_base(context: Context, notes: list[str]) -> str:
    notes += filter(None, [await context.repository.fetch()])
    return await context.repository.base_commit()


async def _merge_in(context: Context, branch: Branch, source: str, notes: list[str]) -> None:
    repository = context.repository
    if await repository.contains(await tip_of(context, branch), source):
        return
    branch = await execution_store.branch(context.db, branch.id)
    await snapshots.make_way_for_merge(context, branch)
    tip, merge = await tip_of(context, branch), source
    if not await repository.contains(source, tip):
        try:
            merge = await merging.merge_commit(repository, tip, source, f"Bring {branch.identifier} up to date")
        except merging.MergeConflict as conflict:
            await note_conflict(context, branch, conflict)
            notes.append(f"Newer work could not be merged in. Run `git merge {source}` to get it. {conflict}")
            return
    await context.worktree(branch).advance(merge)
    if merge == source or tip == branch.start_commit:
        await context.write(lambda tx: execution_store.update(tx, branch.id, {"start_commit": merge}))
