"""The address of a client, which may be behind proxies."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.requests import HTTPConnection

from headcount.domain.identity.passwords import Client

_USER_AGENT_CHARS = 300


def client_of(connection: HTTPConnection, trusted_proxies: Sequence[str]) -> Client:
    """Each proxy appends the address that it saw. What stands before the first untrusted one is anybody's claim."""
    trusted = [ip_network(each) for each in trusted_proxies]
    forwarded = ",".join(connection.headers.getlist("x-forwarded-for")).split(",")
    address = _parsed(connection.client.host if connection.client else "")
    while address and forwarded and any(address in network for network in trusted):
        if not (earlier := _parsed(forwarded.pop())):
            break
        address = earlier
    # One subscriber has a whole /64, and could take a new address for each guess.
    name = (
        ip_network((int(address) >> 64 << 64, 64))
        if isinstance(address, IPv6Address) and address.is_global
        else address
    )
    return Client(str(name or "unknown"), connection.headers.get("user-agent", "")[:_USER_AGENT_CHARS] or None)


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
