"""One process of a plugin, and the talk with it. The other end is `headcount.plugin._process`."""

import asyncio
import codecs
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NoReturn

import msgspec
from msgspec import Struct

from headcount.domain.plugins.log_store import MAX_LINE_CHARS
from headcount.runtimes import environment
from headcount.runtimes.bridge.launch import library_paths, own_program
from headcount.runtimes.confinement import Confinement
from headcount.runtimes.supervisor.masking import Masker
from headcount.runtimes.supervisor.protocol import remove_folder

MAX_MESSAGE_BYTES = 1 << 20
PING_EVERY_SEC = 10.0
PING_TIMEOUT_SEC = 30.0

_LOG_CHUNK_BYTES = 1 << 16
# A plugin that prints faster than a chunk in this time waits for its own pipe, and costs the server no more.
_LOG_PAUSE_SEC = 0.1


class Down(Exception):
    """The process has ended, or must be ended. The message says why, in a sentence."""


class Failure(Struct):
    code: str
    message: str
    # With `retry_later`.
    seconds: float | None = None


class Message(Struct):
    id: int
    method: str | None = None
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: str | None = None
    error: Failure | None = None


class Process:
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdin
        assert child.stdout
        assert child.stderr
        self._child, self._stdin, self._stdout, self._stderr = child, child.stdin, child.stdout, child.stderr
        self._ids = count(1)
        self._awaited: dict[int, asyncio.Future[Message]] = {}

    async def ask(self, method: str, params: object, seconds: float, what: str) -> Message:
        """`listen` must be going. A thread cannot be stopped, so one that overruns costs the process."""
        number = next(self._ids)
        answer = self._awaited[number] = asyncio.Future[Message]()
        try:
            async with asyncio.timeout(seconds):
                await self._send({"id": number, "method": method, "params": params})
                return await answer
        except TimeoutError:
            raise Down(f"It took more than {seconds:g} s over {what}.") from None
        finally:
            del self._awaited[number]

    async def listen(self, serve: Callable[[str, bytes], Awaitable[dict[str, object]]]) -> NoReturn:
        """Its calls are served one at a time, so that it never holds more than one database connection."""
        while True:
            try:
                if not (line := await self._stdout.readline()).endswith(b"\n"):
                    raise Down(await self._ending())
                message = msgspec.json.decode(line, type=Message)
            except (ValueError, RecursionError, msgspec.DecodeError):
                raise Down("It sent a message that is malformed or too long.") from None
            if message.method is not None:
                await self._send({"id": message.id, **await serve(message.method, bytes(message.params))})
            elif (answer := self._awaited.get(message.id)) and not answer.done():
                answer.set_result(message)

    async def keep_pinging(self) -> NoReturn:
        while True:
            await asyncio.sleep(PING_EVERY_SEC)
            await self.ask("ping", {}, PING_TIMEOUT_SEC, "a ping")

    async def output(self, hidden: Iterable[str]) -> AsyncIterator[list[str]]:
        """What it prints, masked before it is cut into lines."""
        masker, decoder, rest = Masker(hidden), codecs.getincrementaldecoder("utf-8")("replace"), ""
        while chunk := await self._stderr.read(_LOG_CHUNK_BYTES):
            *lines, rest = (rest + masker.feed(decoder.decode(chunk))).split("\n")
            rest = rest[: MAX_LINE_CHARS + 1]
            if lines:
                yield lines
            await asyncio.sleep(_LOG_PAUSE_SEC)
        if rest := rest + masker.feed("", last=True):
            yield [rest]

    def kill(self) -> None:
        # macOS refuses to signal a group in which only the dead are left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)

    async def _send(self, message: object) -> None:
        # If it has gone, `listen` says how.
        with suppress(ConnectionError, RuntimeError):
            self._stdin.write(msgspec.json.encode(message) + b"\n")
            await self._stdin.drain()

    async def _ending(self) -> str:
        # Not `wait()`, which may also wait for a pipe that something it started still holds.
        for _ in range(100):
            if (code := self._child.returncode) is not None:
                number = -code if code < 0 else code - 128
                is_signal = number in signal.valid_signals()
                return f"It was ended by signal {number}." if is_signal else f"It exited with code {code}."
            await asyncio.sleep(0.02)
        return "It closed its connection to Headcount."


@asynccontextmanager
async def started(code: Path, work: Path, confinement: Confinement | None) -> AsyncIterator[Process]:
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    await asyncio.to_thread(remove_folder, scratch := work / "tmp")
    # The plugin may have put something else in its place, which is its own affair.
    with suppress(FileExistsError):
        scratch.mkdir()
    env = {name: value for name, value in environment.inherited().items() if name != "SSH_AUTH_SOCK"}
    env |= library_paths() | {"HOME": str(work), "TMPDIR": str(scratch)}
    cover = confinement.command([work], [code]) if confinement else []
    theirs, lifeline = os.pipe()
    try:
        try:
            child = await asyncio.create_subprocess_exec(
                *(*cover, *own_program("headcount.plugin._process"), str(theirs), str(work)),
                env=env,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                limit=MAX_MESSAGE_BYTES,
                pass_fds=[theirs],
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        process = Process(child)
        try:
            yield process
        finally:
            process.kill()
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), 2)
            # Or its pipes would stay open for as long as something that escaped the kill holds them.
            child._transport.close()  # type: ignore[attr-defined]
    finally:
        os.close(lifeline)
