from datetime import timedelta


class Refused(Exception):
    """Headcount refused a call, and changed nothing. `code` is one of the API's, such as `not_found`."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class NotGranted(Refused):
    """The call needs a capability that the plugin was not granted."""


class RetryLater(Exception):
    """Raise it to be given the same event or job again after a wait, of a day at most. It counts as no failure."""

    def __init__(self, seconds: float | timedelta, reason: str = "") -> None:
        super().__init__(reason)
        self.seconds = seconds.total_seconds() if isinstance(seconds, timedelta) else float(seconds)
