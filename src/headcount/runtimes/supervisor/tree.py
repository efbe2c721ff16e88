"""Finds the processes of one run, and no others."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# In the environment of every process of a run, so that one whose ancestors have died can still be recognised.
MARK_VARIABLE = "HEADCOUNT_RUN_MARK"

_LINUX = sys.platform == "linux"
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None)


class Process(NamedTuple):
    """A pid alone may come to name a stranger; with its start time it cannot."""

    pid: int
    started: str


class _Row(NamedTuple):
    process: Process
    parent: int
    group: int
    marked: bool


def adopt_orphans() -> bool:
    """Become the parent of every descendant that loses its own. False where the system cannot do that."""
    return _LINUX and bool(_libc.prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0)


def identify(pid: int) -> Process | None:
    return next((row.process for row in _table("", pid)), None)


def members(*, ancestor: int = -1, group: int = -1, mark: str = "", known: Iterable[Process] = ()) -> set[Process]:
    """The living processes that are below `ancestor`, in `group`, marked or known, with all their descendants."""
    known = set(known)
    children: dict[int, list[Process]] = {}
    pending = []
    for row in _table(f"{MARK_VARIABLE}={mark}" if mark else ""):
        children.setdefault(row.parent, []).append(row.process)
        if row.parent == ancestor or row.group == group or row.marked or row.process in known:
            pending.append(row.process)
    found = set()
    while pending:
        found.add(process := pending.pop())
        pending += children.pop(process.pid, [])
    return found


def descendants() -> set[Process]:
    """Of this process. Where Linux lists children, that spares each of many stopping runs a look at every process."""
    if not Path("/proc/thread-self/children").exists():
        return members(ancestor=os.getpid())
    pids = [os.getpid()]
    for pid in pids:
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                with suppress(OSError):
                    pids += map(int, (thread / "children").read_bytes().split())
    return {process for pid in pids[1:] if (process := identify(pid))}


def send(processes: Iterable[Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process.pid, number)


def _table(mark: str, pid: int | None = None) -> Iterator[_Row]:
    return _from_proc(mark, pid) if _LINUX else _from_ps(mark, pid)


def _from_proc(mark: str, pid: int | None) -> Iterator[_Row]:
    proc = Path("/proc")
    # Start times count from boot, so they repeat after the next one.
    boot = (proc / "sys/kernel/random/boot_id").read_text().strip()
    for folder in [proc / str(pid)] if pid else proc.glob("[0-9]*"):
        try:
            # The name in brackets may hold anything, brackets included.
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            state, parent, group, threads, started = fields[0], fields[1], fields[2], fields[17], fields[19]
        except (OSError, IndexError):
            continue
        if state == b"Z" and int(threads) <= 1:
            continue
        marked = False
        if mark:
            with suppress(OSError):
                marked = mark.encode() in (folder / "environ").read_bytes().split(b"\0")
        yield _Row(Process(int(folder.name), f"{boot} {int(started)}"), int(parent), int(group), marked)


def _from_ps(mark: str, pid: int | None) -> Iterator[_Row]:
    # `e` appends each process's environment to its command.
    columns = [part for name in ("pid", "ppid", "pgid", "stat", "lstart", "command") for part in ("-o", f"{name}=")]
    command = ["/bin/ps", "eww", "-p", str(pid), *columns] if pid else ["/bin/ps", "axeww", *columns]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={"LC_ALL": "C", "TZ": "UTC"}) as ps:
        listing = ps.communicate()[0].decode(errors="replace")
    for fields in map(str.split, listing.split("\n")):
        if len(fields) > 8 and int(fields[0]) != ps.pid and not fields[3].startswith("Z"):
            process = Process(int(fields[0]), " ".join(fields[4:9]))
            yield _Row(process, int(fields[1]), int(fields[2]), mark in fields[9:])
