"""What people do to a plugin."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, NotFound, Unprocessable
from headcount.base.http.shapes import JsonObject
from headcount.base.names import shorten
from headcount.base.signals import PLUGINS
from headcount.domain.activity.store import latest_cursor, record
from headcount.domain.plugins import job_store, settings, store
from headcount.domain.plugins.manifest import MEANINGS, Capability, PluginManifest, checked
from headcount.domain.plugins.model import (
    MAX_PLUGINS,
    AskedCapability,
    NewPlugin,
    Plugin,
    PluginDetail,
    PluginPreview,
    PluginUpgrade,
)
from headcount.domain.tools import plugin_servers
from headcount.domain.tools.model import OfferedTool
from headcount.runtimes.plugins import bundle, pip


@dataclass(frozen=True)
class Fetched:
    source: str
    bundle: bundle.Bundle
    manifest: PluginManifest
    pins: list[str]

    def columns(self) -> JsonObject:
        return {
            "source": self.source,
            "manifest": self.manifest,
            "granted": self.manifest.capabilities,
            "archive": self.bundle.archive,
            "package": self.bundle.package,
            "pins": self.pins,
            # With the pins, since it names the folder that they are installed in.
            "digest": hashlib.sha256(" ".join((self.bundle.digest, *self.pins)).encode()).hexdigest(),
        }


async def preview(db: Reader, source: str) -> PluginPreview:
    found = await bundle.read(source.strip())
    manifest = checked(found.manifest, db.now)
    installed = await store.named(db, manifest.name)
    granted = installed.granted if installed else []
    asked = [AskedCapability(each, MEANINGS[each], each in granted) for each in manifest.capabilities]
    return PluginPreview(manifest, found.digest, asked, found.requirements, installed.id if installed else None)


async def fetch(db: Reader, source: str, digest: str | None) -> Fetched:
    """The slow part of an install or an upgrade, which comes before its transaction."""
    found = await bundle.read(source := source.strip())
    if digest not in (None, found.digest):
        raise Conflict("The package has changed since its preview. Look at it again.", code="package_changed")
    return Fetched(source, found, checked(found.manifest, db.now), await pip.resolve(found.requirements))


async def install(tx: Tx, fetched: Fetched, new: NewPlugin) -> PluginDetail:
    manifest = fetched.manifest
    if await store.named(tx, manifest.name):
        raise Conflict(f"The plugin {manifest.name} is installed already. Upgrade it instead.", code="name_taken")
    if await store.count(tx) >= MAX_PLUGINS:
        raise Unprocessable(f"A company can have at most {MAX_PLUGINS} plugins.")
    _require_grant(manifest, new.grant)
    values = await settings.merged(tx, manifest, {}, new.settings)
    own = {"name": manifest.name, "enabled": True, "event_cursor": await latest_cursor(tx)}
    plugin_id = await store.insert(tx, fetched.columns() | own | _setting_columns(manifest, values))
    await job_store.replace_all(tx, plugin_id, manifest.jobs)
    await _offer_tools(tx, plugin_id, manifest)
    return await _changed(tx, plugin_id, "installed", version=manifest.version, granted=manifest.capabilities)


async def upgrade(tx: Tx, plugin_id: UUID, fetched: Fetched, change: PluginUpgrade) -> PluginDetail:
    """It keeps its state and its place in the events. A capability that is no longer asked for is taken back."""
    before, manifest = await store.get(tx, plugin_id), fetched.manifest
    if manifest.name != before.name:
        raise Unprocessable(f"That package is the plugin {manifest.name}, and this is {before.name}.")
    _require_grant(manifest, [*before.granted, *change.grant])
    values = {}
    for key, value in before.settings.items():
        if key in manifest.settings and manifest.settings[key].type == before.manifest.settings[key].type:
            values[key] = value
        else:
            tx.warnings.append(f"the setting {key} is dropped, since this version has none of that name and type")
    await store.update(tx, plugin_id, fetched.columns() | _setting_columns(manifest, values))
    await job_store.replace_all(tx, plugin_id, manifest.jobs)
    await _offer_tools(tx, plugin_id, manifest)
    if before.manifest.events != manifest.events:
        # The cursor may lag behind entries that it did not follow then, and does now.
        waiting = await store.events_after(tx, before, before.event_cursor, 1) if manifest.events else []
        await store.move_cursor(tx, plugin_id, waiting[0].seq - 1 if waiting else await latest_cursor(tx))
    return await _changed(tx, plugin_id, "upgraded", version=manifest.version, granted=manifest.capabilities)


async def configure(tx: Tx, plugin_id: UUID, change: JsonObject) -> PluginDetail:
    plugin = await store.get(tx, plugin_id)
    before, values = plugin.settings, await settings.merged(tx, plugin.manifest, plugin.settings, change)
    if values == before:
        return await store.detail(tx, plugin_id)
    await store.update(tx, plugin_id, _setting_columns(plugin.manifest, values))
    keys = sorted(key for key in before | values if before.get(key) != values.get(key))
    return await _changed(tx, plugin_id, "configured", keys=keys)


async def set_enabled(tx: Tx, plugin_id: UUID, *, enabled: bool) -> PluginDetail:
    """Starting one that is on restarts it."""
    if not (enabled or (await store.get(tx, plugin_id)).enabled):
        return await store.detail(tx, plugin_id)
    await store.update(tx, plugin_id, {"enabled": enabled})
    return await _changed(tx, plugin_id, "started" if enabled else "stopped")


async def run_job(tx: Tx, plugin_id: UUID, name: str) -> PluginDetail:
    plugin = await store.get(tx, plugin_id)
    if name not in plugin.manifest.jobs:
        jobs = ", ".join(plugin.manifest.jobs) or "none"
        raise NotFound(f"There is no job {shorten(name, 100)!r}. The plugin has: {jobs}.")
    await job_store.set_next(tx, plugin_id, name, tx.now)
    note(tx, plugin, "job_requested", job=name)
    return await store.detail(tx, plugin_id)


async def skip_event(tx: Tx, plugin_id: UUID, seq: int) -> PluginDetail:
    """The only way that an event is passed over."""
    plugin = await store.detail(tx, plugin_id)
    if plugin.next_event is None or plugin.next_event.seq != seq:
        raise Conflict(f"Event {seq} is not the one that {plugin.name} is to get next.", code="not_next_event")
    await store.move_cursor(tx, plugin_id, seq)
    if plugin.failures:
        await store.start_afresh(tx, plugin_id)
        tx.notify(PLUGINS)
    note(tx, plugin, "event_skipped", seq=seq, event=plugin.next_event.action)
    return await store.detail(tx, plugin_id)


async def remove(tx: Tx, plugin_id: UUID) -> PluginDetail:
    plugin = await store.detail(tx, plugin_id)
    if agents := await store.names_of_agents(tx, plugin.name):
        raise Conflict(f"{plugin.name} runs {', '.join(agents)}. Give them another adapter first.", code="in_use")
    await plugin_servers.remove(tx, plugin_id)
    await store.delete(tx, plugin_id)
    note(tx, plugin, "deleted")
    tx.notify(PLUGINS)
    return plugin


def note(tx: Tx, plugin: Plugin, what: str, **details: object) -> None:
    record(tx, f"plugin.{what}", "plugin", plugin.id, {"name": plugin.name, **details})


async def _offer_tools(tx: Tx, plugin_id: UUID, manifest: PluginManifest) -> None:
    """No agent has them until they are granted in the tool gateway."""
    if tools := [OfferedTool(name, tool.description, tool.input) for name, tool in manifest.tools.items()]:
        await plugin_servers.register(tx, plugin_id, manifest.name.replace("-", "_"), tools)
    else:
        await plugin_servers.remove(tx, plugin_id)


def _require_grant(manifest: PluginManifest, granted: Sequence[Capability]) -> None:
    if missing := [each for each in manifest.capabilities if each not in granted]:
        message = f"{manifest.name} asks for what you have not granted: {', '.join(missing)}. Name each in `grant`."
        raise Unprocessable(message, code="grant_required", details={"capabilities": missing})


def _setting_columns(manifest: PluginManifest, values: JsonObject) -> JsonObject:
    return {"settings": values, "lacking": settings.lacking(manifest, values)}


async def _changed(tx: Tx, plugin_id: UUID, what: str, **details: object) -> PluginDetail:
    await store.start_afresh(tx, plugin_id)
    plugin = await store.detail(tx, plugin_id)
    note(tx, plugin, what, **details)
    tx.notify(PLUGINS)
    return plugin
