import asyncio
import json
from dataclasses import replace

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from headcount.base.home import Home
from headcount.domain.identity.sessions import MAX_UNUSED_LINKS
from headcount.server.origins import is_our_host
from headcount.server.serve import running_server
from tests.server.world import PROTECTED, contents

EXPIRED = "/?signIn=expired"


async def visit(url, method="GET", **headers):
    """As a browser with an empty cookie jar."""
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        return await http.request(method, url, headers=headers)


def cookie_of(response):
    return response.headers["set-cookie"].partition(";")[0]


async def sign_in(server, settings):
    return cookie_of(await visit(await server.sign_in_link(settings.home.owner_token())))


async def is_signed_in(server, cookie):
    return {200: True, 401: False}[(await visit(f"{server.url}/api/companies", cookie=cookie)).status_code]


@pytest.fixture
async def link(server, board):
    return server.url + (await board.post("/auth/sign-in-links", expect=201))["path"]


@pytest.fixture
async def cookie(server, settings):
    return await sign_in(server, settings)


@pytest.fixture
def app(server, board, cookie):
    return board.with_token(None, {"Cookie": cookie, "Origin": server.url, "X-Headcount-App": "1"})


@pytest.fixture
def listen(server, acme):
    def open_socket(headers, query="?hello=true"):
        url = f"{server.url.replace('http', 'ws')}/api{acme.path}/events/ws{query}"
        return connect(url, additional_headers=headers, proxy=None)

    return open_socket


async def test_a_link_signs_in_one_browser_however_many_race_for_it(server, link):
    replies = await asyncio.gather(*(visit(link) for _ in range(10)))

    (winner,) = [reply for reply in replies if "set-cookie" in reply.headers]
    assert sorted(reply.headers["location"] for reply in replies) == ["/", *[EXPIRED] * 9]
    assert winner.headers["set-cookie"].endswith("; HttpOnly; SameSite=Strict")
    assert await is_signed_in(server, cookie_of(winner))
    assert (await visit(link, cookie=cookie_of(winner))).headers["location"] == "/"


async def test_a_link_checker_does_not_use_a_link_up(link):
    assert "set-cookie" not in (await visit(link, "HEAD")).headers
    assert (await visit(link)).headers["location"] == "/"


async def test_a_link_and_a_session_expire(server, link, cookie, clock):
    clock.advance(minutes=10)
    assert (await visit(link)).headers["location"] == EXPIRED
    clock.advance(days=29)
    assert await is_signed_in(server, cookie)
    clock.advance(days=1)
    assert not await is_signed_in(server, cookie)
    assert (await visit(link, cookie=cookie)).headers["location"] == EXPIRED


async def test_only_the_newest_unused_links_are_kept(server, board, link):
    newer = [(await board.post("/auth/sign-in-links"))["path"] for _ in range(MAX_UNUSED_LINKS)]
    assert (await visit(link)).headers["location"] == EXPIRED
    assert (await visit(server.url + newer[0])).headers["location"] == "/"


async def test_signing_in_again_ends_the_browser_s_earlier_session(server, link, cookie):
    assert await is_signed_in(server, cookie_of(await visit(link, cookie=cookie)))
    assert not await is_signed_in(server, cookie)


async def test_behind_https_the_cookie_is_secure_and_a_plain_page_is_not_ours(link, app):
    assert (await visit(link, **{"X-Forwarded-Proto": "https"})).headers["set-cookie"].endswith("; Secure")
    for scheme, status in {"https": 201, "http": 403}.items():
        proxied = {"Host": "localhost", "Origin": f"{scheme}://localhost", "X-Forwarded-Proto": "https"}
        await app.call("POST", "/companies", {"name": "New"}, headers=proxied, status=status)


async def test_neither_a_code_nor_a_session_is_stored_or_works_as_anything_else(server, board, link, cookie):
    name, session = cookie.split("=")
    code = link.rpartition("/")[2]
    sql = "SELECT t::text FROM sign_in_links t UNION ALL SELECT t::text FROM browser_sessions t"
    stored = " ".join(await server.database.reader().column(sql))
    for secret in (code, session):
        assert secret not in stored
        assert secret.encode().hex() not in stored
        await board.with_token(secret).get("/companies", expect=401)
    assert not await is_signed_in(server, f"{name}={code}")
    assert not await is_signed_in(server, f"{name}={board.token}")


async def test_a_session_is_the_board_but_cannot_renew_itself(app):
    assert (await app.get("/cli-auth/me"))["userId"] == "local-board"
    await app.post("/companies", name="New", expect=201)
    await app.post("/auth/sign-in-links", expect=403)


async def test_signing_out_ends_that_session_and_its_socket_only(server, settings, acme, app, cookie, listen):
    other = await sign_in(server, settings)
    async with listen(app.headers) as socket:
        await socket.recv()
        reply = await app.send("DELETE", "/auth/session")
        await acme.issue()
        with pytest.raises(ConnectionClosed) as closed:
            await socket.recv()

    assert closed.value.rcvd.code == 1008
    assert reply.headers["set-cookie"].startswith(f"{cookie.partition('=')[0]}=; Max-Age=0; Path=/api")
    assert (await is_signed_in(server, cookie), await is_signed_in(server, other)) == (False, True)


async def test_a_session_outlives_a_restart_but_not_the_owner_s_token(settings, clock):
    async with running_server(settings, clock) as server:
        cookie = await sign_in(server, settings)
    async with running_server(settings, clock) as server:
        assert await is_signed_in(server, cookie)
        path = (await server.sign_in_link(settings.home.owner_token())).removeprefix(server.url)
    (settings.home.path / "owner-token").unlink()
    async with running_server(settings, clock) as server:
        assert not await is_signed_in(server, cookie)
        assert (await visit(server.url + path)).headers["location"] == EXPIRED


async def test_each_installation_names_its_cookie_differently(settings, clock, cookie, tmp_path):
    second = replace(settings, home=Home(tmp_path / "second"), database_url=None)
    async with running_server(second, clock) as server:
        assert (await sign_in(server, second)).partition("=")[0] != cookie.partition("=")[0]


@pytest.mark.slow
async def test_every_route_refuses_a_cookie_that_another_page_sent(world, server, board, app):
    for_writes = [{"Origin": None}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"X-Headcount-App": None}]
    for_all = [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}]
    before = await contents(server)
    for route in PROTECTED:
        example = world.example(route)
        for change in for_all if route.method == "GET" else for_all + for_writes:
            forged = board.with_token(None, {name: value for name, value in (app.headers | change).items() if value})
            refusal = await forged.call(route.method, example.path, example.body, status=403)
            assert refusal["code"] == "cross_site_request", (route, change)
    assert await contents(server) == before


async def test_a_socket_is_refused_to_another_origin_and_to_a_cookie_with_none(board, cookie, listen):
    foreign = {"Origin": "http://127.0.0.1:1"}
    for headers in ({"Cookie": cookie}, {"Cookie": cookie} | foreign, board.headers | foreign):
        with pytest.raises(InvalidStatus, match="403"):
            await listen(headers)


async def test_the_ready_frame_says_where_to_resume_from(acme, app, listen):
    async with listen(app.headers) as socket:
        ready = json.loads(await socket.recv())
    issue = await acme.issue()
    async with listen(app.headers, f"?hello=true&after={ready['id']}") as socket:
        again, missed = json.loads(await socket.recv()), json.loads(await socket.recv())
    assert (ready["type"], again["type"], again["id"]) == ("ready", "ready", ready["id"])
    assert missed["payload"]["entityId"] == issue["id"]


async def test_a_foreign_host_is_refused_everywhere(server, board, link):
    for url in (f"{server.url}/", f"{server.url}/api/health", f"{server.url}/api/companies", link):
        refusal = await visit(url, host="rebound.example", **board.headers)
        assert (refusal.status_code, refusal.json()["code"]) == (403, "foreign_host")


def test_which_hosts_are_ours():
    ours = ["localhost", "LocalHost.:3100", "127.0.0.1:3100", "[::1]:3100", "192.0.2.7", "proxy.example:443"]
    foreign = ["", "[", "a.example", "localhost.a.example", "127.0.0.1.a.example", "a.proxy.example", "a@localhost"]
    assert [
        host for host in [*ours, *foreign, "localhost/x"] if is_our_host(host, frozenset(["proxy.example"]))
    ] == ours
