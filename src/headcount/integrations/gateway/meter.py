"""Reads a reply as it passes, without holding it up."""

import re

from headcount.domain.budgets.settlement import Served
from headcount.integrations.gateway.wires.base import Reading, read_json

# Of one event, or of a reply that is not streamed. A longer one is passed on unread.
MAX_EVENT_BYTES = 32 * 2**20


class Meter:
    def __init__(self, reading: Reading, hidden_event: re.Pattern[bytes] | None) -> None:
        self._reading = reading
        self._hidden_event = hidden_event
        self._unread = bytearray()
        self._data = bytearray()
        # Servers label a stream in several ways, so its first character decides.
        self._is_stream: bool | None = None
        self._is_unreadable = False

    def feed(self, chunk: bytes) -> bytes:
        """What to pass on now. Only where an event is to be hidden does the start of a line wait for its end."""
        if self._is_stream is None:
            if not (start := chunk.lstrip()):
                return chunk
            self._is_stream = start[:1] not in b"{["
        filters = self._hidden_event if self._is_stream else None
        self._unread += chunk
        if len(self._unread) + len(self._data) > MAX_EVENT_BYTES:
            held, self._unread, self._data, self._is_unreadable = bytes(self._unread), bytearray(), bytearray(), True
            return held if filters else chunk
        if not (self._is_stream and b"\n" in chunk):
            return b"" if filters else chunk
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            self._read_line(line)
        return b"".join(line + b"\n" for line in lines if not filters.match(line)) if filters else chunk

    def close(self) -> bytes:
        """What is still to be passed on."""
        rest, self._unread = self._unread, bytearray()
        if not self._is_stream:
            self._read(rest)
            return b""
        self._read_line(rest)
        self._read_line(bytearray())
        return bytes(rest) if self._hidden_event and not self._hidden_event.match(rest) else b""

    def served(self, *, was_cut: bool) -> Served:
        if self._is_unreadable:
            return Served(doubt="The reply's figures could not be read")
        return self._reading.served(was_cut=was_cut)

    def _read_line(self, line: bytearray) -> None:
        if line.startswith(b"data:"):
            self._data += line[5:]
        elif self._data and not line.strip():
            data, self._data = self._data, bytearray()
            self._read(data)

    def _read(self, data: bytearray) -> None:
        try:
            parsed = read_json(data)
        except (ValueError, RecursionError):
            # Such as the `[DONE]` that ends a stream.
            return
        try:
            for event in parsed if isinstance(parsed, list) else [parsed]:
                if isinstance(event, dict):
                    self._reading.read(event)
        except ValueError:
            self._is_unreadable = True
