"""Starts a program under bubblewrap, and learns of it all that a parent would."""

import marshal
import os
import signal
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress

from . import first_process
from .first_process import CHANNEL, NUMBER_BYTES
from .protocol import Launch
from .tree import MARK_VARIABLE

_START_SEC = 60
_CREDENTIALS = struct.Struct("iII")


class ConfinementError(ValueError):
    """Bubblewrap failed. The program was not started, confined or otherwise."""


class Confined:
    def __init__(self) -> None:
        self.channel, self._far_end = socket.socketpair()
        self.channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)

    def start(self, argv: list[str], launch: Launch, ends: Iterable[int], stderr: int, signals: Iterable[int]) -> int:
        """Returns the program's pid. `ends` become its standard streams, and `stderr` reads the last of them."""
        env = {os.fsencode(name): os.fsencode(value) for name, value in launch.env.items()}
        order = marshal.dumps(([os.fsencode(each) for each in argv], env, os.fsencode(launch.cwd)))
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
        with self._far_end:
            bwrap = os.posix_spawn(
                launch.confined_by[0],
                [*launch.confined_by, sys.executable, "-I", "-S", first_process.__file__],
                # Not the run's environment, whose LD_PRELOAD would act before the cover is on.
                {**os.environ, MARK_VARIABLE: launch.env[MARK_VARIABLE]},
                file_actions=[*actions, (os.POSIX_SPAWN_DUP2, self._far_end.fileno(), CHANNEL)],
                setpgroup=0,
                setsigdef=signals,
                # Stopping a run signals its whole tree, and bubblewrap has to outlast the program.
                setsigmask=[signal.SIGTERM],
            )
        try:
            pid, error = self._hand_over(order)
        except (OSError, IndexError):
            with suppress(ProcessLookupError):
                os.killpg(bwrap, signal.SIGKILL)
            raise ConfinementError(f"it could not be confined ({_said_on(stderr)})") from None
        if error:
            os.waitpid(bwrap, 0)
            raise OSError(error, os.strerror(error))
        self.channel.setblocking(False)
        return pid

    def status(self) -> int | None:
        """The exit code, or the signal's number negated. None while the program runs."""
        try:
            told = self.channel.recv(NUMBER_BYTES)
        except BlockingIOError:
            return None
        # When process 1 dies, the kernel kills the rest.
        return int.from_bytes(told, "big", signed=True) if told else -signal.SIGKILL

    def _hand_over(self, order: bytes) -> tuple[int, int]:
        self.channel.settimeout(_START_SEC)
        self.channel.sendall(order)
        self.channel.shutdown(socket.SHUT_WR)
        sent, notes, _, _ = self.channel.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
        if not sent or not (error := self.channel.recv(NUMBER_BYTES)):
            raise ConnectionResetError
        return _CREDENTIALS.unpack(notes[0][2])[0], int.from_bytes(error, "big")


def _said_on(pipe: int) -> str:
    os.set_blocking(pipe, False)
    with suppress(BlockingIOError):
        return os.read(pipe, 4096).decode(errors="replace").strip()[-300:]
    return "bubblewrap gave no reason"
