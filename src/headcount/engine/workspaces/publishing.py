"""Ends a top-level issue in a pushed branch and, where `gh` can open one, a pull request."""

from dataclasses import dataclass

from headcount.base.database import Tx
from headcount.base.names import shorten
from headcount.domain.artefacts import products
from headcount.domain.artefacts.model import NewWorkProduct
from headcount.domain.issues import store as issues
from headcount.domain.secrets.hidden import mask_text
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


async def publish(context: Context, branch: Branch, commit: str) -> Published:
    # Going forward needs no lease, which a push that we made and did not get to record would break.
    rewritten = branch.pushed_commit and not await context.repository.contains(commit, branch.pushed_commit)
    await merging.push(context.repository, commit, branch.name, replacing=branch.pushed_commit if rewritten else None)
    issue = await issues.get(context.db, branch.issue_id)
    title = shorten(f"{issue.identifier}: {issue.title}", _MAX_TITLE_CHARS)
    body = shorten(issue.description or "", _MAX_BODY_CHARS)
    hidden: tuple[str, ...] = ()
    try:
        bound = await context.project_variables("pull request")
        hidden = bound.hidden
        url = await open_pull_request(context.repository, branch.name, title, body, bound.env)
    except (GitError, SetupError) as error:
        problem = mask_text(f"No pull request was opened. {error}", hidden)
        return Published(branch, commit, branch.pull_request_url, problem)
    return Published(branch, commit, url, None)
