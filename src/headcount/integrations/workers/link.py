"""A worker's line to the servers."""

import asyncio
import logging
from types import NoneType
from typing import Any, TypeVar
from uuid import UUID

import httpx
import msgspec

from headcount import __version__
from headcount.engine.workers.protocol import HOME_HEADER, PATH, VERSION_HEADER

log = logging.getLogger(__name__)

T = TypeVar("T")

# A claim may wait for the first fetch of a repository.
_LONGEST_SEC = 1200
_LONGEST_PAUSE_SEC = 3


class Away(Exception):
    """No server answered, or its database did not."""


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_of_worker(self) -> bool:
        """It is about the worker and not one run, and asking again will not help."""
        return self.status in (401, 409)


class Link:
    def __init__(self, url: str, token: str, home_id: UUID) -> None:
        headers = {"Authorization": f"Bearer {token}", HOME_HEADER: str(home_id), VERSION_HEADER: __version__}
        # With no limit, so that a pulse never waits behind the runs.
        limits = httpx.Limits(max_connections=None)
        self.http = httpx.AsyncClient(base_url=url + PATH, headers=headers, limits=limits, trust_env=False)

    async def ask(self, path: str, body: object, reply: type[T], seconds: float = _LONGEST_SEC) -> T:
        try:
            async with asyncio.timeout(seconds):
                timeout = httpx.Timeout(None, connect=10)
                response = await self.http.post(path, content=msgspec.json.encode(body), timeout=timeout)
        except (httpx.TransportError, TimeoutError) as error:
            raise Away(str(error) or type(error).__name__) from error
        if response.status_code in (408, 429, 502, 503, 504):
            raise Away(_complaint(response))
        if response.status_code != 200:
            raise Refused(response.status_code, _complaint(response))
        try:
            return msgspec.json.decode(response.content, type=reply)
        except msgspec.DecodeError as error:
            raise Refused(200, f"{response.url} did not answer as Headcount does: {error}") from None

    async def insist(self, run_id: UUID, step: str, body: object, reply: Any = NoneType) -> Any:
        """Until a server answers. Every step may be taken twice."""
        pause = 0.1
        while True:
            try:
                return await self.ask(f"/runs/{run_id}/{step}", body, reply)
            except Away as error:
                log.info("Run %s waits for a server: %s", run_id, error)
            await asyncio.sleep(pause := min(pause * 2, _LONGEST_PAUSE_SEC))


def _complaint(response: httpx.Response) -> str:
    try:
        return str(response.json()["error"])
    except (ValueError, KeyError, TypeError):
        return f"{response.url} answered {response.status_code}."
