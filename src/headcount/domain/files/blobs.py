"""Bytes under a key that we chose, in the home or in a bucket. No name that a user gave ever reaches a path."""

import asyncio
import hashlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol
from uuid import UUID, uuid4

from headcount.base.errors import NotFound, StartupError, Unavailable
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.domain.files.bucket import Bucket

CHUNK_BYTES = 256 * 1024


@dataclass(frozen=True)
class Blob:
    # `s3://bucket/prefix`, or None for the home. It outlasts a change of the server's setting.
    storage_url: str | None
    object_key: str
    byte_size: int
    sha256: str


class Store(Protocol):
    async def put(self, key: str, draft: Path) -> None: ...

    async def read(self, key: str) -> AsyncIterator[bytes]:
        """Fails at once, before the first chunk, if the bytes are not there."""

    async def delete(self, key: str) -> None: ...


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def put(self, key: str, draft: Path) -> None:
        with _explaining_disk():
            await asyncio.to_thread(self._keep, draft, self._path / key)

    @staticmethod
    def _keep(draft: Path, target: Path) -> None:
        """On the disk before the row that names it is committed."""
        target.parent.mkdir(parents=True, exist_ok=True)
        _sync(draft)
        draft.rename(target)
        _sync(target.parent)

    async def read(self, key: str) -> AsyncIterator[bytes]:
        if not (self._path / key).is_file():
            raise NotFound("This file's content is not in this server's home folder.", code="content_missing")
        return self._chunks(key)

    async def _chunks(self, key: str) -> AsyncIterator[bytes]:
        with (self._path / key).open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
                yield chunk

    async def delete(self, key: str) -> None:
        with _explaining_disk():
            (self._path / key).unlink(missing_ok=True)


def store_at(home: Home, storage_url: str | None) -> Store:
    return Bucket(storage_url) if storage_url else Folder(home.path / "files")


async def save(settings: Settings, company_id: UUID, chunks: AsyncIterator[bytes]) -> Blob:
    """The bytes go to a draft on disk first, so that an upload which breaks off leaves nothing in any store."""
    digest, key = hashlib.sha256(), f"{company_id}/{uuid4()}"
    with _draft(settings.home) as draft:

        def append(chunk: bytes) -> None:
            with _explaining_disk():
                draft.write(chunk)
                draft.flush()
            digest.update(chunk)

        async for chunk in chunks:
            await asyncio.to_thread(append, chunk)
        await store_at(settings.home, settings.storage_url).put(key, Path(draft.name))
        return Blob(settings.storage_url, key, draft.tell(), digest.hexdigest())


async def check(settings: Settings) -> None:
    """For a server's start: clears the drafts that a killed one left, and asks the bucket, if there is one."""
    shutil.rmtree(_drafts(settings.home), ignore_errors=True)
    if settings.storage_url:
        try:
            await Bucket(settings.storage_url).check()
        except Unavailable as error:
            raise StartupError(error.message) from error


def _drafts(home: Home) -> Path:
    return home.path / "files" / "drafts"


@contextmanager
def _draft(home: Home) -> Iterator[IO[bytes]]:
    with _explaining_disk():
        _drafts(home).mkdir(parents=True, exist_ok=True)
        draft = tempfile.NamedTemporaryFile(dir=_drafts(home), delete=False)  # noqa: SIM115 - closed below
    try:
        yield draft
    finally:
        Path(draft.name).unlink(missing_ok=True)
        with _explaining_disk():
            draft.close()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _explaining_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"The server's disk refused the file: {error.strerror}.", code="storage_failed") from error
