from uuid import UUID

import msgspec

from headcount.base.database import Reader, Tx
from headcount.base.errors import TooLarge

MAX_KEYS = 5000
MAX_VALUE_BYTES = 32_000


async def get(db: Reader, plugin_id: UUID, key: str) -> object:
    return await db.value("SELECT value FROM plugin_state WHERE plugin_id = $1 AND key = $2", plugin_id, key)


async def put(tx: Tx, plugin_id: UUID, key: str, value: object) -> None:
    if value is None:
        await tx.execute("DELETE FROM plugin_state WHERE plugin_id = $1 AND key = $2", plugin_id, key)
        return
    if len(msgspec.json.encode(value)) > MAX_VALUE_BYTES:
        raise TooLarge(f"A value of a plugin's state can have at most {MAX_VALUE_BYTES} bytes of JSON.")
    others = await tx.value("SELECT count(*) FROM plugin_state WHERE plugin_id = $1 AND key <> $2", plugin_id, key)
    if others >= MAX_KEYS:
        raise TooLarge(f"A plugin's state can have at most {MAX_KEYS} keys. Remove some.")
    sql = """
        INSERT INTO plugin_state (company_id, plugin_id, key, value) VALUES ($1, $2, $3, $4)
        ON CONFLICT (plugin_id, key) DO UPDATE SET value = $4"""
    await tx.execute(sql, tx.company_id, plugin_id, key, value)
