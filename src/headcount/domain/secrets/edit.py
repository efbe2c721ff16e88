from uuid import UUID, uuid4

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Unprocessable
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import Page
from headcount.base.names import unused_name, url_key
from headcount.base.settings import Settings
from headcount.domain.activity.model import describe_changes, differing
from headcount.domain.activity.store import record, record_for_instance
from headcount.domain.secrets import store, vault
from headcount.domain.secrets import version_store as versions
from headcount.domain.secrets.model import KEPT_VERSIONS, MAX_SECRETS, NewSecret, Secret, SecretPatch
from headcount.domain.secrets.variables import REDACTED
from headcount.runtimes.supervisor.masking import MASK, MIN_SECRET_LENGTH

# A shorter value may well be a word or a number that turns up in honest text.
_COMFORTABLE_LENGTH = 12
_BINDINGS_NAMED = 10


async def create(tx: Tx, settings: Settings, company_id: UUID | None, new: NewSecret) -> Secret:
    _check_value(tx, new.value, name=new.name, key=new.key, description=new.description)
    others = await store.names_and_keys(tx, company_id, None)
    if len(others) >= MAX_SECRETS:
        raise Unprocessable(f"The limit is {MAX_SECRETS} secrets. Delete one that is no longer used.")
    key = new.key or url_key(unused_name(new.name, {taken for _, taken in others}))
    _check_unique(new.name, key, others)
    secret_id = uuid4()
    await versions.begin_change(tx)
    await store.insert(tx, secret_id, company_id, new.name, key, new.description)
    await vault.add_version(tx, settings, secret_id, 1, new.value)
    return _recorded(tx, "secret.created", await store.get(tx, secret_id))


async def update(tx: Tx, secret_id: UUID, patch: SecretPatch) -> Secret:
    before = await store.get(tx, secret_id)
    if not (values := differing(before, patch.given())):
        return before
    others = await store.names_and_keys(tx, before.company_id, secret_id)
    _check_unique(values.get("name", before.name), values.get("key", before.key), others)
    await store.update(tx, secret_id, values)
    return _recorded(tx, "secret.updated", await store.get(tx, secret_id), changes=describe_changes(before, values))


async def rotate(tx: Tx, settings: Settings, secret_id: UUID, value: str) -> Secret:
    before = await store.get(tx, secret_id)
    _check_value(tx, value, name=before.name, key=before.key, description=before.description)
    version = before.latest_version + 1
    await versions.begin_change(tx)
    await vault.add_version(tx, settings, secret_id, version, value)
    await store.update(tx, secret_id, {"latest_version": version})
    if version > KEPT_VERSIONS:
        await versions.erase_unbound_through(tx, secret_id, version - KEPT_VERSIONS)
    return _recorded(tx, "secret.rotated", await store.get(tx, secret_id), version=version)


async def delete(tx: Tx, secret_id: UUID, *, force: bool) -> None:
    secret = await store.get(tx, secret_id)
    if secret.binding_count and not force:
        bindings = await store.bindings(tx, secret_id, Page(limit=_BINDINGS_NAMED))
        places = [
            f"{each.variable} of the {each.target_type.replace('_', ' ')} {each.target['label']}"
            + ("" if secret.company_id else f" at {each.company_name}")
            for each in bindings
        ]
        if more := secret.binding_count - len(places):
            places.append(f"and {more} more")
        raise Conflict(
            f"{secret.name} is bound to {', '.join(places)}. Unbind it first, or force the deletion, "
            "after which the runs that need it fail.",
            code="in_use",
            details={"bindings": bindings},
        )
    await versions.begin_change(tx)
    await store.delete(tx, secret_id)
    _recorded(tx, "secret.deleted", secret, bindingsLeft=secret.binding_count)


def _check_value(tx: Tx, value: str, **shown: str | None) -> None:
    core = value.strip()
    if len(core) < MIN_SECRET_LENGTH:
        problem = f"must have at least {MIN_SECRET_LENGTH} characters, since a shorter one cannot be masked"
        raise invalid(["value"], problem, "too_small")
    if core in (REDACTED, MASK):
        raise invalid(["value"], "this is the placeholder for a hidden value, not the value")
    for field, text in shown.items():
        if text and core in text:
            raise invalid(["value"], f"it appears in the secret's {field}, which is shown and not encrypted")
    if len(core) < _COMFORTABLE_LENGTH:
        tx.warnings.append("the value is short, and will be masked wherever those characters appear in any text")


def _check_unique(name: str, key: str, others: list[tuple[str, str]]) -> None:
    for other_name, other_key in others:
        if other_name.casefold() == name.casefold():
            raise Conflict(f"There is already a secret called {other_name}.", code="name_taken")
        if other_key == key:
            raise Conflict(f"The secret {other_name} already has the key {key}.", code="name_taken")


def _recorded(tx: Tx, action: str, secret: Secret, **details: object) -> Secret:
    log = record if secret.company_id else record_for_instance
    log(tx, action, "secret", secret.id, {"name": secret.name, **details})
    return secret
