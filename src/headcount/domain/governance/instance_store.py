"""The one row that belongs to no company."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import Reply, Timestamp
from headcount.domain.companies.model import PauseMode


class Instance(Reply):
    id: UUID
    paused_at: Timestamp | None
    pause_mode: PauseMode | None


async def get(db: Reader) -> Instance:
    (row,) = await db.rows("SELECT id, paused_at, pause_mode FROM instance")
    return Instance(**row)


async def set_pause(tx: Tx, mode: PauseMode | None) -> None:
    sql = """
        UPDATE instance SET pause_mode = $1,
            paused_at = CASE WHEN $1::text IS NOT NULL THEN coalesce(paused_at, $2) END"""
    await tx.execute(sql, mode, tx.now)
