"""The guard is tested on its decisions. Nothing here opens a connection or looks a name up."""

import socket

import pytest

from headcount.runtimes.http import exchange
from headcount.runtimes.http.addresses import Refused, judge

EVERYTHING = ["0.0.0.0/0", "::/0"]


@pytest.mark.parametrize(
    "address",
    [
        *("169.254.169.254", "169.254.0.1", "fe80::1", "fe80::1%eth0", "fd00:ec2::254", "fd20:ce::254"),
        *("100.100.100.200", "168.63.129.16", "192.0.0.192", "0.0.0.0", "::", "224.0.0.1", "255.255.255.255"),
        # Mapped, compatible, translated, NAT64, 6to4, Teredo and ISATAP.
        *("::ffff:169.254.169.254", "::169.254.169.254", "::ffff:0:a9fe:a9fe", "64:ff9b::a9fe:a9fe"),
        *("2002:a9fe:a9fe::1", "2001:0:808:808::5601:5601", "2600::5efe:a9fe:a9fe"),
    ],
)
def test_no_setting_allows_a_link_local_or_metadata_address(address):
    assert judge(address, EVERYTHING) == "forbidden"


@pytest.mark.parametrize(
    "address",
    ["10.1.2.3", "172.16.0.1", "192.168.1.7", "100.64.0.1", "fd12::1", "fec0::1", "::ffff:10.1.2.3", "64:ff9b::7f00:1"],
)
def test_a_private_address_needs_the_owner_s_leave(address):
    assert [judge(address, allowed) for allowed in ([], ["10.9.0.0/16"], EVERYTHING)] == ["private"] * 2 + ["allowed"]


def test_loopback_and_public_addresses_are_allowed():
    addresses = ["127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1", "8.8.8.8", "2600::1", "64:ff9b::808:808"]
    assert {judge(address) for address in addresses} == {"allowed"}


class Dialled(Exception):
    pass


@pytest.fixture
def resolving(monkeypatch):
    """Makes each lookup give the next list of addresses, and stops at the first attempt to connect."""
    answers = []

    def look_up(*_, **__):
        return [(0, 0, 0, "", (address, 80)) for address in answers.pop(0)]

    def dial(address, _timeout):
        raise Dialled(address)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket, "create_connection", dial)
    return answers


REQUEST = exchange.Request("POST", "http://agent.invalid/run", {}, b"{}")


@pytest.mark.parametrize(("second", "words"), [("169.254.169.254", "link-local"), ("10.0.0.5", "--allow-private 10")])
def test_a_name_is_refused_if_any_of_its_addresses_is(resolving, second, words):
    resolving.append(["127.0.0.1", second])
    with pytest.raises(Refused, match=f"agent.invalid resolves to {second}.*{words}"):
        exchange.send(REQUEST, 60, [])


def test_the_address_that_was_checked_is_the_one_dialled(resolving):
    resolving += [["10.0.0.5"], ["169.254.169.254"]]
    with pytest.raises(Dialled) as dialled:
        exchange.send(REQUEST, 60, ["10.0.0.0/24"])
    assert (dialled.value.args, len(resolving)) == ((("10.0.0.5", 80),), 1)
