from typing import Any


class HeadcountError(Exception):
    """The base of everything that this client raises."""


class Unreachable(HeadcountError):
    """The server gave no answer for as long as the client kept trying."""


class BadSignature(HeadcountError):
    """The request did not come from Headcount, or not just now. Answer it with 401."""


class ApiError(HeadcountError):
    """The server refused. `code` is for programs and the message for people."""

    def __init__(self, status: int, code: str, message: str, details: Any = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.details = details


class Unauthorized(ApiError):
    """The key is wrong or revoked."""


class RunEnded(Unauthorized):
    """The run was cancelled, paused, stopped by a budget or silent for too long. Drop its work."""


class Forbidden(ApiError):
    pass


class NotFound(ApiError):
    pass


class CheckoutRefused(ApiError):
    """The issue cannot be worked on now. Take another."""

    @property
    def reason(self) -> str:
        """Such as `budget`, `paused` or `agent_at_limit`."""
        stated = self.details.get("reason") if isinstance(self.details, dict) else None
        return stated or self.code


class CheckoutConflict(CheckoutRefused):
    """Someone else has the issue, or it is no longer in a status that was expected."""
