"""Runs a program that keeps its usage in a file of its own, and adds that to its output as it happens."""

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Protocol

_LOOK_EVERY_SEC = 0.25
_MAX_LINE_BYTES = 64_000_000
# The supervisor signals the whole tree, but may have listed it just before the program started.
_PASS_ON_STOP_SEC = 1


class Tap(Protocol):
    def notice(self, line: bytes) -> None:
        """Each line of the program's output, after it has been passed on."""

    def look(self, *, is_last: bool) -> None:
        """Report what is new. Called often, and a last time when the program has ended."""


def relay(argv: list[str], tap: Tap, keep: Callable[[bytes], bool] = lambda _: True) -> NoReturn:
    """`keep` sees each line first, and says whether to pass it on."""
    stopped_at: list[float] = []
    signal.signal(signal.SIGTERM, lambda *_: stopped_at.append(time.monotonic()))
    try:
        program = subprocess.Popen(argv, stdout=subprocess.PIPE)
    except OSError as error:
        print(f"Cannot start {argv[0]}: {error.strerror}.", file=sys.stderr)
        sys.exit(127)
    assert program.stdout
    output = _Output(program.stdout.fileno(), tap, keep)
    while program.poll() is None:
        output.pass_on(_LOOK_EVERY_SEC)
        if output.is_closed:
            with suppress(subprocess.TimeoutExpired):
                program.wait(_LOOK_EVERY_SEC)
        tap.look(is_last=False)
        if stopped_at and time.monotonic() - stopped_at[0] > _PASS_ON_STOP_SEC:
            stopped_at.clear()
            program.terminate()
    # A child that it left behind may hold the pipe open, so its end is not waited for.
    for _ in range(64):
        output.pass_on(0)
    output.end_line()
    tap.look(is_last=True)
    if program.returncode < 0:
        with suppress(OSError):
            signal.signal(-program.returncode, signal.SIG_DFL)
        os.kill(os.getpid(), -program.returncode)
    sys.exit(program.returncode)


class _Output:
    """Whole lines only, so that a report never lands in the middle of one."""

    def __init__(self, pipe: int, tap: Tap, keep: Callable[[bytes], bool]) -> None:
        self.is_closed = False
        self._pipe, self._tap, self._keep = pipe, tap, keep
        self._unfinished = bytearray()
        self._selector = selectors.DefaultSelector()
        self._selector.register(pipe, selectors.EVENT_READ)

    def pass_on(self, patience: float) -> None:
        if self.is_closed or not self._selector.select(patience):
            return
        data = os.read(self._pipe, 65_536)
        self.is_closed = not data
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._unfinished += end
            self.end_line()
        self._unfinished += rest
        if len(self._unfinished) > _MAX_LINE_BYTES:
            self.end_line()

    def end_line(self) -> None:
        if line := bytes(self._unfinished):
            self._unfinished.clear()
            if self._keep(line):
                sys.stdout.buffer.write(line + b"\n")
                sys.stdout.buffer.flush()
                self._tap.notice(line)
