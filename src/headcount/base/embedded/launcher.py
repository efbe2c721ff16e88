"""Runs PostgreSQL's programs so that none outlives the server."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from headcount.base.embedded import binaries
from headcount.base.embedded.account import PRIVATE_GROUP, unprivileged_owner
from headcount.base.embedded.leftovers import PID_FILE
from headcount.base.embedded.log import LogReader
from headcount.base.errors import StartupError

SHUTDOWN_SECONDS = 30
_LAST_WORDS_SECONDS = 1
# The read returns when the server's end of the pipe closes, however it died. The watchdog then signals its own
# process group, whose number, unlike a remembered pid, cannot have passed to a stranger.
# PostgreSQL can hang if it is interrupted while it recovers from a crash, so after ten seconds it is told to quit.
_WATCHDOG = """trap '' INT QUIT; read -r word; kill -INT 0; [ "$word" ] && exit
n=0; while [ -e "$1" ] && [ $((n += 1)) -le 100 ]; do sleep 0.1; done; kill -QUIT 0"""
# No PG* variable may redirect the programs, and on macOS they do not start without a locale.
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}


@dataclass(frozen=True)
class Program:
    process: subprocess.Popen[bytes]
    output: LogReader

    def failure(self) -> StartupError:
        reason = self.output.reason() or f"it ended with status {self.process.returncode}"
        return StartupError(f"The embedded PostgreSQL could not start: {reason}.")


class Launcher:
    def __init__(self, log_file: Path, inherited_lock: int) -> None:
        self._log_file = log_file
        self._inherited_lock = inherited_lock
        self._as_root = os.geteuid() == 0
        if self._as_root and sys.platform != "linux":
            raise StartupError("The embedded PostgreSQL cannot run under root here; start as an ordinary user.")
        self._bin = binaries.runnable_by_anyone() if self._as_root else binaries.installed()

    def run(self, name: str, *arguments: str, cluster: Path, script: str = "") -> None:
        """Run a program to its end."""
        with self.start(name, *arguments, cluster=cluster, script=script) as program:
            if program.process.wait() != 0:
                raise program.failure()

    @contextmanager
    def start(self, name: str, *arguments: str, cluster: Path, script: str = "") -> Iterator[Program]:
        """Keep a program running on the data in `cluster` for the length of the block."""
        with _watched_process_group(cluster / PID_FILE) as process_group:
            process = subprocess.Popen(
                [self._bin / name, *arguments],
                # The child enters the folder before it gives up root. From then on /proc leads it there
                # without passing through the private folders above.
                cwd=cluster,
                env={**_ENVIRONMENT, "PGDATA": "/proc/self/cwd" if self._as_root else "."},
                user=unprivileged_owner(cluster) if self._as_root else None,
                group=PRIVATE_GROUP if self._as_root else None,
                extra_groups=[] if self._as_root else None,
                process_group=process_group,
                pass_fds=[self._inherited_lock],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            assert process.stdin is not None
            assert process.stderr is not None
            output = LogReader(process.stderr, self._log_file)
            output.start()
            try:
                with suppress(BrokenPipeError), process.stdin:  # if it has failed already, its output says why
                    process.stdin.write(script.encode())
                yield Program(process, output)
            finally:
                _stop(process)
                # Its last words would otherwise be written to a folder that the caller takes to be at rest.
                output.join(_LAST_WORDS_SECONDS)


@contextmanager
def _watched_process_group(pid_file: Path) -> Iterator[int]:
    """A process group that is interrupted when the server dies, and that the terminal's Ctrl-C does not reach."""
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "postgres-watchdog", pid_file],
        cwd="/",
        env={"PATH": os.defpath},
        process_group=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield watchdog.pid
    finally:
        watchdog.communicate(b"ended\n")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)  # disconnect the clients, write a checkpoint and exit
    try:
        process.wait(SHUTDOWN_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()  # what was committed is in the write-ahead log
        process.wait()
