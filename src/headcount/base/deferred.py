"""Writes that give no result, kept back so that several go to the database as one statement."""

from collections.abc import Mapping
from itertools import chain
from typing import Any
from uuid import UUID

from headcount.base.sql import as_one, for_rows

# Each number of rows up to this is a statement of its own, to be planned.
FEW_ROWS = 4


class Deferred:
    """None of them sees another, and no two may change the same row."""

    def __init__(self) -> None:
        self._rows: dict[str, list[tuple[object, ...]]] = {}
        # The ids of whatever a query would read wrongly until they are written.
        self.subjects: set[UUID] = set()

    @property
    def is_full(self) -> bool:
        """The rows about subjects must fit in the one statement that goes first, since the others point to them."""
        return len(self.subjects) >= FEW_ROWS

    def add(self, sql: str, args: tuple[object, ...], subject: UUID | None) -> None:
        self._rows.setdefault(sql, []).append(args)
        if subject:
            self.subjects.add(subject)

    def count(self, sql: str) -> int:
        return len(self._rows.get(sql, ()))

    def take_over(self, other: "Deferred") -> None:
        """The other's come after these, and it is left empty."""
        for sql, rows in other._rows.items():
            self._rows.setdefault(sql, []).extend(rows)
        self.subjects |= other.subjects
        other.clear()

    def clear(self) -> None:
        self._rows, self.subjects = {}, set()

    async def write(self, connection: Any, last: Mapping[str, tuple[object, ...]] | None = None) -> Any:
        """Gives the rows of `last`, which goes with them. They are still here afterwards, in case of a rollback."""
        together: dict[str, tuple[object, ...]] = {}
        many = {}
        for sql, rows in self._rows.items():
            if len(rows) == 1:
                together[sql] = rows[0]
            elif len(rows) <= FEW_ROWS and "VALUES" in sql:
                together[for_rows(sql, len(rows))] = tuple(chain(*rows))
            else:
                many[sql] = rows
        together |= last or {}
        result = await connection.fetch(as_one(*together), *chain(*together.values())) if together else []
        # Last, since they may point to those.
        for sql, rows in many.items():
            await connection.executemany(sql, rows)
        return result
