"""How a server finds a run from its folder alone."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headcount.runtimes.supervisor.protocol import SOCKET

_MAX_ADDRESS_BYTES = 100


@contextmanager
def socket_address(run_dir: Path) -> Iterator[str]:
    """A name for the run's socket that fits the system's limit, however deep the folder lies."""
    if len(os.fsencode(run_dir / SOCKET)) <= _MAX_ADDRESS_BYTES:
        yield str(run_dir / SOCKET)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        link = Path(short, "run")
        link.symlink_to(run_dir.absolute())
        yield str(link / SOCKET)


def run_mark(run_dir: Path) -> str:
    return hashlib.sha256(os.fsencode(run_dir.resolve())).hexdigest()[:32]
