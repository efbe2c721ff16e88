"""The keys that encrypt secrets: where they are kept, and the cipher.

A server may hold several, the preferred one first. That is what lets a key be replaced without a moment at which the
database needs one that is not there.
"""

import base64
import hmac
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING
from uuid import UUID

from headcount.base.errors import Unavailable
from headcount.base.settings import Settings
from headcount.base.text_files import decode_text

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

VARIABLE = "HEADCOUNT_MASTER_KEY"

_KEY_BYTES = 32
_NONCE_BYTES = 12


class KeyUnavailable(Unavailable):
    default_code = "master_key_unavailable"


@dataclass(frozen=True)
class MasterKey:
    material: bytes = field(default_factory=lambda: os.urandom(_KEY_BYTES), repr=False)

    @cached_property
    def id(self) -> UUID:
        return UUID(bytes=hmac.digest(self.material, b"headcount master key id", "sha256")[:16])

    def seal(self, secret_id: UUID, version: int, value: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, value.encode(), _place(secret_id, version))

    def unseal(self, secret_id: UUID, version: int, sealed: bytes) -> str | None:
        """None if the bytes were altered, or were moved here from another secret or version."""
        from cryptography.exceptions import InvalidTag  # noqa: PLC0415 - a server without secrets never loads it

        try:
            nonce, ciphertext = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            return self._cipher.decrypt(nonce, ciphertext, _place(secret_id, version)).decode()
        except (InvalidTag, ValueError):
            return None

    @cached_property
    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # noqa: PLC0415 - as above

        return AESGCM(self.material)


def _place(secret_id: UUID, version: int) -> bytes:
    return f"{secret_id}/{version}".encode()


def source_of(settings: Settings) -> str:
    return VARIABLE if settings.master_key else str(settings.home.master_key_file)


def load_keys(settings: Settings) -> dict[UUID, MasterKey]:
    """By id, the preferred one first. Empty when there is no key yet."""
    try:
        text = settings.master_key or decode_text(settings.home.master_key_file.read_bytes())
        keys = [_parse(word) for word in re.findall(r"[^\s,]+", text)]
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise KeyUnavailable(f"Cannot read the master key in {source_of(settings)}: {error.strerror}.") from None
    except ValueError:
        raise _malformed(settings) from None
    if settings.master_key and not keys:
        raise _malformed(settings)
    return {key.id: key for key in keys}


def _parse(word: str) -> MasterKey:
    material = bytes.fromhex(word) if len(word) == 2 * _KEY_BYTES else base64.b64decode(word, validate=True)
    if len(material) != _KEY_BYTES:
        raise ValueError("wrong length")
    return MasterKey(material)


def _malformed(settings: Settings) -> KeyUnavailable:
    return KeyUnavailable(
        f"{source_of(settings)} does not hold a master key, which is 32 bytes in hex or base64, "
        "as `openssl rand -hex 32` prints."
    )


def save_keys(settings: Settings, keys: list[MasterKey]) -> None:
    try:
        settings.home.write_durably(settings.home.master_key_file, "".join(f"{key.material.hex()}\n" for key in keys))
    except OSError as error:
        raise KeyUnavailable(f"Cannot write the master key to {source_of(settings)}: {error.strerror}.") from None
