"""What every background loop does alike: keep going, show its pulse, and let no one row stop the rest."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from asyncpg import Record

from headcount.base.database import DATABASE_AWAY, Database, Reader, Tx
from headcount.base.observing import Subject, about
from headcount.base.pulse import Pulse

log = logging.getLogger(__name__)

# A row is left alone for this long, and twice as long after each further failure, up to 32 times as long.
FIRST_REST = timedelta(seconds=10)
# It counts as mended when it has not failed again this long after its rest.
_MENDED_AFTER = timedelta(minutes=2)


async def keep_making_passes(
    database: Database,
    name: str,
    topic: str,
    seconds: float,
    make_pass: Callable[[], Awaitable[None]],
    stop: asyncio.Event,
) -> None:
    """One at once, one after each nudge, and one at least every so many seconds. To stop it, also nudge it."""
    pulse = database.pulses[name] = Pulse()
    with database.signals.listen(topic) as listener:
        while not stop.is_set():
            pulse.busy_since = database.clock()
            try:
                await make_pass()
                pulse.failures_in_a_row = 0
            except DATABASE_AWAY as error:
                log.warning("The database is away: %s", error)
            except Exception:
                pulse.failures_in_a_row += 1
                log.exception("A pass of the %s failed", name)
            pulse.busy_since = None
            pulse.passes += 1
            await listener.wait(seconds)


async def for_each(
    database: Database,
    task: str,
    rows: Sequence[Record | tuple[UUID, UUID]],
    change: Callable[[Tx, UUID], Awaitable[object]],
) -> None:
    """Each row starts with an id and a company's, and gets its own transaction."""
    resting = await set_aside_from(database.reader(), task) if rows else set()
    for row_id, company_id, *_ in (row for row in rows if row[0] not in resting):
        with about(Subject(company_id=company_id)):
            try:
                async with database.transaction(company_id) as tx:
                    await change(tx, row_id)
            except DATABASE_AWAY:
                raise
            except Exception as error:
                await set_aside(database, task, row_id, error, company_id)


async def set_aside(
    database: Database, task: str, row_id: UUID, error: Exception, company_id: UUID | None = None
) -> None:
    """`task` reads like `admit run`. It is no fault if the row's company was deleted meanwhile."""
    with suppress(*DATABASE_AWAY):
        if company_id and not await database.reader().value("SELECT true FROM companies WHERE id = $1", company_id):
            return
    log.error("Could not %s %s", task, row_id, exc_info=error, extra={"facts": {"task": task}})
    sql = """
        INSERT INTO set_aside AS s (id, task, error, failures, retry_at) VALUES ($1, $2, $3, 1, $4::timestamptz + $5)
        ON CONFLICT (id, task) DO UPDATE SET error = $3, failures = s.failures + 1,
            retry_at = $4::timestamptz + $5 * 2 ^ least(s.failures, 5)"""
    with suppress(*DATABASE_AWAY):
        async with database.transaction(None) as tx:
            await tx.execute("DELETE FROM set_aside WHERE retry_at < $1", tx.now - _MENDED_AFTER)
            # Only its type, since health is public and the words may quote anything.
            await tx.execute(sql, row_id, task, type(error).__name__, tx.now, FIRST_REST)


async def set_aside_from(db: Reader, task: str) -> set[UUID]:
    return set(await db.column("SELECT id FROM set_aside WHERE task = $1 AND retry_at > $2", task, db.now))


async def complaints(db: Reader) -> list[str]:
    sql = "SELECT task, id, error, failures FROM set_aside WHERE retry_at > $1 ORDER BY retry_at DESC LIMIT 20"
    return [
        f"Could not {task} {row_id} ({error}, {failures} so far). It is set aside, and the server's log has the cause."
        for task, row_id, error, failures in await db.rows(sql, db.now - _MENDED_AFTER)
    ]
