"""GitHub's REST API, used as its guide to best practices asks: one request at a time, and none while it is limited."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from threading import Lock
from typing import Any

import httpx

from headcount.plugin import Host, RetryLater
from headcount_github_issues.settings import Settings

PAUSE_BETWEEN_WRITES_SEC = 1.0

# A tool is called on a thread of its own.
_one_at_a_time = Lock()
_last_write = [0.0]


class Gone(Exception):
    """It was deleted, or the token may not see it."""


class GitHub:
    def __init__(self, host: Host[Settings], http: httpx.Client) -> None:
        self._host, self._http = host, http
        self.issues_url = f"{host.settings.api_url.rstrip('/')}/repos/{host.settings.repository}/issues"

    def every(self, url: str) -> Iterator[Any]:
        following: str | None = f"{url}?per_page=100"
        while following:
            response = self.request("GET", following)
            yield from response.json()
            following = self.next_page(response)

    def next_page(self, response: httpx.Response) -> str | None:
        url = response.links.get("next", {}).get("url")
        ours = httpx.URL(self.issues_url)
        if url and (httpx.URL(url).scheme, httpx.URL(url).netloc) != (ours.scheme, ours.netloc):
            raise RuntimeError("The next page is on another host, which must not be sent the token.")
        return url

    def request(self, method: str, url: str, *, body: object = None, etag: str | None = None) -> httpx.Response:
        with _one_at_a_time:
            # In the state, so that a restart does not forget it.
            until = self._host.get_state("limited_until", datetime)
            if until and (left := (until - self._host.now()).total_seconds()) > 0:
                raise RetryLater(left, "GitHub's rate limit has been reached.")
            if method != "GET":
                time.sleep(max(_last_write[0] + PAUSE_BETWEEN_WRITES_SEC - time.monotonic(), 0))
            response = self._http.request(method, url, json=body, headers={"If-None-Match": etag} if etag else {})
            if method != "GET":
                _last_write[0] = time.monotonic()
            self._heed_limits(response)
        if response.status_code in (404, 410):
            raise Gone(f"GitHub has no {url}, or the token may not see it.")
        if response.is_error:
            raise RuntimeError(f"GitHub answered {response.status_code} to {method} {url}: {response.text[:200]}")
        return response

    def _heed_limits(self, response: httpx.Response) -> None:
        headers, status = response.headers, response.status_code
        is_spent = headers.get("x-ratelimit-remaining") == "0"
        says_so = is_spent or "retry-after" in headers or (status == 403 and "rate limit" in response.text.lower())
        is_refused = status == 429 or (status == 403 and says_so)
        refusals = self._host.get_state("refusals", int) or 0
        if refusals or is_refused:
            self._host.set_state("refusals", refusals + 1 if is_refused else None)
        if is_refused and "retry-after" in headers:
            seconds = float(headers["retry-after"])
        elif is_spent:
            # By GitHub's own clock, which ours may differ from.
            seconds = int(headers["x-ratelimit-reset"]) - parsedate_to_datetime(headers["date"]).timestamp() + 1
        elif is_refused:
            seconds = 60 * 2 ** min(refusals, 6)
        else:
            return
        self._host.set_state("limited_until", self._host.now() + timedelta(seconds=seconds))
        if is_refused:
            raise RetryLater(seconds, "GitHub's rate limit has been reached.")


@contextmanager
def connect(host: Host[Settings]) -> Iterator[GitHub]:
    headers = {
        "Accept": "application/vnd.github+json",
        "Authorization": f"Bearer {host.settings.token.strip()}",
        "User-Agent": "headcount-github-issues",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    with httpx.Client(headers=headers, timeout=30, follow_redirects=True) as http:
        yield GitHub(host, http)
