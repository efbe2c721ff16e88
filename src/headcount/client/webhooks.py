"""For a service that the `http` adapter calls."""

import base64
import hashlib
import hmac
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from headcount.client.errors import BadSignature


def verify(secret: str, headers: Mapping[str, str], body: bytes, *, tolerance_sec: float = 300) -> Any:
    """The request's JSON, or None if it has no body. Raises BadSignature unless Headcount sent these bytes lately."""
    sent = {name.lower(): value for name, value in headers.items()}
    message_id, stamp, signatures = (sent.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
    if not (message_id and signatures and stamp.isdecimal() and len(stamp) <= 12):
        raise BadSignature("The request is not signed.")
    digest = hmac.digest(_key(secret.strip()), f"{message_id}.{stamp}.".encode(errors="replace") + body, hashlib.sha256)
    expected = b"v1," + base64.b64encode(digest)
    if not any(hmac.compare_digest(expected, each) for each in signatures.encode(errors="replace").split()):
        raise BadSignature("The signature does not match.")
    if abs(time.time() - int(stamp)) > tolerance_sec:
        raise BadSignature("The request is too old, or the two machines' clocks disagree.")
    return json.loads(body) if body else None


def _key(secret: str) -> bytes:
    if not secret.removeprefix("whsec_"):
        raise ValueError("The signing secret is empty.")
    if secret.startswith("whsec_"):
        with suppress(ValueError):
            return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    return secret.encode()
