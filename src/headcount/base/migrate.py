"""Brings a database up to this program's schema at start."""

import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.resources import files
from typing import TypeAlias

import asyncpg

from headcount.base.errors import StartupError

OLDEST_POSTGRES = 15
# The two-number form of advisory lock, which cannot collide with a company's.
MIGRATION_LOCK = "pg_advisory_xact_lock(18499, 1)"

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

# Work on a whole database takes as long as it takes, whatever limits its role was given.
_NO_TIME_LIMITS = """
    SELECT set_config(name, '0', false) FROM pg_settings
    WHERE name IN ('statement_timeout', 'lock_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout',
        'idle_session_timeout')"""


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


async def migrate(
    url: str, migrations: Sequence[Migration], before_upgrade: Callable[[], Awaitable[object]] | None = None
) -> list[str]:
    """Apply what is missing, all or nothing, and return the names applied. Servers that boot together take turns.

    `before_upgrade` is awaited by the one server that is about to change a database which already has a schema.
    """
    async with whole_database(url) as connection:
        try:
            async with connection.transaction(isolation="read_committed"):
                await connection.execute(f"SELECT {MIGRATION_LOCK}")
                applied = await applied_migrations(connection)
                missing = missing_migrations(migrations, applied)
                if missing and applied and before_upgrade:
                    await before_upgrade()
                await apply_migrations(connection, missing)
        except asyncpg.PostgresError as error:
            raise StartupError(f"The database could not be migrated and is unchanged: {error}.") from error
    return [migration.name for migration in missing]


@asynccontextmanager
async def whole_database(url: str) -> AsyncIterator[Connection]:
    """A connection of its own, for a migration, a backup or a restore."""
    try:
        connection = await asyncpg.connect(url, timeout=10)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise StartupError(f"Cannot connect to the database: {str(error) or 'it did not answer'}.") from error
    try:
        if (major := connection.get_server_version().major) < OLDEST_POSTGRES:
            raise StartupError(f"Headcount needs PostgreSQL {OLDEST_POSTGRES} or later, and this is version {major}.")
        if (encoding := connection.get_settings().server_encoding) != "UTF8":
            raise StartupError(f"Headcount needs a database with the UTF8 encoding, and this one uses {encoding}.")
        await connection.execute(_NO_TIME_LIMITS)
        yield connection
    finally:
        await connection.close()


async def applied_migrations(connection: Connection) -> dict[str, str]:
    """The checksum of each, by name."""
    if not await connection.fetchval("SELECT to_regclass('schema_migrations')"):
        return {}
    return {row["name"]: row["checksum"] for row in await connection.fetch("TABLE schema_migrations ORDER BY name")}


async def apply_migrations(connection: Connection, migrations: Sequence[Migration]) -> None:
    """In the caller's transaction."""
    if not migrations:
        return
    # A backup holds this table too, so none sees a table that is being rewritten.
    await connection.execute("""
        CREATE TABLE IF NOT EXISTS schema_migrations (
            name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now()
        );
        LOCK schema_migrations""")
    for migration in migrations:
        await connection.execute(migration.sql)
        await connection.execute(
            "INSERT INTO schema_migrations (name, checksum) VALUES ($1, $2)", migration.name, migration.checksum
        )


def missing_migrations(
    migrations: Sequence[Migration], applied: Mapping[str, str], noun: str = "database"
) -> list[Migration]:
    known = {migration.name: migration.checksum for migration in migrations}
    for name, checksum in applied.items():
        if name not in known:
            raise StartupError(f"The {noun} is newer than this program (it has {name}); upgrade Headcount.")
        if known[name] != checksum:
            raise StartupError(f"Migration {name} differs from the one that this {noun} was built with.")
    return [migration for migration in migrations if migration.name not in applied]
