"""A worker has a copy of an issue's worktree. The server's stays the one that is shown, checked and merged."""

from typing import NamedTuple

from headcount.base.errors import Unprocessable
from headcount.domain.runs import store as runs
from headcount.domain.runs.model import Run
from headcount.domain.workspaces import execution_store, snapshot_store
from headcount.domain.workspaces.model import Branch
from headcount.engine.workers.protocol import Checkout, Ending, Pack, WantedCommits, Work
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces import snapshots
from headcount.engine.workspaces.context import FAULTS, Context
from headcount.engine.workspaces.visits import note_unsaved
from headcount.runtimes.contract import Outcome, SetupError
from headcount.runtimes.git import git
from headcount.runtimes.workspaces import packs
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.worktree import State


class _Stay(NamedTuple):
    context: Context
    branch: Branch
    visit: snapshot_store.Visit


async def _stay_of(place: Workplace, run: Run) -> _Stay | None:
    db = place.database.reader(run.company_id)
    visit = await snapshot_store.visit_of(db, run.id) if run.project_workspace_id else None
    if visit is None or visit.files_after or run.project_workspace_id is None:
        return None
    context = await Context.of_engine(place, run.company_id, run.project_workspace_id)
    return _Stay(context, await execution_store.branch(db, visit.execution_workspace_id), visit)


async def checkout_of(place: Workplace, run: Run) -> Checkout | None:
    if (stay := await _stay_of(place, run)) is None:
        return None
    context, branch, visit = stay
    folder = context.worktree(branch).folder
    try:
        head, base_commit = await git(folder, "rev-parse", "HEAD"), await context.repository.base_commit()
        if run.mode == "work":
            await context.worktree(branch).set_draft(visit.files_before)
    except FAULTS as error:
        raise SetupError(await context.masked(error), "issue") from error
    return Checkout(
        id=branch.id,
        workspace_id=context.workspace.id,
        folder_name=folder.name,
        branch=branch.name,
        head=head,
        files=visit.files_before,
        base=context.repository.base,
        base_commit=base_commit,
        set_up_command=context.workspace.setup_command,
    )


async def send_commits(place: Workplace, run: Run, body: WantedCommits) -> Pack:
    if not run.live or (stay := await _stay_of(place, run)) is None:
        raise Unprocessable("This run is in no worktree.")
    try:
        return Pack(await packs.pack(stay.context.repository.path, body.wanted, body.known))
    except FAULTS as error:
        raise Unprocessable(await stay.context.masked(error)) from error


async def take_draft(place: Workplace, run: Run, work: Work) -> None:
    """Only for showing. The server's worktree stays as it is until the run ends."""
    if not (run.live and run.mode == "work") or (stay := await _stay_of(place, run)) is None:
        raise Unprocessable("This run's work is not shown.")
    try:
        await packs.unpack(stay.context.repository.path, work.pack, strict=True)
        await stay.context.worktree(stay.branch).set_draft(work.files)
    except FAULTS as error:
        raise Unprocessable(await stay.context.masked(error)) from error


async def take_work(place: Workplace, run: Run, ending: Ending) -> Outcome | None:
    """Put what a run left into the server's worktree. That of a run which only answered or reviewed is dropped.

    If it cannot be, the outcome that replaces the run's own.
    """
    if not (ending.work or ending.unsaved) or (stay := await _stay_of(place, run)) is None:
        return None
    context, branch, _ = stay
    if not await runs.has_held(context.db, run.id, branch.issue_id):
        return None
    problem: object = ending.unsaved
    is_taken = False
    try:
        if ending.work:
            await _put_in_place(stay, ending.work)
            is_taken = True
    except FAULTS as error:
        problem = error
    if problem:
        await note_unsaved(context, branch, problem)
    if is_taken:
        return None
    cause = f"Its work did not reach the server, and is still on its worker. {await context.masked(problem)}"
    return Outcome(status="failed", error_code="setup_failed", error=cause, fault_of="issue")


async def _put_in_place(stay: _Stay, work: Work) -> None:
    context, branch, visit = stay
    worktree = context.worktree(branch)
    async with turn_at(worktree.folder):
        await packs.unpack(context.repository.path, work.pack, strict=True)
        await worktree.keep(work.files)
        present = await snapshots.save(worktree)
        known = [await context.repository.same_files(present.files, each) for each in (visit.files_before, work.files)]
        if not any(known):
            # Someone has changed the server's copy meanwhile.
            await context.write(lambda tx: snapshots.add(tx, branch, "restore", present))
        await worktree.put_back(State(work.head, work.files))
