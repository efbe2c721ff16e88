"""Calls that must wait for room under a budget take turns, so that small ones cannot starve a large one."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from uuid import UUID
from weakref import WeakValueDictionary

from headcount.base.database import Database
from headcount.domain.budgets import ceiling
from headcount.domain.budgets.ceiling import Call, Crowded, Granted, Line, Patience, Refused
from headcount.domain.budgets.settlement import room_made

# Nothing announces that another server's call has ended.
_LOOK_AGAIN_SEC = 0.1
# Half of the time after which the providers' libraries give up.
_WAIT_FOR_OWN_CALLS_SEC = 300


class Lines:
    """They only set the order. The database alone decides whether a call fits."""

    def __init__(self, database: Database, wait_sec: float) -> None:
        self._database = database
        self._wait_sec = wait_sec
        self._lines: WeakValueDictionary[Line, asyncio.Lock] = WeakValueDictionary()

    async def reserve(
        self, company_id: UUID, call: Call, is_pointless: Callable[[], Awaitable[bool]]
    ) -> Granted | Refused | None:
        """None if there was no point in waiting any longer."""
        clock, joined = asyncio.get_running_loop().time, None
        began = clock()
        with self._database.signals.listen(room_made(company_id)) as room:
            async with AsyncExitStack() as place:
                while True:
                    async with self._database.transaction(company_id) as tx:
                        patience = self._patience(clock() - began)
                        answer = await ceiling.reserve(tx, call, patience, () if joined else self._lines)
                    if not isinstance(answer, Crowded):
                        return answer
                    if answer.line == joined:
                        await room.wait(_LOOK_AGAIN_SEC)
                    else:
                        await place.aclose()
                        joined = answer.line
                        with suppress(TimeoutError):
                            async with asyncio.timeout_at(began + self._wait_sec):
                                await place.enter_async_context(self._lines.setdefault(joined, asyncio.Lock()))
                    if await is_pointless():
                        return None

    def _patience(self, waited: float) -> Patience:
        return "any" if waited < self._wait_sec else "own" if waited < _WAIT_FOR_OWN_CALLS_SEC else "none"
