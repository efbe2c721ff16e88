"""The backups in the home. The folder is their only record, so files may be copied in or removed by hand."""

from contextlib import suppress
from pathlib import Path
from uuid import UUID

from headcount.base.errors import NotFound
from headcount.base.home import Home
from headcount.engine.backups.archive import manifest_of
from headcount.engine.backups.model import Backup, BackupError, Manifest

KEPT_BEFORE_MIGRATIONS = 3


def file_name(manifest: Manifest) -> str:
    moment = manifest.created_at[:19].replace(":", "")
    return f"headcount-{moment}Z-{manifest.reason}-{manifest.id.hex[:8]}.tar.gz"


def ready_folder(home: Home) -> Path:
    folder = home.backups_dir
    if folder.is_symlink() and not folder.exists():
        raise BackupError(f"{folder} is a link to {folder.readlink()}, which is not there.")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise BackupError(f"Cannot use {folder} for backups: {error.strerror}.") from error
    return folder


def describe(path: Path, manifest: Manifest) -> Backup:
    return Backup(
        id=manifest.id,
        name=path.name,
        path=str(path),
        byte_size=path.stat().st_size,
        created_at=manifest.created_at,
        reason=manifest.reason,
        version=manifest.version,
        master_key_ids=manifest.master_key_ids,
        includes_master_key=manifest.includes_master_key,
    )


def newest_first(home: Home) -> list[Backup]:
    return [backup for backup, _ in _read(home)]


def find(home: Home, backup_id: UUID) -> Backup:
    if found := next((each for each in newest_first(home) if each.id == backup_id), None):
        return found
    raise NotFound(f"There is no backup {backup_id}.")


def prune(home: Home, newest: Backup, keep: int) -> None:
    """Of those that this home made for the same reason. `newest` stays even if the clock was put back."""
    own = (newest.reason, home.host_id())
    others = [each for each, made in _read(home) if (made.reason, made.host_id) == own and each.id != newest.id]
    for backup in others[max(keep - 1, 0) :]:
        remove(backup)


def remove(backup: Backup) -> None:
    try:
        Path(backup.path).unlink(missing_ok=True)
    except OSError as error:
        raise BackupError(f"Cannot remove {backup.path}: {error.strerror}.") from error


def _read(home: Home) -> list[tuple[Backup, Manifest]]:
    found = []
    for path in home.backups_dir.glob("*.tar.gz"):
        with suppress(BackupError, OSError):
            if path.is_file():
                manifest = manifest_of(path)
                found.append((describe(path, manifest), manifest))
    return sorted(found, key=lambda pair: pair[0].created_at, reverse=True)
