import asyncio
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Forbidden, Unavailable
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Ok, Page
from headcount.base.http.transfer import Download
from headcount.base.settings import Settings
from headcount.domain.files.blobs import Folder
from headcount.domain.governance import instance_store, retention
from headcount.domain.governance.instance_store import Retention
from headcount.domain.governance.retention import RetentionPatch
from headcount.engine.backups import shelf, store
from headcount.engine.backups.daily import record_backup
from headcount.engine.backups.making import Order, make_backup
from headcount.engine.backups.model import Backup, BackupError, BackupStatus, Busy, MadeBackup, NewBackup
from headcount.engine.housekeeping import HOUSEKEEPING

route = Router("Backups")

PATIENCE_SEC = 30


@route("GET", "/instance/backups", Who.BOARD)
async def list_backups(settings: Settings, query: Page) -> list[Backup]:
    """The backups in this server's folder, newest first."""
    return (await asyncio.to_thread(shelf.newest_first, settings.home))[query.offset : query.offset + query.limit]


@route("GET", "/instance/backups/status", Who.BOARD)
async def get_backup_status(db: Reader, settings: Settings) -> BackupStatus:
    """Where backups are kept, whether one is being written, and how the daily one is doing."""
    return await store.status(db, settings.home)


@route("POST", "/instance/backups", Who.BOARD, status=201)
async def create_backup(db: Reader, write: Write, settings: Settings, body: NewBackup) -> MadeBackup:
    """Make a backup, and answer when it is on disk. It never has the master key."""
    try:
        made = await make_backup(settings, Order("manual", db.now, with_bucket=body.include_bucket), PATIENCE_SEC)
    except Busy as error:
        raise Conflict(str(error), code="backup_in_progress") from None
    except BackupError as error:
        raise Unavailable(str(error), code="backup_failed") from None

    async def note(tx: Tx) -> None:
        await store.clear_failure(tx)
        record_backup(tx, "backup.created", made)

    await write(note)
    return made


@route("GET", "/instance/backups/{backupId}/content", Who.BOARD)
async def download_backup(settings: Settings, backup_id: UUID) -> Download:
    """The archive itself, to be kept on another machine."""
    backup = await asyncio.to_thread(shelf.find, settings.home, backup_id)
    if backup.includes_master_key:
        raise Forbidden("This backup has the master key, which the API never gives out. Copy the file on the server.")
    chunks = await Folder(settings.home.backups_dir).read(backup.name)
    download = Download.named(f"headcount-backup-{backup.id.hex[:8]}.tar.gz", "application/gzip", chunks)
    return Download({**download.headers, "Content-Length": str(backup.byte_size)}, chunks)


@route("DELETE", "/instance/backups/{backupId}", Who.BOARD)
async def delete_backup(write: Write, settings: Settings, backup_id: UUID) -> Ok:
    """Remove a backup from this server's folder."""
    backup = await asyncio.to_thread(shelf.find, settings.home, backup_id)

    async def remove(tx: Tx) -> None:
        record_backup(tx, "backup.deleted", backup)
        try:
            await asyncio.to_thread(shelf.remove, backup)
        except BackupError as error:
            raise Unavailable(str(error), code="storage_failed") from None

    await write(remove)
    return Ok()


@route("GET", "/instance/retention", Who.BOARD)
async def get_retention(db: Reader) -> Retention:
    """How many daily backups are kept, and for how long run logs are."""
    return await instance_store.retention(db)


@route("PATCH", "/instance/retention", Who.BOARD)
async def update_retention(tx: Tx, body: RetentionPatch) -> Retention:
    """Older run logs go at once, and surplus backups after the next daily one."""
    if body.daily_backups == 0:
        await store.clear_failure(tx)
    tx.notify(HOUSEKEEPING)
    return await retention.change(tx, body)
