"""What differs between two commits, within fixed limits however large the change."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from headcount.runtimes.git import GitError, attempt, readable

MAX_FILES = 3000
# A whole diff carries the patches that fit in these. The rest are asked for one at a time.
MAX_PATCHED_FILES = 200
MAX_PATCH_LINES = 1500
MAX_PATCH_BYTES = 2_000_000
# One line can be megabytes long, so larger files get only the room that the others leave.
_SMALL_FILE_BYTES = 100_000

Change = Literal["added", "modified", "deleted", "renamed"]
_CHANGES: dict[str, Change] = {"A": "added", "D": "deleted", "R": "renamed"}
_COMPARE = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv")


@dataclass
class FileDiff:
    path: str
    old_path: str | None
    change: Change
    # Its content before and after.
    blobs: list[str]
    additions: int = 0
    deletions: int = 0
    binary: bool = False
    # Its hunks. None when they were left out for size.
    patch: str | None = None
    # Git shows a file that became a link, or the reverse, as a deletion and an addition.
    sections: int = 1


async def compare(repository: Path, before: str, after: str, only: str | None) -> list[FileDiff]:
    files = await _changed_files(repository, before, after)
    if only is not None:
        files = [file for file in files if readable(file.path) == only]
        await _add_patches(repository, before, after, files, MAX_PATCH_BYTES)
        return files
    short = [file for file in files if file.additions + file.deletions <= MAX_PATCH_LINES][:MAX_PATCHED_FILES]
    sized = list(zip(short, await _text_sizes(repository, short), strict=True))
    small = [file for file, size in sized if size <= _SMALL_FILE_BYTES]
    large = [file for file, size in sized if _SMALL_FILE_BYTES < size < MAX_PATCH_BYTES]
    await _add_patches(repository, before, after, small, MAX_PATCH_BYTES)
    room = MAX_PATCH_BYTES - sum(len((file.patch or "").encode()) for file in small)
    await _add_patches(repository, before, after, large, room)
    return files


async def changed_paths(repository: Path, before: str, after: str) -> list[str]:
    return [
        path for file in await _changed_files(repository, before, after) for path in (file.old_path, file.path) if path
    ]


async def _text_sizes(repository: Path, files: list[FileDiff]) -> list[int]:
    """The larger side of each. Nought where a patch would have no lines."""
    blobs = "".join(f"{blob}\n" for file in files for blob in file.blobs)
    listed = await attempt(repository, "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=blobs.encode())
    sizes = {blob: int(size) for blob, size in map(str.split, listed.text.splitlines()) if size.isdigit()}
    return [max(sizes.get(blob, 0) for blob in file.blobs) if file.additions or file.deletions else 0 for file in files]


async def _changed_files(repository: Path, before: str, after: str) -> list[FileDiff]:
    listed = await attempt(repository, *_COMPARE, "--raw", "--numstat", "-z", before, after)
    if listed.code or listed.cut_short:
        raise GitError(
            f"The changes cannot be listed: {'there are too many' if listed.cut_short else listed.complaint}"
        )
    fields = map(os.fsdecode, listed.stdout.split(b"\0")[:-1])
    files: list[FileDiff] = []
    counted = 0
    # Every file's letter and names come first, and then every file's counts.
    for field in fields:
        if field.startswith(":"):
            _, _, *blobs, status = field.split()
            letter = status[0]
            old_path = next(fields) if letter == "R" else None
            files.append(
                FileDiff(next(fields), old_path, _CHANGES.get(letter, "modified"), blobs, sections=1 + (letter == "T"))
            )
            continue
        file, (added, deleted, _) = files[counted], field.split("\t", 2)
        counted += 1
        if file.old_path:
            next(fields), next(fields)
        if added == "-":
            file.binary = True
        else:
            file.additions, file.deletions = int(added), int(deleted)
    return files


async def _add_patches(repository: Path, before: str, after: str, files: list[FileDiff], room: int) -> None:
    if not files or room <= 0:
        return
    names = [name for file in files for name in (file.old_path, file.path) if name]
    shown = await attempt(repository, *_COMPARE, "--patch", before, after, "--", *names, max_bytes=room)
    sections = re.split(rb"^diff --git ", shown.stdout, flags=re.MULTILINE)[1:]
    if shown.cut_short:
        del sections[-1:]
    elif len(sections) != sum(file.sections for file in files):
        # A name matched more than its own file, so the sections cannot be told apart by their order.
        return
    for file in files:
        own, sections = sections[: file.sections], sections[file.sections :]
        if len(own) == file.sections:
            hunks = (section[start + 1 :] for section in own if (start := section.find(b"\n@@ ")) >= 0)
            file.patch = b"".join(hunks).decode(errors="replace")
