"""The key by which a gateway knows this server, and the proof of it that each connection gives."""

import hashlib
import os
import re
from base64 import b64decode, urlsafe_b64encode
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


class Device:
    def __init__(self, pem: str) -> None:
        """Raises ValueError. A form may have taken the line breaks out."""
        try:
            key = serialization.load_der_private_key(b64decode(re.sub(r"-----[A-Z ]+-----|\\n", "", pem)), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise ValueError("it is not an unencrypted Ed25519 private key in PEM")
        self._key, self._public = key, key.public_key().public_bytes_raw()
        self.id = hashlib.sha256(self._public).hexdigest()

    @classmethod
    def kept_in(cls, file: Path) -> "Device":
        if not file.exists():
            form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Only its owner can read such a file. Of several runs that start together, the first to link wins.
            with NamedTemporaryFile(dir=file.parent, buffering=0) as draft, suppress(FileExistsError):
                draft.write(Ed25519PrivateKey.generate().private_bytes(*form))
                os.fsync(draft.fileno())
                file.hardlink_to(draft.name)
        return cls(file.read_text())

    def proof(self, request: dict[str, Any], challenge: dict[str, Any]) -> dict[str, Any]:
        """The `device` of a `connect` request, which binds the rest of the request to this challenge."""
        client, auth = request["client"], request["auth"]
        signed = [
            *("v3", self.id, client["id"], client["mode"], request["role"], ",".join(request["scopes"])),
            *(str(challenge["ts"]), auth.get("token") or auth.get("deviceToken", ""), challenge["nonce"]),
            *(client["platform"].lower(), client.get("deviceFamily", "").lower()),
        ]
        return {
            "id": self.id,
            "publicKey": _unpadded(self._public),
            "signature": _unpadded(self._key.sign("|".join(signed).encode())),
            "signedAt": challenge["ts"],
            "nonce": challenge["nonce"],
        }


def _unpadded(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
