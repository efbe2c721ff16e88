"""Tells the planner of a table that has grown several times over.

Autovacuum looks once a minute. Until then, a plan that was made for a handful of rows reads all of a company's rows to
find one, and each write of a burst is slower than the last.
"""

import asyncio
import logging
from typing import Self

from headcount.base.pool import Pool

log = logging.getLogger(__name__)

WRITES_BETWEEN_LOOKS = 100

# Every connection plans anew afterwards, so a table of under 16 pages is left alone.
_GROWN = """
    SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'
        AND pg_relation_size(oid) / current_setting('block_size')::bigint >= 4 * greatest(relpages, 4)::bigint"""


class Statistics:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._writes = 0
        self._looking: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._looking:
            self._looking.cancel()
            await asyncio.wait([self._looking])

    def note_write(self) -> None:
        self._writes += 1
        if self._writes >= WRITES_BETWEEN_LOOKS and (self._looking is None or self._looking.done()):
            self._writes, self._looking = 0, asyncio.create_task(self._look())

    async def _look(self) -> None:
        try:
            if grown := await self._pool.fetchval(_GROWN):
                await self._pool.fetch(f"ANALYZE (SKIP_LOCKED) {grown}")
        except Exception as error:
            log.debug("Statistics are left to autovacuum: %s", error)
