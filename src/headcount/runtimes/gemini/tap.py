"""Runs Gemini CLI, joins its text into whole messages, and passes on each model call from its telemetry file.

Its output has usage only at the end, so none for a run that is stopped, and says nothing while it retries.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from headcount.runtimes.bridge.growing_file import parsed
from headcount.runtimes.bridge.relay import relay
from headcount.runtimes.bridge.voice import report

_CALLS = {"gemini_cli.api_response": "answered", "gemini_cli.api_error": "refused"}
_FIELDS = ("model", "auth_type", "role", "status_code", "error")


class Telemetry:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._offset = 0
        self._fragments: list[str] = []

    def keep(self, line: bytes) -> bool:
        """A secret that is split between fragments could not be masked. The prompt's echo is of no use."""
        message = parsed(line) if line.startswith(b'{"type":"message"') else None
        if not isinstance(message, dict):
            self._end_message()
            return True
        if message.get("role") == "assistant":
            self._fragments.append(str(message.get("content", "")))
        return False

    def notice(self, line: bytes) -> None:
        pass

    def look(self, *, is_last: bool) -> None:
        if is_last:
            self._end_message()
        try:
            with self._file.open("rb") as file:
                file.seek(self._offset)
                new = file.read()
        except OSError:
            return
        # The records are indented JSON, so only their own closing brace starts a line.
        *records, unfinished = new.split(b"\n}\n")
        self._offset += len(new) - len(unfinished)
        for record in records:
            if any(f'"{name}"'.encode() in record for name in _CALLS):
                _pass_on((parsed(record + b"}") or {}).get("attributes") or {})

    def _end_message(self) -> None:
        if self._fragments:
            report("text", text="".join(self._fragments))
            self._fragments.clear()


def _pass_on(attributes: dict[str, Any]) -> None:
    if kind := _CALLS.get(attributes.get("event.name", "")):
        fields = {name: value for name, value in attributes.items() if name in _FIELDS or name.endswith("_token_count")}
        print(json.dumps({"type": kind, **fields}), flush=True)


if __name__ == "__main__":
    telemetry = Telemetry(Path(os.environ["GEMINI_TELEMETRY_OUTFILE"]))
    relay(sys.argv[1:], telemetry, telemetry.keep)
