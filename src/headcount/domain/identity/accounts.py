"""What a person does to their own account, and how a lost one is recovered. All of it is in the instance's log."""

import secrets
from datetime import timedelta
from uuid import UUID

from headcount.base.clock import timestamp
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound, Unprocessable
from headcount.base.home import BOARD_KEY_PREFIX, new_key
from headcount.base.settings import Settings
from headcount.domain.activity.store import record_for_instance
from headcount.domain.identity import account_store as store
from headcount.domain.identity import attempt_store, session_store
from headcount.domain.identity.model import Account, IssuedKey, OneTimeLink, entity_id_of
from headcount.domain.identity.tokens import token_hash

MAX_KEYS = 100
RESET_LIFETIME = timedelta(hours=1)
RESET_PAGE = "/reset-password"


async def log(tx: Tx, action: str, user_id: str, **details: object) -> Account:
    account = await store.get(tx, user_id)
    record_for_instance(
        tx, action, "person", entity_id_of(user_id), {"name": account.name, "userId": user_id, **details}
    )
    return account


async def rename(tx: Tx, name: str) -> Account:
    before = await store.get(tx, tx.actor.id)
    if name == before.name:
        return before
    await store.rename(tx, before.id, name)
    return await log(tx, "person.renamed", before.id, formerName=before.name)


async def change_password(tx: Tx, email: str, password_hash: str, own_token: str) -> Account:
    """Every other browser is signed out."""
    await store.set_password(tx, tx.actor.id, email, password_hash)
    await session_store.remove_all(tx, tx.actor.id, but=token_hash(own_token))
    return await log(tx, "person.password_changed", tx.actor.id)


async def issue_key(tx: Tx, name: str) -> IssuedKey:
    if len(await store.working_keys(tx, tx.actor.id)) >= MAX_KEYS:
        raise Unprocessable(f"A person can have {MAX_KEYS} keys. Revoke one that is no longer used.")
    token = new_key(BOARD_KEY_PREFIX)
    key = await store.add_key(tx, tx.actor.id, name, token_hash(token))
    await log(tx, "person.key_created", tx.actor.id, keyId=key.id, keyName=name)
    key.token = token
    return key


async def revoke_key(tx: Tx, key_id: UUID) -> None:
    if not (revoked := await store.revoke_keys(tx, tx.actor.id, key_id)):
        raise NotFound(f"You have no working key {key_id}.")
    await log(tx, "person.key_revoked", tx.actor.id, keyId=key_id, keyName=revoked[0].name)


async def end_all_access(tx: Tx, user_id: str) -> None:
    await session_store.remove_all(tx, user_id)
    for key in await store.revoke_keys(tx, user_id):
        await log(tx, "person.key_revoked", user_id, keyId=key.id, keyName=key.name)


async def issue_reset(tx: Tx, settings: Settings, user_id: str) -> OneTimeLink:
    account = await log(tx, "person.reset_issued", user_id)
    if account.email is None:
        raise Unprocessable(f"{account.name} has no password to reset. `headcount open` signs the owner in.")
    code, expires_at = secrets.token_hex(16), tx.now + RESET_LIFETIME
    await store.add_reset(tx, user_id, token_hash(code), expires_at)
    return OneTimeLink.to(RESET_PAGE, code, settings.public_url, timestamp(expires_at))


async def holder_of_reset(db: Reader, code: str) -> Account:
    if account := await store.holder_of_reset(db, token_hash(code)):
        return account
    raise NotFound("This link was already used, or is too old. Ask an owner of this server for another.")


async def reset_password(tx: Tx, account: Account, password_hash: str) -> None:
    """Whoever had the old password may have made keys with it, so those go too."""
    assert account.email
    await store.set_password(tx, account.id, account.email, password_hash)
    await end_all_access(tx, account.id)
    await attempt_store.forget(tx, token_hash(account.email), None)
    await log(tx, "person.password_reset", account.id)
