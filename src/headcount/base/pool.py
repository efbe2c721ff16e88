"""A pool of connections that would rather wait a moment than use one more.

A few busy connections answer sooner than many, whose processes push each other out of the processor's caches. asyncpg's
own pool cannot hold back like that, and starts a task for each connection that it takes back.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

import asyncpg

# Whoever has waited this long is behind something slow, and gets a further connection.
PATIENCE_SEC = 0.025
IDLE_SEC = 30.0


class Pool:
    """It opens connections only when asked for one, and so does not keep reconnecting through an outage."""

    def __init__(self, connect: Callable[[], Awaitable[Any]], *, usual: int, most: int) -> None:
        self._connect, self._usual, self._most = connect, usual, most
        self._places_taken = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        # With when each was given back, the latest last.
        self._idle: list[tuple[Any, float]] = []
        # Those that may be used again.
        self._current: set[Any] = set()
        self._tidying: asyncio.TimerHandle | None = None
        self._emptied: asyncio.Event | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Waits for those that are in use."""
        self._emptied = asyncio.Event()
        if self._places_taken:
            await self._emptied.wait()
        self.expire_connections()
        if self._tidying:
            self._tidying.cancel()

    def acquire(self) -> "_Loan":
        return _Loan(self)

    async def fetch(self, sql: str, *args: object) -> Any:
        async with _Loan(self) as connection:
            return await connection.fetch(sql, *args)

    async def fetchrow(self, sql: str, *args: object) -> Any:
        async with _Loan(self) as connection:
            return await connection.fetchrow(sql, *args)

    async def fetchval(self, sql: str, *args: object) -> Any:
        async with _Loan(self) as connection:
            return await connection.fetchval(sql, *args)

    def expire_connections(self) -> None:
        """One that is in use is closed when it comes back."""
        self._current.clear()
        while self._idle:
            self._close(self._idle.pop()[0])

    async def take(self) -> Any:
        if self._emptied:
            raise ConnectionError("The server is stopping")
        if self._places_taken < self._usual:
            self._places_taken += 1
        else:
            await self._wait_for_a_place()
        try:
            while self._idle:
                if not (connection := self._idle.pop()[0]).is_closed():
                    return connection
                self._close(connection)
            self._current.add(connection := await self._connect())
        except BaseException:
            self._leave()
            raise
        return connection

    def give_back(self, connection: Any, *, was_interrupted: bool) -> None:
        if (
            was_interrupted
            or connection not in self._current
            or connection.is_closed()
            or connection.is_in_transaction()
        ):
            self._close(connection)
        else:
            self._idle.append((connection, time.monotonic()))
            self._tidying = self._tidying or asyncio.get_running_loop().call_later(IDLE_SEC / 10, self._tidy)
        self._leave()

    async def _wait_for_a_place(self) -> None:
        loop = asyncio.get_running_loop()
        self._waiting.append(place := loop.create_future())
        timer = loop.call_later(PATIENCE_SEC, self._add_a_place)
        try:
            await place
        except BaseException:
            if place.done() and not place.cancelled():
                self._leave()
            raise
        finally:
            timer.cancel()

    def _add_a_place(self) -> None:
        if self._places_taken < self._most and self._pass_on():
            self._places_taken += 1

    def _leave(self) -> None:
        if not self._pass_on():
            self._places_taken -= 1
            if self._emptied and not self._places_taken:
                self._emptied.set()

    def _pass_on(self) -> bool:
        while self._waiting:
            if not (place := self._waiting.popleft()).done():
                place.set_result(None)
                return True
        return False

    def _tidy(self) -> None:
        while self._idle and self._idle[0][1] < time.monotonic() - IDLE_SEC:
            self._close(self._idle.pop(0)[0])
        self._tidying = asyncio.get_running_loop().call_later(IDLE_SEC / 10, self._tidy) if self._idle else None

    def _close(self, connection: Any) -> None:
        self._current.discard(connection)
        with suppress(asyncpg.InterfaceError):
            connection.terminate()


class _Loan:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def __aenter__(self) -> Any:
        self._connection = await self._pool.take()
        return self._connection

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        # After a cancellation a statement may still be under way.
        self._pool.give_back(self._connection, was_interrupted=not isinstance(error, Exception | None))
