"""Writes a backup from one snapshot of the database. It takes no lock that a request or a run would wait for."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from math import inf
from pathlib import Path
from uuid import UUID, uuid4

import msgspec
from asyncpg import Record

from headcount import __version__
from headcount.base.clock import timestamp
from headcount.base.errors import ApiError, NotFound, StartupError
from headcount.base.migrate import Connection, applied_migrations, bundled_migrations, missing_migrations
from headcount.base.settings import Settings
from headcount.domain.files.bucket import Bucket
from headcount.domain.secrets.master_key import load_keys, source_of
from headcount.domain.secrets.model import MasterKeyInfo
from headcount.engine.backups import shelf, tables
from headcount.engine.backups.archive import CLOSING, MANIFEST, MASTER_KEY, Writer, manifest_of
from headcount.engine.backups.home_files import Packer
from headcount.engine.backups.model import FORMAT, BackupContents, BackupError, Closing, MadeBackup, Manifest, Reason
from headcount.engine.backups.turns import turn_to_back_up
from headcount.runtimes.supervisor.protocol import LOG

log = logging.getLogger(__name__)

_BATCH = 500
# By the table that names them, which an older schema may lack.
_WORKING_FOLDERS = {
    "agents": "'agents/' || id",
    "plugins": "'plugins/' || id || '/work'",
    "workspaces": "'repositories/' || id || '.git'",
    "companies": "'demo/' || issue_prefix",
}


@dataclass(frozen=True)
class Order:
    reason: Reason
    now: datetime
    # A file or a folder. By default the home's folder of backups.
    output: Path | None = None
    with_master_key: bool = False
    with_bucket: bool = False


async def make_backup(settings: Settings, order: Order, patience_sec: float = inf) -> MadeBackup:
    """Raises BackupError. `patience_sec` is for another backup that is under way."""
    async with turn_to_back_up(settings, patience_sec) as connection:
        return await write_backup(connection, settings, order)


async def back_up_before_migrating(settings: Settings, now: datetime) -> None:
    log.warning("This version of Headcount changes the database, so a backup is being made first.")
    try:
        made = await make_backup(settings, Order("migration", now))
        shelf.prune(settings.home, made, shelf.KEPT_BEFORE_MIGRATIONS)
    except BackupError as error:
        raise StartupError(
            f"The database was not migrated, because the backup before that failed. {error} "
            "To go on without one, start with --no-migration-backup."
        ) from error
    log.warning("The backup is %s.", made.path)


async def write_backup(connection: Connection, settings: Settings, order: Order) -> MadeBackup:
    """For whoever has the turn."""
    if not await applied_migrations(connection):
        raise BackupError("There is nothing to back up: Headcount has never run on this database.")
    home, contents = settings.home, BackupContents()
    await connection.execute(tables.PLAIN_TEXT)
    # After a failure it ends with the connection.
    snapshot = connection.transaction(isolation="repeatable_read", readonly=True)
    await snapshot.start()
    # This comes before the snapshot is taken, and keeps migrations out until that ends.
    await connection.execute("LOCK schema_migrations IN ACCESS SHARE MODE")
    manifest = await _manifest(connection, settings, order)
    target = _target(order.output or shelf.ready_folder(home), manifest)
    master_key = _master_key(settings, manifest.master_key_ids) if manifest.includes_master_key else None
    spares_disk = any(_on_same_disk(target.parent, each) for each in (home.path, home.database_dir))
    with closing(Writer(target, manifest.host_id, order.now.timestamp(), spares_disk=spares_disk)) as writer:
        packer = Packer(home.path, writer, contents)
        writer.add(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
        if master_key:
            writer.add(MASTER_KEY, master_key.encode())
        # First, since a delete takes an attachment's content away whatever the snapshot sees.
        absent = await _add_attachments(connection, manifest, packer, writer, contents)
        for table, columns in manifest.tables.items():
            contents.rows[table] = await tables.dump(connection, writer, table, columns)
        async for runs in _batches(connection, "SELECT id FROM runs WHERE started_at IS NOT NULL"):
            logs = (packer.add_file(f"runs/{run['id']}/{LOG}") for run in runs)
            contents.run_logs += await asyncio.to_thread(sum, logs)
        named = (f"SELECT {path} FROM {table}" for table, path in _WORKING_FOLDERS.items() if table in manifest.tables)
        folders = await connection.fetch(" UNION ALL ".join(named))
        await snapshot.commit()
        deleted = await _deleted_since(connection, absent, contents)
        for (folder,) in folders:
            await asyncio.to_thread(packer.add_folder, folder)
        writer.add(CLOSING, msgspec.json.format(msgspec.json.encode(Closing(contents, deleted))))
        await asyncio.to_thread(writer.publish)
    key = MasterKeyInfo(
        "environment" if settings.master_key else "file",
        None if settings.master_key else source_of(settings),
        next(iter(manifest.master_key_ids), None),
    )
    return MadeBackup(**msgspec.structs.asdict(shelf.describe(target, manifest)), contents=contents, master_key=key)


async def _manifest(connection: Connection, settings: Settings, order: Order) -> Manifest:
    migrations, columns = await applied_migrations(connection), await tables.columns_by_table(connection)
    # A newer schema may keep files in places that this program does not know.
    missing_migrations(bundled_migrations(), migrations)
    keys = "SELECT DISTINCT key_id FROM secret_versions WHERE NOT key_lost"
    key_ids = [row[0] for row in await connection.fetch(keys)] if "secret_versions" in columns else []
    return Manifest(
        format=FORMAT,
        id=uuid4(),
        created_at=timestamp(order.now),
        reason=order.reason,
        version=__version__,
        host_id=settings.home.host_id(),
        home_paths=list(dict.fromkeys(map(str, (settings.home.path, settings.home.path.resolve())))),
        migrations=migrations,
        tables=columns,
        sequences=await tables.sequence_values(connection),
        master_key_ids=key_ids,
        includes_master_key=order.with_master_key and bool(key_ids),
        includes_bucket=order.with_bucket,
    )


def _target(output: Path, manifest: Manifest) -> Path:
    if output.is_dir():
        return output / shelf.file_name(manifest)
    require_replaceable(output)
    return output


def require_replaceable(file: Path) -> None:
    """Only an empty file or another backup is written over."""
    if file.is_dir() or not file.exists():
        return
    if not file.is_file():
        raise BackupError(f"{file} is not an ordinary file. Name a file or a folder.")
    try:
        if file.stat().st_size:
            manifest_of(file)
    except BackupError:
        raise BackupError(f"{file} exists and is not a backup, so it is not replaced.") from None


def _on_same_disk(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.stat().st_dev == other.stat().st_dev


def _master_key(settings: Settings, needed: list[UUID]) -> str:
    try:
        keys = load_keys(settings)
    except ApiError as error:
        raise BackupError(error.message) from None
    if not keys.keys() >= set(needed):
        raise BackupError(
            f"The master key of the stored secrets is not in {source_of(settings)}. "
            "If the server has it in HEADCOUNT_MASTER_KEY, set that here too."
        )
    return "".join(f"{keys[key_id].material.hex()}\n" for key_id in needed)


async def _add_attachments(
    connection: Connection, manifest: Manifest, packer: Packer, writer: Writer, contents: BackupContents
) -> list[UUID]:
    """Gives those whose content was not there."""
    absent: list[UUID] = []
    if "attachments" not in manifest.tables:
        return absent
    async for rows in _batches(connection, "SELECT id, storage_url, object_key, byte_size FROM attachments"):
        in_bucket = [row for row in rows if row["storage_url"]]
        in_home = [row for row in rows if not row["storage_url"]]
        lacking = (row["id"] for row in in_home if not packer.add_file(f"files/{row['object_key']}"))
        absent += await asyncio.to_thread(list, lacking)
        contents.attachments += len(rows)
        if manifest.includes_bucket:
            absent += [row["id"] for row in in_bucket if not await _add_from_bucket(writer, row)]
        else:
            contents.attachments_in_bucket += len(in_bucket)
    contents.attachments -= len(absent) + contents.attachments_in_bucket
    return absent


async def _add_from_bucket(writer: Writer, attachment: Record) -> bool:
    key = attachment["object_key"]
    try:
        chunks = await Bucket(attachment["storage_url"]).read(key)
        writer.begin(f"files/{key}", attachment["byte_size"])
        async for chunk in chunks:
            await asyncio.to_thread(writer.write, chunk)
    except NotFound:
        return False
    except BackupError:
        raise
    # A download that breaks off raises the errors of an optional library.
    except Exception as error:
        raise BackupError(f"An attachment could not be copied from its bucket. {str(error)[:500]}") from error
    if not writer.end():
        raise BackupError(f"The object {key} in {attachment['storage_url']} is shorter than its attachment.")
    return True


async def _deleted_since(connection: Connection, absent: list[UUID], contents: BackupContents) -> list[UUID]:
    """After the snapshot. The others have lost their content, which is reported and holds no backup up."""
    sql = "SELECT id, object_key FROM attachments WHERE id = ANY($1)"
    lost = {row["id"]: row["object_key"] for row in await connection.fetch(sql, absent)} if absent else {}
    for key in lost.values():
        contents.note_problem(f"files/{key}", "this attachment's content is missing")
    return [each for each in absent if each not in lost]


async def _batches(connection: Connection, sql: str) -> AsyncIterator[list[Record]]:
    cursor = await connection.cursor(sql)
    while rows := await cursor.fetch(_BATCH):
        yield rows
