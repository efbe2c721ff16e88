"""A backup by a command on the server's machine, which reaches the database itself and so needs no server."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from headcount.base.embedded.cluster import NAME
from headcount.base.embedded.leftovers import PID_FILE
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.engine.backups.making import Order, make_backup
from headcount.engine.backups.model import BackupError, MadeBackup


def serves_embedded(home: Home) -> bool:
    return home.is_served() and (home.database_dir / "cluster" / PID_FILE).exists()


async def back_up(settings: Settings, order: Order) -> MadeBackup:
    """Raises BackupError or StartupError."""
    settings.home.require_whole()
    with _database_url(settings) as url:
        return await make_backup(replace(settings, database_url=url), order)


@contextmanager
def _database_url(settings: Settings) -> Iterator[str]:
    """The database that the home's server is using, or else the one that `headcount up` would use."""
    home, cluster = settings.home, settings.home.database_dir / "cluster"
    if serves_embedded(home):
        password = cluster.with_name("password").read_text().strip()
        # A socket's path must be short, and the server's own short name for it is not ours to remove afterwards.
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            (link := Path(folder, "cluster")).symlink_to(cluster)
            yield f"postgresql://{NAME}:{password}@/{NAME}?host={quote(str(link))}&port=5432&sslmode=disable"
    elif settings.database_url and home.path.is_dir():
        yield settings.database_url
    elif home.is_served():
        raise BackupError("The server uses an external database. Set DATABASE_URL here as it is set there.")
    elif cluster.is_dir():
        with EmbeddedPostgres(home.database_dir) as postgres:
            yield postgres.url
    else:
        raise BackupError(
            f"There is nothing to back up in {home.path}. Name the server's home with --home, "
            "and set DATABASE_URL if the server has that."
        )
