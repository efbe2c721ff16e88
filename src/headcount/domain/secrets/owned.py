"""Secrets that Headcount keeps for one thing, such as a webhook. They are stored, masked and listed like any other."""

from contextlib import suppress
from uuid import UUID, uuid4

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, NotFound
from headcount.base.names import shorten
from headcount.base.settings import Settings
from headcount.domain.secrets import edit, store, vault
from headcount.domain.secrets import version_store as versions
from headcount.domain.secrets.model import NewSecret


async def put(tx: Tx, settings: Settings, secret_id: UUID | None, name: str, value: str) -> UUID:
    """A new version of the secret, or a new secret if it is gone."""
    if secret_id and await store.bindable(tx, [secret_id]):
        return (await edit.rotate(tx, settings, secret_id, value)).id
    new = NewSecret(f"{shorten(name, 150)} ({uuid4().hex[:8]})", value)
    return (await edit.create(tx, settings, tx.company_id, new)).id


async def discard(tx: Tx, secret_id: UUID | None) -> None:
    """Call it once its owner is deleted. It stays if someone has bound it to something else."""
    if secret_id:
        with suppress(Conflict, NotFound):
            await edit.delete(tx, secret_id, force=False)


async def values(db: Reader, settings: Settings, secret_id: UUID | None, how_many: int = 1) -> list[str]:
    """The newest first. There are none if it is deleted, disabled or cannot be decrypted."""
    secret = (await store.bindable(db, [secret_id])).get(secret_id) if secret_id else None
    if secret is None or secret.status != "active":
        return []
    rows = await versions.find(db, {(secret.id, secret.latest_version - back) for back in range(how_many)})
    return list(filter(None, vault.unseal_all(settings, sorted(rows, key=lambda row: -row.version))))
