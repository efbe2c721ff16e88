"""Removing the bytes of deleted files, after the commit and outside the company's lock."""

import logging

from headcount.base.database import Reader
from headcount.base.errors import Unavailable
from headcount.base.home import Home
from headcount.domain.files.blobs import Blob, store_at

log = logging.getLogger(__name__)

BATCH = 1000


async def sweep(db: Reader, home: Home) -> None:
    """What a store cannot remove now stays listed, and the company's next delete tries again."""
    sql = f"SELECT storage_url, object_key FROM discarded_blobs WHERE company_id = $1 LIMIT {BATCH}"
    away: set[str | None] = set()
    for storage_url, key in await db.rows(sql, db.company_id):
        if storage_url in away:
            continue
        if await _removed(home, storage_url, key):
            await db.value("DELETE FROM discarded_blobs WHERE object_key = $1", key)
        else:
            away.add(storage_url)


async def discard(db: Reader, home: Home, blob: Blob) -> None:
    """For bytes that were saved and never got their row."""
    if not await _removed(home, blob.storage_url, blob.object_key):
        sql = "INSERT INTO discarded_blobs (object_key, company_id, storage_url) VALUES ($1, $2, $3)"
        await db.value(sql, blob.object_key, db.company_id, blob.storage_url)


async def _removed(home: Home, storage_url: str | None, key: str) -> bool:
    try:
        await store_at(home, storage_url).delete(key)
    except Unavailable as error:
        log.warning("A deleted file's content is still stored. %s", error.message)
        return False
    return True
