import asyncio
import json

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.company import run_ended


@pytest.fixture
def listen(server):
    def open_socket(company, api, query=""):
        url = f"{server.url.replace('http', 'ws')}/api{company.path}/events/ws{query}"
        return connect(url, additional_headers=api.headers, proxy=None, max_queue=None)

    return open_socket


async def frames_until(socket, is_last):
    frames = []
    while not frames or not is_last(frames[-1]):
        frames.append(json.loads(await socket.recv()))
    return frames


def logged(action):
    return lambda frame: frame["type"] == "activity.logged" and frame["payload"]["action"] == action


async def test_a_run_can_be_watched_from_its_wake_to_its_end(acme, board, listen):
    agent = await acme.agent("Ada", script="echo hello")
    async with listen(acme, board) as socket:
        await acme.issue(to=agent)
        frames = await frames_until(socket, logged("heartbeat.succeeded"))

    def payloads(kind):
        return [frame["payload"] for frame in frames if frame["type"] == kind]

    assert [each["action"] for each in payloads("activity.logged")] == [
        "issue.created",
        "heartbeat.queued",
        "heartbeat.started",
        "issue.checked_out",
        "heartbeat.succeeded",
    ]
    (queued,) = payloads("heartbeat.run.queued")
    assert [(each["runId"], each["status"]) for each in payloads("heartbeat.run.status")] == [
        (queued["runId"], "running"),
        (queued["runId"], "succeeded"),
    ]
    assert [(each["stream"], each["chunk"]) for each in payloads("heartbeat.run.log")] == [("stdout", "hello\n")]
    assert "adapter.invoke" in [each["eventType"] for each in payloads("heartbeat.run.event")]
    assert payloads("agent.status")[-1]["status"] == "idle"
    assert {frame["companyId"] for frame in frames} == {acme.id}


@pytest.mark.slow
async def test_a_listener_that_keeps_reconnecting_during_concurrent_writes_misses_and_repeats_nothing(
    acme, rival, board, listen
):
    writes = asyncio.gather(*(company.issue() for _ in range(150) for company in (acme, rival)))
    seen = []
    while len(seen) < 151:
        async with listen(acme, board, f"?after={seen[-1] if seen else 0}") as socket:
            seen += [json.loads(await socket.recv())["id"] for _ in range(min(25, 151 - len(seen)))]
    await writes
    assert seen == [entry["seq"] for entry in await acme.activity()]


@pytest.mark.slow
async def test_a_backlog_longer_than_one_batch_is_sent_whole(acme, board, listen):
    for _ in range(210):
        await acme.goal()
    await acme.issue()
    async with listen(acme, board, "?after=0") as socket:
        assert len(await frames_until(socket, logged("issue.created"))) == 212


async def test_the_socket_refuses_a_missing_wrong_or_foreign_token(acme, rival, board, listen):
    for api in (board.with_token(None), board.with_token("wrong"), await (await rival.agent("Spy")).key()):
        with pytest.raises(InvalidStatus) as refusal:
            await listen(acme, api)
        assert refusal.value.response.status_code == 403


async def test_an_agent_hears_activity_but_not_a_colleague_s_output(acme, board, listen):
    key = await (await acme.agent("Ada")).key()
    talker = await acme.agent("Bob", script="echo private")
    async with listen(acme, board.with_token(None), f"?token={key.token}") as socket:
        await run_ended(board, (await talker.wake())["id"])
        await acme.issue()
        assert "private" not in json.dumps(await frames_until(socket, logged("issue.created")))


async def test_a_run_s_socket_closes_when_the_run_ends(acme, listen):
    run = await (await acme.agent("Ada")).start()
    async with listen(acme, run.api) as socket:
        await run.finish()
        await acme.issue("After the end")
        with pytest.raises(ConnectionClosed):
            await frames_until(socket, logged("issue.created"))
        assert socket.close_code == 1008
