"""A browser's session begins with a password, or with a one-time link for which a board token was traded."""

import secrets
from datetime import datetime, timedelta
from uuid import UUID

from headcount.base.actor import Actor
from headcount.base.database import Tx
from headcount.base.errors import Forbidden, NotFound
from headcount.domain.identity import accounts, session_store
from headcount.domain.identity.authenticate import Credentials
from headcount.domain.identity.passwords import Client
from headcount.domain.identity.tokens import token_hash

LINK_LIFETIME = timedelta(minutes=10)
SESSION_LIFETIME = timedelta(days=30)
MAX_UNUSED_LINKS = 100
MAX_SESSIONS = 100


async def issue_link(tx: Tx, credentials: Credentials) -> tuple[str, datetime]:
    """The link's code, and when it expires."""
    if credentials.is_session:
        # Otherwise a stolen cookie could renew itself for ever.
        raise Forbidden("A sign-in link needs a board token, not a session. `headcount open` makes one.")
    code, expires_at = secrets.token_hex(16), tx.now + LINK_LIFETIME
    await session_store.add_link(tx, token_hash(code), token_hash(credentials.token), expires_at, MAX_UNUSED_LINKS)
    return code, expires_at


async def redeem_link(tx: Tx, code: str, client: Client) -> str | None:
    """The token of a new session, unless the code is unknown, used or expired."""
    voucher = await session_store.take_link(tx, token_hash(code))
    if voucher is None:
        return None
    with tx.acting_as(Actor(voucher["user_id"])):
        return await start(tx, client, voucher["id"])


async def start(tx: Tx, client: Client, credential_id: UUID | None = None) -> str:
    """The token of a new session of the transaction's actor. One that a key vouched for ends with that key."""
    token = secrets.token_urlsafe(32)
    await session_store.add_session(
        tx, token_hash(token), credential_id, client, tx.now + SESSION_LIFETIME, MAX_SESSIONS
    )
    await accounts.log(tx, "person.signed_in", tx.actor.id, address=client.address, byLink=bool(credential_id))
    return token


async def revoke(tx: Tx, session_id: UUID) -> None:
    if not await session_store.remove_by_id(tx, tx.actor.id, session_id):
        raise NotFound(f"You have no session {session_id}.")
    await accounts.log(tx, "person.session_revoked", tx.actor.id, sessionId=session_id)


async def end_session(tx: Tx, token: str) -> None:
    await session_store.remove_session(tx, token_hash(token))
