"""Putting statements together, with every value still a parameter."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from headcount.base.http.shapes import Page

_PARAMETER = re.compile(r"\$(\d+)")
_ROW = re.compile(r"VALUES\s+(\((?:[^()]|\([^()]*\))*\))")


@cache
def insert_into(table: str, *columns: str) -> str:
    placeholders = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"


def settings(columns: Iterable[str], *, first: int) -> str:
    return ", ".join(f"{column} = ${number}" for number, column in enumerate(columns, start=first))


def update_by_id(table: str, *columns: str) -> str:
    """The id is $1."""
    return f"UPDATE {table} SET {settings(columns, first=2)} WHERE id = $1"


@cache
def as_one(*writes: str) -> str:
    """One statement for several that have no WITH. Their parameters are numbered on, and the last gives the result."""
    *others, last = _numbered_on(writes)
    steps = ", ".join(f"step_{number} AS ({sql})" for number, sql in enumerate(others))
    return f"WITH {steps} {last}" if others else last


@cache
def for_rows(write: str, count: int) -> str:
    """A statement whose parameters are all in one row of VALUES, for so many rows in their order."""
    head, row, tail = _ROW.split(write)
    return f"{head}VALUES {', '.join(_numbered_on([row] * count))}{tail}"


def _numbered_on(texts: Iterable[str]) -> Iterator[str]:
    offset = 0
    for text in texts:
        pieces = _PARAMETER.split(text)
        numbers = [int(number) + offset for number in pieces[1::2]]
        pieces[1::2] = [f"${number}" for number in numbers]
        offset = max(numbers, default=offset)
        yield "".join(pieces)


class Conditions:
    """Those of a query that depend on the request."""

    def __init__(self, *args: object) -> None:
        """`args` are the parameters that the query's fixed text already numbers."""
        self.args = list(args)
        self._conditions: list[str] = []

    def param(self, value: object) -> str:
        self.args.append(value)
        return f"${len(self.args)}"

    def add(self, condition: str) -> None:
        self._conditions.append(condition)

    def given(self, condition: str, value: object) -> None:
        """Add the condition, with `{0}` standing for the value, unless the value is None."""
        if value is not None:
            self.add(condition.format(self.param(value)))

    def page(self, page: Page) -> str:
        return f"LIMIT {self.param(page.limit)} OFFSET {self.param(page.offset)}"

    def __str__(self) -> str:
        return " AND ".join(self._conditions) or "true"
