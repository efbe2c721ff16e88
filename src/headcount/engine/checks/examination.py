"""Runs all the checks of one submission, on the work as it was handed in. It can be cut short and made again."""

import posixpath
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from uuid import UUID

from headcount.domain.agents import store as agents
from headcount.domain.agents.config import folder_of
from headcount.domain.gates.model import DoneCheck
from headcount.domain.issues import check_results, deliverable_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.deliverables import Deliverables
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.review_model import CheckResult, ExecutionState, state_of
from headcount.domain.secrets.hidden import hidden_values
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.model import Branch
from headcount.engine.bindings import bind_for_project
from headcount.engine.checks import commands, watched_files
from headcount.engine.checks.commands import Bench
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces import snapshots
from headcount.engine.workspaces.branches import ensure_worktree, variables
from headcount.engine.workspaces.changes import start_of_work
from headcount.engine.workspaces.context import FAULTS, Context
from headcount.engine.workspaces.masking import mask_of, masked
from headcount.runtimes.contract import SetupError
from headcount.runtimes.git import readable
from headcount.runtimes.registry import adapter_of
from headcount.runtimes.supervisor.launcher import LaunchError
from headcount.runtimes.workspaces import diffs
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.set_up import set_up_argv
from headcount.runtimes.workspaces.worktree import State

_NO_FOLDER = "There is no folder to run it in: no run has worked on this issue on the server's machine."


class Examination:
    def __init__(self, place: Workplace, company_id: UUID, issue_id: UUID, revision: int) -> None:
        self._place, self._db = place, place.database.reader(company_id)
        self._issue_id, self._revision = issue_id, revision
        self._folder = place.home.path / "checks" / str(issue_id)
        self._changed_files: list[str] = []
        self._needs_eyes = False
        self._was_cut_short = False

    async def make(self) -> None:
        # A killed server may have left one running.
        self._was_cut_short = self._folder.exists()
        await commands.clear(self._folder)
        issue = await issues.get(self._db, self._issue_id)
        if (state := state_of(issue)) is None:
            return
        delivered = await deliverable_store.of_issue(self._db, issue.id)
        results = [_look_for(check, delivered) for check in state.checks if not check.command]
        if to_run := [check for check in state.checks if check.command]:
            try:
                results += await self._run_where_the_work_is(issue, state, to_run)
            except (*FAULTS, LaunchError, SetupError) as fault:
                why = await masked(self._db, self._place.settings, fault)
                results += [CheckResult(check.name or "", False, why) for check in to_run]
        async with self._place.database.transaction(issue.company_id) as tx:
            await check_results.conclude(
                tx, issue.id, self._revision, results, self._changed_files, needs_eyes=self._needs_eyes
            )

    async def _run_where_the_work_is(
        self, issue: IssueDetail, state: ExecutionState, checks: list[DoneCheck]
    ) -> list[CheckResult]:
        found = await execution_store.of_issue(self._db, issue.id)
        if found and found.branch_name:
            context = await Context.of_engine(self._place, issue.company_id, found.project_workspace_id)
            return await self._run_in_worktree(context, found.id, issue, checks)
        cwd = Path(found.cwd or "") if found else await self._folder_of_worker(state)
        if cwd is None or not cwd.is_dir():
            raise SetupError(_NO_FOLDER)
        return await self._run(issue, checks, cwd, {})

    async def _folder_of_worker(self, state: ExecutionState) -> Path | None:
        if not (state.return_assignee and state.return_assignee.agent_id):
            return None
        agent = await agents.settings(self._db, state.return_assignee.agent_id)
        if adapter_of(agent.adapter_type).capabilities.remote:
            return None
        return Path(folder_of(agent.adapter_config) or self._place.home.agent_dir(agent.id))

    async def _run_in_worktree(
        self, context: Context, branch_id: UUID, issue: IssueDetail, checks: list[DoneCheck]
    ) -> list[CheckResult]:
        worktree = context.worktree(await execution_store.branch(self._db, branch_id))
        async with turn_at(worktree.folder):
            branch = await ensure_worktree(context, await execution_store.branch(self._db, branch_id), [])
            if self._was_cut_short and branch.kept_head and branch.kept_files:
                await _tidy(context, branch, State(branch.kept_head, branch.kept_files))
            handed_in = await snapshots.save(worktree)
            await context.write(lambda tx: snapshots.remember(tx, branch, handed_in))
            start = await start_of_work(self._db, context, branch, handed_in.files)
            paths = await diffs.changed_paths(context.repository.path, start, handed_in.files)
            await self._note_changes(
                checks, (posixpath.relpath(f"/{path}", f"/{context.workspace.subfolder}") for path in paths)
            )
            cwd, set_up = context.cwd(branch), set_up_argv(worktree.set_up_marker, context.workspace.setup_command)
            try:
                return await self._run(issue, checks, cwd, variables(context, branch, cwd, branch.port or 0), set_up)
            finally:
                await _tidy(context, branch, handed_in)

    async def _note_changes(self, checks: list[DoneCheck], changed: Iterable[str]) -> None:
        paths, mask = list(changed), await mask_of(self._db, self._place.settings)
        named = watched_files.named_by(checks, paths)
        self._needs_eyes = bool(named)
        watched = dict.fromkeys([*named, *watched_files.probably_run(checks, paths)])
        self._changed_files = [mask(readable(path)) for path in watched]

    async def _run(
        self,
        issue: IssueDetail,
        checks: list[DoneCheck],
        cwd: Path,
        ours: dict[str, str],
        set_up: list[str] | None = None,
    ) -> list[CheckResult]:
        env, settings = ours | {"PAPERCLIP_TASK_ID": str(issue.id)}, self._place.settings
        if issue.project_id:
            async with self._place.database.transaction(issue.company_id) as tx:
                bound = await bind_for_project(tx, settings, issue.project_id, "checks")
            bench = Bench(self._folder, cwd, bound.env | env, bound.hidden, set_up)
        else:
            bench = Bench(self._folder, cwd, env, await hidden_values(self._db, settings))
        return [await commands.run_command(self._place, bench, check) for check in checks]


async def _tidy(context: Context, branch: Branch, work: State) -> None:
    """What the checks leave behind is not part of the work. It is saved, in case a person wrote it."""
    worktree = context.worktree(branch)
    left = await snapshots.save(worktree)
    if left.head != work.head or not await context.repository.same_files(left.files, work.files):
        await context.write(lambda tx: snapshots.add(tx, branch, "restore", left))
        await worktree.put_back(work)


def _look_for(check: DoneCheck, delivered: Deliverables) -> CheckResult:
    by_type: dict[str, Sequence[str]] = {
        "document": [each.key for each in delivered.document_summaries],
        "attachment": [each.original_filename for each in delivered.attachments if each.byte_size],
        "work_product": [each.type for each in delivered.work_products],
    }
    if found := [name for name in by_type[check.type] if fnmatchcase(name.casefold(), check.matches.casefold())]:
        return CheckResult(check.name or "", True, f"Found {found[0]}.")
    which = "" if check.matches == "*" else f" that matches {check.matches}"
    return CheckResult(check.name or "", False, f"There is no {check.type.replace('_', ' ')}{which}.")
