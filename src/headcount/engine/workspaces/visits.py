"""A run's stay in its project's workspace: getting the folder ready, and saving what the run leaves."""

from dataclasses import dataclass, field
from pathlib import Path

from headcount.base.database import Tx
from headcount.domain.issues import comments, progress
from headcount.domain.issues import store as issues
from headcount.domain.issues.consequences import wake_parent
from headcount.domain.runs import store as runs
from headcount.domain.runs.model import Run
from headcount.domain.workspaces import execution_store, snapshot_store
from headcount.domain.workspaces.deliveries import record_on_issue, set_delivery
from headcount.domain.workspaces.model import Branch
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces import snapshots
from headcount.engine.workspaces.branches import ensure_branch, ensure_port, ensure_worktree, tip_of, variables
from headcount.engine.workspaces.catching_up import catch_up
from headcount.engine.workspaces.context import FAULTS, Context
from headcount.runtimes.contract import SetupError
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.repository import FALLBACK_EMAIL, identity_variables
from headcount.runtimes.workspaces.set_up import set_up_argv
from headcount.runtimes.workspaces.worktree import State

_IN_A_FOLDER = "## Workspace\n\nYour folder is the project's, and others use it after you. Leave it in order."
_AT_WORK = (
    "Commit there before you delegate or report. Do not push or switch branches: Headcount merges accepted work. "
    "Subtasks start from this branch, and are merged into it before you are woken."
)
_CONSULTED = (
    "Read it and run its tests, but leave no change behind unless you first check the issue out: "
    "it would be undone, or be taken for part of the work."
)
_UNDONE = (
    "The worktree changed during a run that was only to answer or review, and that change was undone. "
    "To get it back: `headcount workspace restore {} --snapshot {}`"
)


@dataclass(frozen=True)
class Arrival:
    cwd: Path
    env: dict[str, str]
    # Variables that the agent's or the project's own replace.
    defaults: dict[str, str]
    # For the prompt.
    briefing: str
    set_up_argv: list[str] | None = None
    # What did not go as planned, for the agent and the transcript.
    notes: list[str] = field(default_factory=list)


async def arrive(place: Workplace, run: Run) -> Arrival | None:
    if run.project_workspace_id is None:
        return None
    context = await Context.of_engine(place, run.company_id, run.project_workspace_id)
    try:
        return await (
            _enter_worktree(context, run) if context.workspace.kind == "repository" else _enter_folder(context)
        )
    except FAULTS as error:
        cause = await context.masked(error)
        raise SetupError(f"The workspace {context.workspace.name} is not ready. {cause}", "issue") from error


async def _enter_folder(context: Context) -> Arrival:
    shared = await execution_store.shared_folder(context.db, context.workspace.id)
    if shared is None or not (cwd := Path(shared.cwd or "")).is_dir():
        raise GitError(f"{context.workspace.cwd} is gone, or is no longer the project's folder.")
    port = await ensure_port(context, shared.id, shared.port)
    return Arrival(cwd, variables(context, None, cwd, port), {"PORT": str(port)}, _IN_A_FOLDER)


async def _enter_worktree(context: Context, run: Run) -> Arrival:
    assert run.issue_id
    notes: list[str] = []
    is_new = await execution_store.find_branch(context.db, context.workspace.id, run.issue_id) is None
    worktree = context.worktree(await ensure_branch(context, run.issue_id, notes))
    async with turn_at(worktree.folder):
        # A clean-up that had the turn before us may have taken the branch with it.
        branch = await ensure_worktree(context, await execution_store.branch(context.db, worktree.id), notes)
        alone = not await snapshot_store.has_other_visitor(context.db, branch.id, run.id)
        if alone:
            await worktree.clear_stale_lock()
        if alone and run.mode == "work":
            await catch_up(context, branch, notes, is_new=is_new)
        state = await snapshots.save(worktree)
        unmerged = await execution_store.failed_into(context.db, branch)
        # A consult that finds a mess may have been sent to tidy it.
        undoable = branch.with_agents and not unmerged and state.head == await tip_of(context, branch)

        async def sign_in(tx: Tx) -> None:
            visit = {
                "execution_workspace_id": branch.id,
                "reason": "run",
                "run_id": run.id,
                "files_before": state.files,
                "undoable": undoable,
            }
            await snapshot_store.insert(tx, visit)
            if alone:
                await snapshots.remember(tx, branch, state, run.id)

        await context.write(sign_in)
    if state.unsaved:
        notes.append(f"Some files cannot be saved or delivered until this is put right: {state.unsaved}")
    for _, name, cause in unmerged:
        notes.append(f"The subtask's branch {name} is not merged here yet, and is tried again after this run. {cause}")
    notes = [await context.masked(note) for note in dict.fromkeys(notes)]
    cwd = context.cwd(branch)
    has_identity = await context.repository.configured_email()
    author = {"GIT_AUTHOR_NAME": run.agent_name} if has_identity else identity_variables(run.agent_name, FALLBACK_EMAIL)
    return Arrival(
        cwd=cwd,
        env=variables(context, branch, cwd, branch.port or 0),
        defaults={"PORT": str(branch.port), **author},
        set_up_argv=set_up_argv(worktree.set_up_marker, context.workspace.setup_command),
        briefing=_briefing(run, branch, notes),
        notes=notes,
    )


def _briefing(run: Run, branch: Branch, notes: list[str]) -> str:
    advice = _AT_WORK if run.mode == "work" else _CONSULTED
    place = f"Your folder is {branch.identifier}'s own git worktree, on the branch `{branch.name}`."
    return "\n\n".join(["## Workspace", f"{place} {advice}", *(f"> {' '.join(note.split())}" for note in notes)])


async def depart(place: Workplace, run: Run) -> None:
    """Once no process of the run is left. A failure here is recorded, and never changes the run's outcome."""
    db = place.database.reader(run.company_id)
    visit = await snapshot_store.visit_of(db, run.id) if run.project_workspace_id else None
    if visit is None or visit.files_after or run.project_workspace_id is None:
        return
    context = await Context.of_engine(place, run.company_id, run.project_workspace_id)
    branch = await execution_store.branch(db, visit.execution_workspace_id)
    try:
        async with turn_at(context.worktree(branch).folder):
            await _leave_worktree(context, await execution_store.branch(db, branch.id), run, visit)
    except FAULTS as error:
        await note_unsaved(context, branch, error)
    if await execution_store.failed_into(db, branch):
        await context.write(lambda tx: _retry_subtasks(tx, branch))


async def note_unsaved(context: Context, branch: Branch, cause: object) -> None:
    error = await context.masked(cause)

    async def note(tx: Tx) -> None:
        record_on_issue(tx, branch, "issue.snapshot_failed", error=error)

    await context.write(note)


async def _retry_subtasks(tx: Tx, branch: Branch) -> None:
    """The run may have cleared their way. It did not see their work, so another waits for that."""
    for subtask in await execution_store.failed_into(tx, branch):
        await set_delivery(tx, subtask["id"], "pending")
    await wake_parent(tx, branch.issue_id)


async def _leave_worktree(context: Context, branch: Branch, run: Run, visit: snapshot_store.Visit) -> None:
    worktree = context.worktree(branch)
    if not await worktree.is_filled():
        raise GitError(f"{worktree.folder} is gone, or is no longer a worktree of {context.repository.path}.")
    state = await snapshots.save(worktree)
    worked = await runs.has_held(context.db, run.id, branch.issue_id)
    alone = not await snapshot_store.has_other_visitor(context.db, branch.id, run.id)
    undo = not worked and alone and visit.undoable and await _is_consult_s_change(context, branch, run, state)

    async def sign_out(tx: Tx) -> None:
        await snapshot_store.complete(tx, visit.id, state.head, state.files)
        if worked and state.head != branch.kept_head:
            await progress.note(tx, branch.issue_id)
        if undo:
            record_on_issue(tx, branch, "issue.consult_undone", name=run.agent_name, snapshotId=visit.id)
            await comments.write(tx, await issues.get(tx, branch.issue_id), _UNDONE.format(branch.identifier, visit.id))
        elif worked or alone:
            await snapshots.remember(tx, branch, state, run.id)

    await context.write(sign_out)
    if undo:
        await worktree.put_back(State(branch.kept_head, branch.kept_files))
    if state.unsaved:
        await note_unsaved(context, branch, f"some files were left out: {state.unsaved}")


async def _is_consult_s_change(context: Context, branch: Branch, run: Run, state: State) -> bool:
    """Not if a person may be at work there, or if undoing it would lose what the snapshot lacks."""
    if not branch.with_agents or state.unsaved or await snapshots.is_as_kept(context, branch, state):
        return False
    return await context.repository.authors(branch.kept_head, state.head) <= {run.agent_name}
