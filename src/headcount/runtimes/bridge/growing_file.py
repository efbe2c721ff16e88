"""Reads a file of JSON lines while another program appends to it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class GrowingFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def new_records(self, *containing: bytes) -> Iterator[dict[str, Any]]:
        """Whole lines only. Those with none of these words are not parsed, since most are long and of no use."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                while (line := file.readline()).endswith(b"\n"):
                    self._offset += len(line)
                    if any(word in line for word in containing) and isinstance(record := parsed(line), dict):
                        yield record
        except OSError:
            return


def parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
