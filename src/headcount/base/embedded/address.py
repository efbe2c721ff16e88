"""A short, plain name for the socket's folder.

A socket's path may have about 100 bytes, and clients split it at commas. A home's path obeys neither rule.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from headcount.base.embedded.files import opened


def short_path(folder: Path) -> AbstractContextManager[Path]:
    """A path to `folder` that any of this user's processes can follow for the length of the block."""
    return through_descriptor(folder) if sys.platform == "linux" else through_symlink(folder)


@contextmanager
def through_descriptor(folder: Path) -> Iterator[Path]:
    with opened(folder) as descriptor:
        yield Path("/proc/self").resolve() / "fd" / str(descriptor)


@contextmanager
def through_symlink(folder: Path) -> Iterator[Path]:
    # The name is the same on every start, so a killed server's link is replaced rather than left to pile up.
    link = Path(tempfile.gettempdir(), f"headcount-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}")
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
    try:
        yield link
    finally:
        link.unlink(missing_ok=True)
