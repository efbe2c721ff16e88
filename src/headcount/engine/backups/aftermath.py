"""Makes a restored database true of its new home, in which nothing that was under way at the snapshot is going on."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Database, Tx
from headcount.base.home import Home
from headcount.base.migrate import Connection
from headcount.base.settings import Settings
from headcount.domain.activity.store import record_for_instance
from headcount.domain.budgets.settlement import settle_abandoned
from headcount.domain.runs import store as runs
from headcount.domain.tools import calls
from headcount.engine.backups.model import Closing, Manifest
from headcount.engine.finish import finish
from headcount.engine.transcript import Transcript
from headcount.runtimes.contract import Outcome
from headcount.runtimes.git import GitError, attempt

_LOST = Outcome(status="interrupted", error_code="process_lost", error="It was running when the backup was made.")
_UNKNOWN = f"Headcount was restored from a backup in which this call was not over. {calls.MAY_HAVE_RUN}"

# Each may name a folder of the old home that is now in the new one.
_PATHS = {
    "agents": ("folder",),
    "workspaces": ("cwd", "repository_path", "copy_from"),
    "execution_workspaces": ("cwd",),
}


async def rehouse(connection: Connection, home: Home, manifest: Manifest, closing: Closing) -> list[Record]:
    """In the transaction that loads the tables, once they have this program's schema.

    Gives the worktrees that the old home had in repositories of the user's.
    """
    await connection.execute("""
        UPDATE instance SET daily_backup_at = NULL, backup_failed_at = NULL, backup_error = NULL;
        -- An owner token is replaced through its home's file, so nobody could revoke those of the old homes.
        DELETE FROM credentials WHERE is_owner_token;
        DELETE FROM hosts;
        UPDATE workspaces SET host_id = NULL;
        DELETE FROM set_aside;
        DELETE FROM plugin_tool_calls;
        UPDATE plugins SET host_id = NULL, running_since = NULL;
        UPDATE execution_workspaces SET service_status = 'stopped'
        WHERE service_status IN ('starting', 'running', 'stopping')""")
    if manifest.includes_bucket:
        await connection.execute("UPDATE attachments SET storage_url = NULL")
    await connection.execute("DELETE FROM attachments WHERE id = ANY($1)", closing.deleted_attachments)
    for old in manifest.home_paths:
        for folder in ("agents", "demo"):
            await _move(connection, f"{old}/{folder}/", home, folder)
    worktrees = await connection.fetch("""
        SELECT w.repository_path, e.cwd, w.subfolder
        FROM execution_workspaces e JOIN workspaces w ON w.id = workspace_id
        WHERE e.issue_id IS NOT NULL AND e.cwd IS NOT NULL AND w.repository_path IS NOT NULL""")
    await connection.execute(
        "UPDATE execution_workspaces SET cwd = NULL, port = NULL, clean_up_problem = NULL WHERE issue_id IS NOT NULL"
    )
    return worktrees


async def pause(connection: Connection, now: datetime) -> None:
    """Work that was open at the snapshot may have been done since, or the old server may still be doing it."""
    await connection.execute("UPDATE instance SET pause_mode = 'drain', paused_at = $1 WHERE paused_at IS NULL", now)


async def _move(connection: Connection, old: str, home: Home, folder: str) -> None:
    def moved(path: str) -> str:
        return f"$2 || substr({path}, length($1) + 1)"

    for table, columns in _PATHS.items():
        for column in columns:
            sql = f"UPDATE {table} SET {column} = {moved(column)} WHERE starts_with({column}, $1)"
            await connection.execute(sql, old, f"{home.path.resolve() / folder}/")
    cwd = "adapter_config->>'cwd'"
    sql = f"""UPDATE agents SET adapter_config = jsonb_set(adapter_config, '{{cwd}}', to_jsonb({moved(cwd)}))
        WHERE starts_with({cwd}, $1)"""
    await connection.execute(sql, old, f"{home.path / folder}/")


async def forget_worktrees(worktrees: list[Record]) -> None:
    """Git keeps a branch for a worktree even when its folder is gone. One that is still there is the old home's."""
    for repository, cwd, subfolder in worktrees:
        folder = Path(cwd.removesuffix(subfolder))
        if Path(repository).is_dir() and not (folder.exists() or folder.is_symlink()):
            with suppress(GitError):
                await attempt(Path(repository), "worktree", "remove", "--force", "--force", str(folder))


async def end_what_was_under_way(database: Database, settings: Settings, manifest: Manifest) -> int:
    """Gives the number of runs that were live. Their work is queued again, and their tokens are dead."""
    async with database.transaction(None) as tx:
        details = {"createdAt": manifest.created_at, "version": manifest.version}
        record_for_instance(tx, "backup.restored", "backup", manifest.id, details)

    async def give_up_on_call(tx: Tx, call_id: UUID) -> None:
        await calls.finish(tx, call_id, "unknown", error=_UNKNOWN)

    async def lose_run(tx: Tx, run_id: UUID) -> None:
        await finish(tx, settings, await runs.get(tx, run_id), _LOST, Transcript(), [])

    db = database.reader()
    live = await db.rows("SELECT id, company_id FROM runs WHERE live ORDER BY seq")
    # One that was only queued may have been sent since, and a tool call is sent at most once.
    tool_calls = await db.rows("SELECT id, company_id FROM tool_calls WHERE status IN ('queued', 'running')")
    model_calls = await db.rows("SELECT id, company_id FROM gateway_calls")
    for rows, end in ((model_calls, settle_abandoned), (tool_calls, give_up_on_call), (live, lose_run)):
        for row_id, company_id in rows:
            async with database.transaction(company_id) as tx:
                await end(tx, row_id)
    return len(live)
