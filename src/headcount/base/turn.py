"""One writer's use of a transaction that it may share with those before and after it.

An ordinary statement sees all that the earlier writers did, and goes behind this writer's savepoint. A writer that
needs none leaves its deferred writes to go with those of the next. So a burst of comments is one statement.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from asyncpg import Record

from headcount.base.deferred import Deferred


@dataclass
class Shared:
    """What the writers of one transaction have in common."""

    connection: Any
    # The subjects of those who are next.
    upcoming: Callable[[], list[UUID]]
    # What they have left unwritten.
    left: Deferred = field(default_factory=Deferred)
    # Rows that were read for them, by query and subject. These hold until the next ordinary statement.
    read_ahead: dict[tuple[str, UUID], Record] = field(default_factory=dict)


class Turn:
    """Its queries are those of a connection."""

    def __init__(self, shared: Shared, savepoint: str | None) -> None:
        """The first writer needs no savepoint."""
        self.connection = shared.connection
        self.deferred = Deferred()
        self._shared, self._left, self._savepoint = shared, shared.left, savepoint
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

    async def read_ahead(self, sql: str, company_id: UUID, subject: UUID) -> Record | None:
        if self._written_for_others is not None or not self.is_up_to_date_on(subject):
            return None
        rows = self._shared.read_ahead
        if (sql, subject) not in rows and (others := self._shared.upcoming()):
            found = await self.connection.fetch(sql, company_id, [subject, *others])
            rows.update({(sql, row["id"]): row for row in found})
        return rows.pop((sql, subject), None)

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
            self._shared.read_ahead.clear()
            self._written_for_others = Deferred()
            self._written_for_others.take_over(self._left)
            await self._written_for_others.write(self.connection)
