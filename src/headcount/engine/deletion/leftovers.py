"""Removes a deleted company's files. Its last transaction lists them, so no crash and no other host misses one."""

import asyncio
import logging
import os
from pathlib import Path

from asyncpg import Record

from headcount.base.database import Reader
from headcount.base.errors import Unavailable
from headcount.base.home import Home
from headcount.domain.files.bucket import Bucket
from headcount.engine.backups.turns import is_backing_up
from headcount.runtimes.git import GitError
from headcount.runtimes.supervisor.protocol import remove_folder
from headcount.runtimes.workspaces.locks import turn_at
from headcount.runtimes.workspaces.repository import Repository
from headcount.runtimes.workspaces.worktree import Worktree

log = logging.getLogger(__name__)

_NEXT = """
    SELECT * FROM leftovers WHERE (host_id = $1 OR host_id IS NULL) AND id > $2 ORDER BY id LIMIT 500"""
_IN_USE = """
    SELECT folder FROM agents WHERE starts_with(folder, $1)
    UNION SELECT cwd FROM workspaces WHERE starts_with(cwd, $1)"""


async def remove(db: Reader, home: Home) -> None:
    """What a bucket cannot remove now stays listed, for the next pass of the housekeeping."""
    host_id, after, away = home.host_id(), 0, set[str]()
    # A backup that began before the delete has the company, and must find its files.
    while (rows := await db.rows(_NEXT, host_id, after)) and not await is_backing_up(db):
        root = home.path.resolve()
        spared = {"/".join(Path(path).relative_to(root).parts[:2]) for path in await db.column(_IN_USE, f"{root}/")}
        done = []
        for row in rows:
            if not row["storage_url"]:
                if row["path"] not in spared:
                    await _remove_folder(home.path / row["path"], row)
            elif row["storage_url"] in away or not await _removed_from_bucket(row):
                away.add(row["storage_url"])
                continue
            done.append(row["id"])
        await db.value("DELETE FROM leftovers WHERE id = ANY($1)", done)
        after = rows[-1]["id"]


async def _removed_from_bucket(row: Record) -> bool:
    try:
        await Bucket(row["storage_url"]).delete(row["path"])
    except Unavailable as error:
        log.warning("A deleted company's files are still stored. %s", error.message)
        return False
    return True


async def _remove_folder(folder: Path, row: Record) -> None:
    """A user's repository only forgets the worktree. Its branches, with the work on them, stay."""
    # A merge or a check may still be at work there.
    async with turn_at(folder):
        try:
            if row["repository"] and Path(row["repository"]).is_dir():
                repository = Repository(Path(row["repository"]), base="", address=None, ends_on_remote=False)
                await Worktree(row["worktree_id"], repository, folder, branch="").remove()
            elif os.path.lexists(folder):
                await asyncio.to_thread(remove_folder, folder)
        except (GitError, OSError) as error:
            log.warning("A deleted company's worktree could not be removed. %s", error)
    if os.path.lexists(folder):
        log.warning("%s belonged to a deleted company, and is still there.", folder)
