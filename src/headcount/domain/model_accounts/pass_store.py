"""Which runs may call through the gateway, and where their calls go."""

from dataclasses import dataclass, field
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.settings import Settings
from headcount.domain.model_accounts.model import ModelAccount
from headcount.domain.secrets import vault
from headcount.domain.secrets.version_store import Sealed
from headcount.runtimes.gateway import Provider


@dataclass(frozen=True)
class Destination:
    name: str
    provider: Provider
    base_url: str
    # Empty if it needs none, and None if its secret is deleted, disabled or unreadable.
    key: str | None = field(repr=False)


@dataclass(frozen=True)
class Pass:
    company_id: UUID
    run_id: UUID
    is_running: bool
    company_has_prices: bool
    destination: Destination


_DESTINATION = "m.name, m.provider, m.base_url, m.secret_id, v.version, v.key_id, v.sealed"
_ACCOUNTS = """model_accounts m LEFT JOIN secrets s ON s.id = m.secret_id AND s.status = 'active'
    LEFT JOIN secret_versions v ON v.secret_id = s.id AND v.version = s.latest_version AND NOT v.key_lost"""


async def issue(tx: Tx, run_id: UUID, token_hash: bytes, account: ModelAccount) -> None:
    sql = """
        INSERT INTO gateway_passes (company_id, run_id, token_hash, account_id, provider)
        SELECT $1, $2, $3, id, provider FROM model_accounts WHERE id = $4"""
    await tx.execute(sql, tx.company_id, run_id, token_hash, account.id)


async def find(db: Reader, settings: Settings, token_hashes: list[bytes]) -> Pass | None:
    sql = f"""
        SELECT p.company_id, p.run_id, r.status = 'running',
            EXISTS (SELECT FROM model_prices WHERE company_id = p.company_id), {_DESTINATION} FROM {_ACCOUNTS}
        JOIN gateway_passes p ON p.account_id = m.id JOIN runs r ON r.id = p.run_id
        WHERE p.token_hash = ANY($1) LIMIT 1"""
    row = await db.row(sql, token_hashes)
    return None if row is None else Pass(row[0], row[1], row[2], row[3], _opened(settings, row))


async def destination_of(db: Reader, settings: Settings, account_id: UUID) -> Destination:
    (row,) = await db.rows(f"SELECT {_DESTINATION} FROM {_ACCOUNTS} WHERE m.id = $1", account_id)
    return _opened(settings, row)


async def mark_used(tx: Tx, run_id: UUID) -> None:
    await tx.execute("UPDATE gateway_passes SET is_used = true WHERE run_id = $1", run_id)


def _opened(settings: Settings, row: Record) -> Destination:
    key: str | None = None if row["secret_id"] else ""
    if row["sealed"]:
        (key,) = vault.unseal_all(settings, [Sealed(row["secret_id"], row["version"], row["key_id"], row["sealed"])])
    # A secret that was read from a file often ends in a line break.
    return Destination(row["name"], row["provider"], row["base_url"], key and key.strip())
