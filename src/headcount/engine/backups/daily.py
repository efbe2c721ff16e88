"""The daily backup. Of several servers, the one that gets the turn makes it, and the others find it done."""

import asyncio
import logging
from contextlib import suppress
from uuid import uuid4

from headcount.base.database import DATABASE_AWAY, Database, Tx
from headcount.base.settings import Settings
from headcount.domain.activity.store import record_for_instance
from headcount.domain.governance import instance_store
from headcount.engine.backups import shelf, store
from headcount.engine.backups.making import Order, write_backup
from headcount.engine.backups.model import Backup, BackupError, Busy
from headcount.engine.backups.turns import turn_to_back_up

log = logging.getLogger(__name__)


async def back_up_if_due(database: Database, settings: Settings) -> None:
    if not await store.is_due(database.reader()):
        return
    try:
        with suppress(Busy):
            async with turn_to_back_up(settings, 0) as connection:
                if await store.is_due(database.reader()):
                    made = await write_backup(connection, settings, Order("daily", database.clock()))
                    async with database.transaction(None) as tx:
                        await store.note_daily(tx)
                        record_backup(tx, "backup.created", made)
                    if count := made.contents.problem_count:
                        log.warning("The daily backup lacks %d files, such as %r", count, made.contents.problems[0])
                    kept = (await instance_store.retention(database.reader())).daily_backups
                    await asyncio.to_thread(shelf.prune, settings.home, made, kept)
    except DATABASE_AWAY:
        raise
    except BackupError as error:
        log.warning("The daily backup failed. %s", error)
        await _note_failure(database, str(error))
    except Exception as error:
        log.exception("The daily backup failed")
        await _note_failure(database, f"Headcount met a {type(error).__name__}. The server's log has the cause.")


def record_backup(tx: Tx, action: str, backup: Backup) -> None:
    details = {"name": backup.name, "reason": backup.reason, "byteSize": backup.byte_size}
    record_for_instance(tx, action, "backup", backup.id, details)


async def _note_failure(database: Database, error: str) -> None:
    async with database.transaction(None) as tx:
        await store.note_failure(tx, error)
        record_for_instance(tx, "backup.failed", "backup", uuid4(), {"error": error})
