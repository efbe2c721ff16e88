"""Tells our own pages from other sites' pages, which a browser lets call any address that it can reach."""

import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from headcount.base.errors import Forbidden
from headcount.base.names import shorten

# No page of another origin can add a header without asking first, and we never say yes.
APP_HEADER = "X-Headcount-App"


def header(connection: HTTPConnection, name: bytes) -> str | None:
    """For what every request is asked for. Starlette's own way raises and catches an error for each that is missing."""
    for key, value in connection.scope["headers"]:
        if key == name:
            return str(value, "latin-1")
    return None


def check_address(connection: HTTPConnection, allowed_hosts: frozenset[str]) -> None:
    """For every request, whatever its credentials."""
    host = header(connection, b"host")
    # Only a program that is no browser leaves the header out.
    if host is not None and not is_our_host(host, allowed_hosts):
        raise Forbidden(
            f"This server does not answer to {shorten(host, 100)!r}. If it should, start it with --allow-host.",
            code="foreign_host",
        )
    if connection.scope["type"] == "websocket" and "origin" in connection.headers and not _is_our_origin(connection):
        raise Forbidden("A page of another origin cannot open this socket.", code="cross_site_request")
    # A previewed page can send its own frame to any address of ours.
    if header(connection, b"sec-fetch-dest") == "iframe" and connection.scope["path"].startswith("/api/"):
        raise Forbidden("The API cannot be opened in a frame.", code="cross_site_request")


@lru_cache(16)
def is_our_host(host: str, allowed_hosts: frozenset[str]) -> bool:
    """A stranger can point a name of theirs at this server (DNS rebinding), but not `localhost` or an IP address."""
    try:
        address = urlsplit(f"//{host}")
        name = (address.hostname or "").removesuffix(".")
        if address.netloc != host or "@" in host:
            return False
        if name != "localhost" and name not in allowed_hosts:
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def check_cookie_use(connection: HTTPConnection) -> None:
    """SameSite is not enough: every other port of this host counts as the same site."""
    headers = connection.headers
    if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        is_ours = False
    elif connection.scope["type"] == "websocket":
        is_ours = _is_our_origin(connection)
    else:
        is_read = connection.scope["method"] in ("GET", "HEAD")
        is_ours = is_read or (_is_our_origin(connection) and headers.get(APP_HEADER) == "1")
    if not is_ours:
        raise Forbidden(
            "A session works only from Headcount's own pages. Behind a proxy, pass the Host header on unchanged.",
            code="cross_site_request",
        )


def is_https(connection: HTTPConnection) -> bool:
    """The proxy's word needs no proof, because believing it only makes us stricter."""
    return connection.headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower() == "https"


def _is_our_origin(connection: HTTPConnection) -> bool:
    scheme, _, host = connection.headers.get("origin", "").lower().partition("://")
    schemes = ("https",) if is_https(connection) else ("http", "https")
    return scheme in schemes and host == connection.headers.get("host", "").lower()
