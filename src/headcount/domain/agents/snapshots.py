"""All of an agent that can be changed, as one value, and the differences between two of those."""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.database import Reader
from headcount.base.http.shapes import JsonObject, camel
from headcount.domain.activity.model import Difference
from headcount.domain.agents import hidden_settings
from headcount.domain.secrets.resolve import looks_secret
from headcount.domain.secrets.variables import REDACTED

COLUMNS = (
    *("name", "role", "title", "icon", "reports_to", "capabilities", "adapter_type"),
    *("adapter_config", "runtime_config", "permissions", "metadata"),
)
_NESTED = (
    *("adapterConfig", "adapterConfig.env", "adapterConfig.headers"),
    *("runtimeConfig", "runtimeConfig.heartbeat", "permissions"),
)
_HIDDEN = tuple(f"adapterConfig.{key}" for key in hidden_settings.KEYS)


def of_columns(values: Mapping[str, Any]) -> JsonObject:
    return {camel(name): msgspec.to_builtins(values[name]) for name in COLUMNS if name in values}


async def take(db: Reader, agent_id: UUID) -> JsonObject:
    """It has the hidden values too."""
    (row,) = await db.rows(f"SELECT {', '.join(COLUMNS)} FROM agents WHERE id = $1", agent_id)
    return of_columns(dict(row))


def redacted(snapshot: JsonObject) -> JsonObject:
    config = snapshot.get("adapterConfig")
    return snapshot | {"adapterConfig": hidden_settings.redacted(config)} if isinstance(config, dict) else snapshot


def differences(before: JsonObject, after: JsonObject, *, is_proposal: bool = False) -> list[Difference]:
    """A proposal shows the variables that it would set, apart from credentials, since one can change what runs."""
    old, new = dict(_flattened(before)), dict(_flattened(after))
    return [
        Difference(
            field, _shown(field, old.get(field), is_open=False), _shown(field, new.get(field), is_open=is_proposal)
        )
        for field in new | old
        if old.get(field) != new.get(field)
    ]


def _flattened(values: JsonObject, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict) and prefix + key in _NESTED:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _shown(field: str, value: Any, *, is_open: bool) -> Any:
    if not (isinstance(value, str) and field.startswith(_HIDDEN)):
        return value
    return value if is_open and field.startswith("adapterConfig.env.") and not looks_secret(field) else REDACTED
