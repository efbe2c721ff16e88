"""The only way that a value leaves the vault for a program, and the record that it did."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.shapes import JsonObject
from headcount.base.settings import Settings
from headcount.domain.activity.store import record
from headcount.domain.secrets import store, vault
from headcount.domain.secrets import version_store as versions
from headcount.domain.secrets.hidden import hidden_values
from headcount.domain.secrets.master_key import KeyUnavailable
from headcount.domain.secrets.variables import MAX_VARIABLES, SecretRef, bindings_in
from headcount.runtimes.contract import FaultOf, SetupError

# Masking every plain value would blot out paths and model names too, so a variable's name decides.
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|DATABASE_URL|DSN", re.IGNORECASE)


@dataclass(frozen=True)
class Layer:
    """One stored environment."""

    # Such as "the agent Ada", for a message that says where to look.
    owner: str
    env: JsonObject
    # Whom a missing secret stops.
    fault_of: FaultOf = "agent"


@dataclass(frozen=True)
class Use:
    secret_id: UUID
    name: str
    version: int
    variable: str


@dataclass(frozen=True)
class Bound:
    env: dict[str, str] = field(repr=False)
    # What must not appear in anything stored. A program may come across a secret that it was not handed, so this has
    # all of the company's.
    hidden: tuple[str, ...] = field(repr=False)
    uses: tuple[Use, ...] = ()


def looks_secret(variable: str) -> bool:
    return bool(_SECRET_NAME.search(variable))


async def resolve(db: Reader, settings: Settings, layers: Sequence[Layer]) -> Bound:
    """Later layers win. Raises SetupError, naming the binding. Call `record_uses` before the values are handed on."""
    owners = {name: layer for layer in layers for name in layer.env}
    env = {name: entry for layer in layers for name, entry in layer.env.items()}
    if len(env) > MAX_VARIABLES:
        together = " and ".join(layer.owner for layer in layers)
        raise SetupError(f"Together, {together} set {len(env)} variables, and the limit is {MAX_VARIABLES}.")
    plain = [entry for name, entry in env.items() if isinstance(entry, str) and looks_secret(name)]
    try:
        values = await _bound_values(db, settings, bindings_in(env), owners)
        hidden = (*plain, *values.values(), *await hidden_values(db, settings))
    except KeyUnavailable as problem:
        raise SetupError(problem.message) from None
    env |= {use.variable: value for use, value in values.items()}
    return Bound(env, tuple(dict.fromkeys(hidden)), tuple(values))


async def record_uses(tx: Tx, uses: Sequence[Use], **details: object) -> None:
    """One entry for each secret, and within a run only the first time."""
    on_record = await store.used_by_run(tx, tx.actor.run_id) if tx.actor.run_id and uses else set()
    for secret_id, name in {use.secret_id: use.name for use in uses if use.secret_id not in on_record}.items():
        handed = {use.variable: use.version for use in uses if use.secret_id == secret_id}
        entry = {"name": name, "versionByVariable": handed, **details}
        record(tx, "secret.used", "secret", secret_id, entry, issue_id=tx.actor.run_issue_id)


async def _bound_values(
    db: Reader, settings: Settings, bindings: Mapping[str, SecretRef], owners: Mapping[str, Layer]
) -> dict[Use, str]:
    if not bindings:
        return {}

    def unusable(variable: str, what: str) -> SetupError:
        layer = owners[variable]
        return SetupError(f"The variable {variable} of {layer.owner} is bound to {what}.", layer.fault_of)

    secrets = await store.bindable(db, {binding.secret_id for binding in bindings.values()})
    uses = []
    for variable, binding in bindings.items():
        if (secret := secrets.get(binding.secret_id)) is None:
            raise unusable(variable, "a secret that has been deleted. Bind another, or remove the variable")
        if secret.status != "active":
            raise unusable(variable, f"the secret {secret.name}, which is disabled. Enable it, or bind another")
        version = secret.latest_version if binding.version == "latest" else binding.version
        uses.append(Use(secret.id, secret.name, version, variable))
    rows = await versions.find(db, {(use.secret_id, use.version) for use in uses})
    opened = dict(zip(((row.secret_id, row.version) for row in rows), vault.unseal_all(settings, rows), strict=True))
    values = {}
    for use in uses:
        if (value := opened.get((use.secret_id, use.version))) is None:
            what = f"version {use.version} of the secret {use.name}, which cannot be decrypted. Give it a new value"
            raise unusable(use.variable, what)
        values[use] = value
    return values
