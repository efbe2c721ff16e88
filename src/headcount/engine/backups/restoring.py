"""Fills an empty home and an empty database from a backup. The tables are loaded in one transaction."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from uuid import UUID

import asyncpg

from headcount.base.catalogue import TABLES
from headcount.base.clock import Clock, system_clock
from headcount.base.database import DATABASE_AWAY, open_database
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.errors import ApiError
from headcount.base.home import Home
from headcount.base.http.shapes import Reply
from headcount.base.migrate import (
    MIGRATION_LOCK,
    Connection,
    apply_migrations,
    bundled_migrations,
    missing_migrations,
    whole_database,
)
from headcount.base.settings import Settings
from headcount.base.text_files import decode_text
from headcount.domain.secrets.master_key import MasterKey, load_keys, save_keys
from headcount.engine.backups import aftermath, archive, home_files, shelf, tables
from headcount.engine.backups.archive import DATABASE, FOLDERS, Checked
from headcount.engine.backups.model import Backup, BackupContents, BackupError
from headcount.runtimes.supervisor.protocol import remove_folder

# A home is empty while it has none of these. A key, a token and backups may have been put there for the restore.
_DATA = ("database", "worktrees", *FOLDERS)


class Restored(Reply):
    backup: Backup
    contents: BackupContents
    # Those that the backup lacked.
    migrations: list[str]
    # Whether the key of its secrets is at hand. Without it the server does not start.
    has_master_key: bool
    interrupted_runs: int = 0
    is_paused: bool = False
    # Tables of another program, which shared the database.
    skipped_tables: list[str] = []


def inspect(file: Path, settings: Settings, key_file: Path | None = None) -> Restored:
    """What a restore would find. It reads the whole file, and changes nothing."""
    return _Restore(file, settings, key_file).result


async def restore(
    file: Path, settings: Settings, key_file: Path | None = None, *, pause: bool = True, clock: Clock = system_clock
) -> Restored:
    """Raises BackupError or StartupError. It blocks its loop, and so is for a process that does nothing else."""
    home = settings.home
    if home.is_served():
        raise BackupError(f"Headcount is running on {home.path}. Restore into another --home.")
    _require_empty(home)
    job = _Restore(file, settings, key_file)
    home.create()
    with home.exclusive():
        _require_empty(home)
        home.forget_server_url()
        await job.carry_out(clock, pause=pause)
    return job.result


class _Restore:
    def __init__(self, file: Path, settings: Settings, key_file: Path | None) -> None:
        self._file, self._settings, self._home = file, settings, settings.home
        manifest = archive.manifest_of(file)
        self._later = missing_migrations(bundled_migrations(), manifest.migrations, "backup")
        self._checked = archive.check(file)
        self._own_keys, self._new_keys = _keys(settings, self._checked, key_file)
        has_key = (self._own_keys | self._new_keys).keys() >= set(manifest.master_key_ids)
        names = [migration.name for migration in self._later]
        self.result = Restored(shelf.describe(file, manifest), self._checked.closing.contents, names, has_key)

    async def carry_out(self, clock: Clock, *, pause: bool) -> None:
        home, manifest = self._home, self._checked.manifest
        with _all_or_nothing(home), ExitStack() as parts:
            self._require_room()
            url = self._settings.database_url or parts.enter_context(EmbeddedPostgres(home.database_dir)).url
            async with whole_database(url) as connection, connection.transaction():
                worktrees = await self._load(connection)
                if pause:
                    await aftermath.pause(connection, clock())
                # So that no power cut leaves rows without their files.
                os.sync()
            async with open_database(url, clock) as database:
                live = await aftermath.end_what_was_under_way(database, self._settings, manifest)
                is_paused = await database.reader().value("SELECT paused_at IS NOT NULL FROM instance")
            self.result.interrupted_runs, self.result.is_paused = live, is_paused
            if self._new_keys:
                save_keys(self._settings, list((self._new_keys | self._own_keys).values()))
        await aftermath.forget_worktrees(worktrees)

    async def _load(self, connection: Connection) -> list[asyncpg.Record]:
        manifest, closing = self._checked.manifest, self._checked.closing
        # A server that boots on this database meanwhile waits.
        await connection.execute(f"SELECT {MIGRATION_LOCK}; {tables.PLAIN_TEXT}")
        if found := await connection.fetchval(f"SELECT min(name) FROM ({TABLES}) t"):
            raise BackupError(
                f"The database is not empty: it has the table {found}. Create a new one, and name it in DATABASE_URL."
            )
        await apply_migrations(connection, [each for each in bundled_migrations() if each not in self._later])
        home = self._home.path.resolve()
        async with tables.loading(connection, manifest) as loader:
            for entry in archive.entries(self._file):
                if entry.parts[0] == DATABASE:
                    await loader.load(entry)
                elif entry.parts[0] in FOLDERS:
                    home_files.unpack(home, entry)
            loader.require_totals(closing.contents.rows)
        self.result.skipped_tables = sorted(manifest.tables.keys() - loader.tables)
        await apply_migrations(connection, self._later)
        return await aftermath.rehouse(connection, self._home, manifest, closing)

    def _require_room(self) -> None:
        free, needed = shutil.disk_usage(self._home.path).free, self._checked.byte_size
        if free < needed:
            raise BackupError(
                f"The backup unpacks to {needed / 1024**2:,.0f} MiB, and the disk of {self._home.path} has "
                f"{free / 1024**2:,.0f} MiB free."
            )


def _keys(
    settings: Settings, checked: Checked, key_file: Path | None
) -> tuple[dict[UUID, MasterKey], dict[UUID, MasterKey]]:
    """Those that the new home's server will have anyway, and those that its file has to gain."""
    needed = set(checked.manifest.master_key_ids)
    try:
        own = load_keys(settings)
    except ApiError as error:
        raise BackupError(error.message) from None
    offered = _parse_keys(settings, checked.master_key, "The backup") if checked.master_key else {}
    if key_file:
        try:
            given = _parse_keys(settings, decode_text(key_file.read_bytes()), str(key_file))
        except OSError as error:
            raise BackupError(f"Cannot read {key_file}: {error.strerror}.") from None
        except ValueError:
            raise BackupError(f"{key_file} does not hold a master key.") from None
        if not needed <= (own | offered | given).keys():
            raise BackupError(f"{key_file} does not have the master key that this backup's secrets need.")
        offered |= given
    new = {key_id: key for key_id, key in offered.items() if key_id not in own}
    if settings.master_key and new.keys() & needed:
        raise BackupError("HEADCOUNT_MASTER_KEY has another key than this backup's, and would win. Unset it.")
    return own, {} if settings.master_key else new


def _parse_keys(settings: Settings, text: str, source: str) -> dict[UUID, MasterKey]:
    try:
        return load_keys(replace(settings, master_key=text or " "))
    except ApiError:
        raise BackupError(f"{source} does not hold a master key.") from None


def _require_empty(home: Home) -> None:
    """What an unfinished restore left does not count. Nor does an empty `database`, which may lead to another disk."""
    if home.restore_marker.exists():
        return
    for path in (home.path / name for name in _DATA):
        is_ready_for_database = path == home.database_dir and path.is_dir() and not any(path.iterdir())
        if os.path.lexists(path) and not is_ready_for_database:
            raise BackupError(
                f"{home.path} is not empty: it has {path.name}/. Restore into another --home, or move this one away."
            )


@contextmanager
def _all_or_nothing(home: Home) -> Iterator[None]:
    """After a kill the marker stays. It keeps servers off the home, and lets the next restore clear it."""
    try:
        _clear(home)
        home.write_durably(home.restore_marker, "Run `headcount restore` again.\n")
        yield
    except BaseException as error:
        _clear(home)
        home.restore_marker.unlink(missing_ok=True)
        if isinstance(error, (asyncpg.PostgresError, asyncpg.InterfaceError, *DATABASE_AWAY)):
            raise BackupError(f"The database did not take the backup: {str(error)[:500].rstrip('.')}.") from error
        if isinstance(error, OSError):
            raise BackupError(f"Cannot write {error.filename or home.path}: {error.strerror}.") from error
        raise
    home.restore_marker.unlink()


def _clear(home: Home) -> None:
    for name in FOLDERS:
        remove_folder(home.path / name)
    for entry in list(home.database_dir.iterdir()) if home.database_dir.is_dir() else ():
        if entry.is_dir():
            remove_folder(entry)
        else:
            entry.unlink()
