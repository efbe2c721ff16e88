"""The files of the app's build. Each is read and compressed once, and again only when it changes on disk."""

import asyncio
import gzip
import hashlib
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

# Not `mimetypes`, whose answers depend on the machine: a script of the wrong type does not run.
_TEXT_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".map": "application/json",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_BINARY_TYPES = {".ico": "image/x-icon", ".png": "image/png", ".webp": "image/webp", ".woff2": "font/woff2"}

# No part starts with a dot, so no path leads upward or to a hidden file.
_PLAIN_PATH = re.compile(r"(/[A-Za-z0-9_-][A-Za-z0-9_.~-]{0,199}){1,8}")


@dataclass(frozen=True)
class File:
    media_type: str
    content: bytes
    gzipped: bytes | None
    etag: str


def build_folder() -> Path:
    return Path(os.environ.get("HEADCOUNT_UI_DIR") or Path(__file__).parent / "static").absolute()


async def find(folder: Path, url_path: str) -> File | None:
    return await asyncio.to_thread(_find, folder, url_path) if _PLAIN_PATH.fullmatch(url_path) else None


def _find(folder: Path, url_path: str) -> File | None:
    try:
        path = (folder / url_path[1:]).resolve()
        if not (path.is_relative_to(folder.resolve()) and path.is_file()):
            return None
        status = path.stat()
        return _load(path, (status.st_ino, status.st_mtime_ns, status.st_size))
    except OSError:  # a build that is under way removes files
        return None


@lru_cache(maxsize=512)
def _load(path: Path, _version: object) -> File:
    content = path.read_bytes()
    etag = f'W/"{hashlib.sha256(content).hexdigest()[:20]}"'
    if media_type := _TEXT_TYPES.get(path.suffix):
        return File(media_type, content, gzip.compress(content, mtime=0), etag)
    return File(_BINARY_TYPES.get(path.suffix, "application/octet-stream"), content, None, etag)
