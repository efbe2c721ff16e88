"""One request and its reply: to a checked address, within a time, of bounded size, and with no redirect followed."""

import socket
import ssl
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from headcount.runtimes.http.addresses import require_allowed

MAX_REPLY_BYTES = 256_000


class Reply(NamedTuple):
    status: int
    retry_after: str
    text: str
    is_cut: bool


class Request(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes


def send(request: Request, seconds: float, private_networks: Sequence[str] | None) -> Reply:
    """Raises Refused, TimeoutError, or another OSError or HTTPException."""
    results: list[Reply | Exception] = []

    def attempt() -> None:
        try:
            results.append(_exchange(request, seconds, private_networks))
        except Exception as error:
            results.append(error)

    # A socket's timeout bounds neither the lookup of a name nor a reply that drips.
    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()
    worker.join(seconds)
    if not results:
        raise TimeoutError
    if isinstance(results[0], Exception):
        raise results[0]
    return results[0]


def _exchange(request: Request, seconds: float, private_networks: Sequence[str] | None) -> Reply:
    url = urlsplit(request.url)
    host, is_secure = url.hostname or "", url.scheme == "https"
    port = url.port or (443 if is_secure else 80)
    link = checked_socket(host, port, seconds, private_networks)
    if is_secure:
        context = ssl.create_default_context()
        link = context.wrap_socket(link, server_hostname=host)
    with closing(HTTPSConnection(host, port, context=context) if is_secure else HTTPConnection(host, port)) as http:
        # With a socket of its own it would look the name up again, and might be given another address.
        http.sock = link
        target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), safe="%/?:@!$&'()*+,;=[]")
        headers = {name: value.encode() for name, value in request.headers.items()}
        http.request(request.method, target, request.body or None, headers)
        with http.getresponse() as response:
            body = response.read(MAX_REPLY_BYTES + 1)
            text = body[:MAX_REPLY_BYTES].decode(errors="replace")
            return Reply(response.status, response.getheader("Retry-After", ""), text, len(body) > MAX_REPLY_BYTES)


def checked_socket(host: str, port: int, seconds: float, private_networks: Sequence[str] | None) -> socket.socket:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    require_allowed(host, addresses, private_networks)
    for address in addresses[:-1]:
        try:
            # One that does not answer must leave time for the others.
            link = socket.create_connection((address, port), seconds / len(addresses))
        except OSError:
            continue
        link.settimeout(seconds)
        return link
    return socket.create_connection((addresses[-1], port), seconds)
