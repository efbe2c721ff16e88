from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.names import shorten
from headcount.domain.plugins.model import PluginLogLine

MAX_LINES = 1000
MAX_LINE_CHARS = 2000


async def append(tx: Tx, plugin_id: UUID, source: Literal["plugin", "headcount"], lines: Sequence[str]) -> None:
    """The lines are masked already. Nothing is kept for a plugin that has been removed."""
    kept = [shorten(line.replace("\0", "\ufffd"), MAX_LINE_CHARS) for line in lines[-MAX_LINES:]]
    sql = """
        INSERT INTO plugin_log (company_id, plugin_id, source, text, created_at)
        SELECT company_id, id, $2, line, $4 FROM plugins, unnest($3::text[]) WITH ORDINALITY AS said (line, place)
        WHERE id = $1 ORDER BY place"""
    await tx.execute(sql, plugin_id, source, kept, tx.now)
    sql = """
        DELETE FROM plugin_log WHERE plugin_id = $1
            AND seq <= (SELECT seq FROM plugin_log WHERE plugin_id = $1 ORDER BY seq DESC OFFSET $2 LIMIT 1)"""
    await tx.execute(sql, plugin_id, MAX_LINES)


async def latest(db: Reader, plugin_id: UUID, limit: int) -> list[PluginLogLine]:
    sql = "SELECT seq, source, text, created_at FROM plugin_log WHERE plugin_id = $1 ORDER BY seq DESC LIMIT $2"
    return (await db.load_all(PluginLogLine, sql, plugin_id, limit))[::-1]
