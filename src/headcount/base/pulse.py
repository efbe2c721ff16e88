"""How this server's background loops are doing. Unlike all else in memory, it says nothing about the data."""

from dataclasses import dataclass
from datetime import datetime, timedelta

STUCK_AFTER = timedelta(minutes=1)
FAILING_AFTER_PASSES = 3


@dataclass
class Pulse:
    # Set during a pass.
    busy_since: datetime | None = None
    failures_in_a_row: int = 0
    passes: int = 0

    def problem(self, now: datetime) -> str | None:
        if self.busy_since and now - self.busy_since > STUCK_AFTER:
            return f"has been stuck for {int((now - self.busy_since).total_seconds())} s"
        if self.failures_in_a_row >= FAILING_AFTER_PASSES:
            return f"has failed {self.failures_in_a_row} times in a row"
        return None
