import asyncio

import pytest


async def test_fifty_runs_racing_for_one_issue_give_one_winner(acme):
    agents = [await acme.agent("Racer") for _ in range(50)]
    runs = await asyncio.gather(*(agent.start() for agent in agents))
    issue = await acme.issue(status="todo")

    def race(run):
        body = {"agentId": run.agent_id, "expectedStatuses": ["todo", "in_progress"]}
        return run.api.send("POST", f"/issues/{issue['id']}/checkout", body)

    replies = await asyncio.gather(*map(race, runs))

    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 49
    (winner,) = (run for run, reply in zip(runs, replies, strict=True) if reply.is_success)
    taken = await acme.read(issue)
    assert (taken["status"], taken["assigneeAgentId"], taken["checkoutRunId"]) == (
        "in_progress",
        winner.agent_id,
        winner.id,
    )
    assert {reply.json()["details"]["checkoutRunId"] for reply in replies if not reply.is_success} == {winner.id}
    assert len(await acme.activity(action="issue.checked_out")) == 1


async def test_a_second_run_of_the_same_agent_does_not_get_a_held_issue(acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    holder, other = await agent.next_run(), await agent.start()
    await holder.check_out(issue, statuses=["todo"])
    await other.check_out(issue, statuses=["in_progress"], expect=409)
    await other.update(issue, status="done", expect=409)


async def test_what_cannot_be_checked_out(acme):
    bob = await acme.agent("Bob")
    run = await (await acme.agent("Ada")).start()
    blocker = await acme.issue()
    for issue, statuses, cause in [
        (await acme.issue(to=bob, status="backlog"), ["backlog"], "assigned to someone else"),
        (await acme.issue(assigneeUserId="local-board"), ["todo"], "assigned to someone else"),
        (await acme.issue(status="done"), ["done"], "it is done"),
        (blocker, ["todo"], "not among expectedStatuses"),
    ]:
        assert cause in (await run.check_out(issue, statuses=statuses, expect=409))["error"]
    refusal = await run.check_out(await acme.issue(blocked_by=[blocker]), expect=422)
    assert refusal["details"]["unresolvedBlockerIssueIds"] == [blocker["id"]]
    await run.api.post(f"/issues/{blocker['id']}/checkout", agentId=bob.id, expectedStatuses=["backlog"], expect=403)


@pytest.mark.parametrize("ending", ["cancelled", "failed", "timed_out"])
@pytest.mark.slow
async def test_an_issue_is_free_as_soon_as_its_run_ends(acme, board, ending):
    agent = await acme.agent("Ada")
    waiting = await agent.start()
    if ending == "timed_out":
        await board.patch(agent.path, adapterConfig={"timeoutSec": 1})
    issue = await acme.issue(to=agent)
    holder = await agent.next_run()
    if ending == "cancelled":
        await board.post(f"/heartbeat-runs/{holder.id}/cancel")
        # What a person stopped is for a run that a person has woken since.
        assert (await waiting.check_out(issue, expect=409))["code"] == "held"
        await waiting.finish()
        waiting = await agent.start()
    else:
        await (holder.finish(1) if ending == "failed" else holder.ended())

    assert (await waiting.check_out(issue))["checkoutRunId"] == waiting.id
    assert (await holder.record())["status"] == ending
    await holder.update(issue, status="done", expect=401)


async def test_the_board_s_checkout_hands_the_issue_to_the_agent_s_next_run(acme, board):
    agent, issue = await acme.agent("Ada"), await acme.issue()
    await board.post(f"/issues/{issue['id']}/checkout", agentId=agent.id, expectedStatuses=["backlog"])
    run = await agent.next_run()
    assert (run.reason, (await acme.read(issue))["checkoutRunId"]) == ("issue_checked_out", run.id)


async def test_taking_an_issue_from_the_inbox_spares_the_run_that_was_queued_for_it(acme, board):
    agent = await acme.agent("Ada", max_runs=1)
    run = await agent.start()
    issue = await acme.issue(to=agent)
    await run.check_out(issue)
    assert [each["errorCode"] for each in await agent.runs()] == [None, "no_longer_needed"]
    assert [each["identifier"] for each in await board.get(f"/heartbeat-runs/{run.id}/issues")] == ["ACM-1"]
    assert run.id in [each["runId"] for each in await board.get("/issues/ACM-1/runs")]
    assert (await board.get("/issues/ACM-1/active-run"))["id"] == run.id


async def test_a_release_frees_the_issue_and_tells_its_creator(acme):
    lead, worker = await acme.agent("Lead"), await acme.agent("Worker")
    leading = await lead.start()
    from_lead = await acme.issue(by=leading, to=worker)
    first = await worker.next_run()
    from_board = await acme.issue(to=worker)
    second = await worker.next_run()

    for run, issue in ((first, from_lead), (second, from_board)):
        released = await run.api.post(f"/issues/{issue['id']}/release")
        assert (released["status"], released["assigneeAgentId"], released["checkoutRunId"]) == ("todo", None, None)
        await run.finish()

    told = await lead.next_run()
    assert (told.issue_id, told.reason, told.mode) == (from_lead["id"], "issue_released", "consult")
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("unassigned", from_board["id"])]
