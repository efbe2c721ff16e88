from datetime import UTC, datetime, timedelta


class VirtualClock:
    """Moves a millisecond with each reading, so that events have an order, and otherwise only when told."""

    def __init__(self):
        self.now = datetime(2031, 3, 14, 9, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class RunningClock:
    """The real time, for tests in which something else reads a clock too. `advance` moves only this one."""

    def __init__(self):
        self._ahead = timedelta()

    @property
    def now(self):
        return datetime.now(UTC) + self._ahead

    def __call__(self):
        return self.now

    def advance(self, **span):
        self._ahead += timedelta(**span)
