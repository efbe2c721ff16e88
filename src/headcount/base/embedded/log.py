"""PostgreSQL's output, kept in two files of bounded size."""

import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from headcount.base.embedded.files import opened

MAX_BYTES = 1_000_000
_FAILURE = re.compile(r"(?:FATAL|PANIC|initdb: error): +(.*)")


class LogReader(threading.Thread):
    """Drains one program's output. PostgreSQL's own collector is one more process, and cannot cap its size."""

    def __init__(self, output: IO[bytes], file: Path) -> None:
        super().__init__(name="postgres-log", daemon=True)
        self._output = output
        self._file = file
        self._first_failure = ""
        self._last_line = ""

    def run(self) -> None:
        with self._output:
            for line in self._output:
                self._last_line = line.decode(errors="replace").strip() or self._last_line
                if not self._first_failure and (failure := _FAILURE.search(self._last_line)):
                    self._first_failure = failure[1]
                with suppress(OSError):  # keep draining on a full disk, or PostgreSQL would block
                    self._append(line)

    def reason(self) -> str:
        """Why the program, which has ended, says it failed."""
        self.join(timeout=5)
        return (self._first_failure or self._last_line).rstrip(".")

    def _append(self, line: bytes) -> None:
        with opened(self._file, os.O_WRONLY | os.O_APPEND | os.O_CREAT) as file:
            os.write(file, line)
            if os.fstat(file).st_size >= MAX_BYTES:
                self._file.replace(f"{self._file}.1")
