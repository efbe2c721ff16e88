"""A package's files, from a folder or a zip and into a zip. The command line uses this too."""

import io
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from headcount.base.errors import Unprocessable
from headcount.domain.skills.files import File, is_clutter, path_problem, reason_to_skip, shown

MAX_FILES = 50_000
MAX_BYTES = 200 * 2**20
LIMITS = f"{MAX_FILES:,} files and {MAX_BYTES >> 20} MiB"

_LINK = "It is a link or a device, and only ordinary files are read."


@dataclass
class Contents:
    files: dict[str, File] = field(default_factory=dict)
    # Why each was left out.
    skipped: dict[str, str] = field(default_factory=dict)
    size: int = 0
    # Of the folder that they were in. It is the package's, if that gives itself none.
    name: str = ""

    def add(self, path: str, file: File) -> None:
        path = unicodedata.normalize("NFC", path.replace("\\", "/").removeprefix("./"))
        if is_clutter(path):
            return
        if problem := path_problem(path):
            raise Unprocessable(f"{shown(path)}: {problem}", code="invalid_path")
        if path in self.files:
            raise Unprocessable(f"{shown(path)} is in the package twice.", code="invalid_path")
        if reason_to_skip(path):
            self.skipped[path] = "It may hold secrets."
            return
        self.size += len(file.content)
        require_room(len(self.files) + 1, self.size)
        self.files[path] = file


def require_room(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise Unprocessable(f"A package can have at most {LIMITS}.", code="package_too_large")


def from_folder(root: Path) -> Contents:
    """No link is followed, so nothing outside is read."""
    contents, waiting, seen = Contents(), [root], 0
    try:
        while waiting:
            for entry in os.scandir(waiting.pop()):
                require_room((seen := seen + 1) // 2, 0)
                if is_clutter(path := os.path.relpath(entry.path, root)):
                    continue
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(Path(entry))
                elif stat.S_ISREG(status.st_mode):
                    require_room(0, contents.size + status.st_size)
                    contents.add(path, File(Path(entry).read_bytes(), bool(status.st_mode & stat.S_IXUSR)))
                else:
                    contents.skipped[shown(path)] = _LINK
    except OSError as error:
        raise Unprocessable(f"Cannot read {shown(str(error.filename))}: {error.strerror}.") from None
    return contents


def from_zip(data: bytes) -> Contents:
    """Nothing is written to disk, and no more is unpacked than the archive declares."""
    contents = Contents()
    # Before the library makes an object of each entry. Folders have entries too.
    require_room(data.count(zipfile.stringCentralDir) // 3, 0)  # type: ignore[attr-defined]
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
            entries = [each for each in entries if not is_clutter(each.filename)]
            require_room(len(entries), sum(each.file_size for each in entries))
            for entry in entries:
                mode = entry.external_attr >> 16
                if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
                    contents.skipped[shown(entry.filename)] = _LINK
                    continue
                # The library bounds what one read unpacks only for these.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError("only the usual compression, deflate, is read")
                with archive.open(entry) as file:
                    content = file.read(entry.file_size + 1)
                contents.add(_name_of(entry), File(content, bool(mode & stat.S_IXUSR)))
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError, ValueError) as error:
        raise Unprocessable(f"This cannot be read as a zip: {shown(str(error))}.", code="invalid_archive") from None
    return contents


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so."""
    if not entry.flag_bits & 0x800:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def to_zip(folder: str, files: Mapping[str, File]) -> bytes:
    """The same files give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path, file in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{folder}/{path}")
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
