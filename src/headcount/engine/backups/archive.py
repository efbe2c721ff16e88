"""The file: a gzipped tar that is written and read as a stream, so memory does not grow with what it holds."""

import gzip
import os
import shutil
import tarfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar
from uuid import UUID, uuid4

import msgspec

from headcount.base.embedded.files import sync
from headcount.engine.backups.model import FORMAT, BackupError, Closing, Manifest

T = TypeVar("T")

MANIFEST, CLOSING, MASTER_KEY, DATABASE = "manifest.json", "closing.json", "master.key", "database"
# The folders of the home in which agents work, and so may have made links.
WORKING_FOLDERS = ("agents", "plugins", "repositories", "demo")
FOLDERS = ("files", "runs", *WORKING_FOLDERS)

CHUNK_BYTES = 1024 * 1024
# A backup gives up rather than leave less than this on the disk that the database needs.
RESERVE_BYTES = 200 * 1024 * 1024

_MAX_JSON_BYTES = 64 * 1024 * 1024
# A third of the time of gzip's default, for a few percent more bytes.
_LEVEL = 3
_GZIP = 31


class Writer:
    """Writes a draft beside the target, which only `publish` gives its name. Every method blocks."""

    def __init__(self, target: Path, host_id: UUID, mtime: float, *, spares_disk: bool) -> None:
        self._target, self._mtime, self._spares_disk = target, mtime, spares_disk
        self._draft = target.with_name(f".headcount-{host_id.hex[:8]}-{uuid4().hex[:8]}.partial")
        self._gzip = zlib.compressobj(_LEVEL, wbits=_GZIP)
        self._owed = self._padding = self._until_check = 0
        with self._explaining():
            # A home makes one backup at a time, so these are of backups that were killed.
            for stale in target.parent.glob(f".headcount-{host_id.hex[:8]}-*.partial"):
                stale.unlink(missing_ok=True)
            self._file = open(self._draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115

    def add(self, name: str, content: bytes) -> None:
        self.begin(name, len(content))
        self.write(content)
        self.end()

    def add_folder(self, name: str) -> None:
        self._header(name, tarfile.DIRTYPE, 0o700)

    def add_link(self, name: str, target: str) -> None:
        self._header(name, tarfile.SYMTYPE, 0o777, link=target)

    def begin(self, name: str, size: int, mode: int = 0o600, mtime: float | None = None) -> None:
        self._header(name, tarfile.REGTYPE, mode, size=size, mtime=mtime)
        self._owed, self._padding = size, -size % tarfile.BLOCKSIZE

    def write(self, chunk: bytes) -> None:
        """Anything past the size that was announced is dropped."""
        chunk = chunk[: self._owed]
        self._owed -= len(chunk)
        self._put(chunk)

    def end(self) -> bool:
        """False if the content fell short of its size, which zeros then make up."""
        was_whole = not self._owed
        while self._owed:
            self.write(bytes(min(self._owed, CHUNK_BYTES)))
        self._put(bytes(self._padding))
        return was_whole

    def publish(self) -> None:
        self._put(bytes(2 * tarfile.BLOCKSIZE))
        with self._explaining():
            self._file.write(self._gzip.flush())
            self._file.flush()
            os.fsync(self._file.fileno())
            self._draft.replace(self._target)
            sync(self._target.parent)

    def close(self) -> None:
        """Removes a draft. A thread that is still writing fails at its next write."""
        with suppress(OSError):
            self._draft.unlink(missing_ok=True)
        with suppress(OSError):
            self._file.close()

    def _header(
        self, name: str, kind: bytes, mode: int, *, size: int = 0, link: str = "", mtime: float | None = None
    ) -> None:
        info = tarfile.TarInfo(name)
        info.type, info.mode, info.size, info.linkname = kind, mode & 0o777, size, link
        info.mtime = int(self._mtime if mtime is None else mtime)
        self._put(info.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape"))

    def _put(self, data: bytes) -> None:
        with self._explaining():
            if self._spares_disk and self._until_check <= 0:
                self._until_check = 8 * CHUNK_BYTES
                if (free := shutil.disk_usage(self._target.parent).free) < RESERVE_BYTES:
                    raise BackupError(
                        f"The disk of {self._target.parent} has only {free // 1024**2:,} MiB free, which the database "
                        "needs. Free some space, or keep backups on another disk."
                    )
            self._until_check -= self._file.write(self._gzip.compress(data))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BackupError(f"Cannot write a backup in {self._target.parent}: {error.strerror}.") from error


@dataclass(frozen=True)
class Entry:
    archive: Path
    info: tarfile.TarInfo
    # Checked: they lead nowhere but into a folder that a backup may have.
    parts: tuple[str, ...]
    _content: IO[bytes] | None

    def read(self, size: int = -1) -> bytes:
        with _reading(self.archive):
            return self._content.read(size) if self._content else b""

    def decode(self, shape: type[T]) -> T:
        with _reading(self.archive):
            return msgspec.json.decode(self.read(_MAX_JSON_BYTES), type=shape)


def entries(path: Path) -> Generator[Entry]:
    """Each can be read until the next is asked for. The end is reached only if the file's checksum is right."""
    with (
        _reading(path),
        gzip.open(path) as stream,
        tarfile.open(fileobj=stream, mode="r|", bufsize=64 * 1024, encoding="utf-8") as tar,
    ):
        while info := tar.next():
            # It would otherwise remember every one.
            tar.members.clear()  # type: ignore[attr-defined]
            yield Entry(path, info, _checked(path, info), tar.extractfile(info) if info.isreg() else None)
        while stream.read(CHUNK_BYTES):
            pass


class _Versioned(msgspec.Struct):
    format: int


def manifest_of(path: Path) -> Manifest:
    """Reads only the start of the file."""
    with _reading(path), gzip.open(path) as stream:
        if stream.read(len(MANIFEST) + 1) != MANIFEST.encode() + b"\0":
            raise BackupError(f"{path} is not a backup of Headcount.")
    with closing(entries(path)) as all_entries, _reading(path):
        text = next(all_entries).read(_MAX_JSON_BYTES)
        if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise BackupError("The backup is newer than this program; upgrade Headcount.")
        return msgspec.json.decode(text, type=Manifest)


@dataclass(frozen=True)
class Checked:
    manifest: Manifest
    closing: Closing
    # Of all its entries, unpacked.
    byte_size: int
    master_key: str | None


def check(path: Path) -> Checked:
    """Reads all of it, and changes nothing."""
    manifest, last, size, master_key = manifest_of(path), None, 0, None
    for entry in entries(path):
        last = entry.decode(Closing) if entry.parts == (CLOSING,) else None
        size += entry.info.size
        if entry.parts == (MASTER_KEY,):
            master_key = entry.read(CHUNK_BYTES).decode(errors="replace")
    if last is None:
        raise BackupError(f"{path} is damaged or cut short: its last entry is missing.")
    return Checked(manifest, last, size, master_key)


def _checked(path: Path, info: tarfile.TarInfo) -> tuple[str, ...]:
    parts = tuple(info.name.split("/"))
    if len(parts) == 1:
        fits = info.isreg() and info.name in (MANIFEST, CLOSING, MASTER_KEY)
    elif parts[0] in WORKING_FOLDERS:
        fits = info.isdir() or (len(parts) > 2 and (info.isreg() or info.issym()))
    else:
        fits = info.isreg() and len(parts) == 3 and parts[0] in (DATABASE, *FOLDERS)
    if not fits or info.issparse() or {"", ".", ".."} & set(parts) or "\0" in info.name + info.linkname:
        raise BackupError(f"{path} has an entry that no backup has, and is refused: {info.name[:200]!r}.")
    return parts


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError, msgspec.DecodeError, ValueError) as error:
        if str(error).startswith("Not a gzipped file"):
            raise BackupError(f"{path} is not a backup of Headcount, or is damaged.") from error
        raise BackupError(f"{path} is damaged or cut short: {str(error)[:200].rstrip('.')}.") from error
    except OSError as error:
        raise BackupError(f"Cannot read {path}: {error.strerror}.") from error
