from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Page
from headcount.domain.plugins import edit, log_store, model, store
from headcount.domain.plugins.model import PluginDetail

route = Router("Plugins")


@route("GET", "/companies/{companyId}/plugins", Who.BOARD)
async def list_plugins(db: Reader, query: Page) -> list[model.Plugin]:
    """The company's plugins with their health, by name."""
    return await store.list_all(db, query)


@route("POST", "/companies/{companyId}/plugins/preview", Who.BOARD, role="instance_owner")
async def preview_plugin(db: Reader, body: model.PluginSource) -> model.PluginPreview:
    """What a package asks for. None of its code is run."""
    return await edit.preview(db, body.source)


@route("POST", "/companies/{companyId}/plugins", Who.BOARD, role="instance_owner", creates=store.detail)
async def install_plugin(db: Reader, write: Write, body: model.NewPlugin) -> PluginDetail:
    """Install a plugin. It starts once it has its required settings."""
    fetched = await edit.fetch(db, body.source, body.digest)
    return await write(lambda tx: edit.install(tx, fetched, body))


@route("GET", "/plugins/{pluginId}", Who.BOARD)
async def get_plugin(db: Reader, plugin_id: UUID) -> PluginDetail:
    """One plugin, with the events that wait for it."""
    return await store.detail(db, plugin_id)


@route("PATCH", "/plugins/{pluginId}", Who.BOARD, role="instance_owner")
async def configure_plugin(tx: Tx, plugin_id: UUID, body: model.PluginPatch) -> PluginDetail:
    """Change its settings, which restarts it."""
    return await edit.configure(tx, plugin_id, body.settings)


@route("POST", "/plugins/{pluginId}/upgrade", Who.BOARD, role="instance_owner")
async def upgrade_plugin(db: Reader, write: Write, plugin_id: UUID, body: model.PluginUpgrade) -> PluginDetail:
    """Replace its code, and keep its state, its settings and its place in the events."""
    fetched = await edit.fetch(db, body.source or (await store.get(db, plugin_id)).source, body.digest)
    return await write(lambda tx: edit.upgrade(tx, plugin_id, fetched, body))


@route("POST", "/plugins/{pluginId}/start", Who.BOARD)
async def start_plugin(tx: Tx, plugin_id: UUID) -> PluginDetail:
    """Start it, or restart it without waiting. It catches up on its events."""
    return await edit.set_enabled(tx, plugin_id, enabled=True)


@route("POST", "/plugins/{pluginId}/stop", Who.BOARD)
async def stop_plugin(tx: Tx, plugin_id: UUID) -> PluginDetail:
    """Stop it. Its events wait."""
    return await edit.set_enabled(tx, plugin_id, enabled=False)


@route("POST", "/plugins/{pluginId}/jobs/{jobName}/run", Who.BOARD)
async def run_plugin_job(tx: Tx, plugin_id: UUID, job_name: str) -> PluginDetail:
    """Make a job due now."""
    return await edit.run_job(tx, plugin_id, job_name)


@route("POST", "/plugins/{pluginId}/skip-event", Who.BOARD)
async def skip_plugin_event(tx: Tx, plugin_id: UUID, body: model.SkippedEvent) -> PluginDetail:
    """Pass over its next event, which it may keep failing on."""
    return await edit.skip_event(tx, plugin_id, body.seq)


@route("GET", "/plugins/{pluginId}/log", Who.BOARD, role="admin")
async def plugin_log(db: Reader, plugin_id: UUID, query: model.PluginLogPage) -> list[model.PluginLogLine]:
    """The last lines of its log, oldest first."""
    return await log_store.latest(db, plugin_id, query.limit)


@route("DELETE", "/plugins/{pluginId}", Who.BOARD, role="instance_owner")
async def remove_plugin(tx: Tx, plugin_id: UUID) -> PluginDetail:
    """Remove it with its state and its log. The tasks and comments that it made stay."""
    return await edit.remove(tx, plugin_id)
