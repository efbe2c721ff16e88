"""Pointing a project at a folder or a repository. Looking at it is slow, so that comes before the transaction."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.signals import WORKSPACES
from headcount.domain.activity.model import differing
from headcount.domain.activity.store import record
from headcount.domain.workspaces import execution_store, store
from headcount.domain.workspaces.model import NewWorkspace, Workspace, WorkspacePatch
from headcount.runtimes.git import GitError, address_problem
from headcount.runtimes.workspaces import sources

# With any of these changed, it is another place, and the old branches are not in it.
_WHEREABOUTS = {"kind", "cwd", "repository_path"}
_FOR_REPOSITORIES = {"repoRef": "repo_ref", "setupCommand": "setup_command", "copyFiles": "copy_files"}
_NAMED_ISSUES = 5
_BRANCHES_TO_KNOW_IT_BY = 100

Columns = dict[str, Any]


async def examine(new: NewWorkspace) -> Columns:
    """The columns of a workspace, once what it names is seen to be usable."""
    if not (new.cwd or new.repo_url):
        raise invalid(["cwd"], "give a folder in cwd, or a git address in repoUrl")
    if new.repo_url and (problem := address_problem(new.repo_url)):
        raise invalid(["repoUrl"], problem)
    for position, pattern in enumerate(new.copy_files):
        _check_pattern(position, pattern)
    if new.copy_files and not (new.cwd or new.copy_from):
        raise invalid(["copyFrom"], "name the folder that has the files in copyFiles")
    folder = _existing_folder("cwd", new.cwd) if new.cwd else None
    last_part = str(folder or new.repo_url).rstrip("/").rpartition("/")[2]
    columns = new.given(without=("shared",)) | {
        "name": new.name or last_part.removesuffix(".git")[:200] or "/",
        "cwd": folder and str(folder),
        "copy_from": new.copy_from and str(_existing_folder("copyFrom", new.copy_from)),
        "repository_path": None,
        "subfolder": "",
    }
    try:
        return columns | await _source(new, folder)
    except GitError as error:
        raise Unprocessable(str(error), code="unusable_workspace") from None


async def _source(new: NewWorkspace, folder: Path | None) -> Columns:
    if folder is None:
        if new.shared:
            raise invalid(["shared"], "needs a folder in cwd")
        return {"kind": "repository", "repo_ref": await sources.remote_base(new.repo_url or "", new.repo_ref)}
    if not new.shared and (checkout := await sources.find_checkout(folder)):
        base = await sources.local_base(checkout.root, new.repo_ref)
        found = {"repository_path": str(checkout.root), "subfolder": checkout.subfolder}
        return {"kind": "repository", "repo_ref": base, **found}
    needless = [field for field, name in _FOR_REPOSITORIES.items() if getattr(new, name)]
    if needless := needless + (["finish"] if new.finish != "merge" else []):
        raise invalid(needless[:1], f"applies only to a repository, and {folder} would be a plain shared folder")
    return {"kind": "folder"}


async def examine_change(db: Reader, before: Workspace, patch: WorkspacePatch) -> tuple[Columns, bool]:
    """Also says whether it is the same repository, at a new path."""
    given = patch.given()
    kept = {name: getattr(before, name) for name in WorkspacePatch.__struct_fields__ if name != "shared"}
    kept["shared"] = before.kind == "folder"
    if not differing(before, {name: given[name] for name in ("cwd", "repo_url") if name in given}) and (
        given.get("shared", kept["shared"]) == kept["shared"]
    ):
        return await examine(NewWorkspace(**kept | given)), False
    if root := await _new_root(db, before, given):
        columns = await examine(NewWorkspace(**kept | given))
        await sources.reconnect_worktrees(root)
        return columns, True
    kept |= {"repo_ref": None, "shared": False}
    return await examine(NewWorkspace(**kept | given)), False


async def _new_root(db: Reader, before: Workspace, given: Columns) -> Path | None:
    if not (before.repository_path and given.get("cwd")) or given.get("shared"):
        return None
    with suppress(GitError):  # `examine` says what is wrong with it
        checkout = await sources.find_checkout(_existing_folder("cwd", given["cwd"]))
        known = await execution_store.newest_ids(db, before.id, _BRANCHES_TO_KNOW_IT_BY)
        if checkout and await sources.has_moved(Path(before.repository_path), checkout.root, known):
            return checkout.root
    return None


async def create(tx: Tx, project_id: UUID, columns: Columns) -> Workspace:
    name = await store.project_name(tx, project_id)
    if await store.of_projects(tx, [project_id]):
        raise Conflict(f"{name} has a workspace already, and a project has only one. Change it, or remove it first.")
    workspace_id = await store.insert(tx, columns | {"project_id": project_id})
    if columns["kind"] == "folder":
        await execution_store.insert(tx, {"workspace_id": workspace_id, "cwd": columns["cwd"]})
    # For a server to take it.
    tx.notify(WORKSPACES)
    return await _announce(tx, "project.workspace_set", workspace_id)


async def update(tx: Tx, project_id: UUID, workspace_id: UUID, columns: Columns, *, has_moved: bool) -> Workspace:
    before = await store.current(tx, project_id, workspace_id)
    changed = differing(before, columns)
    if not has_moved and (changed.keys() & _WHEREABOUTS or ("repo_url" in changed and before.cwd is None)):
        await _retire(tx, before)
        return await create(tx, project_id, columns)
    if not changed:
        return before
    await store.update(tx, workspace_id, changed | ({"host_id": None} if has_moved else {}))
    tx.notify(WORKSPACES)
    return await _announce(tx, "project.workspace_changed", workspace_id)


async def remove(tx: Tx, project_id: UUID, workspace_id: UUID) -> Workspace:
    await _retire(tx, await store.current(tx, project_id, workspace_id))
    return await _announce(tx, "project.workspace_removed", workspace_id)


async def _retire(tx: Tx, workspace: Workspace) -> None:
    if busy := await execution_store.issues_at_work_in(tx, workspace.id, _NAMED_ISSUES):
        raise Conflict(
            f"Work is under way in {workspace.name}: {', '.join(busy)}. Finish it, or cancel it or clean it up, first.",
            code="in_use",
        )
    await execution_store.delete_shared_folder(tx, workspace.id)
    await store.update(tx, workspace.id, {"retired_at": tx.now})
    tx.notify(WORKSPACES)


async def _announce(tx: Tx, action: str, workspace_id: UUID) -> Workspace:
    workspace = await store.get(tx, workspace_id)
    details = {
        "name": await store.project_name(tx, workspace.project_id),
        "workspace": workspace.name,
        "source": workspace.cwd or workspace.repo_url,
        "setupCommand": workspace.setup_command,
        "devCommand": workspace.dev_command,
        "finish": workspace.finish,
    }
    record(tx, action, "project", workspace.project_id, details)
    return workspace


def _existing_folder(field: str, text: str) -> Path:
    path = os.path.expanduser(text)  # noqa: PTH111 (Path's version raises)
    if not os.path.isabs(path):  # noqa: PTH117
        raise invalid([field], "must be a full path")
    if not os.path.isdir(path):  # noqa: PTH112 (Path's version raises on a name that is too long)
        raise invalid([field], f"{text} is not a folder on the server's machine")
    return Path(os.path.realpath(path))


def _check_pattern(position: int, pattern: str) -> None:
    path = PurePosixPath(pattern)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise invalid(["copyFiles", position], "must be a path inside the folder, such as .env or config/*.local")
    if any(re.search(r".\*\*|\*\*.", part) for part in path.parts):
        raise invalid(["copyFiles", position], "** must stand alone between slashes")
