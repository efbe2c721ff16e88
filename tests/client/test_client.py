"""The client is synchronous and the server shares the test's loop, so each use of it goes to a thread."""

import asyncio
import sys
from asyncio import to_thread
from pathlib import Path

import httpx
import pytest

from headcount.client import (
    ApiError,
    CheckoutConflict,
    CheckoutRefused,
    Client,
    HeadcountError,
    NotFound,
    RunEnded,
    Unauthorized,
    Unreachable,
)
from tests.support.company import Company
from tests.support.instance import Instance

EXAMPLES = Path(__file__).parents[2] / "examples"


class Unreliable(httpx.HTTPTransport):
    """As around a restart: each write is first refused, then carried out with its reply lost, then goes through."""

    def __init__(self):
        super().__init__(verify=False)
        self.sent = []

    def handle_request(self, request):
        if request.method == "GET":
            return super().handle_request(request)
        self.sent.append(seen := (request.url.path, request.content))
        if self.sent.count(seen) == 1:
            raise httpx.ConnectError("refused")
        response = super().handle_request(request)
        if self.sent.count(seen) == 2:
            response.close()
            raise httpx.RemoteProtocolError("disconnected")
        return response


@pytest.fixture
async def eve(acme):
    agent = await acme.agent("Eve", adapterType="external")
    agent.token = (await agent.key()).token
    return agent


async def test_the_example_agent_does_its_tasks(acme, board, server, eve):
    issues = [await acme.issue(to=eve, description=text) for text in ("One two three", None)]
    env = {"PAPERCLIP_API_URL": server.url, "PAPERCLIP_API_KEY": eve.token}
    program = await asyncio.create_subprocess_exec(
        sys.executable, EXAMPLES / "external_agent.py", env=env, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert [await program.stdout.readline() for _ in issues] == [b"Finished ACM-1\n", b"Finished ACM-2\n"]
    finally:
        program.kill()
        await program.wait()
    assert [(await acme.read(issue))["status"] for issue in issues] == ["done", "done"]
    assert (await board.get("/issues/ACM-1/comments"))[0]["body"] == "The description has 3 words."
    assert [run["status"] for run in await eve.runs()] == ["succeeded", "succeeded"]


@pytest.mark.slow
async def test_each_write_happens_once_although_its_reply_is_lost(acme, board, server, eve):
    for _ in range(3):
        await acme.issue(to=eve)

    def work():
        with Client(server.url, eve.token, transport=Unreliable()) as client:
            task = client.next_task()
            client.comment(task, "Started")
            client.create_issue("Later", parentId=task["id"])
            client.report_cost("p", "m", 1500)
            assert client.update(task, status="done", comment="Finished")["status"] == "done"
            assert client.run_id is None
            client.release(client.check_out("ACM-2"))
            client.check_out("ACM-3")
            client.finish(error="It broke")

    await to_thread(work)
    assert [each["body"] for each in await board.get("/issues/ACM-1/comments")] == ["Finished", "Started"]
    assert len(await board.get(f"{acme.path}/issues")) == 4
    runs = [(run["status"], run["costMicros"]) for run in await eve.runs()]
    assert runs == [("succeeded", 1500), ("succeeded", 0), ("failed", 0)]


@pytest.mark.slow
async def test_refusals_are_typed(acme, board, server, eve):
    await acme.issue(to=eve)

    async def refusal(kind, call, *arguments, **options):
        with pytest.raises(kind) as raised:
            await to_thread(call, *arguments, **options)
        return raised.value

    def connect(token):
        return Client(server.url, token, transport=httpx.HTTPTransport(verify=False))

    with connect(eve.token) as first, connect(eve.token) as second, connect("pcp_wrong") as stranger:
        task = await to_thread(first.check_out, "ACM-1")
        await refusal(CheckoutConflict, second.check_out, task)
        assert await to_thread(second.next_task) is None
        assert (await to_thread(second.next_task, resume=True))["checkoutRunId"] == first.run_id
        await refusal(NotFound, first.issue, "ACM-9")
        await refusal(Unauthorized, stranger.inbox)
        assert "titel" in str(await refusal(ApiError, first.update, task, titel="x"))
        await to_thread(first.keep_alive)
        await board.post(f"{eve.path}/pause")
        for _ in range(2):
            await refusal(RunEnded, first.keep_alive)
        await refusal(RunEnded, second.comment, task, "Hello?")
        assert (await refusal(CheckoutRefused, first.check_out, task)).reason == "paused"


def test_it_says_what_is_missing_and_gives_up_on_a_server_that_stays_away(monkeypatch):
    monkeypatch.delenv("PAPERCLIP_API_URL", raising=False)
    with pytest.raises(HeadcountError, match="PAPERCLIP_API_URL"):
        Client()
    away = httpx.MockTransport(lambda _: httpx.Response(503))
    with pytest.raises(HeadcountError, match=r"^The key has characters that no key has\. Check how it was copied\.$"):
        Client("http://127.0.0.1", "pcp_\nx")
    client = Client("http://127.0.0.1", "pcp_x\n", patience=0.1, transport=away)
    with pytest.raises(Unreachable, match="answered 503"):
        client.inbox()


@pytest.mark.slow
async def test_a_client_works_on_through_a_real_restart(tmp_path):
    async with Instance(tmp_path).running() as instance:
        acme = await Company.create(instance.board, tmp_path)
        eve = await acme.agent("Eve", adapterType="external")
        await acme.issue(to=eve)
        with Client(instance.url, (await eve.key()).token) as client:
            task = await to_thread(client.next_task)
            restart, said = asyncio.ensure_future(instance.restart()), []
            while not restart.done():
                said.append((await to_thread(client.comment, task, f"Step {len(said)}"))["body"])
                await asyncio.wait([restart], timeout=0.02)
            await to_thread(client.update, task, status="done")
        comments = await instance.board.get("/issues/ACM-1/comments", order="asc", limit=500)
        assert [each["body"] for each in comments] == said[:500]
        assert [run["status"] for run in await eve.runs()] == ["succeeded"]
