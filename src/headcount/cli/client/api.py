"""Calls to the HTTP API. Whatever goes wrong becomes a Failure."""

import json
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import IO, Any

import httpx

from headcount.cli.client.connection import Connection
from headcount.cli.failure import Failure, Refusal, Unreachable

Json = dict[str, Any]

LARGEST_PAGE = 1000
# Testing a runtime can take the server a minute.
_TIMEOUT = httpx.Timeout(120, connect=10)

# Behind a load balancer, for what only one of them has.
_SERVERS_TO_TRY = 20


class Api:
    def __init__(self, connection: Connection, warn: Callable[[str], None]) -> None:
        self.connection = connection
        self._warn = warn
        self._http = httpx.Client(
            headers=connection.headers,
            timeout=_TIMEOUT,
            trust_env=not connection.is_local,
            # Loading the certificates takes longer than most commands, and plain HTTP has no use for them.
            verify=connection.url.startswith("https:") or not connection.is_local,
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, query=query)

    def post(self, path: str, body: Json | None = None) -> Any:
        return self.request("POST", path, body)

    def patch(self, path: str, body: Json) -> Any:
        if not body:
            raise Failure("Nothing to change. --help lists the options.")
        return self.request("PATCH", path, body)

    def delete(self, path: str) -> Any:
        return self.request("DELETE", path)

    def every(self, path: str, **query: Any) -> Iterator[Json]:
        """All the rows of a list, fetched as they are needed."""
        for offset in count(0, LARGEST_PAGE):
            rows = self.get(path, limit=LARGEST_PAGE, offset=offset, **query)
            yield from rows
            if len(rows) < LARGEST_PAGE:
                return

    def upload(self, path: str, name: str, file: IO[bytes], idempotency_key: str | None = None) -> Any:
        """Streams the file. The server works its type out from the name."""
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else None
        return self.request("POST", path, files={"file": (name, file, "application/octet-stream")}, headers=headers)

    def download(self, path: str, write: Callable[[bytes], object], **query: Any) -> None:
        self.request("GET", path, query=query, write=write)

    def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, Any] | None = None,
        *,
        write: Callable[[bytes], object] | None = None,
        **options: Any,
    ) -> Any:
        """With `write`, a successful reply is handed to it piece by piece. `options` are httpx's."""
        url = self.connection.url
        params = {name: value for name, value in (query or {}).items() if value is not None}
        try:
            for _ in range(_SERVERS_TO_TRY):
                with self._http.stream(method, f"{url}/api{path}", params=params, json=body, **options) as response:
                    if write and response.is_success:
                        for chunk in response.iter_bytes():
                            write(chunk)
                        return None
                    response.read()
                if "Headcount-Try-Another" not in response.headers:
                    break
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(f"Cannot reach {url}: {error}. Check the address, or start it: headcount up") from None
        except httpx.HTTPError as error:
            advice = "" if method == "GET" else " The change may have been made all the same."
            raise Unreachable(f"{url} stopped answering ({str(error) or type(error).__name__}).{advice}") from None
        except (httpx.InvalidURL, ValueError) as error:
            raise Failure(f"This cannot be sent: {error}.") from None
        if warning := response.headers.get("Headcount-Warning"):
            self._warn(warning)
        if response.status_code == httpx.codes.NO_CONTENT:
            return None
        try:
            reply = response.json()
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise self._not_headcount(response) from None
        if response.is_success:
            return reply
        if not (isinstance(reply, dict) and isinstance(reply.get("error"), str)):
            raise self._not_headcount(response)
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise Unreachable(reply["error"])
        raise Refusal(self._explain(reply, response.status_code), response.status_code)

    def _not_headcount(self, response: httpx.Response) -> Failure:
        return Unreachable(f"{self.connection.url} does not answer as Headcount does (HTTP {response.status_code}).")

    def _explain(self, refusal: Json, status: int) -> str:
        if status == 401 and not self.connection.token and refusal.get("code") != "wrong_password":
            return (
                f"{self.connection.url} needs a token: give --token or set HEADCOUNT_TOKEN. "
                "`headcount token` on the server's machine prints the owner's, and `headcount login` gets you yours."
            )
        if refusal.get("code") == "validation_error":
            return "\n".join(detail["message"] for detail in refusal["details"])
        return str(refusal["error"])
