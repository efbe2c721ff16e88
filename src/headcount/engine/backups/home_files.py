"""Copies files of the home into an archive and back. Agents write in these folders, so no link is ever followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headcount.engine.backups.archive import CHUNK_BYTES, Entry, Writer
from headcount.engine.backups.model import BackupContents, BackupError

MAX_DEPTH = 100
# With the home's own path, this fits the limit of Linux and of macOS.
MAX_PATH_BYTES = 800
# Or one stray file, which may even be empty space, would hold up every backup. Git's own files have no limit.
MAX_FILE_BYTES = 1024**3

# Opening a pipe would otherwise wait for its other end.
_CAREFULLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
# Git writes an object before the ref that names it, and packs a ref before removing it. So, copied in this order, a
# repository that is in use is still whole.
_GIT_ORDER = {"packed-refs": 1, "objects": 2}


class Packer:
    def __init__(self, home: Path, writer: Writer, contents: BackupContents) -> None:
        self._home, self._writer, self._contents = home, writer, contents

    def add_file(self, name: str) -> bool:
        """For a file in a folder that only the server writes. False if it is not there, or cannot be opened."""
        try:
            with _opened(str(self._home / name)) as descriptor:
                return self._copy(name, descriptor)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise BackupError(f"Cannot read {self._home / name}: {error.strerror}.") from error

    def add_folder(self, name: str) -> None:
        self._add(name, str(self._home / name), None, in_git=False)

    def _add(self, name: str, own_name: str, parent: int | None, *, in_git: bool) -> None:
        if name.count("/") > MAX_DEPTH or len(os.fsencode(name)) > MAX_PATH_BYTES:
            self._contents.note_problem(name, "its path is too long")
            return
        try:
            facts = os.stat(own_name, dir_fd=parent, follow_symlinks=False)
            if stat.S_ISLNK(mode := facts.st_mode) and parent is None:
                self._contents.note_problem(name, "it is a link to a folder elsewhere")
            elif stat.S_ISLNK(mode):
                self._writer.add_link(name, os.readlink(own_name, dir_fd=parent))
            elif stat.S_ISDIR(mode):
                with _opened(own_name, parent, os.O_DIRECTORY) as folder:
                    self._add_children(name, folder, in_git=in_git)
            elif facts.st_size > MAX_FILE_BYTES and not in_git:
                self._contents.note_problem(name, "it is larger than 1 GiB")
            elif stat.S_ISREG(mode) and parent is not None:
                with _opened(own_name, parent) as file:
                    self._contents.other_files += self._copy(name, file)
        except FileNotFoundError:
            return
        except OSError as error:
            self._contents.note_problem(name, error.strerror)

    def _add_children(self, name: str, folder: int, *, in_git: bool) -> None:
        children = os.listdir(folder)
        is_repository = name.endswith(".git") and {"HEAD", "objects"} <= set(children)
        self._writer.add_folder(name)
        for child in sorted(children, key=lambda child: (is_repository and _GIT_ORDER.get(child, 0), child)):
            is_gits_lock = (in_git or is_repository) and child.endswith(".lock")
            # Our worktrees are made again from their branches, which git would refuse while it remembers them.
            is_our_worktrees = is_repository and child == "worktrees" and name.startswith(("repositories/", "demo/"))
            if not (is_gits_lock or is_our_worktrees):
                self._add(f"{name}/{child}", child, folder, in_git=in_git or is_repository)

    def _copy(self, name: str, descriptor: int) -> bool:
        """A file that grows meanwhile, as a live run's log does, is copied as far as it reached at first."""
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            return False
        chunk = os.read(descriptor, min(facts.st_size, CHUNK_BYTES))
        left = facts.st_size if facts.st_size > CHUNK_BYTES else len(chunk)
        self._writer.begin(name, left, facts.st_mode, facts.st_mtime)
        try:
            while chunk:
                self._writer.write(chunk)
                left -= len(chunk)
                chunk = os.read(descriptor, min(left, CHUNK_BYTES))
        except OSError as error:
            raise BackupError(f"Cannot read {self._home / name}: {error.strerror}.") from error
        if not self._writer.end():
            self._contents.note_problem(name, "it shrank while it was being copied")
        return True


def unpack(home: Path, entry: Entry) -> None:
    """`home` has its links resolved. Nothing is overwritten, and nothing is written through a link of the archive."""
    target = home.joinpath(*entry.parts)
    if Path(os.path.realpath(target.parent)) != target.parent:
        raise BackupError(f"{entry.archive} has an entry behind a link, and is refused: {entry.info.name[:200]!r}.")
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if entry.info.isdir():
        target.mkdir(mode=0o700)
    elif entry.info.issym():
        target.symlink_to(entry.info.linkname)
    else:
        with open(target, "xb", opener=lambda path, flags: os.open(path, flags, entry.info.mode & 0o777)) as file:
            while chunk := entry.read(CHUNK_BYTES):
                file.write(chunk)
        os.utime(target, (entry.info.mtime, entry.info.mtime))


@contextmanager
def _opened(name: str, parent: int | None = None, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(name, _CAREFULLY | flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
