"""A place for tests whose generated input might name a host, a command or a path. From it, nothing can be reached."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import bubblewrap

_REPOSITORY = Path(__file__).resolve().parents[2]
# Not the whole root: a socket can be connected to through a read-only mount.
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs")
# All that is on the PATH, so that no agent program of this machine is found.
_PROGRAMS = ("sh", "bash", "git", "env", "mkfifo", "mkdir", "mv", "cat", "sleep", "true")
_HOSTNAME = "headcount-sandbox"
_FILES = {
    "passwd": "tester:x:1000:1000::/tmp/home:/bin/sh\n",
    "group": "tester:x:1000:\n",
    "hosts": f"127.0.0.1 localhost {_HOSTNAME}\n",
}


def run_python(arguments, folder, environment):
    """Gives its exit code. Skips the test where there can be no sandbox. `folder` is for the sandbox's own files."""
    command = _command(folder, environment)
    trial = subprocess.run([*command, sys.executable, "-c", ""], capture_output=True, env={})
    if trial.returncode:
        pytest.skip(f"the sandbox cannot be made: {trial.stderr.decode().strip()}")
    return subprocess.run([*command, sys.executable, *arguments], stdin=subprocess.DEVNULL, env={}).returncode


def require_inside():
    is_inside = (
        socket.gethostname() == _HOSTNAME
        and Path("/proc/1/comm").read_text() == "bwrap\n"
        and not Path("/proc/net/route").read_text().splitlines()[1:]
        and all(os.statvfs(path).f_flag & os.ST_RDONLY for path in ("/", _REPOSITORY))
    )
    if not is_inside:
        raise RuntimeError("This runs only through tests.support.sandbox.run_python.")


def _command(folder, environment):
    for name, text in _FILES.items():
        (folder / name).write_text(text)
    shown = [*_SYSTEM, sys.base_prefix, sys.prefix, _REPOSITORY]
    environment = {"PATH": "/programs", "HOME": "/tmp/home", "LANG": "C.UTF-8", "PIP_NO_INDEX": "1"} | environment
    options = [
        ("--unshare-user", "--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
        ("--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", _HOSTNAME),
        ("--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
        ("--tmpfs", "/tmp", "--tmpfs", "/run", "--dir", "/tmp/home"),
        *(("--ro-bind-try", path, path) for path in shown),
        *(("--ro-bind", folder / name, f"/etc/{name}") for name in _FILES),
        *(("--symlink", shutil.which(name, path=os.defpath), f"/programs/{name}") for name in _PROGRAMS),
        *(("--setenv", name, value) for name, value in environment.items()),
        ("--remount-ro", "/", "--remount-ro", "/proc", "--chdir", "/tmp/home", "--"),
    ]
    return [bubblewrap.program(), *(part for option in options for part in option)]
