import asyncio
from itertools import permutations

import pytest

from headcount.domain.issues.statuses import STATUSES

WAITS_FOR_BOARD = {"owner": "board", "action": "Send the logo"}


def being(status):
    return {"status": status, "unblockDescriptor": WAITS_FOR_BOARD if status == "blocked" else None}


async def test_a_new_issue_waits_in_the_backlog_unless_it_has_an_assignee(acme, board):
    unassigned, assigned = await acme.issue(), await acme.issue(assigneeUserId="local-board")
    assert (unassigned["status"], unassigned["priority"], assigned["status"]) == ("backlog", "medium", "todo")
    assert (await board.get("/issues/acm-2"))["id"] == assigned["id"]


async def test_a_subtask_takes_its_parent_s_project_and_billing_code(acme, board):
    parent = await acme.issue(projectId=(await acme.project())["id"], billingCode="R&D")
    child = await board.post("/issues/ACM-1/children", title="Part", blockParentUntilDone=True)
    assert (child["projectId"], child["billingCode"], child["requestDepth"]) == (parent["projectId"], "R&D", 1)
    assert [issue["identifier"] for issue in child["blocks"]] == ["ACM-1"]


async def test_an_agent_makes_exactly_the_legal_moves_and_the_board_any(acme):
    run = await (await acme.agent("Ada")).start()
    refused = set()
    for start, end in permutations(STATUSES, 2):
        issue = await acme.issue(by=run, assigneeUserId="local-board", **being(start))
        move = being(end)
        response = await run.api.send("PATCH", f"/issues/{issue['id']}", move)
        if response.status_code != 200:
            assert (response.status_code, response.json()["code"]) == (422, "illegal_move")
            assert (await acme.read(issue))["status"] == start
            assert (await acme.update(issue, **move))["status"] == end
            refused.add((start, end))
    from_closed = {(start, end) for start, end in permutations(STATUSES, 2) if start in ("done", "cancelled")}
    assert refused == from_closed | {("backlog", "in_review"), ("backlog", "done"), ("in_review", "backlog")}


async def test_status_times_and_the_reply_s_changes(acme):
    issue = await acme.issue(assigneeUserId="local-board")
    started = await acme.update(issue, status="in_progress")
    assert started["changes"] == {"status": {"from": "todo", "to": "in_progress"}}
    done = await acme.update(issue, status="done", comment="Shipped")
    assert (done["startedAt"], done["comment"]["body"], done["statusVersion"]) == (started["startedAt"], "Shipped", 2)
    assert done["completedAt"] > done["startedAt"]
    reopened = await acme.update(issue, reopen=True)
    assert (reopened["status"], reopened["completedAt"]) == ("todo", None)


async def test_a_change_that_breaks_a_rule_is_refused_whole(acme):
    agent = await acme.agent("Ada")
    blocker = await acme.issue()
    issue = await acme.issue(blocked_by=[blocker])
    child = await acme.issue(parent=issue, blocked_by=[issue])
    before = await acme.read(issue), await acme.read(blocker)
    for target, change, cause in [
        (issue, {"assigneeAgentId": agent.id, "assigneeUserId": "local-board"}, "one assignee"),
        (issue, {"assigneeUserId": "nobody"}, "no person nobody"),
        (issue, {"status": "in_progress"}, "needs an assignee"),
        (issue, {"status": "in_progress", "assigneeAgentId": agent.id}, "blocked by ACM-1"),
        (blocker, {"status": "blocked"}, "Say what a blocked issue waits for"),
        (blocker, {"unblockDescriptor": WAITS_FOR_BOARD}, "belongs to a blocked issue"),
        (issue, {"parentId": issue["id"]}, "cycle"),
        (issue, {"parentId": child["id"]}, "cycle"),
        (issue, {"blockedByIssueIds": [issue["id"]]}, "cycle"),
        (blocker, {"blockedByIssueIds": [child["id"]]}, "cycle"),
    ]:
        assert cause in (await acme.update(target, title="Lost", comment="Lost", expect=422, **change))["error"]
    assert (await acme.read(issue), await acme.read(blocker)) == before
    assert await acme.runs() == []


async def test_two_blockers_added_at_once_cannot_make_a_cycle(acme, board):
    one, two = await acme.issue(), await acme.issue()
    changes = (
        board.send("PATCH", f"/issues/{a['id']}", {"blockedByIssueIds": [b["id"]]}) for a, b in [(one, two), (two, one)]
    )
    assert sorted(reply.status_code for reply in await asyncio.gather(*changes)) == [200, 422]


async def test_who_may_edit_an_issue(acme):
    manager = await acme.agent("Manager")
    worker, peer = await acme.agent("Worker", manager=manager), await acme.agent("Peer")
    managing, meddling = await manager.start(), await peer.start()
    issue = await acme.issue(to=worker)
    working = await worker.next_run()

    for outsider in (managing, meddling):
        refusal = await outsider.update(issue, priority="low", expect=409)
        assert refusal["details"]["code"] == "issue_write_assignee_run_lock"
        await outsider.api.post(f"/issues/{issue['id']}/release", expect=409)
    await working.finish()
    await meddling.update(issue, priority="low", expect=409)
    await managing.update(issue, status="backlog")
    await meddling.update(issue, priority="low", expect=403)
    await acme.comment(issue, "Anyone may comment", by=meddling)


@pytest.fixture
async def listed(acme, board):
    """Four issues, and a function that gives the numbers that a filter finds."""
    agent = await acme.agent("Ada", runtimeConfig={"heartbeat": {"wakeOnDemand": False}})
    project = await acme.project()
    first = await acme.issue("100% done_ish", priority="low", to=agent, projectId=project["id"])
    second = await acme.issue("Größe", priority="critical", parent=first, description="x" * 5000)
    third = await acme.issue("1000 things", parent=second, assigneeUserId="local-board", blocked_by=[first])
    await acme.issue("Fourth", status="done")

    async def numbers(api=board, **filters):
        return [issue["issueNumber"] for issue in await api.get(f"{acme.path}/issues", **filters)]

    numbers.agent, numbers.project, numbers.first, numbers.third = agent, project, first, third
    return numbers


async def test_the_list_s_order_and_paging(acme, listed):
    assert await listed() == [2, 4, 3, 1]
    await acme.comment(listed.third, "Bump")
    assert await listed() == [2, 3, 4, 1]
    assert await listed(limit=2, offset=1) == [3, 4]
    assert await listed(sortField="updated", sortDir="asc") == [1, 2, 4, 3]
    assert await listed(sortField="created") == [4, 3, 2, 1]


async def test_the_list_s_filters(acme, board, listed):
    assert await listed(status="todo,done") == await listed(status=["todo", "done"]) == [4, 3, 1]
    assert await listed(priority="low,critical") == [2, 1]
    assert await listed(await listed.agent.key(), assigneeAgentId="me") == [1]
    assert await listed(assigneeAgentId=listed.agent.id) == await listed(participantAgentId=listed.agent.id) == [1]
    assert await listed(assigneeAgentId="null") == [2, 4, 3]
    assert await listed(assigneeUserId="me") == [3]
    assert await listed(ids=f"{listed.first['id']},{listed.third['id']}", priority="low") == [1]
    assert await listed(parentId=listed.first["id"]) == [2]
    assert await listed(descendantOf=listed.first["id"]) == [2, 3]
    assert await listed(projectId=listed.project["id"]) == [2, 3, 1]
    assert await listed(updatedSince=listed.third["updatedAt"]) == [4, 3]
    assert (await listed(q="100%"), await listed(q="GRÖß"), await listed(q="acm-4")) == ([1], [2], [4])
    await acme.update(listed.first, hiddenAt="2031-03-14T09:00:00Z")
    assert (await listed(priority="low"), await listed(priority="low", includeHidden=True)) == ([], [1])
    await board.get(f"{acme.path}/issues", status="open", expect=400)
    await board.get(f"{acme.path}/issues", assigneeAgentId="me", expect=422)


async def test_the_list_shortens_descriptions_and_can_add_blockers_and_cost(acme, board, listed):
    await acme.spend(7, agent=listed.agent, issueId=listed.third["id"])
    second, _, third, _ = await board.get(f"{acme.path}/issues", includeBlockedBy=True, includeCost=True)
    assert (second["costMicros"], third["costMicros"]) == (0, 70_000)
    assert (len(second["description"]), second["descriptionTruncated"]) == (1200, True)
    assert ([each["identifier"] for each in third["blockedBy"]], third["descriptionTruncated"]) == (["ACM-1"], False)


async def test_an_agent_s_inbox_is_in_the_order_to_work(acme):
    agent = await acme.agent("Ada", runtimeConfig={"heartbeat": {"wakeOnDemand": False}})
    new = await acme.issue("new", to=agent)
    await acme.issue("blocked", to=agent, status="blocked", blocked_by=[new], priority="critical")
    await acme.issue("urgent", to=agent, priority="high")
    for status in ("in_review", "in_progress", "backlog", "done"):
        await acme.issue(status, to=agent, status=status)
    await acme.issue("someone else's", status="todo")

    inbox = await (await agent.key()).get("/agents/me/inbox-lite")

    assert [item["title"] for item in inbox] == ["in_progress", "in_review", "urgent", "new", "blocked"]
    assert (inbox[-1]["dependencyReady"], inbox[-1]["unresolvedBlockerIssueIds"]) == (False, [new["id"]])


async def test_comments_page_both_ways_without_repeating_the_anchor(acme, board):
    issue = await acme.issue()
    ids = [(await acme.comment(issue, body))["id"] for body in "abcd"]

    async def bodies(**page):
        return "".join(comment["body"] for comment in await board.get("/issues/ACM-1/comments", **page))

    assert (await bodies(), await bodies(order="asc", limit=3)) == ("dcba", "abc")
    assert (await bodies(after=ids[2]), await bodies(after=ids[1], order="asc")) == ("ba", "cd")


async def test_a_deleted_comment_is_gone_from_the_thread_and_the_log(acme, board):
    run = await (await acme.agent("Ada")).start()
    comment = await acme.comment(await acme.issue(), "hunter2")
    path = f"/issues/ACM-1/comments/{comment['id']}"
    await run.api.delete(path, expect=403)
    assert (await board.delete(path))["deletedAt"]
    assert "hunter2" not in str([await board.get(path), await acme.activity()])


async def test_an_issue_that_others_depend_on_cannot_be_deleted(acme, board):
    parent = await acme.issue()
    child = await acme.issue(parent=parent)
    await acme.comment(child, "Gone with it")
    assert "Cancel it instead" in (await board.delete("/issues/ACM-1", expect=409))["error"]
    await board.delete("/issues/ACM-2")
    await board.delete("/issues/ACM-1")
    assert (await acme.issue())["identifier"] == "ACM-3"


async def test_the_timeline_tells_each_change_comment_and_run_once_and_pages(acme, board):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    issue = await acme.issue(to=ada)
    woken = await ada.next_run()
    comment = await acme.comment(issue, "Not for me", by=woken)
    await woken.api.post("/issues/ACM-1/release")
    await woken.finish()
    passing = await bob.start()
    await passing.check_out(issue)
    await acme.spend(1, by=passing)
    await board.delete(f"/issues/ACM-1/comments/{comment['id']}")

    moments = await board.get("/issues/ACM-1/timeline")

    assert [(each["entry"]["action"], (each["run"] or each["comment"] or {}).get("id")) for each in moments[::-1]] == [
        ("issue.created", None),
        ("heartbeat.queued", woken.id),
        ("issue.comment_added", comment["id"]),
        ("issue.released", None),
        ("issue.checked_out", passing.id),
    ]
    assert (moments[3]["run"]["status"], moments[2]["comment"]["body"]) == ("succeeded", "")
    assert await board.get("/issues/ACM-1/timeline", before=moments[1]["entry"]["seq"], limit=2) == moments[2:4]
