"""The embedded database, from an empty folder to a URL that accepts connections."""

import logging
import os
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from headcount.base.embedded.address import short_path
from headcount.base.embedded.cluster import NAME, ensure_cluster
from headcount.base.embedded.files import opened, try_lock
from headcount.base.embedded.launcher import Launcher, Program
from headcount.base.embedded.leftovers import PID_FILE, marker, take_over
from headcount.base.errors import StartupError

log = logging.getLogger(__name__)

# Before it is started again. The pause doubles for as long as it keeps dying sooner than it would count as steady.
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 5.0
_STEADY_SECONDS = 5

DEFAULT_SETTINGS = {
    # Only a socket, among the data, where no other user can reach it.
    "listen_addresses": "",
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    "dynamic_shared_memory_type": "mmap",  # likewise among the data, not in /dev/shm
    # Small when idle: a modest cache, and no processes for features that we do not use.
    "max_connections": "120",
    "shared_buffers": "32MB",
    "io_method": "sync",
    "max_logical_replication_workers": "0",
    "max_parallel_workers_per_gather": "0",
    "min_wal_size": "32MB",
    "max_wal_size": "256MB",
    # A query whose server was killed gives up, instead of keeping the next server waiting.
    "client_connection_check_interval": "1s",
    # A statement's error goes only to its client, because the message can quote a value.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_parameter_max_length": "0",
    "log_checkpoints": "off",
}


class EmbeddedPostgres:
    """Runs PostgreSQL on the data in `directory` for the length of a `with` block, and again if it dies."""

    url: str
    """For the superuser. It holds the password, and is good only until the block ends."""
    pid: int

    def __init__(self, directory: Path, settings: Mapping[str, str] | None = None) -> None:
        self._directory = directory.absolute()
        self._cluster = self._directory / "cluster"
        self._options = [f"--{name}={value}" for name, value in {**DEFAULT_SETTINGS, **(settings or {})}.items()]
        # What lasts as long as one postmaster, and the lock on replacing it.
        self._life = ExitStack()
        self._turn = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                self._start(stack)
            except OSError as error:
                raise StartupError(f"The embedded PostgreSQL could not start in {self._directory}: {error}.") from error
            self._running = stack.pop_all()
        threading.Thread(target=self._keep_running, name="postgres-keeper", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        with self._turn:
            self._running.close()

    def _start(self, stack: ExitStack) -> None:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not try_lock(stack.enter_context(opened(self._directory))):
            raise StartupError(f"Another server is already using the database in {self._directory}.")
        stack.enter_context(self._life)
        password = self._start_postmaster(create=True)
        host = stack.enter_context(short_path(self._cluster))
        # Port and TLS are spelled out so that the PG* variables meant for another database do not apply.
        self.url = f"postgresql://{NAME}:{password}@/{NAME}?host={quote(str(host))}&port=5432&sslmode=disable"

    def _start_postmaster(self, *, create: bool) -> str:
        """Gives the password, with `create`."""
        cluster, life = self._cluster, self._life
        # Opened afresh each time: through the descriptor that they inherited, the lock would look free of them.
        inherited_lock = life.enter_context(opened(self._directory / "postgres.lock", os.O_RDWR | os.O_CREAT))
        take_over(cluster, inherited_lock)
        launcher = Launcher(self._directory / "postgres.log", inherited_lock)
        password = ensure_cluster(cluster, launcher, self._options) if create else ""
        postmaster = life.enter_context(launcher.start("postgres", marker(cluster), *self._options, cluster=cluster))
        _wait_until_ready(postmaster, cluster)
        self._postmaster, self.pid = postmaster.process, postmaster.process.pid
        return password

    def _keep_running(self) -> None:
        """PostgreSQL recovers by itself from the death of any of its processes but the postmaster."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            since = time.monotonic()
            status = self._postmaster.wait()
            if time.monotonic() - since > _STEADY_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            self._closing.wait(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            with self._turn:
                if self._closing.is_set():
                    return
                log.warning("The embedded PostgreSQL ended with status %s, and is being started again.", status)
                try:
                    self._life.close()
                    self._start_postmaster(create=False)
                except (StartupError, OSError) as error:
                    log.error("%s", error)


def _wait_until_ready(postmaster: Program, cluster: Path) -> None:
    """There is no deadline: recovery from a crash takes as long as it must, and a failure ends the process."""
    while postmaster.process.poll() is None:
        with suppress(FileNotFoundError):
            if (cluster / PID_FILE).read_bytes().split()[-1:] == [b"ready"]:
                return
        time.sleep(0.005)
    raise postmaster.failure()
