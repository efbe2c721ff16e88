"""A supervisor's view of the lease: whether a server is still in charge of its run."""

import time
from pathlib import Path

from .protocol import PULSES_PER_LEASE


class Lease:
    """With no file, it never lapses."""

    def __init__(self, file: str, seconds: float) -> None:
        self.pulse_sec = seconds / PULSES_PER_LEASE
        self.next_pulse = time.monotonic() + self.pulse_sec
        self.has_been_late = False
        self._file = file
        self._touched = self._last_touched()
        self._pulses_untouched = 0

    @property
    def has_lapsed(self) -> bool:
        return bool(self._file) and self._pulses_untouched >= PULSES_PER_LEASE

    def pulse(self) -> None:
        self.has_been_late |= time.monotonic() > self.next_pulse + self.pulse_sec
        self.next_pulse = time.monotonic() + self.pulse_sec
        touched = self._last_touched()
        self._pulses_untouched = self._pulses_untouched + 1 if touched == self._touched else 0
        self._touched = touched

    def _last_touched(self) -> int | None:
        try:
            return Path(self._file).stat().st_mtime_ns
        except OSError:
            return None
