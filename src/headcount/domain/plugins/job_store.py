from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from headcount.base.database import Tx
from headcount.domain.plugins.manifest import PluginSchedule
from headcount.domain.routines.schedule import next_slot


async def replace_all(tx: Tx, plugin_id: UUID, jobs: Mapping[str, PluginSchedule]) -> None:
    """A job whose schedule is the same keeps its next run, even one that is overdue."""
    await tx.execute("DELETE FROM plugin_jobs WHERE plugin_id = $1 AND name <> ALL($2)", plugin_id, list(jobs))
    sql = """
        INSERT INTO plugin_jobs AS j (company_id, plugin_id, name, cron, timezone, next_run_at)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (plugin_id, name) DO UPDATE
        SET cron = $4, timezone = $5, next_run_at = $6 WHERE (j.cron, j.timezone) <> ($4, $5)"""
    for name, job in jobs.items():
        first = next_slot(job.cron, job.timezone, tx.now)
        await tx.execute(sql, tx.company_id, plugin_id, name, job.cron, job.timezone, first)


async def take_due(tx: Tx, plugin_id: UUID) -> str | None:
    """Its slot is spent before it runs, so it never fires twice. Slots that were missed count as this one."""
    sql = """
        SELECT name, cron, timezone FROM plugin_jobs WHERE plugin_id = $1 AND next_run_at <= $2
        ORDER BY next_run_at, name LIMIT 1"""
    if (job := await tx.row(sql, plugin_id, tx.now)) is None:
        return None
    sql = "UPDATE plugin_jobs SET next_run_at = $3, last_run_at = $4 WHERE plugin_id = $1 AND name = $2"
    await tx.execute(sql, plugin_id, job["name"], next_slot(job["cron"], job["timezone"], tx.now), tx.now)
    return str(job["name"])


async def set_next(tx: Tx, plugin_id: UUID, name: str, moment: datetime) -> None:
    await tx.execute(
        "UPDATE plugin_jobs SET next_run_at = $3 WHERE plugin_id = $1 AND name = $2", plugin_id, name, moment
    )


async def note_end(tx: Tx, plugin_id: UUID, name: str, error: str | None) -> int:
    """Gives its failures in a row."""
    sql = """
        UPDATE plugin_jobs SET error = $3, failures = CASE WHEN $3::text IS NULL THEN 0 ELSE failures + 1 END
        WHERE plugin_id = $1 AND name = $2 RETURNING failures"""
    return int(await tx.value(sql, plugin_id, name, error) or 0)
