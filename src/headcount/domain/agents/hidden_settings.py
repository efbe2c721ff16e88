"""The parts of an adapter's config that are never shown again, and that can be bound to secrets."""

from collections.abc import Mapping

from headcount.base.database import Reader
from headcount.base.http.decoding import invalid
from headcount.base.http.shapes import JsonObject
from headcount.domain.secrets import variables

# Beside `env`. The view `secret_bindings` and the web app's form name them too.
HEADERS, SIGNING_SECRET = "headers", "signingSecret"
CREDENTIALS = (SIGNING_SECRET, "authToken", "password", "deviceToken", "devicePrivateKeyPem")
KEYS = ("env", HEADERS, *CREDENTIALS)

_AT = "adapterConfig"
_MAPS = ("env", HEADERS)


def redacted(config: JsonObject) -> JsonObject:
    shown = {key: variables.redacted(entries) for key, entries in _maps(config).items()}
    return config | shown | variables.redacted(_single(config))


def without_values(config: JsonObject) -> JsonObject:
    """A config that fits its adapter's type although no secret was read."""
    blank = {key: variables.without_secrets(entries) for key, entries in _maps(config).items()}
    return config | blank | variables.without_secrets(_single(config))


def replacing(stored: JsonObject, change: JsonObject, warnings: list[str]) -> JsonObject:
    """The change as it is to be stored. A redacted value that comes back keeps the stored one."""
    sent, before = _maps(change), _maps(stored)
    change = change | variables.entries(stored, _single(change), warnings, [_AT])
    if isinstance(secret := change.get(SIGNING_SECRET), str) and len(secret.strip()) < 16:
        raise invalid([_AT, SIGNING_SECRET], "must have at least 16 characters", "too_small")
    if "env" in sent:
        change["env"] = variables.replacing(before.get("env", {}), sent["env"], warnings, [_AT])
    if HEADERS in sent:
        change[HEADERS] = variables.entries(before.get(HEADERS, {}), sent[HEADERS], warnings, [_AT, HEADERS])
        for name, value in change[HEADERS].items():
            if isinstance(value, str) and not value.isprintable():
                raise invalid([_AT, HEADERS, name], "must be one line, with no control characters", "invalid_format")
    return change


async def check_bindings(db: Reader, before: JsonObject, after: JsonObject) -> None:
    for key, entries in _maps(after).items():
        await variables.check_bindings(db, f"{_AT}.{key}", _maps(before).get(key, {}), entries)
    await variables.check_bindings(db, _AT, before, _single(after))


def as_variables(config: JsonObject) -> JsonObject:
    """All of them as one environment, to be resolved together. No real variable has a dot in its name."""
    maps = _maps(config)
    headers = {f"{_AT}.{HEADERS}.{name}": entry for name, entry in maps.get(HEADERS, {}).items()}
    return maps.get("env", {}) | headers | {f"{_AT}.{key}": entry for key, entry in _single(config).items()}


def with_values(config: JsonObject, resolved: Mapping[str, str]) -> JsonObject:
    """The config for a run, given what `as_variables` resolved to."""
    filled = config | {key: resolved[f"{_AT}.{key}"] for key in _single(config)}
    if headers := _maps(config).get(HEADERS):
        filled[HEADERS] = {name: resolved[f"{_AT}.{HEADERS}.{name}"] for name in headers}
    return filled | {"env": {name: value for name, value in resolved.items() if "." not in name}}


def _maps(config: JsonObject) -> dict[str, JsonObject]:
    return {key: config[key] for key in _MAPS if isinstance(config.get(key), dict)}


def _single(config: JsonObject) -> JsonObject:
    return {key: config[key] for key in CREDENTIALS if config.get(key)}
