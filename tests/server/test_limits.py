"""What is past a limit is refused, and where that can be known early, before it has all been sent."""

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from headcount.server.http_protocol import MAX_HEAD_BYTES
from tests.server import oversized
from tests.server.oversized import answer_to, request


@pytest.mark.slow
async def test_each_request_past_a_limit_is_refused_with_that_limit(acme, server):
    for name, case in (await oversized.cases(acme)).items():
        status, body = await answer_to(server.url, case.request)
        assert (status, case.says in body) == (case.status, True), f"{name}: {body[:300]}"


async def test_a_stated_length_and_a_head_are_refused_without_waiting_for_the_rest(acme, server, board):
    stated = request("POST", f"/api{acme.path}/issues", board.headers | {"Content-Length": 2**20 + 1})
    assert (await answer_to(server.url, stated))[0] == 413
    assert (await answer_to(server.url, b"GET / HTTP/1.1\r\nX: " + b"x" * MAX_HEAD_BYTES))[0] == 431

    # Neither a large body nor many requests on one connection count against the head.
    almost = {"X-Padding": "x" * (MAX_HEAD_BYTES - 1000)}
    for _ in range(3):
        await board.call("POST", f"{acme.path}/issues", {"title": "x", "description": "é" * 100_000}, headers=almost)
    await board.call("GET", "/health", headers=almost | {"X-More": "x" * 1000}, status=431)


@pytest.mark.slow
async def test_a_websocket_is_closed_on_a_message_of_over_4_kib(acme, server, board):
    url = f"{server.url.replace('http', 'ws')}/api{acme.path}/events/ws"
    async with connect(url, additional_headers=board.headers, proxy=None) as socket:
        await socket.send("x" * 4096)
        await (await socket.ping())
        await socket.send("x" * 4097)
        with pytest.raises(ConnectionClosed) as closed:
            await socket.recv()
    assert closed.value.rcvd.code == 1009
