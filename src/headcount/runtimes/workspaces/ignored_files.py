"""Copies what a build needs and git does not carry, such as `.env`, into a new worktree."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from headcount.runtimes.confinement import open_unless_decoy
from headcount.runtimes.git import attempt

MAX_FILES = 1000
MAX_BYTES = 100_000_000


async def copy_ignored(source: Path, target: Path, patterns: list[str]) -> list[str]:
    """Returns what was not copied, and why. A file that git does not ignore would end up in a commit."""
    notes, room = [], MAX_BYTES
    for pattern in patterns:
        names = await asyncio.to_thread(list, islice(_matches(source, pattern), MAX_FILES + 1))
        if not names or len(names) > MAX_FILES:
            notes.append(
                f"{pattern} was not copied: it matches {f'over {MAX_FILES} files' if names else 'no file'} in {source}."
            )
            continue
        listed = b"\0".join(os.fsencode(f"./{name}") for name in names)
        found = await attempt(target, "check-ignore", "-z", "--stdin", stdin=listed, env={"GIT_LITERAL_PATHSPECS": "0"})
        ignored = {Path(os.fsdecode(name)) for name in found.stdout.split(b"\0")}
        for name in (name for name in names if not os.path.lexists(target / name)):
            if name not in ignored or not (target / name).resolve().is_relative_to(target.resolve()):
                notes.append(f"{name} was not copied: git does not ignore it, so it could be committed.")
            elif (room := room - (source / name).stat().st_size) < 0:
                return [*notes[:20], f"{name} and later files were not copied: the limit is {MAX_BYTES:,} bytes."]
            else:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                await asyncio.to_thread(_copy, source / name, target / name)
    return notes[:20]


def _copy(source: Path, target: Path) -> None:
    with open_unless_decoy(source) as original, target.open("wb") as copy:
        shutil.copyfileobj(original, copy)
    shutil.copymode(source, target)


def _matches(source: Path, pattern: str) -> Iterator[Path]:
    for match in source.glob(pattern):
        for file in match.rglob("*") if match.is_dir() else [match]:
            if file.is_file() and ".git" not in (name := file.relative_to(source)).parts:
                yield name
