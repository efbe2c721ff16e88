"""People's accounts, with their keys and the codes that reset their passwords."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID, uuid4

from asyncpg import UniqueViolationError

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, NotFound
from headcount.base.http.shapes import Page
from headcount.domain.identity.model import Account, IssuedKey, Key


@dataclass(frozen=True)
class Login:
    id: str
    name: str
    email: str
    password_hash: str = field(repr=False)


_SELECT = "SELECT id, name, email, is_instance_owner FROM users"
_KEY = "id, name, created_at, last_used_at, revoked_at"
_WORKING_KEYS = "user_id = $1 AND NOT is_owner_token AND revoked_at IS NULL"


async def get(db: Reader, user_id: str) -> Account:
    if account := await db.load(Account, f"{_SELECT} WHERE id = $1", user_id):
        return account
    raise NotFound(f"There is no person {user_id}.")


async def list_all(db: Reader, page: Page) -> list[Account]:
    return await db.load_all(Account, f"{_SELECT} ORDER BY seq LIMIT $1 OFFSET $2", page.limit, page.offset)


async def login_of(db: Reader, email: str) -> Login | None:
    return await db.load(Login, "SELECT id, name, email, password_hash FROM users WHERE email = $1", email)


async def insert(tx: Tx, name: str, email: str, password_hash: str) -> str:
    user_id = str(uuid4())
    sql = "INSERT INTO users (id, name, email, password_hash) VALUES ($1, $2, $3, $4)"
    await _claiming_email(tx, sql, user_id, name, email, password_hash)
    return user_id


async def set_password(tx: Tx, user_id: str, email: str, password_hash: str) -> None:
    await _claiming_email(
        tx, "UPDATE users SET email = $2, password_hash = $3 WHERE id = $1", user_id, email, password_hash
    )
    await tx.execute("DELETE FROM password_resets WHERE user_id = $1", user_id)


async def _claiming_email(tx: Tx, sql: str, *args: object) -> None:
    """Accounts are made under the locks of different companies, so only the index can settle a race."""
    try:
        await tx.execute(sql, *args)
    except UniqueViolationError:
        raise Conflict("Another account has this email.", code="email_taken") from None


async def rename(tx: Tx, user_id: str, name: str) -> None:
    await tx.execute("UPDATE users SET name = $2 WHERE id = $1", user_id, name)


async def set_instance_owner(tx: Tx, user_id: str, is_owner: bool) -> None:
    await tx.execute("UPDATE users SET is_instance_owner = $2 WHERE id = $1", user_id, is_owner)


async def add_reset(tx: Tx, user_id: str, code_hash: bytes, expires_at: datetime) -> None:
    sql = """INSERT INTO password_resets VALUES ($1, $2, $3, $4)
        ON CONFLICT (user_id) DO UPDATE SET code_hash = $2, created_by_user_id = $3, expires_at = $4"""
    await tx.execute(sql, user_id, code_hash, tx.actor.user_id, expires_at)


async def holder_of_reset(db: Reader, code_hash: bytes) -> Account | None:
    """A code is good only while whoever made it still owns the instance."""
    sql = f"""{_SELECT} WHERE id = (
        SELECT r.user_id FROM password_resets r JOIN users maker ON maker.id = r.created_by_user_id
        WHERE r.code_hash = $1 AND r.expires_at > $2 AND maker.is_instance_owner)"""
    return await db.load(Account, sql, code_hash, db.now)


async def add_key(tx: Tx, user_id: str, name: str, token_hash: bytes) -> IssuedKey:
    sql = f"""INSERT INTO credentials (id, user_id, name, token_hash, created_at) VALUES ($1, $2, $3, $4, $5)
        RETURNING {_KEY}"""
    (key,) = await tx.load_all(IssuedKey, sql, uuid4(), user_id, name, token_hash, tx.now)
    return key


async def working_keys(db: Reader, user_id: str) -> list[Key]:
    return await db.load_all(Key, f"SELECT {_KEY} FROM credentials WHERE {_WORKING_KEYS} ORDER BY seq", user_id)


async def revoke_keys(tx: Tx, user_id: str, only: UUID | None = None) -> list[Key]:
    sql = f"UPDATE credentials SET revoked_at = $2 WHERE {_WORKING_KEYS} AND id = coalesce($3, id) RETURNING {_KEY}"
    return await tx.load_all(Key, sql, user_id, tx.now, only)
