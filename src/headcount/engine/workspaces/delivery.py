"""Takes an accepted issue's work to its parent's branch, to the base, or to a pull request.

Any step may be cut short and taken again: git shows how far it got.
"""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from uuid import UUID

from headcount.base.database import DATABASE_AWAY, Tx
from headcount.domain.issues import comments
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.runs.reasons import Reason
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.deliveries import DELIVERED, record_on_issue, set_delivery
from headcount.domain.workspaces.model import Branch, Delivery
from headcount.engine.workplace import Workplace
from headcount.engine.workspaces import leaks, publishing, snapshots
from headcount.engine.workspaces.branches import (
    ancestors,
    ensure_branch,
    ensure_worktree_if_needed,
    note_conflict,
    tip_of,
)
from headcount.engine.workspaces.context import Context
from headcount.engine.workspaces.masking import mask_of
from headcount.runtimes.git import NAMED_FILES, GitError, Untidy
from headcount.runtimes.workspaces import merging
from headcount.runtimes.workspaces.locks import turn_at

log = logging.getLogger(__name__)

# While others keep moving the base.
_TRIES = 4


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
        # What is done and will not arrive with this delivery.
        self._caveats: list[str] = []
        self._remote_tip: str | None = None

    async def make(self, turns: AsyncExitStack) -> None:
        context, branch = self._context, self._branch
        parent = await self._parent_in_turn(turns)
        # From here on, a run that is admitted waits for the turn.
        if not await execution_store.due_for_delivery(context.db, context.settings.home.host_id(), branch.id):
            return None
        try:
            head = await self._accepted_commit()
        except Untidy as untidy:
            return await self._send_back(await tip_of(context, branch), untidy)
        if branch.pushed_commit and not parent and context.workspace.finish == "pull_request":
            self._remote_tip = await self._repository.remote_tip(branch.name)
            try:
                head = await publishing.with_pushes_of_others(context, branch, head, self._remote_tip)
            except merging.MergeConflict as conflict:
                return await self._in_conflict(head, conflict, "what others pushed to its branch", self._remote_tip)
        await snapshots.remember_commit(context, branch, head)
        if (await execution_store.branch(context.db, branch.id)).status != "done":
            # It is not what was approved, and has gone back into review.
            return None
        if parent:
            await snapshots.make_way_for_merge(context, parent)
            return await self._take_to(await tip_of(context, parent), head, parent)
        if branch.approved_commit:
            await turns.enter_async_context(turn_at(self._repository.path / "refs/heads" / self._into))
        return await self._take_to_base(head)

    async def _parent_in_turn(self, turns: AsyncExitStack) -> Branch | None:
        if (parent_id := self._branch.parent_issue_id) is None:
            return None
        parent = await ensure_branch(self._context, parent_id, [])
        self._into = parent.name
        await turns.enter_async_context(turn_at(self._context.worktree(parent).folder))
        self._caveats += [
            f"{each.identifier} is cancelled, so this work goes no further than `{each.name}` unless that is reopened."
            for each in await ancestors(self._context, self._branch)
            if each.status == "cancelled"
        ]
        return await ensure_branch(self._context, parent_id, [])

    async def _accepted_commit(self) -> str:
        """What was accepted is what the worktree held, committed or not."""
        context = self._context
        branch = await ensure_worktree_if_needed(context, await ensure_branch(context, self._branch.issue_id, []))
        self._branch = replace(self._branch, conflicted_files=branch.conflicted_files)
        worktree = context.worktree(branch)
        if not await worktree.is_filled():
            return await tip_of(context, branch)
        await worktree.settle_on_branch()
        await worktree.require_deliverable(branch.start_commit)
        await worktree.commit_leftovers(snapshots.leftovers_message(branch))
        head = await tip_of(context, branch)
        if sides := (await worktree.side_branches(head))[:NAMED_FILES]:
            names = ", ".join(f"`{_as_code(name)}`" for name in sides)
            self._caveats.append(f"Commits that were made on {names} are not on `{branch.name}`, and are left out.")
        return head

    async def _take_to_base(self, head: str) -> None:
        target = await self._fresh_base()
        for _ in range(_TRIES - 1):
            try:
                return await self._take_to(target, head, None)
            except GitError:
                tried, target = target, await self._fresh_base()
                if target == tried:
                    raise
        return await self._take_to(target, head, None)

    async def _fresh_base(self) -> str:
        await self._repository.fetch()
        return await self._repository.base_commit()

    async def _take_to(self, target: str, head: str, parent: Branch | None) -> None:
        context, branch, repository = self._context, self._branch, self._repository
        if await repository.contains(target, head):
            # Either we merged it and were cut short, or there was never anything to merge.
            return await (self._merged(head, parent) if head == branch.head_commit else self._unchanged(head))
        base = await repository.fork_point(target, head)
        if await repository.same_files(base, head):
            return await self._unchanged(head)
        if marked := await self._still_marked(base, head):
            return await self._send_back(head, Untidy("Conflict markers are left", marked, "Resolve them, and commit."))
        # An approval is for a diff, which has two ends.
        approved = (base, head) == (branch.base_commit, branch.approved_commit)
        shown = {"base_commit": base, "head_commit": head} | ({} if approved else {"approved_commit": None})
        await context.write(lambda tx: execution_store.update(tx, branch.id, shown))
        try:
            merge = await merging.merge_commit(repository, target, head, f"Merge {branch.identifier}: {branch.title}")
        except merging.MergeConflict as conflict:
            return await self._in_conflict(head, conflict, f"`{self._into}`", target)
        return await self._carry_out(parent, target, head, merge, approved=approved)

    async def _still_marked(self, base: str, head: str) -> list[str]:
        """Only where there was a conflict: other files may show markers on purpose."""
        if not (conflicted := self._branch.conflicted_files):
            return []
        mask = await mask_of(self._context.db, self._context.settings)
        return [
            name
            for name in await merging.files_adding_markers(self._repository, base, head)
            if mask(name) in conflicted
        ]

    async def _secret_warning(self, target: str, head: str) -> str | None:
        mask = await mask_of(self._context.db, self._context.settings)
        known = [target, *filter(None, [self._remote_tip])]
        names = await leaks.files_given_secrets(self._repository, head, known, mask)
        return f"Its commits hold a secret, in {', '.join(names[:NAMED_FILES])}." if names else None

    async def _carry_out(self, parent: Branch | None, target: str, head: str, merge: str, *, approved: bool) -> None:
        context, branch, repository = self._context, self._branch, self._repository
        if parent:
            await context.worktree(parent).advance(merge)
        elif context.workspace.finish == "pull_request":
            if warning := await self._secret_warning(target, head):
                raise GitError(f"{warning} Nothing was pushed. Reopen it, and have that taken out of every commit.")
            published = await publishing.publish(context, branch, head, self._remote_tip)
            return await self.conclude("pushed", "issue.branch_pushed", published.problem, also=published.record)
        elif not approved:
            lapsed = "Its diff has changed since it was approved. Look at it again." if branch.approved_commit else None
            if warning := await self._secret_warning(target, head):
                warning += (
                    f" Merging {'pushes it to' if repository.address else 'puts it in'} the history of {self._into}."
                )
            detail = " ".join(filter(None, [warning, lapsed])) or None
            return await self.conclude("awaiting_approval", "issue.merge_requested", detail)
        elif repository.address:
            await merging.push(repository, merge, repository.base)
        else:
            await merging.advance(repository, repository.base, merge)
        return await self._merged(head, parent)

    async def _merged(self, head: str, parent: Branch | None) -> None:
        if parent:
            await snapshots.remember_commit(self._context, parent, await tip_of(self._context, parent))

        async def pass_upward(tx: Tx) -> None:
            await self._has_nothing_after(head, tx)
            if parent and (await execution_store.branch(tx, parent.id)).status == "done":
                await set_delivery(tx, parent.id, "pending")

        await self.conclude("merged", "issue.merged", also=pass_upward)

    async def _unchanged(self, head: str) -> None:
        await self.conclude("unchanged", "issue.nothing_to_merge", also=partial(self._has_nothing_after, head))

    async def _has_nothing_after(self, head: str, tx: Tx) -> None:
        await execution_store.update(tx, self._branch.id, {"start_commit": head, "conflicted_files": []})

    async def _in_conflict(self, head: str, conflict: merging.MergeConflict, other: str, commit: str | None) -> None:
        await note_conflict(self._context, self._branch, conflict)
        advice = f"In the worktree, run `git merge {commit}`, resolve the conflicts, and commit."
        untidy = Untidy(f"This work conflicts with {other} in these files", conflict.files, advice)
        await self._send_back(head, untidy, "issue.merge_conflicted")

    async def _send_back(self, head: str, untidy: Untidy, action: str = "issue.sent_back") -> None:
        if head == self._branch.conflicted_commit:
            raise GitError(f"It was sent back, and closed again with this unresolved. {untidy}")
        items = "\n".join(map(_as_code, untidy.items[:NAMED_FILES]))
        problem = f"{untidy.problem}:\n\n```\n{items}\n```" if items else f"{untidy.problem}."
        comment = await self._context.masked(f"{problem}\n\n{untidy.advice or 'Put that right.'} Then report again.")

        async def reopen(tx: Tx) -> None:
            await execution_store.update(tx, self._branch.id, {"conflicted_commit": head})
            issue = await issues.get(tx, self._branch.issue_id)
            await change_issue(tx, issue, {"status": "todo"}, comment=comment, reason=Reason.MERGE_CONFLICT)

        await self.conclude("conflict", action, str(untidy), also=reopen)

    async def conclude(
        self,
        delivery: Delivery,
        action: str,
        problem: str | None = None,
        also: Callable[[Tx], Awaitable[None]] | None = None,
    ) -> None:
        branch = self._branch
        error = problem and await self._context.masked(problem)
        caveats = await self._context.masked(" ".join(self._caveats)) if self._caveats else None

        async def change(tx: Tx) -> None:
            now = await execution_store.branch(tx, branch.id)
            still_wanted = (now.delivery, now.status_version) == ("pending", branch.status_version)
            if still_wanted:
                await set_delivery(tx, branch.id, delivery, " ".join(filter(None, [error, caveats])) or None)
            # What git has done is told even if the issue was reopened meanwhile.
            if still_wanted or delivery in ("merged", "pushed"):
                record_on_issue(tx, branch, action, into=self._into, commit=now.head_commit, error=error)
                if caveats and delivery in DELIVERED:
                    await comments.write(tx, await issues.get(tx, branch.issue_id), caveats)
                if also:
                    await also(tx)

        await self._context.write(change)


def _as_code(name: str) -> str:
    """As code, a name cannot mention anyone."""
    return name.replace("`", "'").replace("\n", " ")
