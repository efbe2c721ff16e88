"""Keeps the stored values and the master keys in step: at start, at each new value, and when the key is replaced."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, StartupError
from headcount.base.settings import Settings
from headcount.domain.activity.store import record_for_instance
from headcount.domain.secrets import version_store as versions
from headcount.domain.secrets.master_key import VARIABLE, KeyUnavailable, MasterKey, load_keys, save_keys, source_of
from headcount.domain.secrets.model import MasterKeyInfo
from headcount.domain.secrets.version_store import Sealed

_BATCH = 500


async def check_at_start(tx: Tx, settings: Settings, *, accept_loss: bool) -> None:
    """With `accept_loss`, values whose key is missing are set aside, and come back at a start that has the key."""
    try:
        keys = load_keys(settings)
    except KeyUnavailable as problem:
        raise StartupError(problem.message) from None
    is_lost = await versions.keys_in_use(tx)
    if not accept_loss and any(key_id not in keys and not lost for key_id, lost in is_lost.items()):
        raise StartupError(
            f"{_mismatch(settings, keys)}; put that key back, or if it is lost for good, "
            "start once with --lost-master-key and give each secret a new value."
        )
    if any(lost == (key_id in keys) for key_id, lost in is_lost.items()):
        await versions.begin_change(tx)
        await versions.mark_lost_except(tx, list(keys))
        for key_id, lost in is_lost.items():
            if lost == (key_id in keys):
                action = "master_key.found" if lost else "master_key.lost"
                record_for_instance(tx, action, "master_key", key_id, {"name": "the stored secrets"})


def unseal_all(settings: Settings, rows: list[Sealed]) -> list[str | None]:
    """None stands for a value that is damaged. Without secrets, no key is read."""
    keys = load_keys(settings) if rows else {}
    return [_needed(settings, keys, row.key_id).unseal(row.secret_id, row.version, row.sealed) for row in rows]


async def add_version(tx: Tx, settings: Settings, secret_id: UUID, version: int, value: str) -> None:
    """The key in use stays in use, even if another is preferred: other servers may not have that one yet."""
    keys = load_keys(settings)
    if key_id := await versions.current_key(tx):
        key = _needed(settings, keys, key_id)
    elif keys:
        key = next(iter(keys.values()))
    else:
        save_keys(settings, [key := MasterKey()])
    await versions.add(tx, Sealed(secret_id, version, key.id, key.seal(secret_id, version, value)))


async def rotate_master_key(tx: Tx, settings: Settings) -> MasterKeyInfo:
    """The file gains the new key before the commit and keeps the old one, so it fits whether or not that happens."""
    await versions.begin_change(tx)
    keys, is_lost = load_keys(settings), await versions.keys_in_use(tx)
    in_use = [_needed(settings, keys, key_id) for key_id, lost in is_lost.items() if not lost]
    if settings.master_key:
        new = next(iter(keys.values()))
        if all(key == new for key in in_use):
            raise Conflict(
                f"No secret is encrypted with anything but the first key in {VARIABLE}. To replace that key, "
                f"restart every server with {VARIABLE}=NEW,OLD and then rotate.",
                code="no_new_master_key",
            )
    else:
        save_keys(settings, [new := MasterKey(), *(key for key in keys.values() if key.id in is_lost)])
    count = 0
    while rows := await versions.not_under(tx, new.id, _BATCH):
        await versions.replace(tx, [_resealed(row, keys[row.key_id], new) for row in rows])
        count += len(rows)
    record_for_instance(tx, "master_key.rotated", "master_key", new.id, {"versions": count})
    return _info(settings, new.id)


async def describe_master_key(db: Reader, settings: Settings) -> MasterKeyInfo:
    return _info(settings, await versions.current_key(db) or next(iter(load_keys(settings)), None))


def _resealed(row: Sealed, old: MasterKey, new: MasterKey) -> Sealed:
    """A damaged value stays damaged, and does not hold up the others."""
    value = old.unseal(row.secret_id, row.version, row.sealed)
    sealed = row.sealed if value is None else new.seal(row.secret_id, row.version, value)
    return Sealed(row.secret_id, row.version, new.id, sealed)


def _info(settings: Settings, key_id: UUID | None) -> MasterKeyInfo:
    if settings.master_key:
        return MasterKeyInfo("environment", None, key_id)
    return MasterKeyInfo("file", source_of(settings), key_id)


def _needed(settings: Settings, keys: Mapping[UUID, MasterKey], key_id: UUID) -> MasterKey:
    if key_id not in keys:
        raise KeyUnavailable(f"{_mismatch(settings, keys)}; put that key back.")
    return keys[key_id]


def _mismatch(settings: Settings, keys: Mapping[UUID, MasterKey]) -> str:
    if keys:
        return f"The stored secrets were encrypted with another master key than the one in {source_of(settings)}"
    return f"The stored secrets need their master key, which is in neither {source_of(settings)} nor {VARIABLE}"
