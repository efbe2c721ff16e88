"""Requests to a provider: to a checked address, with our key, and with no redirect followed."""

import asyncio
import socket
import ssl
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from functools import cached_property
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import httpcore

from headcount.domain.model_accounts.model import address_of
from headcount.domain.model_accounts.pass_store import Destination
from headcount.integrations.gateway.refusal import Refusal
from headcount.runtimes.http import addresses

# A model may think for minutes before its first word.
_TIMEOUTS = {"connect": 15, "write": 60, "read": 900, "pool": None}
# Shorter than any server keeps an idle connection. One that it closed under a request would be charged in full.
_KEEP_IDLE_SEC = 4

# With these, nothing has reached the provider.
NOT_SENT = (httpcore.ConnectError, httpcore.ConnectTimeout, httpcore.ProxyError, httpcore.LocalProtocolError)
BROKEN = (httpcore.NetworkError, httpcore.TimeoutException, httpcore.ProtocolError, ssl.SSLError, TimeoutError)


class Upstream:
    def __init__(self, private_networks: Sequence[str]) -> None:
        self._private_networks = private_networks
        self._proxies = getproxies_environment()
        self._pools: dict[str | None, httpcore.AsyncConnectionPool] = {}

    def open(
        self, to: Destination, method: str, path: str, query: str, headers: Mapping[str, str], body: bytes
    ) -> AbstractAsyncContextManager[httpcore.Response]:
        url = address_of(to.provider, to.base_url, path) + (f"?{query}" if query else "")
        parts = urlsplit(url)
        ours = {"host": parts.netloc, "accept-encoding": "identity", **_credentials(to)}
        if body:
            ours["content-type"] = "application/json"
        if to.provider == "anthropic":
            headers = {"anthropic-version": "2023-06-01", **headers}
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in {**headers, **ours}.items()]
        pool = self._pool(self._proxy_for(parts.scheme, parts.hostname or ""))
        return pool.stream(method, url, headers=encoded, content=body or None, extensions={"timeout": _TIMEOUTS})

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def _proxy_for(self, scheme: str, host: str) -> str | None:
        proxy = self._proxies.get(scheme) or self._proxies.get("all")
        if not proxy or host == "localhost" or proxy_bypass(host):
            return None
        # A proxy looks names up by itself, so only an address can be judged here.
        with suppress(ValueError):
            if ip_address(host).is_loopback:
                return None
            addresses.require_allowed(host, [host], self._private_networks)
        return proxy if "://" in proxy else f"http://{proxy}"

    def _pool(self, proxy: str | None) -> httpcore.AsyncConnectionPool:
        if proxy not in self._pools:
            via = urlsplit(proxy or "")
            login = (unquote(via.username), unquote(via.password or "")) if via.username else None
            self._pools[proxy] = httpcore.AsyncConnectionPool(
                ssl_context=self._tls,
                proxy=httpcore.Proxy(proxy, auth=login) if proxy else None,
                network_backend=None if proxy else _Guarded(self._private_networks),
                max_connections=None,
                max_keepalive_connections=32,
                keepalive_expiry=_KEEP_IDLE_SEC,
            )
        return self._pools[proxy]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpcore.default_ssl_context()


def _credentials(to: Destination) -> dict[str, str]:
    if to.key is None:
        raise Refusal(401, "key_unusable", f"The secret of the model account {to.name} is deleted, disabled or lost.")
    if not (to.key.isascii() and to.key.isprintable()):
        raise Refusal(401, "key_unusable", f"The key of the model account {to.name} is not one line of ASCII.")
    name, value = {
        "anthropic": ("x-api-key", to.key),
        "openai": ("authorization", f"Bearer {to.key}"),
        "google": ("x-goog-api-key", to.key),
    }[to.provider]
    return {name: value} if to.key else {}


def unreachable(to: Destination, error: Exception) -> Refusal:
    if isinstance(error, addresses.Refused):
        return Refusal(400, "address_refused", f"The model account {to.name}'s configuration is invalid: {error}")
    # Its words are left out where they could quote a header.
    why = (isinstance(error, httpcore.ConnectError) and str(error)) or type(error).__name__
    return Refusal(502, "provider_unreachable", f"The provider of the model account {to.name} did not answer: {why}")


class _Guarded(httpcore.AsyncNetworkBackend):
    """Connects to the very address that it judged, so that a name cannot change in between."""

    def __init__(self, private_networks: Sequence[str]) -> None:
        self._private_networks = private_networks
        self._plain = httpcore.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109 (the library's signature)
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise httpcore.ConnectError(f"cannot look up {host}") from error
        *first, last = resolved = list(dict.fromkeys(str(each[4][0]) for each in found))
        addresses.require_allowed(host, resolved, self._private_networks)
        for address in first:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await self._plain.connect_tcp(address, port, timeout and timeout / len(resolved))
        return await self._plain.connect_tcp(last, port, timeout)
