"""Removing a worktree, and bringing one back. Nothing is removed or overwritten before it is in a snapshot."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict
from headcount.domain.workspaces import execution_store, services, snapshot_store
from headcount.domain.workspaces.deliveries import record_on_issue
from headcount.domain.workspaces.model import Branch
from headcount.engine.workspaces import snapshots
from headcount.engine.workspaces.branches import ensure_worktree, tip_of
from headcount.engine.workspaces.context import Context, service_dir
from headcount.engine.workspaces.dev_servers import end_process
from headcount.runtimes.supervisor.protocol import remove_folder
from headcount.runtimes.workspaces import merging
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.worktree import State


async def clean_up(context: Context, branch: Branch) -> None:
    worktree = context.worktree(branch)
    async with turn_at(worktree.folder):
        branch = await _unless_in_use(context, branch)
        if branch.cwd is None:
            return
        await _stop_service(context, branch)
        if await worktree.is_filled():
            state = await snapshots.save(worktree)
            await worktree.require_all_saved_in(state)

            async def keep(tx: Tx) -> None:
                await snapshots.add(tx, branch, "clean_up", state)
                await snapshots.remember(tx, branch, state)

            await context.write(keep)
        await worktree.remove()
        branch = await execution_store.branch(context.db, branch.id)
        # A branch whose work has arrived elsewhere would only clutter the user's list. The snapshot's ref keeps it.
        if branch.delivery in ("merged", "unchanged") and await tip_of(context, branch) == branch.kept_head:
            await merging.delete_branch(context.repository, branch.name)

        async def note(tx: Tx) -> None:
            await execution_store.update(tx, branch.id, {"cwd": None, "port": None, "clean_up_problem": None})
            record_on_issue(tx, branch, "issue.worktree_removed")

        await context.write(note)


async def restore(context: Context, branch: Branch, snapshot_id: UUID | None) -> None:
    """A snapshot's files come back as uncommitted changes. The branch does not move."""
    worktree = context.worktree(branch)
    wanted = await snapshot_store.get(context.db, branch.id, snapshot_id) if snapshot_id else None
    async with turn_at(worktree.folder):
        branch = await _unless_in_use(context, branch)
        was_there, notes = await worktree.is_filled(), list[str]()
        branch = await ensure_worktree(context, branch, notes)
        notes = [await context.masked(note) for note in notes]
        if wanted:
            present = await snapshots.save(worktree)
            if was_there:
                await context.write(lambda tx: snapshots.add(tx, branch, "restore", present))
            await worktree.put_back(State(await tip_of(context, branch), wanted.files_commit))
        state = await snapshots.save(worktree)

        async def note(tx: Tx) -> None:
            tx.warnings += [note.encode("ascii", "replace").decode().replace("\n", " ") for note in notes]
            if wanted or not was_there:
                await snapshots.remember(tx, branch, state)
                record_on_issue(tx, branch, "issue.worktree_restored", snapshotId=snapshot_id)

        await context.write(note)


async def _unless_in_use(context: Context, branch: Branch) -> Branch:
    if await execution_store.is_in_use(context.db, branch.id):
        raise Conflict(f"A run is using the worktree of {branch.identifier}. Wait for it, or cancel it.", code="in_use")
    return await execution_store.branch(context.db, branch.id)


async def _stop_service(context: Context, branch: Branch) -> None:
    await context.write(lambda tx: services.control(tx, branch.id, "stop"))
    folder = service_dir(context.settings, branch.id)
    await end_process(folder)
    remove_folder(folder)
