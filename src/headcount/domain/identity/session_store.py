from datetime import datetime
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.domain.identity.model import BrowserSession
from headcount.domain.identity.passwords import Client


async def add_link(tx: Tx, code_hash: bytes, voucher_hash: bytes, expires_at: datetime, keep: int) -> None:
    """Only the newest `keep` links stay, so that asking for links cannot fill the table."""
    await tx.execute(
        """DELETE FROM sign_in_links WHERE expires_at <= $1
            OR code_hash IN (SELECT code_hash FROM sign_in_links ORDER BY expires_at DESC OFFSET $2)""",
        tx.now,
        keep - 1,
    )
    await tx.execute(
        """INSERT INTO sign_in_links (code_hash, credential_id, expires_at)
        SELECT $1, id, $3 FROM credentials WHERE token_hash = $2""",
        code_hash,
        voucher_hash,
        expires_at,
    )


async def take_link(tx: Tx, code_hash: bytes) -> Record | None:
    """Uses the link up, and returns the `id` and `user_id` of the credential that vouched for it."""
    sql = """DELETE FROM sign_in_links link USING credentials c
        WHERE link.code_hash = $1 AND link.expires_at > $2 AND c.id = link.credential_id AND c.revoked_at IS NULL
        RETURNING c.id, c.user_id"""
    return await tx.row(sql, code_hash, tx.now)


async def add_session(
    tx: Tx, token_hash: bytes, credential_id: UUID | None, client: Client, expires_at: datetime, keep: int
) -> None:
    """For the transaction's actor, of whose sessions only the newest `keep` stay."""
    await tx.execute(
        """DELETE FROM browser_sessions WHERE user_id = $1 AND (expires_at <= $2 OR id IN (
            SELECT id FROM browser_sessions WHERE user_id = $1 ORDER BY created_at DESC OFFSET $3))""",
        tx.actor.user_id,
        tx.now,
        keep - 1,
    )
    sql = """
        INSERT INTO browser_sessions (token_hash, credential_id, user_id, address, user_agent, created_at, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7)"""
    await tx.execute(sql, token_hash, credential_id, tx.actor.id, client.address, client.user_agent, tx.now, expires_at)


async def live(db: Reader, user_id: str, own_token_hash: bytes) -> list[BrowserSession]:
    sql = """
        SELECT s.id, s.address, s.user_agent, s.created_at, s.expires_at, s.token_hash = $2 AS is_current
        FROM browser_sessions s LEFT JOIN credentials c ON c.id = s.credential_id
        WHERE s.user_id = $1 AND s.expires_at > $3 AND c.revoked_at IS NULL ORDER BY s.created_at DESC"""
    return await db.load_all(BrowserSession, sql, user_id, own_token_hash, db.now)


async def remove_session(tx: Tx, token_hash: bytes) -> None:
    await tx.execute("DELETE FROM browser_sessions WHERE token_hash = $1", token_hash)


async def remove_by_id(tx: Tx, user_id: str, session_id: UUID) -> bool:
    sql = "DELETE FROM browser_sessions WHERE id = $1 AND user_id = $2 RETURNING true"
    return bool(await tx.value(sql, session_id, user_id))


async def remove_all(tx: Tx, user_id: str, but: bytes = b"") -> None:
    await tx.execute("DELETE FROM browser_sessions WHERE user_id = $1 AND token_hash <> $2", user_id, but)
