"""The real API, engine and database, one step at a time, with scripted processes and a server that can crash."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from uuid import UUID

import httpx

from headcount.base.database import Database
from headcount.domain.identity.store import set_owner_token
from headcount.domain.identity.tokens import token_hash
from headcount.engine.loop import Engine
from headcount.engine.rounds import Rounds
from headcount.engine.store import Host
from headcount.engine.workplace import Workplace
from headcount.integrations.gateway.endpoint import GatewayEndpoint
from headcount.runtimes.contract import Adapter, AdapterConfig, Capabilities, Outcome, Started
from headcount.server.app import create_app
from headcount.server.cookie import SessionCookie
from headcount.server.dispatch import Services
from tests.support.api import Api


class Crash(BaseException):
    """The server's process is gone. Nothing of ours catches this."""


class FragileDatabase(Database):
    """Fails at a chosen transaction: `before` it, `after` its commit, or by an `outage` that rolls it back."""

    fuse = None

    @asynccontextmanager
    async def transaction(self, *arguments, **options):
        how = None
        if self.fuse:
            count, planned = self.fuse
            self.fuse, how = ((count - 1, planned), None) if count else (None, planned)
        if how == "before":
            raise Crash
        async with super().transaction(*arguments, **options) as tx:
            yield tx
            if how == "outage":
                await tx.flush()
                raise ConnectionError("The database went away")
        if how == "after":
            raise Crash


@dataclass
class Process:
    """An agent's program. Like a real one, it and its output outlive the server."""

    env: dict
    output: list = field(default_factory=list)
    told_to_stop: bool = False
    exited: bool = False
    # What its follower waits on.
    more: asyncio.Future | None = None

    def __getattr__(self, name):
        return self.env.get(f"PAPERCLIP_{name.upper()}")


class ScriptedAdapter(Adapter):
    name = label = "scripted"
    capabilities = Capabilities()
    config_type = AdapterConfig

    def __init__(self):
        self.processes = {}
        self.on_start = None
        self.waiting = {}

    async def invoke(self, invocation, launcher):
        assert invocation.run_dir.name not in self.processes, "A run was started twice"
        process = self.processes[invocation.run_dir.name] = Process(dict(invocation.env))
        self.on_start(process)
        return Started("scripted")

    async def follow(self, run_dir):
        process, done = self.processes.get(run_dir.name), 0
        if process is None:
            yield [Outcome(status="failed", error_code="process_lost", error="It never started.")]
        while process and not (process.exited and done == len(process.output)):
            if done == len(process.output):
                process.more = asyncio.get_running_loop().create_future()
                self.waiting[run_dir.name].set()
                await process.more
            else:
                done += 1
                yield [process.output[done - 1]]

    async def cancel(self, run_dir):
        if process := self.processes.get(run_dir.name):
            process.told_to_stop = True

    async def test_runtime(self, config):
        raise NotImplementedError


class SteppedEngine(Engine):
    """Starts its followers one at a time, so that a seed decides all that happens."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.unstarted = []

    def _follow(self, *arguments):
        self.unstarted.append(arguments)

    def start_next(self):
        arguments, before = self.unstarted.pop(0), set(self._followers)
        super()._follow(*arguments)
        (task,) = self._followers - before
        return str(arguments[1]), task


class Machine:
    def __init__(self, database, settings, adapter):
        self.database, self.settings, self.adapter = database, settings, adapter
        self.host = Host.of(settings)
        self.crashes = 0
        self._followers = {}
        self._boot()

    def _boot(self):
        self._engine = SteppedEngine(Workplace(self.database, self.settings, "http://localhost", None), self.host, 0)
        self._rounds = Rounds(self.database, self.settings)

    @asynccontextmanager
    async def board(self):
        token = self.settings.home.owner_token()
        async with self.database.transaction(None) as tx:
            await set_owner_token(tx, self.host.id, token_hash(token))
        services = Services(self.database, self.settings, SessionCookie.of_instance(self.host.id), None)
        app = create_app(services, GatewayEndpoint(self.database, self.settings, self.host.id))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
            try:
                yield Api(http, token)
            finally:
                await self._end_followers()

    async def crash(self):
        self.crashes += 1
        await self._end_followers()
        self._boot()

    async def _end_followers(self):
        for task in self._followers.values():
            task.cancel()
        await asyncio.gather(*self._followers.values(), return_exceptions=True)
        self._followers = {}

    async def engine_pass(self):
        try:
            await self._engine._make_pass()
        finally:
            # In a real server they would have started at once, whatever became of the rest of the pass.
            while self._engine.unstarted:
                run_id, task = self._engine.start_next()
                self._followers[run_id] = task
                await self._until_read(run_id)
        # Lets each follower that was told to stop its process do so.
        for _ in range(3):
            await asyncio.sleep(0)

    async def make_rounds(self):
        await self._rounds.make()

    async def emit(self, process, event):
        process.output.append(event)
        process.exited = isinstance(event, Outcome)
        if process.run_id in self._followers:
            process.more.set_result(None)
            await self._until_read(process.run_id)

    async def _until_read(self, run_id):
        task = self._followers[run_id]
        self.adapter.waiting[run_id] = asyncio.Event()
        waiting = asyncio.create_task(self.adapter.waiting[run_id].wait())
        await asyncio.wait([task, waiting], return_when=asyncio.FIRST_COMPLETED)
        waiting.cancel()
        if task.done():
            del self._followers[run_id]
            task.result()

    def reader(self, company_id=None):
        return self.database.reader(company_id and UUID(company_id))
