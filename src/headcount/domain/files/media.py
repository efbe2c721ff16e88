"""A file's name and type, and the headers under which nothing in it can act as our app."""

import mimetypes
import re
from functools import cache
from pathlib import PurePosixPath
from urllib.parse import quote

from headcount.base.file_names import name_to_save_as

MAX_NAME_CHARS = 255
UNKNOWN = "application/octet-stream"

_TYPE = re.compile(r"[a-z0-9][a-z0-9.+_-]{0,63}/[a-z0-9][a-z0-9.+_-]{0,126}")
_MORE_TYPES = {".md": "text/markdown", ".webp": "image/webp", ".log": "text/plain", ".yaml": "text/yaml"}
# The app's policy trusts scripts and styles of its own origin, so no upload is served as one.
_RUNNABLE = re.compile(r".*(script[0-9.]*|/css|/wasm)")
_SHOWN = re.compile(r"text/.*|image/.*|application/json")
# With no `allow-` word, a page that is opened directly has no origin, runs nothing and loads nothing.
_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def kept_name(given: str) -> str:
    """Still only text, and maybe odd text. A long one loses its middle and keeps its extension."""
    name = given.replace("\0", "\ufffd") if given.strip() else "file"
    return name if len(name) <= MAX_NAME_CHARS else f"{name[: MAX_NAME_CHARS - 21]}…{name[-20:]}"


def media_type(stated: str, name: str) -> str:
    """What the sender said, unless that is nothing useful. Then the name decides."""
    kind = stated.partition(";")[0].strip().lower()
    if _TYPE.fullmatch(kind) and kind != UNKNOWN:
        return kind
    return _by_extension().get(PurePosixPath(name).suffix.lower(), UNKNOWN)


@cache
def _by_extension() -> dict[str, str]:
    """Python's own table. The module's functions also read the machine's, and would differ between servers."""
    return mimetypes.MimeTypes().types_map[True] | _MORE_TYPES


def content_headers(name: str, kind: str, size: int, *, download: bool) -> dict[str, str]:
    served = "text/plain" if _RUNNABLE.fullmatch(kind) else UNKNOWN if kind.startswith("multipart/") else kind
    disposition = "inline" if _SHOWN.fullmatch(served) and not download else "attachment"
    saved = name_to_save_as(name)
    plain = re.sub(r"[^A-Za-z0-9 ._()+,=@-]", "_", saved)
    return {
        "Content-Type": f"{served}; charset=utf-8" if served.startswith("text/") else served,
        "Content-Length": str(size),
        "Content-Disposition": f"{disposition}; filename=\"{plain}\"; filename*=UTF-8''{quote(saved, safe='')}",
        "Content-Security-Policy": _POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }
