from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Ok, Page
from headcount.base.settings import Settings
from headcount.domain.secrets import edit, store, vault
from headcount.domain.secrets.model import (
    Deletion,
    MasterKeyInfo,
    NewSecret,
    NewValue,
    Secret,
    SecretFilter,
    SecretPatch,
    SecretUsage,
)

route = Router("Secrets")


@route("GET", "/companies/{companyId}/secrets", Who.BOARD, role="admin")
async def list_secrets(db: Reader, query: SecretFilter) -> list[Secret]:
    """The company's secrets by name, with the instance's if its owner asks. No route returns a value."""
    include_instance = query.include_instance and db.actor.is_instance_owner
    return await store.list_all(db, db.company_id, query, include_instance=include_instance)


@route("POST", "/companies/{companyId}/secrets", Who.BOARD, creates=store.get)
async def create_secret(tx: Tx, settings: Settings, body: NewSecret) -> Secret:
    """Store a secret for this company's agents and projects to bind."""
    return await edit.create(tx, settings, tx.company_id, body)


@route("GET", "/instance/secrets", Who.BOARD)
async def list_instance_secrets(db: Reader, query: Page) -> list[Secret]:
    """The secrets that every company can bind, by name."""
    return await store.list_all(db, None, query)


@route("POST", "/instance/secrets", Who.BOARD, creates=store.get)
async def create_instance_secret(tx: Tx, settings: Settings, body: NewSecret) -> Secret:
    """Store a secret that every company can bind. It is then reached by its id, like any other."""
    return await edit.create(tx, settings, None, body)


@route("GET", "/secrets/{secretId}", Who.BOARD, role="admin")
async def get_secret(db: Reader, secret_id: UUID) -> Secret:
    """One secret, without its value."""
    return await store.get(db, secret_id)


@route("PATCH", "/secrets/{secretId}", Who.BOARD)
async def update_secret(tx: Tx, secret_id: UUID, body: SecretPatch) -> Secret:
    """Rename or describe a secret. While it is `disabled`, runs that need it fail before they start."""
    return await edit.update(tx, secret_id, body)


@route("POST", "/secrets/{secretId}/rotate", Who.BOARD)
async def rotate_secret(tx: Tx, settings: Settings, secret_id: UUID, body: NewValue) -> Secret:
    """Store a new value as the next version. Earlier versions stay masked."""
    return await edit.rotate(tx, settings, secret_id, body.value)


@route("DELETE", "/secrets/{secretId}", Who.BOARD)
async def delete_secret(tx: Tx, secret_id: UUID, query: Deletion) -> Ok:
    """Erase every version. A secret that is bound is refused, naming its bindings, unless `force` is set."""
    await edit.delete(tx, secret_id, force=query.force)
    return Ok()


@route("GET", "/secrets/{secretId}/usage", Who.BOARD, role="admin")
async def get_secret_usage(db: Reader, secret_id: UUID, query: Page) -> SecretUsage:
    """The variables of agents and projects that are bound to a secret."""
    return SecretUsage(secret_id, await store.bindings(db, secret_id, query))


@route("GET", "/instance/master-key", Who.BOARD)
async def describe_master_key(db: Reader, settings: Settings) -> MasterKeyInfo:
    """Where the key that encrypts secrets is kept, and its fingerprint."""
    return await vault.describe_master_key(db, settings)


@route("POST", "/instance/master-key/rotate", Who.BOARD)
async def rotate_master_key(tx: Tx, settings: Settings) -> MasterKeyInfo:
    """Encrypt every secret again: with a fresh key in the key file, or with the first key of HEADCOUNT_MASTER_KEY."""
    return await vault.rotate_master_key(tx, settings)
