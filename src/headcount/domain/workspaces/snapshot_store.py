from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Page
from headcount.base.references import unknown
from headcount.domain.workspaces.model import Snapshot

_SELECT = """
    SELECT id, execution_workspace_id, reason, run_id, head_commit, files_commit, updated_at AS created_at,
        head_commit <> files_commit AS has_uncommitted_work,
        (SELECT name FROM runs JOIN agents ON agents.id = agent_id WHERE runs.id = run_id) AS agent_name
    FROM snapshots WHERE execution_workspace_id = $1 AND files_commit IS NOT NULL"""


@dataclass(frozen=True)
class Visit:
    """A run's stay in a worktree. `files_after` is None until it has left."""

    id: UUID
    execution_workspace_id: UUID
    files_before: str
    files_after: str | None
    undoable: bool


async def newest(db: Reader, execution_workspace_id: UUID, page: Page) -> list[Snapshot]:
    sql = f"{_SELECT} ORDER BY seq DESC LIMIT $2 OFFSET $3"
    return await db.load_all(Snapshot, sql, execution_workspace_id, page.limit, page.offset)


async def get(db: Reader, execution_workspace_id: UUID, snapshot_id: UUID) -> Snapshot:
    if snapshot := await db.load(Snapshot, f"{_SELECT} AND id = $2", execution_workspace_id, snapshot_id):
        return snapshot
    raise unknown("snapshotId", "snapshot", snapshot_id)


async def visit_of(db: Reader, run_id: UUID) -> Visit | None:
    sql = """
        SELECT id, execution_workspace_id, files_before, files_commit AS files_after, undoable
        FROM snapshots WHERE run_id = $1"""
    return await db.load(Visit, sql, run_id)


async def has_other_visitor(db: Reader, execution_workspace_id: UUID, run_id: UUID) -> bool:
    sql = """
        SELECT EXISTS (SELECT FROM runs JOIN snapshots ON run_id = runs.id
            WHERE live AND execution_workspace_id = $1 AND files_commit IS NULL AND run_id <> $2)"""
    return bool(await db.value(sql, execution_workspace_id, run_id))


async def is_with_a_worker(db: Reader, execution_workspace_id: UUID) -> bool:
    sql = """
        SELECT EXISTS (SELECT FROM runs JOIN snapshots ON run_id = runs.id
            WHERE live AND mode = 'work' AND claimed_at IS NOT NULL
                AND execution_workspace_id = $1 AND files_commit IS NULL)"""
    return bool(await db.value(sql, execution_workspace_id))


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("snapshots", {**values, "updated_at": tx.now})


async def complete(tx: Tx, snapshot_id: UUID, head: str, files: str) -> None:
    await tx.update("snapshots", snapshot_id, {"head_commit": head, "files_commit": files})
