"""Which addresses a request may go to. This only decides, and connects to nothing."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal

Address = IPv4Address | IPv6Address
Verdict = Literal["allowed", "private", "forbidden"]

_FORBIDDEN = [
    ip_network(network)
    for network in (
        # Link-local, where most clouds serve a machine's credentials.
        "169.254.0.0/16",
        "fe80::/10",
        # The others: AWS and Google over IPv6, Alibaba, Azure's host agent and Oracle.
        "fd00:ec2::/32",
        "fd20:ce::254/128",
        "100.100.100.200/32",
        "168.63.129.16/32",
        "192.0.0.192/32",
        # No single machine.
        "0.0.0.0/8",
        "::/128",
        "224.0.0.0/3",
        "ff00::/8",
    )
]
# These end in an IPv4 address, to which a gateway forwards: NAT64, and two older forms.
_NAT64 = ip_network("64:ff9b::/96")
_TRANSLATED = [_NAT64, *map(ip_network, ("64:ff9b:1::/48", "::/96", "::ffff:0:0:0/96"))]
_GLOBAL_UNICAST = ip_network("2000::/3")


class Refused(Exception):
    """The message says why, and what could be changed."""


def require_allowed(host: str, addresses: Iterable[str], private_networks: Sequence[str] | None) -> None:
    """All of a name's addresses must pass, since a connection may go to any of them.

    With None for the networks, not even loopback does.
    """
    for address in addresses:
        verdict = judge(address, private_networks or ())
        what = f"{host} is" if host == address else f"{host} resolves to {address}, which is"
        if verdict == "forbidden":
            raise Refused(f"{what} a link-local, metadata or otherwise special address. No request is sent there.")
        if private_networks is None and (verdict == "private" or _parsed(address).is_loopback):
            raise Refused(f"{what} not a public address. Only an owner of the server can have requests sent there.")
        if verdict == "private":
            raise Refused(
                f"{what} a private address. The server's owner can allow it, by starting Headcount with "
                f"`--allow-private {address}`."
            )


def _parsed(text: str) -> Address:
    address = ip_address(text.partition("%")[0])
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def judge(text: str, private_networks: Sequence[str] = ()) -> Verdict:
    address = _parsed(text)
    if address.is_loopback:
        return "allowed"
    reached = [address, *_carried_in(address)]
    if any(each in network for each in reached for network in _FORBIDDEN):
        return "forbidden"
    if all(map(_is_public, reached)) or any(address in ip_network(network) for network in private_networks):
        return "allowed"
    return "private"


def _carried_in(address: Address) -> list[IPv4Address]:
    if isinstance(address, IPv4Address):
        return []
    is_isatap = address.packed[8:12] in (b"\0\0\x5e\xfe", b"\2\0\x5e\xfe")
    if is_isatap or any(address in network for network in _TRANSLATED):
        return [IPv4Address(address.packed[12:]), *filter(None, [address.sixtofour])]
    return list(address.teredo or filter(None, [address.sixtofour]))


def _is_public(address: Address) -> bool:
    return address.is_global and (address.version == 4 or address in _GLOBAL_UNICAST or address in _NAT64)
