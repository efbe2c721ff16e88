"""A plugin's settings: what may be stored, and the values that its code is handed."""

from uuid import UUID

import msgspec

from headcount.base.database import Tx
from headcount.base.http.decoding import convert, invalid
from headcount.base.http.shapes import JsonObject
from headcount.base.references import require_known
from headcount.base.settings import Settings
from headcount.domain.plugins.manifest import MAX_SETTING_CHARS, PluginManifest, PluginSetting
from headcount.domain.plugins.model import Plugin
from headcount.domain.secrets.resolve import Layer, record_uses, resolve
from headcount.domain.secrets.variables import SecretRef, check_bindings

_EXPECTED = {
    "string": f"text of at most {MAX_SETTING_CHARS} characters",
    "integer": "a whole number",
    "boolean": "true or false",
    "secret": 'a binding to a secret: {"type": "secret_ref", "secretId": …}',
    "agent": "an agent's id",
    "project": "a project's id",
}


async def merged(tx: Tx, manifest: PluginManifest, stored: JsonObject, change: JsonObject) -> JsonObject:
    values = dict(stored)
    for key, value in change.items():
        if (setting := manifest.settings.get(key)) is None:
            raise invalid(["settings", key], f"unknown setting. It has: {', '.join(manifest.settings) or 'none'}")
        if value is None or value == "":
            values.pop(key, None)
        elif value != stored.get(key) or type(value) is not type(stored.get(key)):
            values[key] = await _checked(tx, key, setting, value)
    await check_bindings(tx, "settings", stored, values)
    return values


async def _checked(tx: Tx, key: str, setting: PluginSetting, value: object) -> object:
    if setting.type == "secret" and isinstance(value, dict):
        return msgspec.to_builtins(convert(value, SecretRef, tx.warnings, at=["settings", key]))
    if setting.type in ("agent", "project") and (row_id := _as_id(value)):
        await require_known(tx, f"settings.{key}", f"{setting.type}s", [row_id])
        return str(row_id)
    if not setting.takes_plainly(value):
        raise invalid(["settings", key], f"must be {_EXPECTED[setting.type]}")
    return value


def _as_id(value: object) -> UUID | None:
    try:
        return msgspec.convert(value, UUID)
    except msgspec.ValidationError:
        return None


def lacking(manifest: PluginManifest, values: JsonObject) -> list[str]:
    return [
        key for key, each in manifest.settings.items() if each.required and each.default is None and key not in values
    ]


async def hand_over(tx: Tx, settings: Settings, plugin: Plugin) -> tuple[JsonObject, tuple[str, ...]]:
    """The values, and what must be masked in all that the plugin says. Raises SetupError if a secret cannot be had."""
    bindings = {key: value for key, value in plugin.settings.items() if isinstance(value, dict)}
    bound = await resolve(tx, settings, [Layer(f"the plugin {plugin.name}", bindings)])
    await record_uses(tx, bound.uses, purpose="plugin", pluginId=plugin.id)
    defaults = {key: each.default for key, each in plugin.manifest.settings.items() if each.default is not None}
    return defaults | plugin.settings | bound.env, bound.hidden
