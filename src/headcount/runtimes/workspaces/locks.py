"""Turns at a folder. One server owns a home, so a lock in its memory covers all that Headcount does there."""

import asyncio
import time
from pathlib import Path
from weakref import WeakValueDictionary

_POLL_SEC = 0.25

_locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


def turn_at(folder: Path) -> asyncio.Lock:
    """Take them in this order: a subtask's worktree, its parent's, the base, the repository."""
    return _locks.setdefault(folder, asyncio.Lock())


async def stays_locked(lock: Path, longest_sec: float) -> bool:
    """Waits for one of git's own lock files to go, until it is `longest_sec` old."""
    try:
        give_up = min(lock.stat().st_mtime, time.time()) + longest_sec
    except FileNotFoundError:
        return False
    while lock.exists():
        if time.time() >= give_up:
            return True
        await asyncio.sleep(_POLL_SEC)
    # A merge lets go of the index before it moves the branch.
    await asyncio.sleep(_POLL_SEC)
    return False
