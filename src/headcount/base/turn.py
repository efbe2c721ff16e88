"""One writer's use of a transaction that it may share with those before and after it.

An ordinary statement sees all that the earlier writers did, and goes behind this writer's savepoint. A writer that
needs none leaves its deferred writes to go with those of the next. So a burst of comments is one statement.
"""

from collections.abc import Awaitable, Mapping
from typing import Any
from uuid import UUID

from headcount.base.deferred import Deferred


class Turn:
    """Its queries are those of a connection."""

    def __init__(self, connection: Any, left: Deferred, savepoint: str | None) -> None:
        """`left` is what earlier writers have left unwritten. The first writer needs no savepoint."""
        self.connection = connection
        self.deferred = Deferred()
        self._left, self._savepoint = left, savepoint
        # What it wrote for the others, from its first ordinary statement on.
        self._written_for_others: Deferred | None = None

    def fetch(self, sql: str, *args: object) -> Awaitable[Any]:
        return self._run(self.connection.fetch, sql, args)

    def fetchrow(self, sql: str, *args: object) -> Awaitable[Any]:
        return self._run(self.connection.fetchrow, sql, args)

    def fetchval(self, sql: str, *args: object) -> Awaitable[Any]:
        return self._run(self.connection.fetchval, sql, args)

    def execute(self, sql: str, *args: object) -> Awaitable[Any]:
        return self._run(self.connection.execute, sql, args)

    def is_up_to_date_on(self, subject: UUID | None) -> bool:
        return not self.deferred.subjects and subject not in self._left.subjects

    def times_deferred(self, sql: str) -> int:
        return self._left.count(sql) + self.deferred.count(sql)

    async def flush(self, last: Mapping[str, tuple[object, ...]] | None = None) -> Any:
        await self._catch_up()
        rows = await self.deferred.write(self.connection, last)
        self.deferred.clear()
        return rows

    async def end(self) -> None:
        if self._written_for_others is None:
            self._left.take_over(self.deferred)
        else:
            await self.flush()

    async def undo(self) -> None:
        if self._written_for_others is not None:
            await self.connection.execute(f"ROLLBACK TO {self._savepoint}")
            self._left.take_over(self._written_for_others)

    async def _run(self, method: Any, sql: str, args: tuple[object, ...]) -> Any:
        if self.deferred.subjects:
            await self.flush()
        elif self._written_for_others is None:
            await self._catch_up()
        return await method(sql, *args)

    async def _catch_up(self) -> None:
        if self._written_for_others is None:
            if self._savepoint:
                await self.connection.execute(f"SAVEPOINT {self._savepoint}")
            self._written_for_others = Deferred()
            self._written_for_others.take_over(self._left)
            await self._written_for_others.write(self.connection)
