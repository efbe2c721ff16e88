"""Reads a plugin from a folder, a wheel or a package index, without running any of it."""

import asyncio
import hashlib
import io
import os
import tomllib
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from headcount.base.errors import Unprocessable
from headcount.runtimes.plugins import pip

MANIFEST = "headcount-plugin.toml"
MAX_BYTES = 20_000_000
MAX_FILES = 5000
MAX_MANIFEST_BYTES = 100_000


@dataclass(frozen=True)
class Bundle:
    # A zip of what goes on the plugin's import path.
    archive: bytes = field(repr=False)
    package: str
    manifest: dict[str, Any]
    requirements: list[str]

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.archive + "\n".join(self.requirements).encode()).hexdigest()


async def read(source: str) -> Bundle:
    try:
        if source.startswith(("/", "~")):
            path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's version raises)
            return await asyncio.to_thread(_of_folder if path.is_dir() else _of_wheel, path)
        if not pip.REQUIREMENT.fullmatch(source) or source.endswith(".whl"):
            raise _refusal("Give the full path of a folder or a wheel on the server, or a requirement like name==1.2.")
        with TemporaryDirectory() as folder:
            return await asyncio.to_thread(_of_wheel, await pip.download(source, Path(folder)))
    except OSError as error:
        raise _refusal(f"Cannot read {str(error.filename or source)[:300]}: {error.strerror}.") from None


def _of_folder(folder: Path) -> Bundle:
    """The package is copied as it is, and not built."""
    package = _only([each.parent for pattern in ("*", "src/*") for each in folder.glob(f"{pattern}/{MANIFEST}")])
    buffer, size = io.BytesIO(), 0
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, file in enumerate(_files_in(package), start=1):
            size += file.stat().st_size
            _check_size(number, size)
            # With no date, the same files always have the same digest.
            entry = zipfile.ZipInfo(file.relative_to(package.parent).as_posix())
            entry.external_attr = (0o755 if os.access(file, os.X_OK) else 0o644) << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
        manifest = _toml(MANIFEST, archive.read(f"{package.name}/{MANIFEST}"))
    settings = folder / "pyproject.toml"
    project = _toml(settings.name, settings.read_bytes()).get("project") if settings.is_file() else None
    needs = project.get("dependencies", []) if isinstance(project, dict) else []
    if not (isinstance(needs, list) and all(isinstance(each, str) for each in needs)):
        raise _refusal("pyproject.toml: project.dependencies must be a list of strings.")
    return Bundle(buffer.getvalue(), _importable(package.name), manifest, needs)


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        if path.is_symlink() or not (path.is_dir() or path.is_file()) or not path.name.isprintable():
            raise _refusal(f"{str(path)!r} is a link, a special file or oddly named. A plugin cannot hold that.")
        yield from _files_in(path) if path.is_dir() else [path]


def _of_wheel(file: Path) -> Bundle:
    size = file.stat().st_size
    if file.suffix != ".whl" or not file.is_file():
        raise _refusal(f"{file} is neither a folder nor a wheel.")
    _check_size(1, size)
    content = file.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as wheel:
            _check_size(len(wheel.infolist()), sum(entry.file_size for entry in wheel.infolist()))
            paths = [PurePosixPath(name) for name in wheel.namelist()]
            if wheel.testzip() or any(not path.parts or path.is_absolute() or ".." in path.parts for path in paths):
                raise zipfile.BadZipFile("a file in it is damaged, or lies outside it")
            package = _only([path.parent for path in paths if path.parts[1:] == (MANIFEST,)])
            about = [wheel.read(str(path)) for path in paths if len(path.parts) == 2 and path.match("*-info/METADATA")]
            needs = BytesHeaderParser().parsebytes(b"".join(about[:1])).get_all("Requires-Dist", [])
            manifest = _toml(MANIFEST, wheel.read(f"{package}/{MANIFEST}"))
    # The last four are for a file that is misplaced, oddly named, encrypted or compressed in an unknown way.
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError, NotImplementedError) as error:
        raise _refusal(f"{file.name} is not a sound wheel: {error}.") from None
    return Bundle(content, _importable(package.name), manifest, [str(each) for each in needs])


def _only(packages: list[Any]) -> Any:
    if len(packages) != 1:
        raise _refusal(f"A plugin has {MANIFEST} in exactly one top-level package. This has it in {len(packages)}.")
    return packages[0]


def _importable(name: str) -> str:
    if not name.isidentifier() or name == "headcount":
        raise _refusal(f"{MANIFEST} is in {name!r}, which cannot be the name of a plugin's package.")
    return name


def _toml(name: str, content: bytes) -> dict[str, Any]:
    if len(content) > MAX_MANIFEST_BYTES:
        raise _refusal(f"{name} can have at most {MAX_MANIFEST_BYTES} bytes.")
    try:
        return tomllib.loads(content.decode())
    except (ValueError, RecursionError) as error:
        raise _refusal(f"{name} is not valid TOML: {error}.") from None


def _check_size(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise _refusal(f"A plugin can have at most {MAX_FILES} files and {MAX_BYTES // 10**6} MB, unpacked.")


def _refusal(message: str) -> Unprocessable:
    return Unprocessable(message, code="invalid_plugin")
