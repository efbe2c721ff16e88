"""Passes one request on to the provider, and its reply back as it arrives."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from urllib.parse import urlencode

import httpcore
from starlette.requests import Request
from starlette.types import Send

from headcount.domain.budgets.settlement import Served
from headcount.domain.model_accounts.pass_store import Destination
from headcount.integrations.gateway.meter import Meter
from headcount.integrations.gateway.refusal import Refusal
from headcount.integrations.gateway.upstream import BROKEN, NOT_SENT, Upstream, unreachable
from headcount.runtimes.http import addresses
from headcount.runtimes.supervisor.masking import ByteMasker

LONGEST_CALL_SEC = 3600
# A local server is often given a word such as `ollama`, and masking that would garble the model's answers.
_SHORTEST_REAL_KEY = 16

# Others could name another payer, or keep the usage out of the reply.
_PARAMETERS = frozenset({"beta", "alt", "limit", "after_id", "before_id", "pageSize", "pageToken"})
_REQUEST_HEADERS = frozenset(
    {"accept", "user-agent", "anthropic-version", "anthropic-beta", "openai-beta", "x-goog-api-client"}
    # These keep a conversation on the machine that has it cached.
    | {"session_id", "session-id"}
)
_REPLY_HEADERS = (
    *(b"content-type", b"retry-after", b"x-should-retry", b"request-id", b"x-request-id"),
    *(b"anthropic-ratelimit-", b"x-ratelimit-"),
)


class Relay:
    """It reads the reply to its end even if the caller has left, since only the end says what the call cost."""

    def __init__(self, upstream: Upstream, to: Destination, request: Request, path: str, send: Send) -> None:
        self._upstream, self._to, self._request, self._path, self._send = upstream, to, request, path, send
        self._masker = ByteMasker([to.key] if to.key and len(to.key) >= _SHORTEST_REAL_KEY else [])
        self._meter: Meter | None = None
        self._may_be_served = self._was_cut = False

    async def forward(self, body: bytes, meter: Meter | None) -> None:
        """All but the end of the reply. Raises a Refusal if no reply has begun."""
        request, has_begun = self._request, False
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] in _PARAMETERS])
        headers = {name: value for name, value in request.headers.items() if name in _REQUEST_HEADERS}
        try:
            opening = self._upstream.open(self._to, request.method, self._path, query, headers, body)
            self._may_be_served = self._was_cut = True
            async with asyncio.timeout(LONGEST_CALL_SEC), opening as reply:
                self._may_be_served = 200 <= reply.status < 300
                self._meter = meter if self._may_be_served else None
                await self._begin(reply)
                has_begun = True
                async for chunk in _plain_bytes(reply):
                    await self._pass_on(self._meter.feed(chunk) if self._meter else chunk)
                self._was_cut = False
        except (*NOT_SENT, addresses.Refused) as error:
            self._may_be_served = False
            raise unreachable(self._to, error) from None
        except (*BROKEN, zlib.error) as error:
            if not has_begun:
                raise unreachable(self._to, error) from None
        await self._pass_on(self._meter.close() if self._meter else b"", last=True)

    def served(self) -> Served:
        if self._meter:
            return self._meter.served(was_cut=self._was_cut)
        return Served(doubt="The provider was sent this call and did not answer" if self._may_be_served else None)

    async def end(self) -> None:
        """Left unfinished, a reply that broke off breaks off for the caller too, who would else take it for whole."""
        if not self._was_cut:
            await self._send({"type": "http.response.body"})

    async def _begin(self, reply: httpcore.Response) -> None:
        name = self._to.name
        if reply.status == 401:
            # The provider's own words may quote a part of the key.
            raise Refusal(401, "key_refused", f"The provider refused the key of the model account {name}.")
        if 300 <= reply.status < 400:
            message = f"The model account {name}'s configuration is invalid: its address answers with a redirect."
            raise Refusal(400, "redirected", message)
        headers = [(b"cache-control", b"no-store"), (b"x-accel-buffering", b"no"), *self._shown(reply.headers)]
        await self._send({"type": "http.response.start", "status": reply.status, "headers": headers})

    def _shown(self, headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
        wanted = ((name.lower(), value) for name, value in headers if name.lower().startswith(_REPLY_HEADERS))
        return [(name, self._masker.feed(value, last=True)) for name, value in wanted]

    async def _pass_on(self, data: bytes, *, last: bool = False) -> None:
        if shown := self._masker.feed(data, last=last):
            with suppress(OSError):
                await self._send({"type": "http.response.body", "body": shown, "more_body": True})


async def _plain_bytes(reply: httpcore.Response) -> AsyncIterator[bytes]:
    """Some servers compress although they were asked not to."""
    is_gzip = any((name.lower(), value.lower()) == (b"content-encoding", b"gzip") for name, value in reply.headers)
    unpacker = zlib.decompressobj(16 + zlib.MAX_WBITS) if is_gzip else None
    async for chunk in reply.aiter_stream():
        yield unpacker.decompress(chunk) if unpacker else chunk
