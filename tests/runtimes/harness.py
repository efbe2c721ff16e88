"""Starts real runs and watches them as the engine does."""

import asyncio
import sys
import textwrap
from contextlib import aclosing
from itertools import count
from pathlib import Path

import msgspec
import psutil

from headcount.runtimes.contract import Invocation, Outcome, Output, SessionChanged
from headcount.runtimes.registry import ADAPTERS


class Events(list):
    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    def text(self, stream="stdout"):
        return "".join(output.chunk for output in self.of(Output) if output.stream == stream)

    @property
    def outcome(self):
        assert self.of(Outcome) == [self[-1]]
        return self[-1]

    @property
    def session(self):
        return self.of(SessionChanged)[-1].session


class Run:
    def __init__(self, adapter, folder, pid=None):
        self.adapter = adapter
        self.folder = folder
        self.pid = pid

    async def until(self, condition):
        """The events from the start, up to the batch after which `condition` holds."""
        events = Events()
        async with aclosing(self.adapter.follow(self.folder)) as batches:
            async for batch in batches:
                events += batch
                if condition(events):
                    return events
        raise AssertionError(f"The run ended first: {events[-3:]}")

    async def finish(self):
        return Events([event async for batch in self.adapter.follow(self.folder) for event in batch])

    async def printed_pids(self, expected):
        events = await self.until(lambda events: events.text().count("\n") >= expected)
        return [psutil.Process(int(pid)) for pid in events.text().split()]

    async def cancel(self):
        await self.adapter.cancel(self.folder)
        return await self.finish()


class Runner:
    def __init__(self, root: Path, launcher):
        self.root = root
        self.launcher = launcher
        self.runs = []
        self._numbers = count(1)

    def new_folder(self):
        folder = self.root / "runs" / str(next(self._numbers))
        folder.mkdir(parents=True)
        return folder

    async def start(self, adapter_name, config, **given):
        adapter = ADAPTERS[adapter_name]
        given = {"run_dir": self.new_folder(), "agent_dir": self.root / "agent", "env": {}, "prompt": "Go."} | given
        invocation = Invocation(config=msgspec.convert(config, adapter.config_type), **given)
        started = await adapter.invoke(invocation, self.launcher)
        self.runs.append(Run(adapter, invocation.run_dir, started.pid))
        return self.runs[-1]

    async def script(self, source, config=None, **given):
        return await self.start("process", python(source) | (config or {}), **given)


def python(source):
    return {"command": sys.executable, "args": ["-I", "-S", "-u", "-c", textwrap.dedent(source)]}


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def eventually(condition):
    while not condition():  # noqa: ASYNC110 (the condition is outside this process)
        await asyncio.sleep(0.01)
