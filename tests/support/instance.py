"""A real `headcount up`, to be restarted, frozen and killed."""

from contextlib import asynccontextmanager

import httpx
import psutil

from headcount.base.home import Home
from tests.cli.harness import Programs
from tests.support.api import Api


class Instance:
    def __init__(self, folder, *options, **env):
        self.programs = Programs(folder)
        self.home = Home(folder / "a real home")
        self.port = 0
        # Puppets give their pids, which mean nothing outside a confined run. A later option overrides this one.
        self._options = ("--confine", "off", *options)
        self._env = {"DATABASE_URL": ""} | env

    async def start(self):
        """On the same port as before, which the runs that it left know."""
        arguments = ("--home", self.home.path, "--port", self.port, "--no-open", *self._options)
        self.server = self.programs.start("up", *arguments, **self._env)
        self.url = await self.server.url()
        self.port = int(self.url.rpartition(":")[2])

    async def restart(self):
        return await self.programs.start("restart", "--home", self.home.path).ended()

    def postmaster(self):
        """None while there is none."""
        return next((each for each in psutil.Process(self.server.process.pid).children() if _is_postgres(each)), None)

    @asynccontextmanager
    async def running(self):
        try:
            await self.start()
            # No connection is kept, since the server at the other end will not last.
            limits = httpx.Limits(max_keepalive_connections=0)
            async with httpx.AsyncClient(base_url=self.url, limits=limits, trust_env=False, timeout=60) as http:
                self.board = Api(http, self.home.owner_token())
                yield self
        finally:
            await self.programs.stop_all()


def _is_postgres(process):
    try:
        return process.name() == "postgres" and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
