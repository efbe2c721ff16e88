"""Issues and comments that arrive together are stored together, and each is answered as if it had come alone."""

import asyncio
import random
from uuid import UUID

import pytest

from headcount.base import write_queue
from tests.support.waiting import until

LONG = " ".join(f"word{number}" for number in range(9000))


@pytest.fixture
def together(acme, server, peer_database, monkeypatch):
    """Sends requests in this order while the company's lock is held, so that they share commits."""
    monkeypatch.setattr(write_queue, "LONGEST_SEC", 600)

    async def send(requests):
        sent = []

        async def all_are_waiting():
            queue = server.database._queues.get(UUID(acme.id))
            return queue and len(queue._waiting) >= len(sent)

        async with peer_database.transaction(UUID(acme.id)):
            for request in requests:
                sent.append(asyncio.create_task(request))
                await until(all_are_waiting)
        return await asyncio.gather(*sent)

    return send


@pytest.mark.parametrize("seed", range(3))
async def test_new_issues_are_numbered_without_gaps_and_read_back_as_they_were_answered(acme, board, together, seed):
    goal, project, parent = await acme.goal(), await acme.project(), await acme.issue()
    plain = [{}, {"description": LONG}, {"status": "done", "billingCode": "x"}, {"status": "cancelled"}]
    looked_up = [
        {"parentId": parent["id"], "goalId": goal["id"]},
        {"projectId": project["id"], "checks": [{"name": "Tests", "command": "true"}]},
        {"assigneeUserId": "local-board", "status": "in_progress"},
    ]
    # Each is refused after it has been given a number.
    refused = [{"status": "blocked", "expect": 422}, {"status": "blocked", "parentId": parent["id"], "expect": 422}]
    bodies = plain * 3 + looked_up + refused
    random.Random(seed).shuffle(bodies)

    replies = await together(board.post(f"{acme.path}/issues", title="New", **body) for body in bodies)

    made = [reply for reply, body in zip(replies, bodies, strict=True) if "expect" not in body]
    assert [issue["issueNumber"] for issue in made] == list(range(2, len(made) + 2))
    for issue in made:
        assert issue.items() <= (await acme.read(issue)).items()
    assert len(await board.get(f"{acme.path}/issues", q="word8999")) == 3
    logged = [entry["entityId"] for entry in await acme.activity() if entry["action"] == "issue.created"]
    assert sorted(logged) == sorted(issue["id"] for issue in (parent, *made))
    assert (await acme.issue())["issueNumber"] == len(made) + 2


async def test_comments_keep_their_order_and_later_writers_see_them(acme, board, together, clock):
    first, second, doomed = [await acme.issue() for _ in range(3)]
    anchor = {"path": "a.py", "line": 3}
    clock.advance(minutes=1)

    one, _, two, three, _, _, missing, four = await together(
        [
            acme.comment(first, "one", anchor=anchor),
            acme.comment(doomed, "soon gone"),
            acme.comment(first, "two"),
            acme.comment(second, LONG),
            acme.comment(second, "refused", attachmentIds=[first["id"]], expect=422),
            board.delete(f"/issues/{doomed['id']}"),
            acme.comment(doomed, "too late", expect=404),
            acme.comment(second, "four"),
        ]
    )

    assert await board.get(f"/issues/{first['id']}/comments", order="asc") == [one, two]
    assert await board.get(f"/issues/{second['id']}/comments", order="asc") == [three, four]
    assert missing["code"] == "not_found"
    assert (await acme.read(second))["updatedAt"] == four["createdAt"]
    assert [issue["id"] for issue in await board.get(f"{acme.path}/issues", q="word8999")] == [second["id"]]
