"""Errors that say what went wrong in words a caller can act on."""

from typing import ClassVar


class StartupError(Exception):
    """The server cannot start. The message is one sentence, shown without a traceback."""


class ApiError(Exception):
    """A refusal. It rolls back the transaction and becomes `{error, code, details}` on the wire."""

    status: ClassVar[int] = 500
    default_code: ClassVar[str] = "internal_error"
    # The audit log gets a `request.refused` entry for it.
    is_audited: ClassVar[bool] = False

    def __init__(self, message: str, *, code: str | None = None, details: object = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.default_code
        self.details = details


class BadRequest(ApiError):
    status = 400
    default_code = "bad_request"


class Unauthorized(ApiError):
    status = 401
    default_code = "unauthorized"


class Forbidden(ApiError):
    status = 403
    default_code = "forbidden"
    is_audited = True


class StatusOnly(Forbidden):
    default_code = "status_only_run"

    def __init__(self) -> None:
        super().__init__(
            "This run is only for reporting: comment, or change the issue's status. Work is for a later run."
        )


class NotFound(ApiError):
    status = 404
    default_code = "not_found"


class MethodNotAllowed(ApiError):
    status = 405
    default_code = "method_not_allowed"


class Conflict(ApiError):
    status = 409
    default_code = "conflict"


class TooLarge(ApiError):
    status = 413
    default_code = "too_large"


class Unprocessable(ApiError):
    """The request is well formed but breaks a rule of the company."""

    status = 422
    default_code = "rule_violation"


class TooManyRequests(ApiError):
    status = 429
    default_code = "too_many_requests"


class Unavailable(ApiError):
    status = 503
    default_code = "unavailable"
