class Failure(Exception):
    """A command cannot go on. The message is for a person, and is shown without a traceback."""


class Unreachable(Failure):
    """No server answers."""


class Refusal(Failure):
    """The server answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
