"""A board token is traded for a one-time link, and the link for a browser's session."""

import secrets
from datetime import datetime, timedelta

from headcount.base.database import Tx
from headcount.base.errors import Forbidden
from headcount.domain.identity import session_store
from headcount.domain.identity.authenticate import Credentials
from headcount.domain.identity.tokens import token_hash

LINK_LIFETIME = timedelta(minutes=10)
SESSION_LIFETIME = timedelta(days=30)
MAX_UNUSED_LINKS = 100


async def issue_link(tx: Tx, credentials: Credentials) -> tuple[str, datetime]:
    """The link's code, and when it expires."""
    if credentials.is_session:
        # Otherwise a stolen cookie could renew itself for ever.
        raise Forbidden("A sign-in link needs a board token, not a session. `headcount open` makes one.")
    code, expires_at = secrets.token_hex(16), tx.now + LINK_LIFETIME
    await session_store.add_link(tx, token_hash(code), token_hash(credentials.token), expires_at, MAX_UNUSED_LINKS)
    return code, expires_at


async def redeem_link(tx: Tx, code: str) -> str | None:
    """The token of a new session, unless the code is unknown, used or expired."""
    credential_id = await session_store.take_link(tx, token_hash(code))
    if credential_id is None:
        return None
    token = secrets.token_urlsafe(32)
    await session_store.add_session(tx, token_hash(token), credential_id, tx.now + SESSION_LIFETIME)
    return token


async def end_session(tx: Tx, token: str) -> None:
    await session_store.remove_session(tx, token_hash(token))
