"""Turns a program's raw output into the run's log."""

import codecs
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from .masking import Masker
from .protocol import SYSTEM

_Utf8Decoder = codecs.getincrementaldecoder("utf-8")


class Stream:
    """Makes the bytes of one pipe into text that is safe to store."""

    def __init__(self, name: str, secrets: Iterable[str], omit_lines: str | Iterable[str] = "") -> None:
        self.name = name
        self._decoder = _Utf8Decoder("replace")
        self._masker = Masker(secrets)
        self._omit = tuple(filter(None, [omit_lines] if isinstance(omit_lines, str) else omit_lines))
        # The start of the current line, until there is enough of it to tell whether the line is kept.
        self._line_start = ""
        self._keeping: bool | None = None

    def feed(self, data: bytes) -> str:
        """Empty `data` ends the stream."""
        last = not data
        # PostgreSQL cannot store a NUL.
        text = self._decoder.decode(data, last).replace("\0", "\ufffd")
        if self._omit:
            *lines, rest = text.split("\n")
            text = "".join(self._filter(line + "\n") for line in lines) + self._filter(rest)
            text += self._line_start if last else ""
        return self._masker.feed(text, last=last)

    def _filter(self, piece: str) -> str:
        if self._keeping is None:
            piece, self._line_start = self._line_start + piece, ""
            if any(len(piece) < len(start) and start.startswith(piece) for start in self._omit):
                self._line_start = piece
                return ""
            self._keeping = not piece.startswith(self._omit)
        kept = piece if self._keeping else ""
        if piece.endswith("\n"):
            self._keeping = None
        return kept


class Spool:
    """Appends records to the log until it is full."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self.full = False
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._max_bytes = max_bytes
        self._size = 0
        self._seq = 0

    def write(self, stream: str, chunk: str) -> None:
        if self.full:
            return
        record = self._record(stream, chunk)
        if self._size + len(record) > self._max_bytes:
            self.full = True
            record = self._record(SYSTEM, f"The log has reached {self._max_bytes:,} bytes; the rest is not kept.\n")
        self._seq += 1
        self._size += len(record)
        try:
            # Nothing may follow half a record, which readers ignore only at the end of the log.
            self.full |= os.write(self._file, record) < len(record)
        except OSError:
            self.full = True

    def close(self) -> None:
        os.close(self._file)

    def _record(self, stream: str, chunk: str) -> bytes:
        seconds, millis = divmod(time.time_ns() // 1_000_000, 1000)
        ts = f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{millis:03}Z"
        record = {"ts": ts, "stream": stream, "chunk": chunk, "seq": self._seq + 1}
        return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
