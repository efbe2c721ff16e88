"""Which server runs a plugin, what it has to do next, and how that went."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.domain.plugins.store import SHOULD_RUN


@dataclass(frozen=True)
class Post:
    id: UUID
    company_id: UUID
    should_run: bool
    host_id: UUID | None
    # Of that host's lease.
    renewals: int | None
    lease_sec: float | None


@dataclass(frozen=True)
class Duty:
    # Differs once its process must be replaced: the plugin was changed, or a secret that it is bound to was.
    edition: str
    failures: int
    event_cursor: int
    has_tool_calls: bool
    # Seconds, which are not above zero once the time has come.
    running_for: float | None
    start_in: float
    event_in: float
    job_in: float | None


async def posts(db: Reader) -> list[Post]:
    sql = f"""
        SELECT p.id, p.company_id, {SHOULD_RUN} AS should_run, p.host_id, h.renewals, h.lease_sec
        FROM plugins p LEFT JOIN hosts h ON h.id = p.host_id"""
    return await db.load_all(Post, sql)


async def claim(tx: Tx, post: Post, host_id: UUID) -> bool:
    """Only if whoever held it still does, and has given no sign of life since."""
    sql = """
        UPDATE plugins p SET host_id = $2, running_since = NULL WHERE id = $1 AND host_id IS NOT DISTINCT FROM $3
            AND (host_id = $2 OR (SELECT renewals FROM hosts WHERE id = p.host_id) IS NOT DISTINCT FROM $4)
        RETURNING true"""
    return bool(await tx.value(sql, post.id, host_id, post.host_id, post.renewals))


async def release(tx: Tx, plugin_id: UUID, host_id: UUID) -> bool:
    sql = "UPDATE plugins SET host_id = NULL, running_since = NULL WHERE id = $1 AND host_id = $2 RETURNING true"
    return bool(await tx.value(sql, plugin_id, host_id))


def _until(moment: str) -> str:
    return f"extract(epoch FROM {moment} - $3::timestamptz)::float8"


async def duty(db: Reader, plugin_id: UUID, host_id: UUID) -> Duty | None:
    """None unless this host is to run it."""
    sql = f"""
        SELECT concat(revision, ' ', (SELECT string_agg(concat(s.id, s.status, s.latest_version), ' ' ORDER BY s.id)
                FROM plugin_bindings b JOIN secrets s ON s.id = b.secret_id WHERE b.target_id = p.id)) AS edition,
            failures, event_cursor, -{_until("running_since")} AS running_for,
            EXISTS (SELECT FROM plugin_tool_calls WHERE plugin_id = p.id AND status = 'waiting' AND expires_at > $3)
                AS has_tool_calls,
            coalesce({_until("retry_at")}, 0) AS start_in, coalesce({_until("event_retry_at")}, 0) AS event_in,
            (SELECT {_until("min(next_run_at)")} FROM plugin_jobs WHERE plugin_id = p.id) AS job_in
        FROM plugins p WHERE id = $1 AND host_id = $2 AND {SHOULD_RUN}"""
    return await db.load(Duty, sql, plugin_id, host_id, db.now)


async def note_running(tx: Tx, plugin_id: UUID) -> None:
    await tx.execute("UPDATE plugins SET running_since = $2, retry_at = NULL WHERE id = $1", plugin_id, tx.now)


async def note_steady(tx: Tx, plugin_id: UUID) -> None:
    await tx.execute("UPDATE plugins SET failures = 0, error = NULL WHERE id = $1", plugin_id)


async def note_down(tx: Tx, plugin_id: UUID, failures: int, error: str, retry_at: datetime) -> None:
    sql = "UPDATE plugins SET running_since = NULL, failures = $2, error = $3, retry_at = $4 WHERE id = $1"
    await tx.execute(sql, plugin_id, failures, error, retry_at)


async def put_event_off(tx: Tx, plugin_id: UUID, failures: int, error: str | None, retry_at: datetime) -> None:
    sql = "UPDATE plugins SET event_failures = $2, event_error = $3, event_retry_at = $4 WHERE id = $1"
    await tx.execute(sql, plugin_id, failures, error, retry_at)
