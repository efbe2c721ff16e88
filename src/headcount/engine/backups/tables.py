"""Tables as COPY's text, which every version of PostgreSQL reads alike. So no `pg_dump` has to fit the server."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from headcount.base.catalogue import SEQUENCES, TABLES
from headcount.base.migrate import Connection
from headcount.engine.backups.archive import DATABASE, Entry, Writer
from headcount.engine.backups.model import BackupError, Manifest

# A tar entry starts with its size, so a table is written in parts that end with a row.
PART_BYTES = 2 * 1024 * 1024

PLAIN_TEXT = """
    SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC; SET extra_float_digits = 3;
    SET bytea_output = hex; SET row_security = off"""


async def columns_by_table(connection: Connection) -> dict[str, list[str]]:
    """The manifest has the migrations. A name that needs quoting is none of ours."""
    tables = {row["name"]: row["columns"] for row in await connection.fetch(TABLES)}
    return {name: columns for name, columns in tables.items() if name != "schema_migrations" and '"' not in name}


async def sequence_values(connection: Connection) -> dict[str, int]:
    """They ignore the snapshot, and so are at least as high as anything in it."""
    sql = f"SELECT key, value FROM ({SEQUENCES}) s, pg_sequence_last_value(sequence) value WHERE value IS NOT NULL"
    return {row["key"]: row["value"] for row in await connection.fetch(sql)}


async def dump(connection: Connection, writer: Writer, table: str, columns: list[str]) -> int:
    """Gives the number of rows."""
    pending, parts = bytearray(), 0

    async def write_part(end: int) -> None:
        nonlocal parts
        parts += 1
        part = bytes(pending[:end])
        del pending[:end]
        await asyncio.to_thread(writer.add, f"{DATABASE}/{table}/{parts:06}.tsv", part)

    async def take(chunk: bytes) -> None:
        pending.extend(chunk)
        if len(pending) >= PART_BYTES and (end := pending.rfind(b"\n") + 1):
            await write_part(end)

    status = await connection.copy_from_table(table, columns=columns, output=take)
    if pending:
        await write_part(len(pending))
    return _row_count(status)


class Loader:
    def __init__(self, connection: Connection, manifest: Manifest, tables: set[str]) -> None:
        self._connection, self._manifest = connection, manifest
        self._rows = Counter[str]()
        # Another program may have had tables in the same database.
        self.tables = tables

    async def load(self, entry: Entry) -> None:
        if (table := entry.parts[1]) in self.tables:
            # A file would do too, but asyncpg leaves that to the garbage collector, and the parts would pile up.
            part: Any = memoryview(entry.read())
            columns = self._manifest.tables[table]
            self._rows[table] += _row_count(await self._connection.copy_to_table(table, source=part, columns=columns))

    def require_totals(self, rows: dict[str, int]) -> None:
        for table in self.tables:
            if self._rows[table] != rows.get(table):
                raise BackupError(f"The backup is damaged: it does not have the rows of {table} that it lists.")


@asynccontextmanager
async def loading(connection: Connection, manifest: Manifest) -> AsyncIterator[Loader]:
    """For the caller's transaction, on the backup's own schema. It needs no superuser, only the tables' owner.

    Tables refer to each other in circles, so the foreign keys are dropped meanwhile. Adding them checks every row.
    """
    tables = set(await columns_by_table(connection))
    if lacking := tables - manifest.tables.keys():
        raise BackupError(f"The backup is damaged: it lacks the table {min(lacking)}.")
    guards = await connection.fetch(f"""
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', t.name, conname) AS lift,
            format('ALTER TABLE %s ADD CONSTRAINT %I %s', t.name, conname, pg_get_constraintdef(c.oid)) AS put_back
        FROM ({TABLES}) t JOIN pg_constraint c ON conrelid = t.oid AND contype = 'f'
        UNION ALL SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', t.name, tgname),
            format('ALTER TABLE %s ENABLE %s TRIGGER %I', t.name, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname)
        FROM ({TABLES}) t JOIN pg_trigger ON tgrelid = t.oid AND NOT tgisinternal AND tgenabled IN ('O', 'A')""")
    # Migrations put the first rows in some tables.
    await connection.execute(";".join([*(row["lift"] for row in guards), *(f"DELETE FROM {each}" for each in tables)]))
    yield Loader(connection, manifest, tables)
    await connection.execute(";".join([f"ANALYZE {', '.join(tables)}", *(row["put_back"] for row in guards)]))
    await connection.execute(
        f"""SELECT setval(sequence, value)
        FROM ({SEQUENCES}) s JOIN unnest($1::text[], $2::bigint[]) v (key, value) USING (key)""",
        list(manifest.sequences),
        list(manifest.sequences.values()),
    )


def _row_count(status: str) -> int:
    return int(status.removeprefix("COPY "))
