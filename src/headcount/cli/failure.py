class Failure(Exception):
    """A command cannot go on. The message is for a person, and is shown without a traceback."""


class Unreachable(Failure):
    """The server, or its database, does not answer. Trying later may work."""


class Refusal(Failure):
    """The server answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
