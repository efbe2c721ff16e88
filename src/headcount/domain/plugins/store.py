from collections.abc import Mapping
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import asdict

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.activity.store import ANSWERS_PLUGIN
from headcount.domain.plugins.manifest import PluginManifest
from headcount.domain.plugins.model import FAILING_AFTER, Plugin, PluginDetail, PluginEvent

_PAUSED = """((SELECT status <> 'active' FROM companies WHERE id = p.company_id)
    OR (SELECT paused_at IS NOT NULL FROM instance))"""
SHOULD_RUN = f"(p.enabled AND p.lacking = '{{}}' AND NOT {_PAUSED})"
_FAILING = f"""(greatest(p.failures, p.event_failures, (SELECT max(failures) FROM plugin_jobs WHERE plugin_id = p.id))
    >= {FAILING_AFTER})"""
_TIME = """to_char({}, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')"""

_SELECT = f"""
    SELECT id, company_id, name, source, digest, manifest, granted, settings, lacking, enabled, running_since, failures,
        error, retry_at, event_cursor, event_failures, event_error, event_retry_at, created_at, updated_at,
        CASE WHEN NOT enabled THEN 'stopped' WHEN lacking <> '{{}}' THEN 'needs_settings' WHEN {_PAUSED} THEN 'paused'
            WHEN {_FAILING} THEN 'failing' WHEN running_since IS NOT NULL THEN 'running'
            WHEN failures > 0 THEN 'restarting' ELSE 'starting' END AS status,
        (SELECT coalesce(json_agg(json_build_object('name', j.name, 'cron', cron, 'timezone', timezone,
            'nextRunAt', {_TIME.format("next_run_at")}, 'lastRunAt', {_TIME.format("last_run_at")},
            'failures', j.failures, 'error', j.error) ORDER BY j.name), '[]')
        FROM plugin_jobs j WHERE plugin_id = p.id) AS jobs
    FROM plugins p WHERE company_id = $1"""


def _plugin(**row: Any) -> Plugin:
    row["manifest"] = msgspec.convert(row["manifest"], PluginManifest)
    return Plugin(**row)


async def get(db: Reader, plugin_id: UUID) -> Plugin:
    if plugin := await db.load(_plugin, f"{_SELECT} AND id = $2", db.company_id, plugin_id):
        return plugin
    raise NotFound(f"There is no plugin {plugin_id}.")


async def detail(db: Reader, plugin_id: UUID) -> PluginDetail:
    plugin = await get(db, plugin_id)
    waiting = await events_after(db, plugin, plugin.event_cursor, 1000)
    return PluginDetail(**asdict(plugin), events_waiting=len(waiting), next_event=waiting[0] if waiting else None)


async def named(db: Reader, name: str) -> Plugin | None:
    return await db.load(_plugin, f"{_SELECT} AND name = $2", db.company_id, name)


async def list_all(db: Reader, page: Page) -> list[Plugin]:
    return await db.load_all(
        _plugin, f"{_SELECT} ORDER BY name LIMIT $2 OFFSET $3", db.company_id, page.limit, page.offset
    )


async def count(db: Reader) -> int:
    return int(await db.value("SELECT count(*) FROM plugins WHERE company_id = $1", db.company_id))


async def events_after(db: Reader, plugin: Plugin, cursor: int, limit: int) -> list[PluginEvent]:
    """Never its own doings, nor one plugin's answer to another, so plugins cannot keep each other going."""
    if not (patterns := [each.replace("_", r"\_").replace("*", "%") for each in plugin.manifest.events]):
        return []
    sql = f"""
        SELECT seq, action FROM activity WHERE company_id = $1 AND seq > $2 AND action LIKE ANY($3)
            AND actor_id <> 'plugin:' || $4 AND NOT details ? '{ANSWERS_PLUGIN}' ORDER BY seq LIMIT $5"""
    return await db.load_all(PluginEvent, sql, db.company_id, cursor, patterns, plugin.name, limit)


async def warnings(db: Reader) -> list[str]:
    """Only ids, since health is public."""
    sql = f"SELECT id FROM plugins p WHERE {SHOULD_RUN} AND {_FAILING} ORDER BY created_at LIMIT 20"
    return [f"The plugin {each} keeps failing. Its page and its log have the cause." for each in await db.column(sql)]


async def names_of_agents(db: Reader, name: str) -> list[str]:
    sql = """
        SELECT name FROM agents WHERE company_id = $1 AND standing <> 'terminated' AND adapter_type = 'plugin'
            AND adapter_config ->> 'plugin' = $2 ORDER BY seq LIMIT 5"""
    return await db.column(sql, db.company_id, name)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("plugins", {**values, "updated_at": tx.now})


async def update(tx: Tx, plugin_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("plugins", plugin_id, values)


async def start_afresh(tx: Tx, plugin_id: UUID) -> None:
    """Its process is replaced, and no earlier failure holds it back."""
    sql = """
        UPDATE plugins SET revision = revision + 1, running_since = NULL, failures = 0, error = NULL, retry_at = NULL,
            event_retry_at = NULL WHERE id = $1"""
    await tx.execute(sql, plugin_id)


async def move_cursor(tx: Tx, plugin_id: UUID, seq: int) -> None:
    sql = """
        UPDATE plugins SET event_cursor = $2, event_failures = 0, event_error = NULL, event_retry_at = NULL
        WHERE id = $1 AND event_cursor < $2"""
    await tx.execute(sql, plugin_id, seq)


async def delete(tx: Tx, plugin_id: UUID) -> None:
    await tx.execute("DELETE FROM plugins WHERE id = $1", plugin_id)
