import asyncio
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass

import psutil

from headcount.cli.main import main
from tests.support.waiting import until


@dataclass
class Result:
    code: int
    out: str
    err: str


class Cli:
    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        # What a command reads when its call gives no `stdin`.
        self.typed = ""

    async def run(self, *arguments, stdin=""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((stdin or self.typed).encode())))
        # In a thread, because the server under test lives on this event loop.
        return await asyncio.to_thread(_run_main, [str(each) for each in arguments])

    async def __call__(self, *arguments, stdin=""):
        """What a command that succeeds prints."""
        result = await self.run(*arguments, stdin=stdin)
        assert result.code == 0, result
        return result.out

    async def json(self, *arguments, stdin=""):
        return json.loads(await self(*arguments, "--json", stdin=stdin))

    async def refused(self, *arguments):
        """The message of a command that fails."""
        result = await self.run(*arguments)
        assert (result.code, result.out) == (1, ""), result
        return result.err

    def enter(self, run):
        """From now on, be called from inside an agent's run."""
        for name, value in run.env.items():
            if name.startswith("PAPERCLIP_"):
                self._monkeypatch.setenv(name, value)

    def leave(self):
        for name in [name for name in os.environ if name.startswith("PAPERCLIP_")]:
            self._monkeypatch.delenv(name)


def _run_main(arguments):
    code = 0
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            main(arguments)
        except SystemExit as ending:
            code = ending.code
    return Result(code, out.getvalue(), err.getvalue())


class Program:
    def __init__(self, arguments, env, files):
        self._out, self._err = files.with_suffix(".out"), files.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            # Buffered as a user's would be, so that output which is not flushed is not seen.
            env = {name: value for name, value in (os.environ | env).items() if name != "PYTHONUNBUFFERED"}
            command = [sys.executable, "-m", "headcount", *map(str, arguments)]
            self.process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    async def says(self, text):
        await until(lambda: text in self.out + self.err or self.process.poll() is not None, repr(text))
        assert text in self.out + self.err, self.out + self.err

    async def url(self):
        await self.says("/api/openapi.json")
        return re.search(r"running at (\S+)", self.out)[1]

    async def ended(self):
        await until(lambda: self.process.poll() is not None, "the program to end")
        return Result(self.process.returncode, self.out, self.err)

    async def press_ctrl_c(self):
        """A terminal signals the whole foreground process group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return await self.ended()

    async def kill(self):
        self.process.kill()
        await self.ended()

    def suspend(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


class Programs:
    def __init__(self, folder):
        self._folder = folder
        self._started = []

    def start(self, *arguments, **env):
        self._started.append(Program(arguments, env, self._folder / f"program-{len(self._started)}"))
        return self._started[-1]

    async def stop_all(self):
        for program in self._started:
            if program.process.poll() is None:
                program.resume()
                program.process.terminate()
                await program.ended()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
