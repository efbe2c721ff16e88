from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.model_accounts.model import ModelAccount
from headcount.runtimes.gateway import SETTING

_USERS = f"""agents a WHERE a.company_id = m.company_id AND a.standing <> 'terminated'
    AND a.adapter_config->>'{SETTING}' = m.id::text"""
_SELECT = f"""
    SELECT id, company_id, name, provider, base_url, secret_id, created_at, updated_at,
        (SELECT name FROM secrets WHERE id = secret_id) AS secret_name, (SELECT count(*) FROM {_USERS}) AS agent_count
    FROM model_accounts m WHERE company_id = $1"""


async def find(db: Reader, account_id: UUID) -> ModelAccount | None:
    return await db.load(ModelAccount, f"{_SELECT} AND id = $2", db.company_id, account_id)


async def get(db: Reader, account_id: UUID) -> ModelAccount:
    if account := await find(db, account_id):
        return account
    raise NotFound(f"There is no model account {account_id}.")


async def list_all(db: Reader, page: Page) -> list[ModelAccount]:
    sql = f"{_SELECT} ORDER BY lower(name) LIMIT $2 OFFSET $3"
    return await db.load_all(ModelAccount, sql, db.company_id, page.limit, page.offset)


async def names(db: Reader, other_than: UUID | None) -> list[str]:
    sql = "SELECT name FROM model_accounts WHERE company_id = $1 AND id IS DISTINCT FROM $2"
    return await db.column(sql, db.company_id, other_than)


async def names_of_users(db: Reader, account_id: UUID, limit: int) -> list[str]:
    sql = f"SELECT a.name FROM model_accounts m, {_USERS} AND m.id = $1 ORDER BY a.seq LIMIT $2"
    return await db.column(sql, account_id, limit)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("model_accounts", {**values, "updated_at": tx.now})


async def update(tx: Tx, account_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("model_accounts", account_id, values)


async def delete(tx: Tx, account_id: UUID) -> None:
    await tx.execute("DELETE FROM model_accounts WHERE id = $1", account_id)
