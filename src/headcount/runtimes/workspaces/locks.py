"""Turns at a folder. One server owns a home, so a lock in its memory covers all that Headcount does there."""

import asyncio
from pathlib import Path
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


def turn_at(folder: Path) -> asyncio.Lock:
    """Take them in this order: a subtask's worktree, its parent's, the repository."""
    return _locks.setdefault(folder, asyncio.Lock())
