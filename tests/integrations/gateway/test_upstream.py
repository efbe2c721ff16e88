import asyncio
import ssl

import httpcore
import pytest

from headcount.domain.model_accounts.pass_store import Destination
from headcount.integrations.gateway.upstream import Upstream
from headcount.runtimes.http.addresses import Refused
from tests.support.certificates import self_signed
from tests.support.receiver import Receiver


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def service():
    yield (receiver := Receiver())
    receiver.close()


async def list_models(base_url):
    upstream = Upstream(())
    try:
        async with upstream.open(
            Destination("Ours", "openai", base_url, "a-key"), "GET", "/v1/models", "", {}, b""
        ) as reply:
            return reply.status
    finally:
        await upstream.close()


async def test_a_name_is_judged_by_all_its_addresses_before_anything_connects(monkeypatch):
    async def look_up(*_, **__):
        return [(0, 0, 0, "", (address, 80)) for address in ("127.0.0.1", "10.1.2.3")]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", look_up)
    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", lambda *_: pytest.fail("It connected"))
    with pytest.raises(Refused, match="--allow-private"):
        await list_models("http://models.invalid")


async def test_the_servers_proxy_is_used_for_all_but_loopback(service, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", service.start().url.replace("//", "//me:pw@"))
    assert [await list_models(url) for url in ("http://models.invalid", service.url)] == [200, 200]
    assert [(each.path, each.headers.get("proxy-authorization")) for each in service.requests] == [
        ("http://models.invalid/v1/models", "Basic bWU6cHc="),
        ("/v1/models", None),
    ]


async def test_a_certificate_must_be_trusted(service, tmp_path, monkeypatch):
    certificate, tls = self_signed(tmp_path, "localhost"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    service.server.socket = tls.wrap_socket(service.server.socket, server_side=True)
    url = service.start().url.replace("http://127.0.0.1", "https://localhost")
    with pytest.raises(httpcore.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        await list_models(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert (await list_models(url), len(service.requests)) == (200, 1)
