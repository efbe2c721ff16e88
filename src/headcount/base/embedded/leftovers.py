"""Takes the database's files over from whatever an earlier server left behind.

Every PostgreSQL process inherits one lock, so getting it proves that they have all ended. A pid file proves nothing.
"""

import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from headcount.base.embedded.files import try_lock
from headcount.base.errors import StartupError

PID_FILE = "postmaster.pid"
SOCKET_PID_FILE = ".s.PGSQL.5432.lock"
PATIENCE_SECONDS = 60
# After this, a postmaster is told to quit without a checkpoint. What was committed is in the write-ahead log.
CLEAN_STOP_SECONDS = 3


def marker(cluster: Path) -> str:
    """The option that tells this cluster's postmaster from every other process."""
    folder = cluster.parent.stat()
    return f"--cluster_name=headcount-{folder.st_dev}-{folder.st_ino}"


def take_over(cluster: Path, inherited_lock: int) -> None:
    began = time.monotonic()
    while not try_lock(inherited_lock):
        if (waited := time.monotonic() - began) > PATIENCE_SECONDS:
            raise StartupError(f"An earlier PostgreSQL is still using {cluster}; stop it and start again.")
        _signal_postmaster(cluster, signal.SIGINT if waited < CLEAN_STOP_SECONDS else signal.SIGQUIT)
        time.sleep(0.01)
    # PostgreSQL would refuse to start if the number in one of these had since passed to another process.
    (cluster / PID_FILE).unlink(missing_ok=True)
    (cluster / SOCKET_PID_FILE).unlink(missing_ok=True)


def _signal_postmaster(cluster: Path, number: signal.Signals) -> None:
    """Its watchdog has usually interrupted it already, unless that was killed along with the server."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(int((cluster / PID_FILE).read_bytes().partition(b"\n")[0]))
        if marker(cluster) in process.cmdline():
            process.send_signal(number)
