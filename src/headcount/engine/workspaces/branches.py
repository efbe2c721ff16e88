"""Makes sure that an issue has its branch, its worktree and its port, however much of them is already there."""

import os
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
from headcount.domain.workspaces.deliveries import record_on_issue, retire
from headcount.domain.workspaces.model import Branch
from headcount.engine.workspaces.context import Context, Layout
from headcount.engine.workspaces.masking import mask_of
from headcount.runtimes.git import GitError, attempt, git
from headcount.runtimes.workspaces.ignored_files import copy_ignored
from headcount.runtimes.workspaces.merging import MergeConflict, merged_tree
from headcount.runtimes.workspaces.worktree import State

# Below the ports that Linux and macOS hand out to outgoing connections.
PORTS = range(20_000, 32_000)
_PORT_TRIES = 100
_SLUG_CHARS = 40
_REMEMBERED_CONFLICTS = 1000


async def ensure_branch(context: Context, issue_id: UUID, notes: list[str]) -> Branch:
    """A subtask starts from its parent's branch, which is made too if need be. `notes` gains any warning."""
    branch = await execution_store.find_branch(context.db, context.workspace.id, issue_id)
    branch = branch or await _start_branch(context, issue_id, notes)
    await _ensure_ref(context, branch)
    return branch


async def _ensure_ref(context: Context, branch: Branch) -> None:
    if await context.repository.tip(branch.name) is None:
        made = await attempt(context.repository.path, "update-ref", f"refs/heads/{branch.name}", branch.kept_head, "")
        # A sibling may have made it at the same moment.
        if made.code and await context.repository.tip(branch.name) is None:
            raise GitError(f"The branch {branch.name} cannot be made: {made.complaint}")


async def _start_branch(context: Context, issue_id: UUID, notes: list[str]) -> Branch:
    repository, workspace_id = context.repository, context.workspace.id
    identifier, title, parent_id = await execution_store.issue_to_branch(context.db, issue_id)
    if parent_id:
        if (parent := await ensure_branch(context, parent_id, notes)).outdated:
            await context.write(partial(retire, branch=parent))
            parent = await ensure_branch(context, parent_id, notes)
        start = await tip_of(context, parent)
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
        commits = dict.fromkeys(("start_commit", "kept_head", "kept_files"), start)
        branch_id = await execution_store.insert(tx, values | commits)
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


async def ancestors(context: Context, branch: Branch) -> list[Branch]:
    """The branches that its work passes through on the way to the base, nearest first."""
    parent_id = branch.parent_issue_id
    parent = await execution_store.find_branch(context.db, branch.workspace_id, parent_id) if parent_id else None
    return [parent, *await ancestors(context, parent)] if parent else []


async def ensure_worktree(context: Context, branch: Branch, notes: list[str]) -> Branch:
    """With the worktree's turn held. A folder that is made again gets back the uncommitted work that it had."""
    worktree, workspace, cwd = context.worktree(branch), context.workspace, context.cwd(branch)
    if not await worktree.is_filled():
        await _ensure_ref(context, branch)
        await worktree.add()
        await _bring_back(context, branch, notes)
        cwd.mkdir(parents=True, exist_ok=True)
        if workspace.copy_files:
            notes += await copy_ignored(Path(workspace.copy_from or workspace.cwd or ""), cwd, workspace.copy_files)
        worktree.mark_filled()
    if branch.cwd != str(cwd):
        await context.write(lambda tx: execution_store.update(tx, branch.id, {"cwd": str(cwd)}))
    await ensure_port(context, branch.id, branch.port)
    return await execution_store.branch(context.db, branch.id)


async def ensure_worktree_if_needed(context: Context, branch: Branch) -> Branch:
    """Unless the branch alone has all the work."""
    if os.path.lexists(context.worktree(branch).folder) or not await _is_all_on_branch(context, branch):
        return await ensure_worktree(context, branch, [])
    return branch


async def _is_all_on_branch(context: Context, branch: Branch) -> bool:
    return await context.repository.contains(await tip_of(context, branch), branch.kept_files)


async def _bring_back(context: Context, branch: Branch, notes: list[str]) -> None:
    if await _is_all_on_branch(context, branch):
        return
    repository, worktree, tip = context.repository, context.worktree(branch), await tip_of(context, branch)
    try:
        tree = await merged_tree(repository, tip, branch.kept_files)
    except MergeConflict as conflict:
        tree = conflict.marked_tree
        await note_conflict(context, branch, conflict)
        notes.append(f"Earlier uncommitted work is back, with conflict markers for you to resolve. {conflict}")
    files = await repository.commit(tree, [tip], f"Uncommitted work on {branch.name}")
    await worktree.keep(files)
    await worktree.put_back(State(tip, files))
    await context.write(lambda tx: execution_store.update(tx, branch.id, {"kept_head": tip, "kept_files": files}))


async def note_conflict(context: Context, branch: Branch, conflict: MergeConflict) -> None:
    """Delivery looks in these files for markers that were left."""
    mask = await mask_of(context.db, context.settings)
    earlier = (await execution_store.branch(context.db, branch.id)).conflicted_files
    files = list(dict.fromkeys([*map(mask, conflict.files), *earlier]))[:_REMEMBERED_CONFLICTS]
    await context.write(lambda tx: execution_store.update(tx, branch.id, {"conflicted_files": files}))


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
