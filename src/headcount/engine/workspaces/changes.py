"""The diff of an issue's branch, and of one run."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.shapes import Input, Reply
from headcount.base.settings import Settings
from headcount.domain.runs import store as runs
from headcount.domain.workspaces import execution_store, snapshot_store
from headcount.domain.workspaces.model import Branch, PathText
from headcount.engine.workspaces.branches import tip_of
from headcount.engine.workspaces.context import Layout, workspace_here
from headcount.engine.workspaces.leaks import adds_secret
from headcount.engine.workspaces.masking import mask_of
from headcount.runtimes.git import readable
from headcount.runtimes.workspaces import diffs


class DiffQuery(Input):
    # Only this file, with its patch even if the whole diff left that out for its size.
    path: PathText | None = None


class ChangedFile(Reply):
    path: str
    old_path: str | None
    change: diffs.Change
    additions: int
    deletions: int
    binary: bool
    # Hunks in the unified format. Null when left out for size.
    patch: str | None
    # A line that `patch` adds was masked. The file itself has the real value.
    has_secret: bool


class Diff(Reply):
    base_commit: str
    # With uncommitted work, a commit that is on no branch.
    head_commit: str
    # Of all the files, also those past the limit.
    file_count: int
    additions: int
    deletions: int
    files: list[ChangedFile]


async def of_issue(db: Reader, settings: Settings, issue_id: UUID, query: DiffQuery) -> Diff | None:
    found = await execution_store.of_issue(db, issue_id)
    if found is None or found.branch_name is None:
        return None
    layout, branch = await _located(db, settings, found.id)
    if branch.delivery in ("awaiting_approval", "merged", "pushed") and branch.base_commit and branch.head_commit:
        return await _compare(db, layout, branch.base_commit, branch.head_commit, query)
    files = await _present_files(db, layout, branch)
    return await _compare(db, layout, await start_of_work(db, layout, branch, files), files, query)


async def start_of_work(db: Reader, layout: Layout, branch: Branch, files: str) -> str:
    parent_id = branch.parent_issue_id
    parent = await execution_store.find_branch(db, branch.workspace_id, parent_id) if parent_id else None
    source = await tip_of(layout, parent) if parent else await layout.repository.base_commit()
    return await layout.repository.fork_point(source, files)


async def of_run(db: Reader, settings: Settings, run_id: UUID, query: DiffQuery) -> Diff | None:
    if (visit := await snapshot_store.visit_of(db, run_id)) is None:
        return None
    layout, branch = await _located(db, settings, visit.execution_workspace_id)
    if visit.files_after is None and not (await runs.get(db, run_id)).live:
        return None
    after = visit.files_after or await _present_files(db, layout, branch)
    return await _compare(db, layout, visit.files_before, after, query)


async def _located(db: Reader, settings: Settings, branch_id: UUID) -> tuple[Layout, Branch]:
    branch = await execution_store.branch(db, branch_id)
    return Layout(settings, await workspace_here(db, settings, branch.workspace_id)), branch


async def _present_files(db: Reader, layout: Layout, branch: Branch) -> str:
    worktree = layout.worktree(branch)
    if await snapshot_store.is_with_a_worker(db, branch.id) and (draft := await worktree.draft()):
        return draft
    if await worktree.is_filled():
        return (await worktree.state()).files
    tip = await tip_of(layout, branch)
    return branch.kept_files if tip == branch.kept_head else tip


async def _compare(db: Reader, layout: Layout, before: str, after: str, query: DiffQuery) -> Diff:
    files = await diffs.compare(layout.repository.path, before, after, query.path)
    mask = await mask_of(db, layout.settings)
    shown = [
        ChangedFile(
            path=mask(readable(file.path)),
            old_path=file.old_path and mask(readable(file.old_path)),
            change=file.change,
            additions=file.additions,
            deletions=file.deletions,
            binary=file.binary,
            patch=file.patch and mask(file.patch),
            has_secret=adds_secret(file.patch or "", mask),
        )
        for file in files[: diffs.MAX_FILES]
    ]
    additions, deletions = sum(file.additions for file in files), sum(file.deletions for file in files)
    return Diff(before, after, len(files), additions, deletions, shown)
