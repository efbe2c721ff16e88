"""From a query's row to the type whose fields its columns name."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, TypeVar

from asyncpg import Record

T = TypeVar("T")

_BUILDERS: dict[tuple[object, tuple[str, ...]], Callable[[Record], Any]] = {}


def builder(shape: Callable[..., T], columns: tuple[str, ...]) -> Callable[[Record], T]:
    """By position where it can be: matching fifty names takes longer than the database takes to send the row."""
    if not isinstance(shape, type):
        return lambda row: shape(**row)
    if (shape, columns) not in _BUILDERS:
        _BUILDERS[shape, columns] = _builder(shape, columns)
    return _BUILDERS[shape, columns]


def _builder(shape: Any, columns: tuple[str, ...]) -> Callable[[Record], Any]:
    positional = getattr(shape, "__match_args__", ())[: len(columns)]
    if len(columns) < 2 or sorted(positional) != sorted(columns):
        return lambda row: shape(**row)
    in_order = itemgetter(*map(columns.index, positional))
    return lambda row: shape(*in_order(row))
