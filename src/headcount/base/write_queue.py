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
from itertools import islice
from typing import Any, Literal
from uuid import UUID

import asyncpg

from headcount.base.deferred import FEW_ROWS
from headcount.base.pool import Pool
from headcount.base.turn import Shared, Turn

# No further writer joins after either, so that the first gets its answer and other servers get the lock.
MOST_WRITERS = 8
LONGEST_SEC = 0.025
# Answering takes the processor, and so does whatever the callers send next. While others wait for their turns, answers
# are kept until the next commit goes to the disk, when the processor is free, but no longer than this.
_ANSWER_WITHIN_SEC = 0.003

_Ending = Literal["done", "failed", "cancelled"]


class _Ticket:
    def __init__(self, shares: bool, subject: UUID | None) -> None:
        loop = asyncio.get_running_loop()
        self.shares, self.subject = shares, subject
        self.turn: asyncio.Future[Turn] = loop.create_future()
        self.ending: asyncio.Future[_Ending] = loop.create_future()
        self.commit: asyncio.Future[None] = loop.create_future()


class WriteQueue:
    """Those who wait hold no connection, so a busy company takes only one."""

    def __init__(self, pool: Pool, lock_key: int) -> None:
        self._pool = pool
        self._begin = f"BEGIN; SELECT pg_advisory_xact_lock({lock_key})"
        self._waiting: deque[_Ticket] = deque()
        self._serving: asyncio.Task[None] | None = None
        self._awaits_lock = False
        # Those who have not been told yet.
        self._committed: list[_Ticket] = []
        self._answer_timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def turn(self, *, shares: bool, subject: UUID | None) -> AsyncIterator[Turn]:
        """It holds the lock. What was done in it is committed when the block has ended."""
        self._waiting.append(ticket := _Ticket(shares, subject))
        if self._serving is None:
            self._serving = asyncio.create_task(self._serve())
        try:
            yield await ticket.turn
        except Exception:
            ticket.ending.set_result("failed")
            await ticket.commit
            raise
        except BaseException:
            self._withdraw(ticket)
            raise
        ticket.ending.set_result("done")
        await ticket.commit

    def _withdraw(self, ticket: _Ticket) -> None:
        ticket.commit.cancel()
        if not ticket.ending.done():
            ticket.ending.set_result("cancelled")
        with suppress(ValueError):
            self._waiting.remove(ticket)
        if self._serving and self._awaits_lock and not self._waiting:
            self._serving.cancel()
            self._serving, self._awaits_lock = None, False

    async def _serve(self) -> None:
        while self._waiting:
            served: list[_Ticket] = []
            try:
                await self._one_transaction(served)
            except Exception as error:
                # If it could not even begin, the others would only wait as long for the same answer.
                if not served:
                    served, self._waiting, self._awaits_lock = list(self._waiting), deque(), False
                _fail(served, error)
            else:
                self._answer()
                self._committed = served
                if self._waiting:
                    self._answer_timer = asyncio.get_running_loop().call_later(_ANSWER_WITHIN_SEC, self._answer)
        self._answer()
        self._serving = None

    def _answer(self) -> None:
        if self._answer_timer:
            self._answer_timer.cancel()
        for ticket in self._committed:
            if not ticket.commit.done():
                ticket.commit.set_result(None)
        self._committed, self._answer_timer = [], None

    async def _one_transaction(self, served: list[_Ticket]) -> None:
        self._awaits_lock = True
        async with self._pool.acquire() as connection:
            try:
                await connection.execute(self._begin)
                self._awaits_lock = False
                await self._give_turns(connection, served)
            except asyncpg.InterfaceError as error:
                if connection.is_closed():
                    raise ConnectionError("The database connection was lost") from error
                raise

    async def _give_turns(self, connection: Any, served: list[_Ticket]) -> None:
        deadline, shared = time.monotonic() + LONGEST_SEC, Shared(connection, self._upcoming)
        if (first := await self._give(Turn(shared, None), served)) == "cancelled":
            # A statement may be under way, so there is no quicker way to roll back.
            connection.terminate()
            return
        if first == "failed":
            await connection.execute("ROLLBACK")
            return
        while served[0].shares and self._next_shares() and len(served) < MOST_WRITERS:
            if shared.left.is_full or time.monotonic() >= deadline:
                break
            turn = Turn(shared, f"turn_{len(served)}")
            if await self._give(turn, served) != "done":
                await turn.undo()
        self._answer()
        await shared.left.write(connection)
        # PostgreSQL answers so if a writer caught an error and went on, which must not pass for the others' success.
        if await connection.execute("COMMIT") == "ROLLBACK":
            raise RuntimeError("A statement failed, and its transaction was rolled back")

    def _upcoming(self) -> list[UUID]:
        return [ticket.subject for ticket in islice(self._waiting, FEW_ROWS - 1) if ticket.subject]

    def _next_shares(self) -> bool:
        return bool(self._waiting) and self._waiting[0].shares

    async def _give(self, turn: Turn, served: list[_Ticket]) -> _Ending:
        served.append(ticket := self._waiting.popleft())
        if not ticket.turn.done():
            ticket.turn.set_result(turn)
        return await asyncio.shield(ticket.ending)


def _fail(tickets: Iterable[_Ticket], error: Exception) -> None:
    for ticket in tickets:
        if not ticket.turn.done():
            ticket.turn.set_exception(error)
            ticket.commit.set_result(None)
        elif not ticket.commit.done():
            ticket.commit.set_exception(error)
