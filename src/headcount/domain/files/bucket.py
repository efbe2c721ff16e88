"""An S3-compatible bucket, through obstore. Credentials, region and endpoint come from the usual AWS_* variables."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from headcount.base.errors import NotFound, Unavailable
from headcount.base.names import shorten

if TYPE_CHECKING:
    from obstore.store import S3Store

CHECK_SECONDS = 10
_URL = re.compile(r"s3://(?P<bucket>[A-Za-z0-9._-]+)(?:/(?P<prefix>.*))?")


class Bucket:
    def __init__(self, url: str) -> None:
        self._url = url

    async def put(self, key: str, draft: Path) -> None:
        with self._reaching() as store:
            # Each part in flight is 5 MiB of memory.
            await store.put_async(key, draft, max_concurrency=2)

    async def read(self, key: str) -> AsyncIterator[bytes]:
        with self._reaching() as store:
            try:
                found = await store.get_async(key)
            except FileNotFoundError:
                raise NotFound("This file's content is no longer in its bucket.", code="content_missing") from None
        return (bytes(chunk) async for chunk in found.stream(256 * 1024))

    async def delete(self, key: str) -> None:
        with self._reaching() as store:
            await store.delete_async(key)

    async def check(self) -> None:
        """Writes and removes an empty object, since reading alone would not show that uploads work."""
        with self._reaching() as store:
            async with asyncio.timeout(CHECK_SECONDS):
                await store.put_async("write-check", b"")
                await store.delete_async("write-check")

    @contextmanager
    def _reaching(self) -> Iterator["S3Store"]:
        try:
            from obstore.exceptions import BaseError  # noqa: PLC0415 - an optional extra
        except ImportError:
            problem = f"Keeping files in {self._url} needs the s3 extra. In the checkout: pip install '.[s3]'"
            raise Unavailable(problem, code="storage_failed") from None
        try:
            yield _store(self._url, _endpoint())
        except (BaseError, OSError, ValueError) as error:
            cause = shorten(str(error).partition("\n")[0].rstrip(". "), 400) or "it did not answer"
            advice = "check the bucket's name and the AWS_* variables"
            raise Unavailable(f"Cannot use {self._url} ({cause}); {advice}.", code="storage_failed") from error


def _endpoint() -> str | None:
    """An empty variable is removed, since obstore reads them too, and would take it for an address."""
    for name in ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"):
        if os.environ.get(name):
            return os.environ[name]
        os.environ.pop(name, None)
    return None


@lru_cache(maxsize=8)
def _store(url: str, endpoint: str | None) -> "S3Store":
    from obstore.store import S3Store  # noqa: PLC0415 - an optional extra

    if not (parts := _URL.fullmatch(url)):
        raise ValueError("the address must read s3://bucket/prefix")
    return S3Store(
        parts["bucket"],
        prefix=(parts["prefix"] or "").strip("/") or None,
        config={"endpoint": endpoint} if endpoint else None,
        # Whoever names an http:// endpoint means it. A whole download must fit in the timeout, at its reader's pace.
        client_options={"allow_http": bool(endpoint and endpoint.startswith("http://")), "timeout": "15m"},
        retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=20)},
    )
