from datetime import datetime
from uuid import UUID

from headcount.base.database import Tx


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


async def take_link(tx: Tx, code_hash: bytes) -> UUID | None:
    """Uses the link up, and returns the credential that vouched for it."""
    sql = "DELETE FROM sign_in_links WHERE code_hash = $1 AND expires_at > $2 RETURNING credential_id"
    credential_id: UUID | None = await tx.value(sql, code_hash, tx.now)
    return credential_id


async def add_session(tx: Tx, token_hash: bytes, credential_id: UUID, expires_at: datetime) -> None:
    await tx.execute("DELETE FROM browser_sessions WHERE expires_at <= $1", tx.now)
    sql = "INSERT INTO browser_sessions (token_hash, credential_id, created_at, expires_at) VALUES ($1, $2, $3, $4)"
    await tx.execute(sql, token_hash, credential_id, tx.now, expires_at)


async def remove_session(tx: Tx, token_hash: bytes) -> None:
    await tx.execute("DELETE FROM browser_sessions WHERE token_hash = $1", token_hash)
