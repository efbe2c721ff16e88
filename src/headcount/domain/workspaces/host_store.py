"""Which server has a workspace. Its clone, worktrees and dev servers are on one disk, so only that one may use it."""

from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import Unavailable
from headcount.base.signals import RUNS

ON_ANOTHER_SERVER = "on_another_server"


def other_servers(here: str, now: str) -> str:
    """SQL for those `h` that have been heard from within three leases."""
    return f"hosts h WHERE h.id <> {here} AND h.renewed_at > {now}::timestamptz - 3 * h.lease_sec * interval '1 second'"


def is_here(here: str, now: str) -> str:
    """SQL for workspace `w`. One that nobody has taken yet is a lone server's."""
    return f"coalesce(w.host_id = {here}, NOT EXISTS (SELECT FROM {other_servers(here, now)}))"


async def to_take(db: Reader, host_id: UUID) -> list[Record]:
    """Those of no server or of a silent one. Taking one that `is_free` leaves no work behind on another disk.

    `at_work` are its worktrees whose issues are open or undelivered.
    """
    sql = f"""
        SELECT id, company_id, cwd, {is_here("$1", "$2")} OR cwd IS NULL AND NOT EXISTS (
            SELECT FROM execution_workspaces e WHERE workspace_id = w.id AND e.cwd IS NOT NULL) AS is_free,
            array(SELECT e.cwd FROM execution_workspaces e JOIN issues i ON i.id = e.issue_id
                WHERE e.workspace_id = w.id AND e.cwd IS NOT NULL AND NOT e.retired
                    AND (i.status NOT IN ('done', 'cancelled') OR e.id IN (SELECT id FROM undelivered))) AS at_work
        FROM workspaces w
        WHERE host_id IS DISTINCT FROM $1 AND NOT EXISTS (SELECT FROM {other_servers("$1", "$2")} AND h.id = host_id)"""
    return await db.rows(sql, host_id, db.now)


async def take(tx: Tx, workspace_id: UUID, host_id: UUID) -> None:
    """Unless another server was quicker."""
    sql = f"""
        UPDATE workspaces SET host_id = $1
        WHERE id = $3 AND NOT EXISTS (SELECT FROM {other_servers("$1", "$2")} AND h.id = host_id)"""
    await tx.execute(sql, host_id, tx.now, workspace_id)
    tx.notify(RUNS)


async def require_here(db: Reader, workspace_id: UUID, host_id: UUID, *, unless_silent: bool = False) -> None:
    """`unless_silent` is for giving work up, which must not wait for a server that may be gone for good."""
    sql = f"""
        SELECT (SELECT h.name FROM {other_servers("$1", "$2")} AND h.id = w.host_id)
        FROM workspaces w WHERE w.id = $3 AND w.host_id <> $1"""
    for name in await db.column(sql, host_id, db.now, workspace_id):
        if name is not None:
            raise Unavailable(f"This project's files are with another server, on {name}.", code=ON_ANOTHER_SERVER)
        if not unless_silent:
            raise Unavailable("This project's files are with a server that has gone silent.", code=ON_ANOTHER_SERVER)
