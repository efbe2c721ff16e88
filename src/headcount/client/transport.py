"""Sends a request until it is answered, so that a restart of the server costs an agent only a pause."""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import httpx

from headcount.client.errors import ApiError, Forbidden, HeadcountError, NotFound, RunEnded, Unauthorized, Unreachable

_AWAY = (502, 503, 504)
_LONGEST_PAUSE_SEC = 5.0
_ERRORS: dict[int, type[ApiError]] = {401: Unauthorized, 403: Forbidden, 404: NotFound}


class Transport:
    def __init__(self, url: str, token: str, patience: float, inner: httpx.BaseTransport | None) -> None:
        self._url = url.rstrip("/").removesuffix("/api")
        self._patience = patience
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            # httpx would quote all of it in its own error.
            raise HeadcountError("The key has characters that no key has. Check how it was copied.")
        self._is_run_token = token.count(".") == 2
        self._http = httpx.Client(
            base_url=f"{self._url}/api",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
            transport=inner,
            # A proxy cannot reach this machine's loopback, and must not be shown the token.
            trust_env=urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, path: str, *, arrived: Callable[[], Any] | None = None, **options: Any) -> Any:
        """`arrived` is for a write with no idempotency key. Asked before a repeat, it gives the reply or None."""
        deadline, pause = time.monotonic() + self._patience, 0.05
        while True:
            try:
                response = self._http.request(method, path, **options)
            except (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError) as error:
                problem, was_sent = repr(error), not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            except httpx.HTTPError as error:
                raise Unreachable(f"Cannot call Headcount at {self._url}: {error}") from error
            else:
                if response.status_code not in _AWAY:
                    return self._reply(response)
                problem, was_sent = f"it answered {response.status_code}", True
            if time.monotonic() + pause > deadline:
                raise Unreachable(f"Headcount at {self._url} did not answer for {self._patience:g} s: {problem}")
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SEC)
            if was_sent and arrived and (reply := arrived()) is not None:
                return reply

    def _reply(self, response: httpx.Response) -> Any:
        status = response.status_code
        try:
            body = response.json()
        except ValueError:
            raise ApiError(status, "not_json", f"{self._url} answered {status}, but not as Headcount does.") from None
        if response.is_success:
            return body
        refusal = body if isinstance(body, dict) else {}
        code, message, details = refusal.get("code", "unknown"), refusal.get("error", ""), refusal.get("details")
        if code == "validation_error":
            message = "; ".join(each["message"] for each in details or [])
        has_ended = status == 401 and (code == "run_not_running" or self._is_run_token)
        raise (RunEnded if has_ended else _ERRORS.get(status, ApiError))(status, code, message, details)
