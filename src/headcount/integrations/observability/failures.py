"""An exception without its words, which may quote a secret, an address, a prompt or a row."""

import errno
import traceback
from dataclasses import dataclass

import asyncpg

_MAX_CHAIN = 10
_MAX_FRAMES = 100


@dataclass(frozen=True)
class Failure:
    type: str
    # What can be said safely: the system's or PostgreSQL's code, and names from our schema.
    code: str
    frames: traceback.StackSummary


def chain_of(error: BaseException) -> list[Failure]:
    """The first cause first, as Python prints them."""
    found: list[BaseException] = []
    waiting = [error]
    while waiting and len(found) < _MAX_CHAIN:
        each = waiting.pop()
        if not any(each is seen for seen in found):
            found.append(each)
            if cause := each.__cause__ or (None if each.__suppress_context__ else each.__context__):
                waiting.append(cause)
            if isinstance(each, BaseExceptionGroup):
                waiting += each.exceptions
    return [
        Failure(type(each).__name__, _code_of(each), traceback.extract_tb(each.__traceback__, -_MAX_FRAMES))
        for each in reversed(found)
    ]


def _code_of(error: BaseException) -> str:
    if isinstance(error, asyncpg.PostgresError):
        names = (getattr(error, name, None) for name in ("sqlstate", "table_name", "column_name", "constraint_name"))
        return " ".join(filter(None, names))
    return errno.errorcode.get(error.errno or 0, "") if isinstance(error, OSError) else ""


def as_traceback(error: BaseException) -> str:
    return "\n\nThat led to:\n\n".join(
        f"Traceback (most recent call last):\n{''.join(each.frames.format())}{each.type} {each.code}".rstrip()
        for each in chain_of(error)
    )
