"""Makes sure that an issue has its branch, its worktree and its port, however much of them is already there."""

import random
import re
import socket
import unicodedata
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import UUID, uuid4

from asyncpg import UniqueViolationError

from headcount.base.database import Tx
from headcount.domain.workspaces import execution_store
from headcount.domain.workspaces.deliveries import record_on_issue
from headcount.domain.workspaces.model import Branch
from headcount.engine.workspaces.context import Context, Layout
from headcount.runtimes.git import GitError, attempt, git
from headcount.runtimes.workspaces.ignored_files import copy_ignored
from headcount.runtimes.workspaces.merging import MergeConflict, merged_tree
from headcount.runtimes.workspaces.worktree import State, Worktree

# Below the ports that Linux and macOS hand out to outgoing connections.
PORTS = range(20_000, 32_000)
_PORT_TRIES = 100
_SLUG_CHARS = 40


async def ensure_branch(context: Context, issue_id: UUID, notes: list[str]) -> Branch:
    """A subtask starts from its parent's branch, which is made too if need be. `notes` gains any warning."""
    branch = await execution_store.find_branch(context.db, context.workspace.id, issue_id)
    branch = branch or await _start_branch(context, issue_id, notes)
    if await context.repository.tip(branch.name) is None:
        made = await attempt(context.repository.path, "update-ref", f"refs/heads/{branch.name}", branch.kept_head, "")
        # A sibling may have made it at the same moment.
        if made.code and await context.repository.tip(branch.name) is None:
            raise GitError(f"The branch {branch.name} cannot be made: {made.complaint}")
    return branch


async def _start_branch(context: Context, issue_id: UUID, notes: list[str]) -> Branch:
    repository, workspace_id = context.repository, context.workspace.id
    identifier, title, parent_id = await execution_store.issue_to_branch(context.db, issue_id)
    if parent_id:
        start = await tip_of(context, await ensure_branch(context, parent_id, notes))
    else:
        notes += filter(None, [await repository.fetch()])
        start = await repository.base_commit()
    name = _branch_name(identifier, title)
    # Another Headcount may have had an issue of this name here, and its branch is not ours to move.
    if await git(repository.path, "for-each-ref", f"refs/heads/{name}", f"refs/remotes/*/{name}"):
        name += f"-{uuid4().hex[:6]}"

    async def add(tx: Tx) -> Branch:
        if existing := await execution_store.find_branch(tx, workspace_id, issue_id):
            return existing
        values = {"workspace_id": workspace_id, "issue_id": issue_id, "branch_name": name}
        branch_id = await execution_store.insert(tx, values | {"kept_head": start, "kept_files": start})
        branch = await execution_store.branch(tx, branch_id)
        record_on_issue(tx, branch, "issue.branch_created", commit=start)
        return branch

    return await context.write(add)


def _branch_name(identifier: str, title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", plain))[:_SLUG_CHARS]
    return f"headcount/{identifier}-{slug}".rstrip("-")


async def tip_of(layout: Layout, branch: Branch) -> str:
    """Also of a branch that was deleted after its merge."""
    return await layout.repository.tip(branch.name) or branch.kept_head


async def ensure_worktree(context: Context, branch: Branch, notes: list[str]) -> Branch:
    """With the worktree's turn held. A folder that is made again gets back the uncommitted work that it had."""
    worktree, workspace, cwd = context.worktree(branch), context.workspace, context.cwd(branch)
    if not worktree.is_filled:
        await worktree.add()
        await _bring_back(worktree, branch, await tip_of(context, branch), notes)
        cwd.mkdir(parents=True, exist_ok=True)
        if workspace.copy_files:
            notes += await copy_ignored(Path(workspace.copy_from or workspace.cwd or ""), cwd, workspace.copy_files)
        worktree.mark_filled()
    if branch.cwd != str(cwd):
        await context.write(lambda tx: execution_store.update(tx, branch.id, {"cwd": str(cwd)}))
    await ensure_port(context, branch.id, branch.port)
    return await execution_store.branch(context.db, branch.id)


async def _bring_back(worktree: Worktree, branch: Branch, tip: str, notes: list[str]) -> None:
    repository = worktree.repository
    if await repository.contains(tip, branch.kept_files):
        return
    try:
        files = await repository.commit(await merged_tree(repository, tip, branch.kept_files), [tip], "Restored")
    except MergeConflict as conflict:
        notes.append(f"Earlier uncommitted work no longer fits the branch, and is in {branch.kept_files}. {conflict}")
    else:
        await worktree.put_back(State(tip, files))


async def ensure_port(context: Context, execution_workspace_id: UUID, port: int | None) -> int:
    if port:
        return port
    for candidate in filter(is_free, random.sample(PORTS, _PORT_TRIES)):
        # Another company, whose lock we do not hold, may have it.
        with suppress(UniqueViolationError):
            return await context.write(partial(execution_store.claim_port, execution_workspace_id, candidate))
    raise GitError(f"No port from {PORTS.start} to {PORTS.stop - 1} is free. Clean some worktrees up.")


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def variables(context: Context, branch: Branch | None, cwd: Path, port: int) -> dict[str, str]:
    values = {"CWD": cwd, "PORT": port, "BRANCH": branch and branch.name, "BASE": context.workspace.repo_ref}
    return {f"PAPERCLIP_WORKSPACE_{name}": str(value) for name, value in values.items() if value}
