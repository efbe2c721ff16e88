"""A real Temporal server, and real `headcount worker` processes."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.conda import conda_program
from tests.support.waiting import until

POOL = "far"
IN_POOL = {"pool": POOL}


class Temporal:
    """It keeps nothing on disk, so a kill loses every workflow."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"

    def start(self):
        program = conda_program("temporalio-cli", "temporal")
        command = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(self.port)]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            self.kill()


class Worker:
    @classmethod
    async def create(cls, board, programs, folder, name, url, *options, **env):
        worker = cls()
        made = await board.post("/instance/workers", name=name, pool=POOL)
        worker.id, worker.token, worker.home = made["id"], made["token"], folder / f"home of {name}"
        worker.board, worker.programs, worker.env = board, programs, env
        worker.options = ("--pool", POOL, "--url", url, "--home", worker.home, "--confine", "off", *options)
        return worker

    def launch(self, *options):
        return self.programs.start("worker", *self.options, *options, HEADCOUNT_WORKER_TOKEN=self.token, **self.env)

    async def start(self):
        async def is_online():
            return (await self.record())["status"] == "online"

        self.program = self.launch()
        await self.program.says("takes the runs of the pool")
        await until(is_online, "the worker to be online")
        return self

    async def record(self):
        return next(each for each in await self.board.get("/instance/workers") if each["id"] == self.id)

    def has(self, run):
        return run.env["TMPDIR"].startswith(f"{self.home}/")
