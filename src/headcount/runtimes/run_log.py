"""Reads a run's log in pages."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from headcount.runtimes.supervisor.protocol import LOG


@dataclass(frozen=True)
class LogPage:
    # Whole lines of {ts, stream, chunk, seq}.
    content: str
    # Where to read on, or None when nothing more has been written yet.
    next_offset: int | None
    end_offset: int


def log_size(run_dir: Path) -> int:
    log = run_dir / LOG
    return log.stat().st_size if log.exists() else 0


def read_log(run_dir: Path, offset: int, limit_bytes: int) -> LogPage | None:
    """The whole lines that fit in `limit_bytes`, or one line if none fits. None if there is no log yet.

    An offset inside a line skips to the next one. A line that is still being written is not shown.
    """
    try:
        log = (run_dir / LOG).open("rb")
    except FileNotFoundError:
        return None
    with log:
        return page_of(log, offset, limit_bytes)


def page_of(log: BinaryIO, offset: int, limit_bytes: int) -> LogPage:
    start = max(min(offset, log.seek(0, 2)), 0)
    if start:
        log.seek(start - 1)
        skipped = log.readline()
        if not skipped.endswith(b"\n"):
            return LogPage("", None, start)
        start += len(skipped) - 1
    log.seek(start)
    data = log.read(max(limit_bytes, 0))
    if b"\n" not in data:
        data += log.readline()
    data = data[: data.rfind(b"\n") + 1]
    end = log.seek(start + len(data))
    more = log.readline().endswith(b"\n")
    return LogPage(data.decode(errors="replace"), end if more else None, end)
