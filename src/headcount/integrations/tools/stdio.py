"""MCP over a program's stdin and stdout. The SDK's own transport has no limit on a line, and leaves children behind."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
import msgspec
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from headcount.base.settings import Settings
from headcount.domain.tools.credentials import Connection
from headcount.integrations.tools import guardian
from headcount.integrations.tools.trouble import MAX_MESSAGE_BYTES, TOO_LARGE, Trouble
from headcount.runtimes import environment
from headcount.runtimes.confinement import in_force

_KEPT_STDERR_BYTES = 64_000
_STOP_SEC = guardian.GRACE_SEC + 4


@asynccontextmanager
async def streams(connection: Connection, settings: Settings, trouble: Trouble) -> AsyncIterator[tuple[Any, Any]]:
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        async with _program(connection, settings, trouble) as process:
            assert process.stdout and process.stdin  # noqa: PT018
            pumps = [
                asyncio.create_task(_read(process.stdout, to_client, trouble)),
                asyncio.create_task(_write(from_client, process.stdin)),
            ]
            try:
                yield incoming, outgoing
            finally:
                for pump in pumps:
                    pump.cancel()


@asynccontextmanager
async def _program(
    connection: Connection, settings: Settings, trouble: Trouble
) -> AsyncIterator[asyncio.subprocess.Process]:
    # In the home, where no confined run can read or plant a file.
    (folders := settings.home.path / "tools").mkdir(mode=0o700, exist_ok=True)
    theirs, ours = os.pipe()
    with (
        os.fdopen(theirs, "rb") as their_end,
        os.fdopen(ours, "wb") as lifeline,
        TemporaryDirectory(dir=folders, ignore_cleanup_errors=True) as folder,
    ):
        cover = confinement.command([Path(folder)]) if (confinement := in_force()) else []
        process = await asyncio.create_subprocess_exec(
            *cover,
            *(sys.executable, "-I", "-m", guardian.__name__, str(theirs)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env={},
            pass_fds=[theirs],
            start_new_session=True,
            limit=MAX_MESSAGE_BYTES,
        )
        their_end.close()
        assert process.stdin and process.stderr  # noqa: PT018
        complaints = asyncio.create_task(_keep_start(process.stderr, trouble.stderr))
        pipe, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, lifeline)
        try:
            argv = [connection.server.command, *connection.server.args]
            env = environment.inherited() | {"TMPDIR": folder} | connection.values
            pipe.write(msgspec.json.encode({"argv": argv, "env": env, "cwd": folder}) + b"\n")
            yield process
        finally:
            process.stdin.close()
            pipe.close()
            with anyio.move_on_after(_STOP_SEC, shield=True):
                # The last to hold stderr is the guardian, which leaves when all else has.
                await complaints
            complaints.cancel()
            # It also closes the pipes, which unread output would keep open. There is no public way.
            process._transport.close()  # type: ignore[attr-defined]


async def _read(
    stdout: asyncio.StreamReader, to_client: MemoryObjectSendStream[SessionMessage | Exception], trouble: Trouble
) -> None:
    with to_client, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        try:
            while line := await stdout.readline():
                # Many servers print a banner or a log line here.
                with suppress(ValueError):
                    message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                    await to_client.send(SessionMessage(message))
                await asyncio.sleep(0)
            trouble.cause = "Its program exited."
        except ValueError:
            trouble.cause = TOO_LARGE


async def _write(from_client: MemoryObjectReceiveStream[SessionMessage], stdin: asyncio.StreamWriter) -> None:
    with suppress(anyio.ClosedResourceError):
        async for each in from_client:
            # The reader notices a program that has gone.
            with suppress(OSError, RuntimeError):
                stdin.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
                await stdin.drain()


async def _keep_start(stderr: asyncio.StreamReader, kept: bytearray) -> None:
    while chunk := await stderr.read(_KEPT_STDERR_BYTES):
        kept += chunk[: _KEPT_STDERR_BYTES - len(kept)]
