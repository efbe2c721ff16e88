"""Brings a database up to this program's schema at start."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import asyncpg

from headcount.base.errors import StartupError

OLDEST_POSTGRES = 15
# The two-number form of advisory lock, which cannot collide with a company's.
MIGRATION_LOCK = "pg_advisory_xact_lock(18499, 1)"


@dataclass(frozen=True)
class Migration:
    name: str
    sql: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.sql.encode()).hexdigest()


def bundled_migrations() -> list[Migration]:
    sources = [entry for entry in files("headcount.base.migrations").iterdir() if entry.name.endswith(".sql")]
    return sorted((Migration(entry.name, entry.read_text("utf-8")) for entry in sources), key=lambda found: found.name)


async def migrate(url: str, migrations: Sequence[Migration]) -> list[str]:
    """Apply what is missing, all or nothing, and return the names applied. Servers that boot together take turns."""
    try:
        connection = await asyncpg.connect(url, timeout=10)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise StartupError(f"Cannot connect to the database: {str(error) or 'it did not answer'}.") from error
    try:
        if (major := connection.get_server_version().major) < OLDEST_POSTGRES:
            raise StartupError(f"Headcount needs PostgreSQL {OLDEST_POSTGRES} or later, and this is version {major}.")
        if (encoding := connection.get_settings().server_encoding) != "UTF8":
            raise StartupError(f"Headcount needs a database with the UTF8 encoding, and this one uses {encoding}.")
        async with connection.transaction(isolation="read_committed"):
            await connection.execute(f"""
                SELECT {MIGRATION_LOCK};
                CREATE TABLE IF NOT EXISTS schema_migrations (
                    name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now()
                )""")
            applied = {row["name"]: row["checksum"] for row in await connection.fetch("TABLE schema_migrations")}
            missing = _missing(migrations, applied)
            for migration in missing:
                await connection.execute(migration.sql)
                await connection.execute(
                    "INSERT INTO schema_migrations (name, checksum) VALUES ($1, $2)", migration.name, migration.checksum
                )
        return [migration.name for migration in missing]
    except asyncpg.PostgresError as error:
        raise StartupError(f"The database could not be migrated and is unchanged: {error}.") from error
    finally:
        await connection.close()


def _missing(migrations: Sequence[Migration], applied: dict[str, str]) -> list[Migration]:
    known = {migration.name: migration.checksum for migration in migrations}
    for name, checksum in applied.items():
        if name not in known:
            raise StartupError(f"The database is newer than this program (it has {name}); upgrade Headcount.")
        if known[name] != checksum:
            raise StartupError(f"Migration {name} differs from the one that this database was built with.")
    return [migration for migration in migrations if migration.name not in applied]
