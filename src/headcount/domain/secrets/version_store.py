"""The encrypted values."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader, Tx


@dataclass(frozen=True)
class Sealed:
    secret_id: UUID
    version: int
    key_id: UUID
    sealed: bytes


_SELECT = "SELECT secret_id, version, key_id, sealed FROM secret_versions"


async def begin_change(tx: Tx) -> None:
    """Call this before reading or writing a version that is to change. It waits for any other such transaction."""
    await tx.execute("UPDATE secrets_revision SET revision = revision + 1")


async def add(tx: Tx, row: Sealed) -> None:
    sql = "INSERT INTO secret_versions (secret_id, version, key_id, sealed, created_at) VALUES ($1, $2, $3, $4, $5)"
    await tx.execute(sql, row.secret_id, row.version, row.key_id, row.sealed, tx.now)


async def erase_unbound_through(tx: Tx, secret_id: UUID, version: int) -> None:
    sql = """
        DELETE FROM secret_versions WHERE secret_id = $1 AND version <= $2
            AND to_jsonb(version) NOT IN (SELECT version_selector FROM secret_bindings WHERE secret_id = $1)"""
    await tx.execute(sql, secret_id, version)


async def visible_to(db: Reader, company_id: UUID | None) -> list[Sealed]:
    """Every readable version of the company's secrets and the instance's that is to be masked."""
    sql = f"""{_SELECT} JOIN secrets ON id = secret_id
        WHERE (company_id = $1 OR company_id IS NULL) AND NOT key_lost AND is_masked"""
    return await db.load_all(Sealed, sql, company_id)


async def find(db: Reader, wanted: Collection[tuple[UUID, int]]) -> list[Sealed]:
    sql = f"{_SELECT} WHERE (secret_id, version) IN (SELECT * FROM unnest($1::uuid[], $2::integer[])) AND NOT key_lost"
    return await db.load_all(Sealed, sql, [each[0] for each in wanted], [each[1] for each in wanted])


async def keys_in_use(db: Reader) -> dict[UUID, bool]:
    """Whether each is marked as lost."""
    rows = await db.rows("SELECT key_id, bool_and(key_lost) FROM secret_versions GROUP BY key_id")
    return {row[0]: row[1] for row in rows}


async def current_key(db: Reader) -> UUID | None:
    sql = "SELECT key_id FROM secret_versions WHERE NOT key_lost ORDER BY created_at DESC LIMIT 1"
    key_id: UUID | None = await db.value(sql)
    return key_id


async def mark_lost_except(tx: Tx, key_ids: list[UUID]) -> None:
    await tx.execute("UPDATE secret_versions SET key_lost = key_id <> ALL($1::uuid[])", key_ids)


async def not_under(db: Reader, key_id: UUID, limit: int) -> list[Sealed]:
    return await db.load_all(Sealed, f"{_SELECT} WHERE key_id <> $1 AND NOT key_lost LIMIT $2", key_id, limit)


async def replace(tx: Tx, rows: list[Sealed]) -> None:
    await tx.execute(
        """UPDATE secret_versions stored SET key_id = fresh.key_id, sealed = fresh.sealed
        FROM unnest($1::uuid[], $2::integer[], $3::uuid[], $4::bytea[]) fresh (secret_id, version, key_id, sealed)
        WHERE (stored.secret_id, stored.version) = (fresh.secret_id, fresh.version)""",
        *zip(*((row.secret_id, row.version, row.key_id, row.sealed) for row in rows), strict=True),
    )
