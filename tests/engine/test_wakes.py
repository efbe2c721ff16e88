import json

import pytest

from headcount.engine.wake_payload import MAX_PAYLOAD_BYTES


def payload(run):
    return json.loads(run.env["PAPERCLIP_WAKE_PAYLOAD_JSON"])


def messages(run):
    return [comment["body"] for comment in payload(run)["comments"]]


async def test_the_backlog_wakes_nobody_until_an_issue_leaves_it(acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent, status="backlog")
    await acme.comment(issue, "For later")
    assert await acme.runs() == []
    await acme.update(issue, status="todo")
    assert (await agent.next_run()).reason == "issue_status_changed"


async def test_wakes_share_one_queued_run_that_gets_every_message_and_a_later_one_gets_a_later_run(acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    first = await agent.next_run()
    comments = [await acme.comment(issue, body) for body in ("@Ada one", "two", "three")]
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs()] == ["running", "queued"]
    await first.finish()

    second = await agent.next_run()
    assert (second.mode, second.reason, messages(second)) == ("work", "issue_commented", ["@Ada one", "two", "three"])
    assert second.env["PAPERCLIP_WAKE_COMMENT_ID"] == comments[-1]["id"]
    await acme.comment(issue, "four")
    await second.finish()
    assert messages(await agent.next_run()) == ["four"]


async def test_a_closed_issue_stays_closed_under_comments_until_one_says_reopen(acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    await run.update(issue, status="done", comment="Done, @Ada signing off")
    await run.finish()
    assert len(await acme.runs()) == 1

    await acme.comment(issue, "thanks")
    consult = await agent.next_run()
    assert (consult.mode, messages(consult)) == ("consult", ["thanks"])
    await acme.comment(issue, "You're welcome", by=consult)
    await consult.finish()
    assert ((await acme.read(issue))["status"], len(await acme.runs())) == ("done", 2)

    await acme.comment(issue, "One more thing", reopen=True)
    again = await agent.next_run()
    assert (again.mode, again.reason, messages(again)) == ("work", "issue_reopened_via_comment", ["One more thing"])


async def test_a_mention_starts_a_consult_beside_the_work(acme):
    worker, expert = await acme.agent("Worker"), await acme.agent("Data Expert")
    issue = await acme.issue(to=worker)
    working = await worker.next_run()
    await acme.comment(issue, "`@Data Expert` is how to call for help", by=working)
    assert await expert.runs() == []

    await acme.comment(issue, "@data expert, which index?", by=working)
    consult = await expert.next_run()
    assert (consult.mode, consult.reason) == ("consult", "issue_comment_mentioned")
    assert (await acme.read(issue))["checkoutRunId"] == working.id
    await consult.check_out(issue, expect=409)
    await acme.comment(issue, "A partial one", by=consult)
    await consult.finish()
    await working.finish()
    assert messages(await worker.next_run()) == ["A partial one"]


async def test_review_waits_for_the_worker_s_run_and_changes_come_back_as_one_run(acme):
    lead, worker = await acme.agent("Lead"), await acme.agent("Worker")
    issue = await acme.issue(by=await lead.start(), to=worker)
    working = await worker.next_run()
    await working.update(issue, status="in_review")
    assert len(await lead.runs()) == 1
    await working.finish()

    reviewing = await lead.next_run()
    assert (await acme.read(issue))["status"] == "in_review"
    await acme.comment(issue, "Add a test", by=reviewing)
    await reviewing.update(issue, status="todo", comment="And docs")
    await reviewing.finish()

    again = await worker.next_run()
    assert (again.mode, again.reason, messages(again)) == ("work", "issue_status_changed", ["Add a test", "And docs"])
    assert len(await worker.runs()) == 2


async def test_work_an_agent_gave_itself_starts_after_its_run_and_is_reviewed_by_its_manager(acme):
    manager = await acme.agent("Manager")
    agent = await acme.agent("Ada", manager=manager)
    planning = await agent.start()
    issue = await acme.issue(by=planning, to=agent)
    assert len(await agent.runs()) == 1
    await planning.finish()

    working = await agent.next_run()
    await working.update(issue, status="in_review")
    await working.finish()
    assert (await manager.next_run()).reason == "issue_review_requested"


async def test_in_a_hand_over_the_sender_finishes_first(acme):
    sender, receiver = await acme.agent("Sender"), await acme.agent("Receiver")
    issue = await acme.issue(to=sender)
    sending = await sender.next_run()
    await sending.update(issue, assigneeAgentId=receiver.id, comment="Yours")
    await acme.comment(issue, "Go on")
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs()] == ["running", "queued"]

    assert (await sending.finish())["status"] == "succeeded"
    receiving = await receiver.next_run()
    assert (receiving.mode, receiving.reason, messages(receiving)) == ("work", "issue_assigned", ["Yours", "Go on"])


async def test_a_run_is_stopped_when_the_board_takes_its_issue_away(acme):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    issue = await acme.issue(to=ada)
    first = await ada.next_run()
    await acme.update(issue, priority="high", title="Edits leave it running")
    assert (await first.record())["status"] == "running"

    await acme.update(issue, assigneeAgentId=bob.id)
    second = await bob.next_run()
    record = await first.record()
    assert (record["errorCode"], record["live"]) == ("issue_reassigned", False)
    await acme.update(issue, status="cancelled", comment="No longer wanted")
    assert (await second.ended())["errorCode"] == "issue_moved"
    assert len(await acme.runs()) == 2


async def test_a_parent_sleeps_until_its_last_child_finishes(acme):
    agent = await acme.agent("Ada")
    parent = await acme.issue(to=agent)
    children = [await acme.issue(parent=parent, status="todo") for _ in range(2)]
    await (await agent.next_run()).finish()
    await acme.update(children[0], status="done")
    assert len(await acme.runs()) == 1

    await acme.update(children[1], status="cancelled")
    run = await agent.next_run()
    assert (run.mode, run.reason) == ("work", "issue_children_completed")
    assert [child["status"] for child in payload(run)["childIssueSummaries"]] == ["done", "cancelled"]


async def test_a_child_that_finishes_during_the_parent_s_run_gives_one_later_run(acme):
    agent = await acme.agent("Ada")
    parent = await acme.issue(to=agent)
    run = await agent.next_run()
    child = await run.api.post(f"/issues/{parent['id']}/children", title="Part", blockParentUntilDone=True)
    await acme.update(child, status="done")
    await run.finish()

    later = await agent.next_run()
    assert later.reason == "issue_children_completed"
    assert [wake["reason"] for wake in payload(later)["wakes"]] == ["issue_blockers_resolved", later.reason]
    await later.finish()
    assert len(await acme.runs()) == 2


async def test_blocked_work_starts_when_the_last_blocker_is_done_or_removed(acme):
    agent = await acme.agent("Ada")
    first, second = await acme.issue(), await acme.issue()
    waits_on_both = await acme.issue(to=agent, status="blocked", blocked_by=[first, second])
    waits_on_second = await acme.issue(to=agent, blocked_by=[second])
    await acme.update(first, status="done")
    assert await acme.runs() == []

    await acme.update(waits_on_second, blockedByIssueIds=[])
    assert (await agent.next_run()).issue_id == waits_on_second["id"]
    await acme.update(second, status="done")
    run = await agent.next_run()
    assert (run.issue_id, run.mode, run.reason) == (waits_on_both["id"], "work", "issue_blockers_resolved")
    assert (await acme.read(waits_on_both))["status"] == "in_progress"


async def test_a_comment_on_a_blocked_issue_is_a_consult(acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent, status="blocked", blocked_by=[await acme.issue()])
    await acme.comment(issue, "Any news?")
    assert (await agent.next_run()).mode == "consult"
    assert (await acme.read(issue))["status"] == "blocked"


async def test_a_cancelled_blocker_is_told_once_with_the_reason(acme):
    agent, blocker = await acme.agent("Ada"), await acme.issue()
    issue = await acme.issue(to=agent, blocked_by=[blocker])
    await acme.update(blocker, status="cancelled", comment="The vendor is gone")
    await acme.update(blocker, status="cancelled", priority="low")

    told = await agent.next_run()
    assert (told.reason, told.mode, messages(told)) == ("issue_blocker_cancelled", "consult", ["The vendor is gone"])
    context = await told.api.get("/issues/ACM-2/heartbeat-context", wakeCommentId=told.env["PAPERCLIP_WAKE_COMMENT_ID"])
    assert context["wakeComment"]["issueId"] == blocker["id"]
    await told.finish()
    assert len(await acme.runs()) == 1
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("blocked", issue["id"])]

    await acme.update(issue, blockedByIssueIds=[])
    await acme.board.delete("/issues/ACM-1")
    assert (await told.record())["contextSnapshot"]["wakeReason"] == "issue_blocker_cancelled"


async def test_a_queued_run_is_dropped_when_its_reason_goes(acme):
    agent = await acme.agent("Ada", max_runs=1)
    busy = await agent.start()
    await acme.update(await acme.issue(to=agent), status="cancelled")
    await busy.finish()
    _, dropped = await acme.runs()
    assert (dropped["status"], dropped["errorCode"], dropped["startedAt"]) == ("cancelled", "no_longer_needed", None)


async def test_a_wake_on_demand_carries_its_reason_and_payload(acme):
    agent = await acme.agent("Ada")
    request = {"reason": "nightly", "idempotencyKey": "k", "payload": {"approvalId": "a1", "issueIds": ["x", "y"]}}
    queued = await agent.wake(**request)
    run = await agent.next_run()
    assert (queued["status"], queued["invocationSource"], run.id) == ("queued", "on_demand", queued["id"])
    assert (run.reason, run.issue_id, payload(run)["wakes"][0]["payload"]) == ("nightly", None, request["payload"])
    assert (run.env["PAPERCLIP_APPROVAL_ID"], run.env["PAPERCLIP_LINKED_ISSUE_IDS"]) == ("a1", "x,y")
    assert (await agent.wake(**request))["id"] == run.id
    await run.finish()
    assert (await agent.wake(**request))["id"] != run.id


async def test_an_agent_wakes_only_itself_and_never_for_the_work_it_is_on(acme):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    run = await ada.start()
    await run.api.post(f"{bob.path}/wakeup", expect=403)
    assert (await run.api.post(f"{ada.path}/wakeup"))["status"] == "skipped"
    await run.finish()
    assert len(await acme.runs()) == 1


async def test_an_agent_with_wakes_turned_off_never_runs(acme):
    agent = await acme.agent("Ada", runtimeConfig={"heartbeat": {"wakeOnDemand": False}})
    await acme.comment(await acme.issue(to=agent), "@Ada")
    assert (await agent.wake())["reason"] == "wakeup_skipped"
    assert await acme.runs() == []


@pytest.mark.slow
async def test_five_hundred_wakes_make_one_run_whose_briefing_stays_under_its_cap(acme, board):
    agent = await acme.agent("Ada")
    await board.post(f"{agent.path}/pause")
    issue = await acme.issue(to=agent)
    for number in range(499):
        await acme.comment(issue, f"{number} " + "😀" * 5000)
    await board.post(f"{agent.path}/resume")

    run = await agent.next_run()
    assert len(run.env["PAPERCLIP_WAKE_PAYLOAD_JSON"].encode()) <= MAX_PAYLOAD_BYTES
    assert messages(run)[-1].startswith("498 ")
    assert len(messages(run)) + payload(run)["omittedWakes"] == 500
    assert (run.reason, len(await acme.runs())) == ("issue_assigned", 1)


async def test_a_consult_that_clears_the_way_is_followed_by_a_work_run_unless_it_does_the_work(acme):
    agent = await acme.agent("Ada")
    for takes_it_at_once in (True, False):
        blocker = await acme.issue()
        issue = await acme.issue(to=agent, blocked_by=[blocker])
        await acme.update(blocker, status="cancelled")
        consult = await agent.next_run()
        await consult.update(issue, blockedByIssueIds=[])
        if takes_it_at_once:
            await consult.check_out(issue)
        await consult.finish()
    work = await agent.next_run()
    assert (work.mode, work.issue_id) == ("work", issue["id"])

    await work.update(issue, status="todo")
    await work.finish()
    assert len(await acme.runs()) == 3


async def test_a_question_to_the_assignee_is_still_asked_after_it_hands_the_issue_on(acme):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    await acme.comment(issue, "@Ada which database?")
    await run.update(issue, assigneeAgentId=bob.id)
    await run.finish()
    answering = await ada.next_run()
    assert (answering.mode, messages(answering)) == ("consult", ["@Ada which database?"])


async def test_naming_the_reviewer_in_a_request_for_review_makes_one_run(acme):
    lead, worker = await acme.agent("Lead"), await acme.agent("Worker")
    issue = await acme.issue(by=await lead.start(), to=worker)
    working = await worker.next_run()
    await working.update(issue, status="in_review", comment="@Lead ready")
    assert len(await lead.runs()) == 1
    await working.finish()
    assert messages(await lead.next_run()) == ["@Lead ready"]
