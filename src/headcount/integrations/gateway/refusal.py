import msgspec
from starlette.responses import Response

# The error's name in Anthropic's API, and in Google's.
_KINDS = {
    400: ("invalid_request_error", "INVALID_ARGUMENT"),
    401: ("authentication_error", "UNAUTHENTICATED"),
    402: ("billing_error", "FAILED_PRECONDITION"),
    404: ("not_found_error", "NOT_FOUND"),
    413: ("request_too_large", "INVALID_ARGUMENT"),
}


class Refusal(Exception):
    """The gateway's own answer, in a shape that the libraries of all three providers read."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status, self.reason = status, reason

    def response(self) -> Response:
        kind, google_kind = _KINDS.get(self.status, ("api_error", "UNAVAILABLE"))
        error = {"type": kind, "status": google_kind, "code": self.reason, "message": f"Headcount: {self}"}
        headers = {"retry-after": "1"} if self.status >= 500 else {"x-should-retry": "false"}
        return Response(
            msgspec.json.encode({"type": "error", "error": error}), self.status, headers, "application/json"
        )


def bad_request(message: str) -> Refusal:
    return Refusal(400, "bad_request", message)
