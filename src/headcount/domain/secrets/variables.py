"""An environment as agents and projects store it: each name has a string, or a binding to a secret."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from msgspec import Meta

from headcount.base.database import Reader
from headcount.base.errors import Forbidden
from headcount.base.http.decoding import convert, invalid
from headcount.base.http.shapes import Input, JsonObject
from headcount.base.references import unknown
from headcount.domain.secrets import store
from headcount.domain.secrets.model import VersionSelector
from headcount.runtimes.contract import EnvName, EnvValue

REDACTED = "***REDACTED***"
MAX_VARIABLES = 200


class SecretRef(Input):
    ignored = frozenset({"projectionClass", "projectionAllowlistKey"})

    type: Literal["secret_ref"]
    secret_id: UUID
    version: VersionSelector = "latest"


class _Environment(Input):
    env: Annotated[dict[EnvName, EnvValue], Meta(max_length=MAX_VARIABLES)]


def redacted(env: JsonObject) -> JsonObject:
    hidden = {"type": "plain", "value": REDACTED}
    return {name: entry if isinstance(entry, dict) else hidden for name, entry in env.items()}


def bindings_in(env: JsonObject) -> dict[str, SecretRef]:
    return {name: msgspec.convert(entry, SecretRef) for name, entry in env.items() if isinstance(entry, dict)}


def without_secrets(env: JsonObject) -> dict[str, Any]:
    """With an empty string for each binding, for code that needs only the names and the shape."""
    return {name: "" if isinstance(entry, dict) else entry for name, entry in env.items()}


def replacing(stored: JsonObject, sent: JsonObject, warnings: list[str], at: Sequence[str] = ()) -> JsonObject:
    """The environment to store for one that was sent. A redacted value that comes back keeps the stored one."""
    env = entries(stored, sent, warnings, [*at, "env"])
    convert({"env": without_secrets(env)}, _Environment, warnings, at=at)
    return env


def entries(stored: JsonObject, sent: JsonObject, warnings: list[str], at: Sequence[str]) -> JsonObject:
    """The same, whatever the names are."""
    return {name: _entry(entry, stored.get(name), warnings, [*at, name]) for name, entry in sent.items()}


def _entry(sent: object, stored: object, warnings: list[str], path: list[str]) -> object:
    if isinstance(sent, dict):
        if sent.get("type") == "secret_ref":
            return msgspec.to_builtins(convert(sent, SecretRef, warnings, at=path))
        sent = sent.get("value") if sent.get("type") == "plain" else None
    if not isinstance(sent, str):
        raise invalid(path, 'must be a string, {"type": "plain", "value": …} or {"type": "secret_ref", "secretId": …}')
    if sent != REDACTED:
        return sent
    if stored is None:
        raise invalid(path, "this is the placeholder for a hidden value, and none is stored under this name")
    return stored


async def require_may_bind(db: Reader, secret_ids: Sequence[UUID]) -> None:
    """Whoever says where a secret goes can read it, and the instance's secrets are not one company's to read."""
    if not db.actor.is_instance_owner and await store.any_of_instance(db, secret_ids):
        db.actor.require_instance_owner("say where a secret of the instance is used")


async def check_bindings(db: Reader, field: str, before: Mapping[str, object], after: JsonObject) -> None:
    """A binding that was already there passes even if its secret is gone, so that the rest can still be edited."""
    if not (made := bindings_in({name: entry for name, entry in after.items() if entry != before.get(name)})):
        return
    if db.actor.agent_id:
        raise Forbidden(f"Only the board can bind a secret. Leave out {field}.{min(made)}, and ask the board for it.")
    await require_may_bind(db, [binding.secret_id for binding in made.values()])
    secrets = await store.bindable(db, {binding.secret_id for binding in made.values()})
    for name, binding in made.items():
        if (secret := secrets.get(binding.secret_id)) is None:
            raise unknown(f"{field}.{name}", "secret", binding.secret_id)
        if binding.version != "latest" and binding.version not in secret.versions:
            raise unknown(f"{field}.{name}", f"version {binding.version} of the secret", secret.name)
