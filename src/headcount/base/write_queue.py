"""Gives a company's writers their turns, and lets those that wait together share one commit.

A commit waits for the disk, under the company's lock. So when a writer is done and another is waiting, the next goes on
in the same transaction, behind a savepoint. One that fails undoes only its own work. None hears its result, not even a
refusal, before the commit.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, Literal

import asyncpg

from headcount.base.pool import Pool

# No further writer joins after either, so that the first gets its answer and other servers get the lock.
MOST_WRITERS = 5
LONGEST_SEC = 0.025

_Ending = Literal["done", "failed", "cancelled"]


class _Turn:
    def __init__(self, shares: bool) -> None:
        loop = asyncio.get_running_loop()
        self.shares = shares
        self.connection: asyncio.Future[Any] = loop.create_future()
        self.ending: asyncio.Future[_Ending] = loop.create_future()
        self.commit: asyncio.Future[None] = loop.create_future()


class WriteQueue:
    """Those who wait hold no connection, so a busy company takes only one."""

    def __init__(self, pool: Pool, lock_key: int) -> None:
        self._pool = pool
        self._begin = f"BEGIN; SELECT pg_advisory_xact_lock({lock_key})"
        self._waiting: deque[_Turn] = deque()
        self._serving: asyncio.Task[None] | None = None
        self._awaits_lock = False

    @asynccontextmanager
    async def turn(self, *, shares: bool) -> AsyncIterator[Any]:
        """A connection that holds the lock. What was done on it is committed when the block has ended."""
        self._waiting.append(turn := _Turn(shares))
        if self._serving is None:
            self._serving = asyncio.create_task(self._serve())
        try:
            yield await turn.connection
        except Exception:
            turn.ending.set_result("failed")
            await turn.commit
            raise
        except BaseException:
            self._withdraw(turn)
            raise
        turn.ending.set_result("done")
        await turn.commit

    def _withdraw(self, turn: _Turn) -> None:
        turn.commit.cancel()
        if not turn.ending.done():
            turn.ending.set_result("cancelled")
        with suppress(ValueError):
            self._waiting.remove(turn)
        if self._serving and self._awaits_lock and not self._waiting:
            self._serving.cancel()
            self._serving, self._awaits_lock = None, False

    async def _serve(self) -> None:
        while self._waiting:
            served: list[_Turn] = []
            try:
                await self._one_transaction(served)
            except Exception as error:
                # If it could not even begin, the others would only wait as long for the same answer.
                if not served:
                    served, self._waiting, self._awaits_lock = list(self._waiting), deque(), False
                _fail(served, error)
            else:
                for turn in served:
                    if not turn.commit.done():
                        turn.commit.set_result(None)
        self._serving = None

    async def _one_transaction(self, served: list[_Turn]) -> None:
        self._awaits_lock = True
        async with self._pool.acquire() as connection:
            await _command(connection, self._begin)
            self._awaits_lock = False
            await self._give_turns(connection, served)

    async def _give_turns(self, connection: Any, served: list[_Turn]) -> None:
        deadline, savepoint = time.monotonic() + LONGEST_SEC, "SAVEPOINT turn"
        if (first := await self._give_turn(connection, served)) == "cancelled":
            # A statement may be under way, so there is no quicker way to roll back.
            connection.terminate()
            return
        if first == "failed":
            await _command(connection, "ROLLBACK")
            return
        while served[0].shares and self._next_shares() and len(served) < MOST_WRITERS and time.monotonic() < deadline:
            await _command(connection, savepoint)
            savepoint = "RELEASE turn; SAVEPOINT turn"
            if self._next_shares() and await self._give_turn(connection, served) != "done":
                await _command(connection, "ROLLBACK TO turn")
        # PostgreSQL answers so if a writer caught an error and went on, which must not pass for the others' success.
        if await _command(connection, "COMMIT") == "ROLLBACK":
            raise RuntimeError("A statement failed, and its transaction was rolled back")

    def _next_shares(self) -> bool:
        return bool(self._waiting) and self._waiting[0].shares

    async def _give_turn(self, connection: Any, served: list[_Turn]) -> _Ending:
        served.append(turn := self._waiting.popleft())
        if not turn.connection.done():
            turn.connection.set_result(connection)
        return await asyncio.shield(turn.ending)


def _fail(turns: Iterable[_Turn], error: Exception) -> None:
    for turn in turns:
        if not turn.connection.done():
            turn.connection.set_exception(error)
            turn.commit.set_result(None)
        elif not turn.commit.done():
            turn.commit.set_exception(error)


async def _command(connection: Any, sql: str) -> str:
    try:
        return str(await connection.execute(sql))
    except asyncpg.InterfaceError as error:
        raise ConnectionError("The database connection was lost") from error
