"""Ends a top-level issue in a pushed branch and, where `gh` can open one, a pull request."""

from dataclasses import dataclass

from headcount.base.database import Tx
from headcount.base.names import shorten
from headcount.domain.artefacts import products
from headcount.domain.artefacts.model import NewWorkProduct
from headcount.domain.issues import store as issues
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.model import Branch
from headcount.engine.workspaces.context import Context
from headcount.runtimes.contract import SetupError
from headcount.runtimes.git import GitError
from headcount.runtimes.workspaces import merging
from headcount.runtimes.workspaces.pull_requests import open_pull_request

_MAX_TITLE_CHARS, _MAX_BODY_CHARS = 250, 20_000


@dataclass(frozen=True)
class Published:
    branch: Branch
    commit: str
    url: str | None
    # Why there is no pull request.
    problem: str | None

    async def record(self, tx: Tx) -> None:
        await execution_store.update(tx, self.branch.id, {"pushed_commit": self.commit, "pull_request_url": self.url})
        if self.url and self.url != self.branch.pull_request_url:
            title = f"Pull request #{self.url.rpartition('/')[2]}"
            product = NewWorkProduct(type="pull_request", provider="github", title=title, url=self.url, is_primary=True)
            await products.add(tx, self.branch.issue_id, product)
        elif not (self.url or self.branch.pushed_commit):
            await products.add(
                tx, self.branch.issue_id, NewWorkProduct(type="branch", provider="git", title=self.branch.name)
            )


async def with_pushes_of_others(context: Context, branch: Branch, head: str, theirs: str | None) -> str:
    """The branch's head, once it has what others pushed to it. Raises MergeConflict."""
    repository = context.repository
    if theirs is None or theirs == branch.pushed_commit or await repository.contains(head, theirs):
        return head
    if not await repository.contains(theirs, head):
        theirs = await merging.merge_commit(repository, head, theirs, f"Merge what was pushed to {branch.name}")
    await context.worktree(branch).advance(theirs)
    return theirs


async def publish(context: Context, branch: Branch, commit: str, remote_tip: str | None) -> Published:
    """`remote_tip` is either in `commit` or our own last push, so replacing it loses nobody's work."""
    await merging.push(context.repository, commit, branch.name, replacing=remote_tip)
    issue = await issues.get(context.db, branch.issue_id)
    title = shorten(f"{issue.identifier}: {issue.title}", _MAX_TITLE_CHARS)
    body = shorten(issue.description or "", _MAX_BODY_CHARS)
    try:
        bound = await context.project_variables("pull request")
        url = await open_pull_request(context.repository, branch.name, title, body, bound.env)
    except (GitError, SetupError) as error:
        return Published(branch, commit, branch.pull_request_url, f"No pull request was opened. {error}")
    return Published(branch, commit, url, None)
