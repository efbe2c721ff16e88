"""Signs a request as the Standard Webhooks specification lays down. `headcount.client.verify` is the other side."""

import base64
import hashlib
import hmac
import secrets
import time

PREFIX = "whsec_"
HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


def new_secret() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    digest = hmac.digest(_key(secret), f"{message_id}.{now}.".encode() + body, hashlib.sha256)
    return dict(zip(HEADERS, (message_id, now, f"v1,{base64.b64encode(digest).decode()}"), strict=True))


def _key(secret: str) -> bytes:
    """A secret in any other form than the specification's is used as it is."""
    try:
        return base64.b64decode(secret[len(PREFIX) :], validate=True) if secret.startswith(PREFIX) else secret.encode()
    except ValueError:
        return secret.encode()
