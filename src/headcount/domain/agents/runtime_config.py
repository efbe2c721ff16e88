"""An agent's `runtimeConfig`: its timer, its limit, its context and its cheap lane."""

import hashlib
from uuid import UUID

import msgspec
from msgspec import UNSET

from headcount.base.http.decoding import convert, invalid
from headcount.base.http.shapes import JsonObject, camel
from headcount.domain.agents import hidden_settings
from headcount.domain.agents.config import adapter_named, merge_adapter_config
from headcount.domain.agents.model import CheapProfile, Heartbeat, ModelProfiles, RuntimeConfig
from headcount.runtimes.gateway import SETTING
from headcount.runtimes.registry import adapter_of

_AT = ["runtimeConfig"]


def take_from_adapter_config(adapter_config: JsonObject, runtime_config: JsonObject) -> tuple[JsonObject, JsonObject]:
    """Paperclip also reads these settings from `adapterConfig`. We keep each in one place, and `runtimeConfig` wins."""
    rest = dict(adapter_config)
    nested, own = rest.pop("heartbeat", {}), runtime_config.get("heartbeat", {})
    if not isinstance(nested, dict):
        raise invalid(["adapterConfig", "heartbeat"], "must be an object", "invalid_type")
    heartbeat = {key: rest.pop(key) for key in Heartbeat.__struct_encode_fields__ if key in rest} | nested
    moved = {key: rest.pop(key) for key in ("contextMode", "modelProfiles") if key in rest} | runtime_config
    if heartbeat and isinstance(own, dict):
        moved["heartbeat"] = heartbeat | own
    return rest, moved


def merge(adapter_type: str, stored: JsonObject, change: JsonObject, warnings: list[str]) -> JsonObject:
    """By key, also within `heartbeat`. Null removes a key."""
    wanted = convert(change, RuntimeConfig, warnings, at=_AT)
    heartbeat = convert(stored.get("heartbeat", {}) | wanted.heartbeat, Heartbeat, warnings, at=[*_AT, "heartbeat"])
    merged = stored | {camel(name): value for name, value in wanted.given().items()}
    merged["heartbeat"] = msgspec.to_builtins(heartbeat)
    if isinstance(wanted.model_profiles, ModelProfiles):
        cheap = wanted.model_profiles.cheap
        merged["modelProfiles"] = cheap and {"cheap": _cheap_profile(adapter_type, cheap, warnings)}
    return {key: value for key, value in merged.items() if value}


def _cheap_profile(adapter_type: str, sent: JsonObject, warnings: list[str]) -> JsonObject:
    at = [*_AT, "modelProfiles", "cheap"]
    profile = convert(sent, CheapProfile, warnings, at=at)
    changes = profile.adapter_config | ({} if profile.model is UNSET else {"model": profile.model})
    if fixed := sorted(changes.keys() & {*hidden_settings.KEYS, "cwd", SETTING}):
        raise invalid([*at, "adapterConfig", fixed[0]], "is the same for all of an agent's runs")
    if "model" in changes and "model" not in adapter_named(adapter_type).config_type.__struct_fields__:
        # Such a program picks its own model, and is told of this one in its context.
        model = convert({"model": changes.pop("model")}, CheapProfile, warnings, at=at).model
        return _cheap_profile(adapter_type, {"enabled": profile.enabled, "adapterConfig": changes}, warnings) | {
            "model": model
        }
    return {"enabled": profile.enabled, "adapterConfig": merge_adapter_config(adapter_type, {}, changes, warnings)}


def cheap_profile(runtime_config: JsonObject) -> JsonObject | None:
    profile: JsonObject = runtime_config.get("modelProfiles", {}).get("cheap", {})
    return profile if profile.get("enabled") else None


def account_of(
    company_id: UUID, adapter_type: str, adapter_config: JsonObject, runtime_config: JsonObject
) -> str | None:
    """A digest, since it may be made from a key."""
    named = runtime_config.get("account") or adapter_config.get(SETTING)
    shared = [company_id, named] if named else adapter_of(adapter_type).account(adapter_config)
    return None if shared is None else hashlib.sha256(msgspec.json.encode(shared, order="sorted")).hexdigest()
