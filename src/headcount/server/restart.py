"""Restarting in place: the server executes itself again, and its port and its home never fall free meanwhile."""

import asyncio
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from headcount import __version__
from headcount.base.database import Reader
from headcount.base.errors import Conflict
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Reply, Timestamp
from headcount.base.settings import Settings
from headcount.server.dispatch import Exchange

route = Router("Server")

# The topic on which whoever runs this server hears that it should restart.
RESTART = "restart"

_VARIABLE = "HEADCOUNT_HANDOVER"
_LOAD_SEC = 60


class ServerProcess(Reply):
    version: str
    # A restart changes it.
    started_at: Timestamp
    live_runs: int


@route("GET", "/instance/server", Who.BOARD)
async def get_server(db: Reader, settings: Settings) -> ServerProcess:
    """The server that answers, and how many runs are live on its machine."""
    sql = "SELECT started_at, (SELECT count(*) FROM runs WHERE live AND host_id = $1) FROM hosts WHERE id = $1"
    ((started_at, live_runs),) = await db.rows(sql, settings.home.host_id())
    return ServerProcess(__version__, started_at, live_runs)


@route("POST", "/instance/server/restart", Who.BOARD, status=202)
async def restart_server(db: Reader, settings: Settings, exchange: Exchange) -> ServerProcess:
    """Start this server again with the code that is installed now. Runs and dev servers carry on."""
    await _check_that_the_code_loads()
    leaving = await get_server(db, settings)
    exchange.services.database.signals.notify(RESTART, leaving)
    return leaving


async def _check_that_the_code_loads() -> None:
    """A broken upgrade must not take down a server that works."""
    trial = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", "import headcount.cli.main, headcount.cli.hosting, headcount.server.serve"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        async with asyncio.timeout(_LOAD_SEC):
            _, said = await trial.communicate()
    except TimeoutError:
        said = b"It took too long."
    finally:
        with suppress(ProcessLookupError):
            trial.kill()
    if trial.returncode != 0:
        cause = said.decode(errors="replace").strip().rpartition("\n")[2][:500]
        raise Conflict(f"The installed code does not load, so the server was left running. {cause}", code="cannot_load")


@dataclass(frozen=True)
class Handover:
    """The descriptors that one server leaves to the next."""

    listener: int
    home_lock: int

    @classmethod
    def received(cls) -> "Handover | None":
        """None unless this process is a restart. Only the first call gets it, and no child process does."""
        pid, *descriptors = os.environ.pop(_VARIABLE, "none").split()
        if pid != str(os.getpid()):
            return None
        for descriptor in descriptors:
            os.set_inheritable(int(descriptor), False)
        return cls(*map(int, descriptors))

    def copy(self) -> "Handover":
        """One that stays open when this server has closed its own."""
        return Handover(os.dup(self.listener), os.dup(self.home_lock))

    def execute(self) -> NoReturn:
        """Become the same command again: same process, terminal, arguments and environment."""
        for descriptor in (self.listener, self.home_lock):
            os.set_inheritable(descriptor, True)
        env = os.environ | {_VARIABLE: f"{os.getpid()} {self.listener} {self.home_lock}"}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], env)
