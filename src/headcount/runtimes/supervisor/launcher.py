"""Starts runs under supervisors, through a warm parent process."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Self

from headcount.runtimes.confinement import Confinement, HiddenFolder
from headcount.runtimes.supervisor.address import run_mark, socket_address
from headcount.runtimes.supervisor.follower import end_by_force
from headcount.runtimes.supervisor.protocol import SOCKET, Launch
from headcount.runtimes.supervisor.tree import MARK_VARIABLE

_BOOTSTRAP = "import sys; sys.path.append(sys.argv[1]); from supervisor.parent import main; main()"
_FORK_SEC = 20
_ANSWER_SEC = 300


class LaunchError(Exception):
    """The program was not started."""


class Launcher:
    """One per server. Leaving its context ends the warm parent; the runs it started go on.

    With a `lease_file`, they go on only while something touches it at least every `lease_sec`.
    Once it has a `confinement`, all that it starts is confined.
    """

    def __init__(self, lease_file: Path | None = None, lease_sec: float = 60) -> None:
        self._lease_file = str(lease_file.absolute()) if lease_file else ""
        self._lease_sec = lease_sec
        self.confinement: Confinement | None = None
        self._parent: _WarmParent | None = None
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        self._parent = _WarmParent()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._discard_parent()

    async def launch(self, run_dir: Path, launch: Launch) -> int:
        """Start the program and return its pid. `launch.argv[0]` is a path. A folder serves one launch."""
        env = {**launch.env, MARK_VARIABLE: run_mark(run_dir)}
        launch = launch._replace(env=env, lease_file=self._lease_file, lease_sec=self._lease_sec)
        if self.confinement:
            try:
                shown = map(Path, launch.visible), map(Path, launch.readable)
                command = self.confinement.for_launch(run_dir.absolute(), Path(launch.cwd), *shown)
            except HiddenFolder as error:
                raise LaunchError(str(error)) from error
            launch = launch._replace(confined_by=tuple(command))
        order = json.dumps([str(run_dir.absolute()), launch]).encode() + b"\n"
        loop = asyncio.get_running_loop()
        try:
            with await self._new_supervisor(run_dir) as channel:
                async with asyncio.timeout(_ANSWER_SEC):
                    await loop.sock_sendall(channel, order)
                    reply = b""
                    while part := await loop.sock_recv(channel, 65_536):
                        reply += part
        except TimeoutError:
            await asyncio.to_thread(end_by_force, run_dir)
            raise LaunchError("The program did not start in time. Check that its disk answers.") from None
        except OSError as error:
            raise LaunchError(f"Cannot start the run's supervisor: {error.strerror or error}.") from error
        answer = json.loads(reply) if reply else "The run's supervisor ended at once. Check that the disk has room."
        if not isinstance(answer, int):
            raise LaunchError(answer)
        return answer

    async def _new_supervisor(self, run_dir: Path) -> socket.socket:
        async with self._turn:
            try:
                return await self._fork(run_dir)
            except (ConnectionError, TimeoutError):
                # The parent was dead or stuck. Anything it forked has no order, so it cannot run the program twice.
                (run_dir / SOCKET).unlink()
                return await self._fork(run_dir)

    async def _fork(self, run_dir: Path) -> socket.socket:
        channel, far_end = socket.socketpair()
        try:
            with far_end, socket.socket(socket.AF_UNIX) as listener:
                # Listening before the fork leaves no moment in which a run that will start looks lost.
                with socket_address(run_dir) as address:
                    listener.bind(address)
                listener.listen()
                await self._hand_over(listener, far_end)
        except BaseException:
            channel.close()
            raise
        channel.setblocking(False)
        return channel

    async def _hand_over(self, listener: socket.socket, channel: socket.socket) -> None:
        parent = self._parent = self._parent or _WarmParent()
        try:
            socket.send_fds(parent.socket, [b"."], [listener.fileno(), channel.fileno()])
            async with asyncio.timeout(_FORK_SEC):
                if not await asyncio.get_running_loop().sock_recv(parent.socket, 1):
                    raise ConnectionResetError("its parent process ended")
        except BaseException:
            # After a cancellation too, or this request's answer would be taken for the next one's.
            self._discard_parent()
            raise

    def _discard_parent(self) -> None:
        if self._parent:
            self._parent.close()
            self._parent = None


class _WarmParent:
    def __init__(self) -> None:
        self.socket, far_end = socket.socketpair()
        self.socket.setblocking(False)
        # It shares no terminal or open file with the server, and of the environment only what Python may need to load.
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOTSTRAP, Path(__file__).absolute().parents[1]],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")},
                start_new_session=True,
            )

    def close(self) -> None:
        self.socket.close()
        self._process.kill()
        self._process.wait()
