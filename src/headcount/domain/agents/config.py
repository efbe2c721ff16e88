"""An agent's three settings objects: how a change merges into them, and what of them may be shown."""

import os
from typing import Any, Literal, cast

import msgspec

from headcount.base.errors import Unprocessable
from headcount.base.http.decoding import convert, without_foreign_fields
from headcount.base.http.shapes import JsonObject, camel
from headcount.domain.agents import hidden_settings
from headcount.domain.agents.model import PermissionsPatch
from headcount.domain.identity.permissions import Permissions
from headcount.runtimes.contract import Adapter, AdapterConfig
from headcount.runtimes.gateway import SETTING
from headcount.runtimes.registry import ADAPTERS

# Which stored keys outlive a change. `shared` are those that mean the same to every adapter, unlike `command`.
Keep = Literal["all", "shared", "none"]


def adapter_named(adapter_type: str) -> Adapter[Any]:
    if adapter := ADAPTERS.get(adapter_type):
        return adapter
    raise Unprocessable(
        f"There is no adapter called {adapter_type!r}. Choose from {', '.join(ADAPTERS)}.", code="unknown_adapter"
    )


def schema_of(shape: type[AdapterConfig]) -> JsonObject:
    """Without the shared settings that this adapter has no use for, so that its form does not ask for them."""
    schema = msgspec.json.schema(shape)
    properties = schema["$defs"][schema["$ref"].rpartition("/")[2]]["properties"]
    for key in shape.unused:
        properties.pop(key, None)
    return schema


def merge_adapter_config(
    adapter_type: str, stored: JsonObject, change: JsonObject, warnings: list[str], *, keep: Keep = "all"
) -> JsonObject:
    """Merge by top-level key, where null removes a key. A redacted value that comes back keeps the stored one."""
    shape = adapter_named(adapter_type).config_type
    change = {shape.aliases[key]: value for key, value in change.items() if key in shape.aliases} | {
        key: value for key, value in change.items() if key not in shape.aliases
    }
    if change.get(SETTING) and SETTING not in shape.__struct_encode_fields__:
        raise Unprocessable(f"adapterConfig.{SETTING}: the adapter {adapter_type} cannot use the model gateway.")
    change = without_foreign_fields(change, shape, warnings, ["adapterConfig"])
    change = hidden_settings.replacing(stored, change, warnings)
    kept_keys = {"all": stored, "shared": AdapterConfig.__struct_encode_fields__, "none": ()}[keep]
    kept = {key: value for key, value in stored.items() if key in kept_keys}
    warnings += [f"adapterConfig.{key} is ignored" for key in sorted(shape.unused) if change.get(key)]
    merged = {key: value for key, value in (kept | change).items() if value is not None and key not in shape.unused}
    convert(hidden_settings.without_values(merged), shape, warnings, at=["adapterConfig"])
    return merged


def folder_of(adapter_config: JsonObject) -> str | None:
    cwd: str | None = adapter_config.get("cwd")
    return os.path.realpath(os.path.expanduser(cwd)) if cwd else None  # noqa: PTH111 (Path's version raises)


def merge_permissions(stored: Permissions, change: JsonObject, warnings: list[str]) -> Permissions:
    granted = convert(change, PermissionsPatch, warnings, at=["permissions"]).given()
    return cast(Permissions, {**stored, **{camel(name): msgspec.to_builtins(value) for name, value in granted.items()}})
