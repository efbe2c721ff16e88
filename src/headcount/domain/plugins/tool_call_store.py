"""Calls of tools, on their way to the server that runs the plugin."""

from datetime import datetime, timedelta
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import JsonObject


async def add(tx: Tx, plugin_id: UUID, request: JsonObject, take_by: datetime) -> UUID:
    # Left by a server that died while it waited.
    sql = "DELETE FROM plugin_tool_calls WHERE plugin_id = $1 AND expires_at < $2"
    await tx.execute(sql, plugin_id, tx.now - timedelta(hours=1))
    values = {"plugin_id": plugin_id, "request": request, "status": "waiting"}
    return await tx.insert("plugin_tool_calls", values | {"expires_at": take_by})


async def take(tx: Tx, plugin_id: UUID, limit: int) -> list[Record]:
    sql = """
        UPDATE plugin_tool_calls SET status = 'taken' WHERE id IN (SELECT id FROM plugin_tool_calls
            WHERE plugin_id = $1 AND status = 'waiting' AND expires_at > $2 ORDER BY created_at LIMIT $3)
        RETURNING id, request"""
    return await tx.rows(sql, plugin_id, tx.now, limit)


async def answer(tx: Tx, call_id: UUID, text: str, *, is_error: bool) -> None:
    sql = "UPDATE plugin_tool_calls SET status = $2, answer = $3 WHERE id = $1"
    await tx.execute(sql, call_id, "failed" if is_error else "succeeded", text)
    tx.notify(call_id)


async def abandon_taken(tx: Tx, plugin_id: UUID) -> None:
    """Never tried again, since the tool may have done its work."""
    sql = "UPDATE plugin_tool_calls SET status = 'lost' WHERE plugin_id = $1 AND status = 'taken'"
    await tx.execute(sql, plugin_id)


async def find(db: Reader, call_id: UUID) -> Record | None:
    return await db.row("SELECT status, answer FROM plugin_tool_calls WHERE id = $1", call_id)


async def withdraw(tx: Tx, call_id: UUID) -> bool:
    """Whether it had not been taken."""
    sql = "DELETE FROM plugin_tool_calls WHERE id = $1 AND status = 'waiting' RETURNING true"
    return bool(await tx.value(sql, call_id))


async def remove(tx: Tx, call_id: UUID) -> None:
    await tx.execute("DELETE FROM plugin_tool_calls WHERE id = $1", call_id)
