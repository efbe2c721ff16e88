"""Hides the home folder and the machine's other processes from a program, with bubblewrap."""

import errno
import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

from headcount.runtimes.supervisor.protocol import SCRATCH

# Folders of the home in which no `cwd` opens anything.
_NEVER_A_WORKPLACE = ("database", "files", "plugins", "repositories", "runs", "services")
# Where the home may hold a worktree's repository.
_REPOSITORIES = ("repositories", "demo")
_PROBE_SEC = 20
_MAX_POINTER_BYTES = 4096


class HiddenFolder(Exception):
    """A program is to work in a folder that it may not see."""


@dataclass(frozen=True)
class Unconfined:
    cause: str
    fix: str


class Confinement:
    """Builds the commands that confine. Each ends where the program's own arguments begin, and makes it process 1.

    What stays visible is decided by a path's spelling, never by a link in it, which an earlier run may have made.
    """

    def __init__(self, bwrap: str, home: Path) -> None:
        self._home = home.resolve()
        # The owner may keep a part of the home elsewhere, such as the database on another disk.
        links = {entry.name: entry.resolve() for entry in self._home.iterdir() if entry.is_symlink() and entry.exists()}
        elsewhere = sorted({target for target in links.values() if not target.is_relative_to(self._home)})
        self._hidden = [self._home, *elsewhere]
        self._spellings = [(home, Path()), (self._home, Path()), *((to, Path(name)) for name, to in links.items())]
        folders = [path for path in self._hidden if path.is_dir()]
        files = [*(path for path in elsewhere if not path.is_dir()), *_readable_disks()]
        installed = {Path(each).resolve() for each in (sys.prefix, sys.base_prefix, Path(__file__).parents[1])}
        self._opening = [
            # With no capability, and no way to gain one, not even root can take the cover off.
            *(bwrap, "--cap-drop", "ALL", "--unshare-pid", "--as-pid-1", "--chdir", "/", "--dev-bind", "/", "/"),
            *_mounts("--dev-bind", _movable_parents(self._hidden)),
            *("--proc", "/proc"),
            *(part for folder in folders for part in ("--tmpfs", str(folder))),
            *(part for file in files for part in ("--ro-bind", os.devnull, str(file))),
            *(part for name, to in links.items() for part in ("--symlink", str(to), str(self._home / name))),
            *_mounts("--ro-bind", (path for path in installed if self._home in path.parents)),
        ]
        # Or what a program wrote there would be lost without a word.
        self._closing = [*(part for folder in folders for part in ("--remount-ro", str(folder))), "--"]

    def command(self, writable: Iterable[Path] = (), readable: Iterable[Path] = ()) -> list[str]:
        shown = [*_mounts("--ro-bind-try", self._covered(readable)), *_mounts("--bind-try", self._covered(writable))]
        return [*self._opening, *shown, *self._closing]

    def for_launch(self, folder: Path, cwd: Path, also: Iterable[Path], to_read: Iterable[Path] = ()) -> list[str]:
        """Of the supervisor's `folder` only the scratch can be written, since the server believes the rest."""
        cwd = Path(os.path.normpath(cwd))
        writable, readable = [folder / SCRATCH, *also], [*to_read]
        if cwd == folder:
            readable.append(folder)
        elif cwd.is_relative_to(folder):
            writable += self._with_repository(folder / cwd.relative_to(folder).parts[0])
        elif len(parts := self._parts_in_home(cwd)) >= 2 and parts[0] not in _NEVER_A_WORKPLACE:
            writable += self._with_repository(self._home.joinpath(*parts[:2]))
        shown = self._covered([*writable, *readable])
        if any(not any(map(real.is_relative_to, shown)) for real in self._covered([cwd])):
            raise HiddenFolder(
                f"The working folder {cwd} leads into Headcount's home, which is hidden from runs. Choose another."
            )
        return self.command(writable, readable)

    def for_git(self) -> list[str]:
        return self.command(self._home / name for name in ("worktrees", *_REPOSITORIES))

    def is_decoy(self, path: Path, real: Path) -> bool:
        """Whether `path` leads, by a link that a run could have made, to a `real` file that is hidden from runs."""
        parts = self._parts_in_home(Path(os.path.normpath(path)))
        if parts and real.is_relative_to(self._home.joinpath(*parts[:2]).resolve()):
            return False
        return real.is_relative_to("/proc") or bool(self._covered([real]))

    def _with_repository(self, worktree: Path) -> list[Path]:
        """A run can rewrite its `.git` file, so that counts only if the repository names this worktree in turn."""
        if worktree.is_symlink():
            return []
        if records := _pointed_at_by(worktree / ".git"):
            parts = self._parts_in_home(records)
            is_mutual = _pointed_at_by(records / "gitdir") == worktree.resolve() / ".git"
            if is_mutual and len(parts) >= 4 and parts[0] in _REPOSITORIES:
                return [worktree, self._home.joinpath(*parts[:2])]
        return [worktree]

    def _parts_in_home(self, path: Path) -> tuple[str, ...]:
        inside = (prefix / path.relative_to(root) for root, prefix in self._spellings if path.is_relative_to(root))
        return next(inside, Path()).parts

    def _covered(self, paths: Iterable[Path]) -> list[Path]:
        real = (Path(os.path.realpath(path)) for path in paths)
        return [path for path in real if any(map(path.is_relative_to, self._hidden))]


_in_force: list[Confinement] = []


@contextmanager
def enforcing(confinement: Confinement) -> Iterator[None]:
    """For what this process does itself in folders that runs can write."""
    _in_force.append(confinement)
    try:
        yield
    finally:
        _in_force.remove(confinement)


def in_force() -> Confinement | None:
    return _in_force[-1] if _in_force else None


def open_unless_decoy(path: Path) -> BinaryIO:
    """For a file that the server reads on a run's behalf. It is judged once open, so it cannot be swapped."""
    file = path.open("rb")
    if (cover := in_force()) and cover.is_decoy(path, Path(f"/proc/self/fd/{file.fileno()}").readlink()):
        file.close()
        raise PermissionError(errno.EACCES, "It is a link to something that is hidden from runs", str(path))
    return file


@cache
def confinement_of(home: Path, mode: str) -> Confinement | Unconfined:
    """Tries bubblewrap, once. What a server finds as it starts holds until it stops."""
    if mode == "off":
        return Unconfined("The server was started with `--confine off`.", "Start it without that option.")
    if sys.platform != "linux":
        return Unconfined(
            "Confinement needs Linux.", "Run Headcount in a Linux virtual machine, or as a user of its own."
        )
    if not (bwrap := shutil.which("bwrap")):
        return Unconfined(
            "bubblewrap is not on the server's PATH.", "Install the `bubblewrap` package, then run `headcount restart`."
        )
    try:
        confinement = Confinement(str(Path(bwrap).absolute()), home)
        trial = [*confinement.command(), sys.executable, "-I", "-S", "-c", ""]
        done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SEC)
    except OSError as error:
        said = str(error)
    except subprocess.TimeoutExpired:
        said = f"it did not answer in {_PROBE_SEC} s"
    else:
        if not done.returncode:
            return confinement
        said = done.stderr.decode(errors="replace").strip()[-300:] or f"exit code {done.returncode}"
    return Unconfined(
        f"bubblewrap does not work here: {said.rstrip('.')}.",
        "Let the server's user create namespaces, which a container or AppArmor may forbid. "
        "Then run `headcount restart`.",
    )


def _mounts(option: str, paths: Iterable[Path]) -> list[str]:
    """Each onto itself, parents first."""
    return [part for path in sorted(set(paths)) for part in (option, str(path), str(path))]


def _movable_parents(hidden: list[Path]) -> list[Path]:
    """Renaming one would move the home from under the next run's cover. A mount point cannot be renamed."""
    return [parent for path in hidden for parent in path.parents[:-1] if os.access(parent.parent, os.W_OK)]


def _readable_disks() -> list[Path]:
    """Root needs no capability to read the home from the disk's own device."""
    return [
        device
        for device in Path("/dev").iterdir()
        if not device.is_symlink() and device.is_block_device() and os.access(device, os.R_OK)
    ]


def _pointed_at_by(file: Path) -> Path | None:
    """The path in one of git's one-line files. A run may have put a pipe, or anything else, in its place."""
    with suppress(OSError, ValueError):
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                line = os.fsdecode(os.read(descriptor, _MAX_POINTER_BYTES))
                return Path(os.path.realpath(file.parent / line.removeprefix("gitdir: ").removesuffix("\n")))
        finally:
            os.close(descriptor)
    return None
