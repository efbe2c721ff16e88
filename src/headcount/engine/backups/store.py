"""When the daily backup is due, and how the last one went. It is in the database so that all servers agree."""

from datetime import timedelta

from headcount.base.database import Reader, Tx
from headcount.base.home import Home
from headcount.engine.backups.model import BackupFailure, BackupStatus
from headcount.engine.backups.turns import is_backing_up

RETRY_AFTER = timedelta(hours=1)

# Null when none is wanted. A time that lies ahead was written before the clock was put back, and does not count.
_DUE_AT = """CASE WHEN daily_backups > 0 AND EXISTS (SELECT FROM companies) THEN CASE
    WHEN greatest(daily_backup_at, backup_failed_at) > $1::timestamptz + interval '1 hour' THEN $1
    WHEN backup_failed_at IS NOT NULL THEN backup_failed_at + $2
    ELSE coalesce(daily_backup_at, (SELECT min(created_at) FROM companies)) + interval '24 hours' END END"""


async def is_due(db: Reader, by: timedelta = timedelta()) -> bool:
    return bool(await db.value(f"SELECT {_DUE_AT} <= $3 FROM instance", db.now, RETRY_AFTER, db.now - by))


async def status(db: Reader, home: Home) -> BackupStatus:
    sql = f"SELECT daily_backup_at, {_DUE_AT}, backup_failed_at, backup_error FROM instance"
    ((last, due, failed_at, error),) = await db.rows(sql, db.now, RETRY_AFTER)
    failure = BackupFailure(failed_at, error) if error else None
    return BackupStatus(str(home.backups_dir), await is_backing_up(db), last, due, failure)


async def warnings(db: Reader) -> list[str]:
    """Without the cause, since health is public."""
    is_failing = await db.value("SELECT backup_error IS NOT NULL FROM instance")
    return ["The daily backup is failing. `headcount doctor` has the cause."] if is_failing else []


async def note_daily(tx: Tx) -> None:
    await tx.execute("UPDATE instance SET daily_backup_at = $1", tx.now)
    await clear_failure(tx)


async def note_failure(tx: Tx, error: str) -> None:
    await tx.execute("UPDATE instance SET backup_failed_at = $1, backup_error = $2", tx.now, error)


async def clear_failure(tx: Tx) -> None:
    """A daily backup that is owed is then tried again at once."""
    await tx.execute("UPDATE instance SET backup_failed_at = NULL, backup_error = NULL")
