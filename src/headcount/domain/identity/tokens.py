"""What tokens look like. The server trusts only the hash that it stored."""

import base64
import hashlib
import secrets
from datetime import datetime
from uuid import UUID

import msgspec

from headcount.base.home import KEY_PREFIX


def token_hash(token: str) -> bytes:
    """Tokens are long and random, so a fast hash gives nothing away."""
    return hashlib.sha256(token.encode()).digest()


def is_long_lived(token: str) -> bool:
    return token.startswith(KEY_PREFIX)


def new_run_token(*, run_id: UUID, agent_id: UUID, company_id: UUID, adapter_type: str, now: datetime) -> str:
    """Shaped as Paperclip's JWT, for agents that read its claims.

    The last part is random rather than a signature: there is no signing key to steal, and the token is good
    exactly as long as its run's row holds its hash.
    """
    claims = {
        "sub": agent_id,
        "company_id": company_id,
        "adapter_type": adapter_type,
        "run_id": run_id,
        "iat": int(now.timestamp()),
        "iss": "paperclip",
        "aud": "paperclip-api",
    }
    parts = (b'{"alg":"HS256","typ":"JWT"}', msgspec.json.encode(claims), secrets.token_bytes(32))
    return ".".join(base64.urlsafe_b64encode(part).rstrip(b"=").decode() for part in parts)
