"""MCP over Streamable HTTP, to a checked address and with a limit on what comes back."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from headcount.base.settings import Settings
from headcount.domain.tools.credentials import Connection
from headcount.integrations.tools.trouble import MAX_MESSAGE_BYTES, TOO_LARGE, Trouble
from headcount.runtimes.http import addresses

_TIMEOUT = httpx2.Timeout(None, connect=10)
_tls = cache(httpx2.create_ssl_context)


@asynccontextmanager
async def streams(connection: Connection, settings: Settings, trouble: Trouble) -> AsyncIterator[tuple[Any, Any]]:
    assert connection.server.url
    transport = _Guarded(settings.private_networks, trouble)
    # A compressed answer could swell past the limit.
    headers = connection.values | {"accept-encoding": "identity"}
    async with (
        httpx2.AsyncClient(transport=transport, headers=headers, timeout=_TIMEOUT, trust_env=False) as http,
        streamable_http_client(connection.server.url, http_client=http, max_sse_event_size=None) as pair,
    ):
        yield pair


class _Guarded(httpx2.AsyncHTTPTransport):
    """Connects to the very address that it judged, so that a name cannot change in between."""

    def __init__(self, private_networks: Sequence[str], trouble: Trouble) -> None:
        super().__init__(verify=_tls())
        self._private_networks = private_networks
        self._trouble = trouble

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            response = await self._send(request)
        except (addresses.Refused, httpx2.ConnectError) as error:
            self._trouble.cause = f"Cannot connect to it: {error}"
            raise httpx2.ConnectError("not connected") from None
        if request.method == "POST":
            self._trouble.cause = None if response.is_success else f"It answered HTTP {response.status_code}."
        if response.headers.get("content-encoding", "identity") != "identity":
            await response.aclose()
            self._trouble.cause = "It compressed its answer, although it was asked not to."
            raise httpx2.ReadError("compressed")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, self._trouble)
        return response

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError:
            raise httpx2.ConnectError(f"cannot look up {host}") from None
        *first, last = resolved = list(dict.fromkeys(str(each[4][0]) for each in found))
        addresses.require_allowed(host, resolved, self._private_networks)

        def sent_to(address: str) -> httpx2.Request:
            url, extensions = request.url.copy_with(host=address), {**request.extensions, "sni_hostname": host}
            return httpx2.Request(
                request.method, url, headers=request.headers, stream=request.stream, extensions=extensions
            )

        for address in first:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await super().handle_async_request(sent_to(address))
        return await super().handle_async_request(sent_to(last))


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, trouble: Trouble) -> None:
        self._stream = stream
        self._trouble = trouble

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                self._trouble.cause = TOO_LARGE
                raise httpx2.ReadError("too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
