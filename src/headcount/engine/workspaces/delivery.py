"""Takes an accepted issue's work to its parent's branch, to the base, or to a pull request.

Any step may be cut short and taken again: git shows how far it got.
"""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from uuid import UUID

from headcount.base.database import DATABASE_AWAY, Tx
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.runs.reasons import Reason
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.deliveries import record_on_issue, set_delivery
from headcount.domain.workspaces.model import Branch, Delivery
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces import publishing, snapshots
from headcount.engine.workspaces.branches import ensure_branch, ensure_worktree, tip_of
from headcount.engine.workspaces.context import Context
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces import merging
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.worktree import UnfinishedMerge

log = logging.getLogger(__name__)


async def deliver(place: Workplace, company_id: UUID, branch_id: UUID) -> None:
    branch = await execution_store.branch(place.database.reader(company_id), branch_id)
    context = await Context.of_engine(place, company_id, branch.workspace_id)
    async with AsyncExitStack() as turns:
        await turns.enter_async_context(turn_at(context.worktree(branch).folder))
        attempt = _Attempt(context, await execution_store.branch(context.db, branch_id))
        try:
            await attempt.make(turns)
        except DATABASE_AWAY:
            raise
        except Exception as error:
            if not isinstance(error, GitError | OSError):
                log.exception("%s could not be delivered", branch.identifier)
            await attempt.conclude("failed", "issue.merge_failed", str(error))


class _Attempt:
    def __init__(self, context: Context, branch: Branch) -> None:
        self._context = context
        self._repository = context.repository
        self._branch = branch
        self._into = context.repository.base

    async def make(self, turns: AsyncExitStack) -> None:
        context, branch, repository = self._context, self._branch, self._repository
        parent = await self._parent_in_turn(turns)
        # From here on, a run that is admitted waits for the turn.
        if not await execution_store.due_for_delivery(context.db, branch.id):
            return None
        try:
            head = await self._accepted_commit()
        except UnfinishedMerge:
            problem = "A merge or a rebase in the worktree is not finished. Finish it, commit, and report again."
            return await self._send_back(await tip_of(context, branch), problem)
        target = await self._target(parent)
        if await repository.contains(target, head):
            # Either we merged it and were cut short, or there was never anything to merge.
            return await (self._merged(parent) if head == branch.head_commit else self._unchanged())
        base = await repository.fork_point(target, head)
        if await repository.same_files(base, head):
            return await self._unchanged()
        await context.write(
            lambda tx: execution_store.update(tx, branch.id, {"base_commit": base, "head_commit": head})
        )
        try:
            merge = await merging.merge_commit(repository, target, head, f"Merge {branch.identifier}: {branch.title}")
        except merging.MergeConflict as conflict:
            return await self._send_back(head, _how_to_resolve(conflict, self._into, target))
        return await self._carry_out(parent, head, merge)

    async def _parent_in_turn(self, turns: AsyncExitStack) -> Branch | None:
        if (parent_id := self._branch.parent_issue_id) is None:
            return None
        parent = await ensure_branch(self._context, parent_id, [])
        self._into = parent.name
        await turns.enter_async_context(turn_at(self._context.worktree(parent).folder))
        return await ensure_branch(self._context, parent_id, [])

    async def _accepted_commit(self) -> str:
        """What was accepted is what the worktree held, committed or not."""
        context = self._context
        branch = await ensure_branch(context, self._branch.issue_id, [])
        worktree = context.worktree(branch)
        if not await self._repository.contains(await tip_of(context, branch), branch.kept_files):
            await ensure_worktree(context, branch, [])
        if worktree.is_filled:
            await snapshots.commit_leftovers(worktree, branch)
        head = await tip_of(context, branch)
        await snapshots.remember_commit(context, branch, head)
        return head

    async def _target(self, parent: Branch | None) -> str:
        if parent:
            await snapshots.make_way_for_merge(self._context, parent)
            return await tip_of(self._context, parent)
        await self._repository.fetch()
        return await self._repository.base_commit()

    async def _carry_out(self, parent: Branch | None, head: str, merge: str) -> None:
        context, branch, repository = self._context, self._branch, self._repository
        if parent:
            await merging.advance(repository, parent.name, merge)
            # A parent with no folder may have uncommitted work in its snapshot, which must stay remembered.
            if context.worktree(parent).is_filled:
                await snapshots.remember_commit(context, parent, merge)
        elif context.workspace.finish == "pull_request":
            published = await publishing.publish(context, branch, head)
            return await self.conclude("pushed", "issue.branch_pushed", published.problem, also=published.record)
        elif head != branch.approved_commit:
            return await self.conclude("awaiting_approval", "issue.merge_requested")
        elif repository.address:
            await merging.push(repository, merge, repository.base)
        else:
            await merging.advance(repository, repository.base, merge)
        return await self._merged(parent)

    async def _merged(self, parent: Branch | None) -> None:
        async def pass_upward(tx: Tx) -> None:
            if parent and (await execution_store.branch(tx, parent.id)).status == "done":
                await set_delivery(tx, parent.id, "pending")

        await self.conclude("merged", "issue.merged", also=pass_upward)

    async def _unchanged(self) -> None:
        await self.conclude("unchanged", "issue.nothing_to_merge")

    async def _send_back(self, head: str, comment: str) -> None:
        if head == self._branch.conflicted_commit:
            raise GitError(f"It was closed again with its conflict with {self._into} unresolved.")

        async def reopen(tx: Tx) -> None:
            await execution_store.update(tx, self._branch.id, {"conflicted_commit": head})
            issue = await issues.get(tx, self._branch.issue_id)
            await change_issue(tx, issue, {"status": "todo"}, comment=comment, reason=Reason.MERGE_CONFLICT)

        await self.conclude("conflict", "issue.merge_conflicted", also=reopen)

    async def conclude(
        self,
        delivery: Delivery,
        action: str,
        detail: str | None = None,
        also: Callable[[Tx], Awaitable[None]] | None = None,
    ) -> None:
        branch = self._branch

        async def change(tx: Tx) -> None:
            now = await execution_store.branch(tx, branch.id)
            still_wanted = (now.delivery, now.status_version) == ("pending", branch.status_version)
            if still_wanted:
                await set_delivery(tx, branch.id, delivery, detail)
            # What git has done is told even if the issue was reopened meanwhile.
            if still_wanted or delivery in ("merged", "pushed"):
                record_on_issue(tx, branch, action, into=self._into, commit=now.head_commit, error=detail)
                if also:
                    await also(tx)

        await self._context.write(change)


def _how_to_resolve(conflict: merging.MergeConflict, into: str, target: str) -> str:
    # As code, a file's name cannot mention anyone.
    files = "\n".join(name.replace("`", "'").replace("\n", " ") for name in conflict.files)
    return (
        f"This work conflicts with `{into}` in these files:\n\n```\n{files}\n```\n\n"
        f"In the worktree, run `git merge {target}`, resolve the conflicts, commit, and report again."
    )
