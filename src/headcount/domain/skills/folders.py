"""Skills on a disk. The command line reads its own machine's folders with this too."""

import os
import stat
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from headcount.base.errors import Unprocessable
from headcount.domain.skills import files
from headcount.domain.skills.files import File, Files, Tree

MAX_ENTRIES_SEARCHED = 100_000

_LINK = "It is a symbolic link, and links are not followed."


def read(root: Path) -> Tree:
    """The files of every skill in or below `root`, and no others. No link is followed, so nothing outside is read."""
    if not os.path.isdir(root):  # noqa: PTH112 (Path's version raises on a name that is too long)
        raise Unprocessable(f"There is no folder {files.shown(str(root))}.", code="no_such_folder")
    return _Walk(root.resolve()).tree()


def write(folder: Path, contents: Files) -> None:
    """Into a folder that does not exist yet, so that it holds no link to write through."""
    files.check(contents)
    folder.mkdir(parents=True)
    for path, file in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(file.content)
        if file.executable:
            (folder / path).chmod(0o755)


class _Walk:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._tree = Tree(root.name)
        self._searched = count(1)

    def tree(self) -> Tree:
        waiting = [""]
        while waiting:
            entries = self._entries(folder := waiting.pop())
            if any(files.is_entry(entry.name) for entry in entries.values()):
                self._take_skill(folder, entries)
                continue
            for path, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(path)
                elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                    self._tree.skip(path, _LINK)
        return self._tree

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        entries = {}
        try:
            with os.scandir(self._root / folder) as listing:
                for entry in listing:
                    if next(self._searched) > MAX_ENTRIES_SEARCHED:
                        raise Unprocessable(f"This folder has over {MAX_ENTRIES_SEARCHED:,} files. Choose a subfolder.")
                    if not files.is_clutter(entry.name):
                        entries[f"{folder}/{entry.name}" if folder else entry.name] = entry
        except OSError as error:
            self._skip_unreadable(folder, error)
        return entries

    def _take_skill(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> None:
        try:
            members = dict(self._members(entries))
            if problem := files.too_large(len(members), sum(each.st_size for each in members.values())):
                self._tree.skip(folder or self._tree.name, problem)
                return
            contents = {path: self._file(path, status) for path, status in members.items()}
        except OSError as error:
            self._skip_unreadable(folder, error)
            return
        for path, file in contents.items():
            self._tree.add(path, file)

    def _members(self, entries: dict[str, os.DirEntry[str]]) -> Iterator[tuple[str, os.stat_result]]:
        while entries:
            path, entry = entries.popitem()
            if entry.is_dir(follow_symlinks=False):
                entries |= self._entries(path)
            elif entry.is_file(follow_symlinks=False):
                yield path, entry.stat(follow_symlinks=False)
            else:
                self._tree.skip(path, _LINK if entry.is_symlink() else "It is not an ordinary file.")

    def _file(self, path: str, status: os.stat_result) -> File:
        # It may have been swapped for a link or a pipe since it was listed.
        with os.fdopen(os.open(self._root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return File(file.read(status.st_size) or b"", bool(status.st_mode & stat.S_IXUSR))

    def _skip_unreadable(self, folder: str, error: OSError) -> None:
        self._tree.skip(folder or self._tree.name, f"It cannot be read: {error.strerror}.")
