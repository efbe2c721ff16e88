"""Recent tries of passwords. They are in the database, so a restart or a second server gives a guesser no more."""

from dataclasses import dataclass
from datetime import timedelta

from headcount.base.database import Reader, Tx


@dataclass(frozen=True)
class Tries:
    of_account: int
    from_address: int
    of_account_from_address: int
    # The account has a session that began there.
    address_is_known: bool


async def count(db: Reader, account: bytes, email: str, address: str, window: timedelta) -> Tries:
    sql = """
        SELECT count(*) FILTER (WHERE account = $1) AS of_account,
            count(*) FILTER (WHERE address = $2) AS from_address,
            count(*) FILTER (WHERE account = $1 AND address = $2) AS of_account_from_address,
            EXISTS (SELECT FROM browser_sessions s JOIN users u ON u.id = s.user_id
                WHERE u.email = $3 AND s.address = $2) AS address_is_known
        FROM password_attempts WHERE (account = $1 OR address = $2) AND created_at > $4"""
    (tries,) = await db.load_all(Tries, sql, account, address, email, db.now - window)
    return tries


async def add(tx: Tx, account: bytes, address: str, window: timedelta) -> None:
    await tx.execute("DELETE FROM password_attempts WHERE created_at <= $1", tx.now - window)
    await tx.execute("INSERT INTO password_attempts VALUES ($1, $2, $3)", account, address, tx.now)


async def forget(tx: Tx, account: bytes, address: str | None) -> None:
    """With None, from every address."""
    sql = "DELETE FROM password_attempts WHERE account = $1 AND address = coalesce($2, address)"
    await tx.execute(sql, account, address)
