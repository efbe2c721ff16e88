from typing import Literal
from uuid import UUID

from headcount.base.http.shapes import Input, Reply, Timestamp
from headcount.domain.secrets.model import MasterKeyInfo

Reason = Literal["manual", "daily", "migration"]

FORMAT = 1
NAMED = 10


class BackupError(Exception):
    """A backup or a restore cannot be made. The message is fit to show to an owner of the server."""


class Busy(BackupError):
    """Another backup of this database is being written."""


class Manifest(Reply, kw_only=True):
    """The first entry of an archive."""

    format: int
    id: UUID
    created_at: Timestamp
    reason: Reason
    version: str
    host_id: UUID
    # The home's path, as it was given and with links resolved.
    home_paths: list[str]
    # The checksum of each, by name.
    migrations: dict[str, str]
    # The columns of each.
    tables: dict[str, list[str]]
    sequences: dict[str, int]
    master_key_ids: list[UUID]
    includes_master_key: bool
    includes_bucket: bool


class BackupContents(Reply):
    # By table.
    rows: dict[str, int] = {}
    attachments: int = 0
    # These are not in the archive.
    attachments_in_bucket: int = 0
    run_logs: int = 0
    # In the working folders of agents and plugins, and in the repositories of the home.
    other_files: int = 0
    # What could not be read whole, and the first few of those with their causes.
    problem_count: int = 0
    problems: list[str] = []

    def note_problem(self, path: str, cause: str | None) -> None:
        self.problem_count += 1
        if len(self.problems) < NAMED:
            self.problems.append(f"{path.encode(errors='replace').decode()[:200]}: {cause}")


class Closing(Reply):
    """The last entry of an archive, with what is known only then."""

    contents: BackupContents
    # Deleted after the snapshot and before their content could be copied. A restore leaves them deleted.
    deleted_attachments: list[UUID]


class Backup(Reply):
    id: UUID
    name: str
    # On the server's machine.
    path: str
    byte_size: int
    created_at: Timestamp
    reason: Reason
    # Of the Headcount that wrote it.
    version: str
    # The fingerprints of the keys that its secrets are encrypted with. Empty when it has no secrets.
    master_key_ids: list[UUID]
    includes_master_key: bool


class MadeBackup(Backup):
    contents: BackupContents
    master_key: MasterKeyInfo


class BackupFailure(Reply):
    failed_at: Timestamp
    error: str


class BackupStatus(Reply):
    folder: str
    is_writing: bool
    last_daily_at: Timestamp | None
    # Null while daily backups are off, or there is no company yet.
    next_daily_at: Timestamp | None
    # Of the last daily backup, unless one has worked since.
    failure: BackupFailure | None


class NewBackup(Input):
    # Also copy the attachments that are kept in a bucket.
    include_bucket: bool = False
