"""A database has one backup under way at a time, whichever server or command makes it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg

from headcount.base.database import Reader
from headcount.base.errors import StartupError
from headcount.base.migrate import Connection, whole_database
from headcount.base.settings import Settings
from headcount.engine.backups.model import BackupError, Busy

# Beside the lock on migrations.
_CLASS, _NUMBER = 18499, 2
_POLL_SEC = 0.1


@asynccontextmanager
async def turn_to_back_up(settings: Settings, patience_sec: float) -> AsyncIterator[Connection]:
    """The lock is the connection's, so it is freed however the process ends."""
    assert settings.database_url
    try:
        async with whole_database(settings.database_url) as connection:
            while not await connection.fetchval(f"SELECT pg_try_advisory_lock({_CLASS}, {_NUMBER})"):
                if (patience_sec := patience_sec - _POLL_SEC) < 0:
                    raise Busy("Another backup is being written. Try again when it is done.")
                await asyncio.sleep(_POLL_SEC)
            yield connection
    except StartupError as error:
        raise BackupError(str(error)) from error
    except (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, ConnectionError) as error:
        raise BackupError(f"The database could not be read to its end: {error}.") from error


async def is_backing_up(db: Reader) -> bool:
    sql = f"""SELECT EXISTS (
        SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid, objsubid) = ({_CLASS}, {_NUMBER}, 2)
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"""
    return bool(await db.value(sql))
