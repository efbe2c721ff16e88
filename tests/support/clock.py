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
