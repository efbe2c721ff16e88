"""The one row that belongs to no company."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Reply, Timestamp
from headcount.domain.companies.model import PauseMode


class Instance(Reply):
    id: UUID
    paused_at: Timestamp | None
    pause_mode: PauseMode | None


class Retention(Reply):
    # How many daily backups are kept. With 0, none is made.
    daily_backups: int
    # For how many days after its end a run's raw log is kept. Null means for good.
    run_log_days: int | None


async def get(db: Reader) -> Instance:
    (row,) = await db.rows("SELECT id, paused_at, pause_mode FROM instance")
    return Instance(**row)


async def set_pause(tx: Tx, mode: PauseMode | None) -> None:
    sql = """
        UPDATE instance SET pause_mode = $1,
            paused_at = CASE WHEN $1::text IS NOT NULL THEN coalesce(paused_at, $2) END"""
    await tx.execute(sql, mode, tx.now)


async def retention(db: Reader) -> Retention:
    (row,) = await db.rows("SELECT daily_backups, run_log_days FROM instance")
    return Retention(**row)


async def set_retention(tx: Tx, values: Mapping[str, object]) -> None:
    for column, value in values.items():
        await tx.execute(f"UPDATE instance SET {column} = $1", value)
