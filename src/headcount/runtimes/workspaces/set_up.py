"""Runs a workspace's set-up command until it has once succeeded in a worktree. A script, started by a supervisor."""

import fcntl
import subprocess
import sys
from pathlib import Path

# The shell that a workspace's commands are written for.
SHELL = "/bin/sh"


def set_up_argv(marker: Path, command: str | None) -> list[str] | None:
    """None when there is nothing to do. A changed command runs again."""
    if not command or (marker.exists() and marker.read_bytes() == command.encode()):
        return None
    return [sys.executable, "-I", "-S", "-X", "utf8", __file__, str(marker), command]


def _main(marker: Path, command: str) -> int:
    # A run and a dev server may start in a new worktree together.
    with marker.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if set_up_argv(marker, command) is None:
            return 0
        code = subprocess.call([SHELL, "-c", command], stdin=subprocess.DEVNULL)
        if code == 0:
            marker.write_bytes(command.encode())
        return code


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1]), sys.argv[2]))
