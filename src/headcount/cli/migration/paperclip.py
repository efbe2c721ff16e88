"""Calls to a running Paperclip. None of them changes anything there."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from headcount.base.names import shorten
from headcount.cli.client.api import Json
from headcount.cli.client.connection import Connection, base_url, checked_token
from headcount.cli.failure import Failure, Refusal, Unreachable

PAGE = 1000
# Before each new attempt at a call that a busy server or its proxy turned away.
PAUSES = (1, 3, 10)
_PASSING = (429, 502, 503, 504)


class Content(NamedTuple):
    data: bytes
    media_type: str


class Paperclip:
    def __init__(self, url: str, token: str | None) -> None:
        try:
            self._connection = Connection(base_url(url), checked_token(token))
        except Failure as failure:
            raise Failure(f"--from: {failure}") from None
        self.url = self._connection.url
        self._http = httpx.Client(
            headers=self._connection.headers,
            timeout=httpx.Timeout(120, connect=10),
            trust_env=not self._connection.is_local,
        )

    def close(self) -> None:
        self._http.close()

    def check(self) -> None:
        """That Paperclip answers. An address that was copied from its web app has a page's path after it."""
        given = self.url
        for url in dict.fromkeys((given, urlsplit(given)._replace(path="").geturl())):
            self.url = url
            response = self._attempt("GET", "/health")
            if response.status_code in (401, 403):
                raise self._refusal(response, "/health")
            if response.is_redirect:
                place = shorten(response.headers.get("Location", ""), 200)
                raise Failure(f"{self.url} redirects to {place}. Give --from the address at which Paperclip answers.")
            with suppress(ValueError):
                if isinstance(health := response.json(), dict) and health.get("product") == "headcount":
                    raise Failure(f"{self.url} is Headcount. To copy a company from there, use export and import.")
                if isinstance(health, dict) and "deploymentMode" in health:
                    return
        raise Failure(f"{given} does not answer as Paperclip does (HTTP {response.status_code} for /api/health).")

    def get(self, path: str, /, **query: Any) -> Any:
        return self._json("GET", path, params=query or None)

    def find(self, path: str, **query: Any) -> Any:
        """None if Paperclip has no such thing, or no such route."""
        try:
            return self.get(path, **query)
        except Refusal as refusal:
            if refusal.status != httpx.codes.NOT_FOUND:
                raise
            return None

    def content(self, path: str) -> Content | None:
        """None if the file is gone."""
        response = self._send("GET", path)
        if not (response.is_success or response.status_code == httpx.codes.NOT_FOUND):
            raise self._refusal(response, path)
        media_type = response.headers.get("Content-Type", "").partition(";")[0]
        return Content(response.content, media_type) if response.is_success else None

    def export(self, company_path: str, include: Json) -> Any:
        return self._json("POST", f"{company_path}/export", json={"include": include})

    def issues(self, company_path: str) -> Iterator[Json]:
        """By id, which is the one order that work going on meanwhile cannot disturb."""
        query: Json = {"limit": PAGE, "sortField": "id", "sortDir": "asc"}
        while True:
            page = self.get(f"{company_path}/issues", **query)
            if page and page[-1]["id"] == query.get("afterId"):
                raise Failure(f"{self.url} gives the same page of issues again. Update that Paperclip.")
            yield from page
            if len(page) < PAGE:
                return
            query["afterId"] = page[-1]["id"]

    def _json(self, method: str, path: str, **options: Any) -> Any:
        response = self._send(method, path, **options)
        if not response.is_success:
            raise self._refusal(response, path)
        try:
            return response.json()
        except ValueError:
            raise Failure(f"{self.url} did not answer {path} with JSON.") from None

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        for pause in PAUSES:
            with suppress(Unreachable):
                if (response := self._attempt(method, path, **options)).status_code not in _PASSING:
                    return response
            time.sleep(pause)
        return self._attempt(method, path, **options)

    def _attempt(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return self._http.request(method, f"{self.url}/api{path}", **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(f"Cannot reach Paperclip at {self.url}: {cause}. Is it running there?") from None

    def _refusal(self, response: httpx.Response, path: str) -> Refusal:
        status, said = response.status_code, response.reason_phrase
        with suppress(ValueError, TypeError, KeyError):
            said = shorten(str(response.json()["error"]), 300).rstrip(".")
        if status not in (401, 403):
            return Refusal(f"Paperclip answered {path} with {status}: {said}.", status)
        problem = "refused the token" if self._connection.token else "needs a token"
        advice = "Give a board token, not an agent's key, in --from-token-file, --from-token or HEADCOUNT_FROM_TOKEN."
        return Refusal(f"Paperclip {problem} ({status} for {path}: {said}). {advice}", status)
