"""Nudges. They only hurry a listener along: the tables are the truth, and listeners also poll."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

# A run was queued, stopped or ended, or a limit changed. The other topics are the ids of companies and tool calls.
RUNS = "runs"
# Something that the engine's rounds look for has happened.
ROUNDS = "rounds"
# Work is to be delivered, or a dev server is to start or stop.
WORKSPACES = "workspaces"
# A notification is ready to be sent.
NOTIFICATIONS = "notifications"
# A plugin is to start or stop.
PLUGINS = "plugins"
# A tool call is queued, or has left room for another.
TOOLS = "tools"
# With the ids, these concern every server. Any other topic is for one process.
SHARED = frozenset({RUNS, ROUNDS, WORKSPACES, NOTIFICATIONS, PLUGINS, TOOLS})

# A listener that falls further behind than this loses the oldest messages.
BACKLOG = 256


class Listener:
    def __init__(self) -> None:
        self._nudged = asyncio.Event()
        self._messages: deque[Any] = deque(maxlen=BACKLOG)

    def nudge(self, message: object = None) -> None:
        if message is not None:
            self._messages.append(message)
        self._nudged.set()

    async def wait(self, at_most_seconds: float) -> list[Any]:
        """Return once nudged since the last call, or after the time limit, with the messages that arrived."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most_seconds):
                await self._nudged.wait()
        self._nudged.clear()
        messages = list(self._messages)
        self._messages.clear()
        return messages


class Signals:
    def __init__(self) -> None:
        self._listeners: dict[Hashable, set[Listener]] = {}
        # Passes each one on to the other servers of the database.
        self.forward: Callable[[Hashable, object], None] | None = None

    def notify(self, topic: Hashable, message: object = None) -> None:
        self.notify_here(topic, message)
        if self.forward:
            self.forward(topic, message)

    def is_heard(self, topic: Hashable) -> bool:
        return topic in self._listeners

    def notify_here(self, topic: Hashable, message: object = None) -> None:
        for listener in self._listeners.get(topic, ()):
            listener.nudge(message)

    @contextmanager
    def listen(self, topic: Hashable) -> Iterator[Listener]:
        listener = Listener()
        listeners = self._listeners.setdefault(topic, set())
        listeners.add(listener)
        try:
            yield listener
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._listeners[topic]
