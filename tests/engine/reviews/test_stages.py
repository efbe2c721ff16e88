"""Execution policies: who may pass work, and for how long that holds."""

import pytest

from tests.support.people import join
from tests.support.reviews import hand_in, outcomes, policy, review_of, stage


def place(issue):
    return issue["status"], issue["assigneeAgentId"] or issue["assigneeUserId"], issue["executionState"]["status"]


async def verdict(person, issue, status="done", **more):
    return await person.api.patch(f"/issues/{issue['id']}", status=status, **{"comment": "Seen"} | more)


async def test_work_passes_a_project_s_stages_as_they_were_when_it_was_handed_in(acme, board):
    dev, lead = await acme.agent("Dev"), await acme.agent("Lead")
    grace, alan = await join(acme, name="Grace"), await join(acme, name="Alan")
    stages = policy(stage(lead), stage(grace, alan, kind="approval", approvalsNeeded=2))
    project = await acme.project(executionPolicy=stages)
    issue = await acme.issue(to=dev, projectId=project["id"])
    assert issue["executionState"] is None

    handed = await hand_in(await dev.next_run(), issue, comment="Ready")
    assert place(handed) == ("in_review", lead.id, "pending")
    assert handed["executionState"].keys() >= {
        *("currentStageId", "currentStageIndex", "currentStageType", "currentParticipant", "returnAssignee"),
        *("completedStageIds", "lastDecisionId", "lastDecisionOutcome", "changesRequestedCount"),
    }
    reviewing = await lead.next_run()
    assert (reviewing.mode, reviewing.told["comments"][0]["body"]) == ("consult", "Ready")
    assert (await acme.inbox(), (await acme.why(issue))["reason"]) == ([], "running")
    assert (await reviewing.check_out(issue))["checkoutRunId"] is None
    assert (await reviewing.update(issue, status="done", expect=422))["code"] == "comment_required"
    back = await reviewing.update(issue, status="in_progress", comment="Add a test")
    assert place(back) == ("in_progress", dev.id, "changes_requested")
    await reviewing.finish()

    again = await dev.next_run()
    assert (again.mode, again.told["comments"][0]["body"]) == ("work", "Add a test")
    await hand_in(again, issue)
    await board.patch(f"/projects/{project['id']}", executionPolicy=None)
    reviewing = await lead.next_run()
    assert place(await hand_in(reviewing, issue, comment="Good")) == ("in_review", grace.id, "pending")

    (item,) = await grace.api.get(f"{acme.path}/inbox")
    assert (item["kind"], item["revision"], await acme.inbox()) == ("review", 2, [])
    assert (await acme.why(issue))["message"] == "It waits for approval by Grace."
    assert (await acme.update(issue, status="done", comment="Mine", expect=422))["code"] == "not_a_participant"
    assert place(await verdict(grace, issue)) == ("in_review", alan.id, "pending")
    await verdict(grace, issue, expect=422)
    assert place(await verdict(alan, issue)) == ("done", alan.id, "completed")

    steps = (await review_of(acme, issue))["steps"][::-1]
    assert [(step["outcome"], step["actorName"], step["revision"], step["body"]) for step in steps] == [
        ("submitted", "Dev", 1, None),
        ("changes_requested", "Lead", 1, "Add a test"),
        ("submitted", "Dev", 2, None),
        ("approved", "Lead", 2, "Good"),
        ("approved", "Grace", 2, "Seen"),
        ("approved", "Alan", 2, "Seen"),
    ]
    assert place(await acme.update(issue, reopen=True)) == ("todo", dev.id, "withdrawn")
    assert (len(await lead.runs()), len(await dev.runs())) == (2, 3)


async def test_nobody_who_did_the_work_can_pass_it_or_choose_what_it_faces(acme, board):
    dev, peer = await acme.agent("Dev"), await acme.agent("Peer")
    project = await acme.project(executionPolicy=policy(stage(dev, peer)))
    issue = await acme.issue(to=dev, projectId=project["id"])
    path, run = f"/issues/{issue['id']}", await dev.next_run()

    for swap in ({"executionPolicy": policy(stage(dev))}, {"projectId": None}):
        assert (await run.update(issue, status="done", expect=403, **swap))["code"] == "gates_are_set"
    await run.api.patch(f"/projects/{project['id']}", executionPolicy=None, expect=403)
    await acme.issue(by=run, parent=issue, status="done", expect=422)
    await acme.issue(by=run, parent=issue, executionPolicy=policy(stage(peer)), expect=403)
    await run.api.post(f"{path}/waive", reason="Trust me", stages=True, expect=403)
    loose = await acme.issue(by=run, status="todo")
    assert (await run.update(loose, projectId=project["id"], status="done"))["status"] == "in_review"
    await acme.update(loose, status="cancelled")

    # Having passed it on, it is a worker still. So is whoever took it.
    await run.update(issue, status="todo", assigneeAgentId=peer.id)
    await run.finish()
    second = await peer.next_run()
    await second.api.post(f"{path}/release")
    await second.check_out(issue)
    assert place(await second.update(issue, status="done")) == ("in_review", peer.id, "pending")
    assert (await second.update(issue, status="done", comment="Fine", expect=403))["code"] == "own_work"
    await second.update(issue, assigneeAgentId=dev.id, expect=422)
    await second.check_out(issue, expect=409, statuses=["in_review"])
    assert place(await second.update(issue, status="todo")) == ("todo", peer.id, "withdrawn")
    await second.update(issue, status="done")

    assert [item["issueId"] for item in await acme.inbox()] == [issue["id"]]
    assert (await acme.update(issue, status="done", comment="Standing in"))["status"] == "done"
    assert (await second.update(issue, reopen=True, status="done"))["executionState"]["status"] == "completed"
    await second.update(issue, reopen=True)
    assert (await second.update(issue, status="done"))["status"] == "in_review"
    refusals = [each["details"]["message"] for each in await acme.activity() if each["action"] == "request.refused"]
    assert any("Nobody who did the work" in message for message in refusals)


async def test_a_verdict_lapses_when_what_it_saw_changes(acme):
    dev, lead, grace = await acme.agent("Dev"), await acme.agent("Lead"), await join(acme)
    issue = await acme.issue(to=dev, executionPolicy=policy(stage(lead), stage(grace)))
    document, run = f"/issues/{issue['id']}/documents/report", await dev.next_run()
    await run.api.put(document, body="One")
    await hand_in(run, issue)

    reviewing = await lead.next_run()
    await reviewing.api.put(f"/issues/{issue['id']}/documents/notes", body="A reviewer's notes are not the work")
    edited = await acme.board.put(
        document, body="Two", baseRevisionId=(await acme.board.get(document))["latestRevisionId"]
    )
    stale = await reviewing.update(issue, status="done", comment="Good", expect=409)
    assert (stale["code"], stale["details"]["revision"]) == ("stale_revision", 2)
    await reviewing.update(issue, status="done", comment="Good", revision=2)

    await acme.board.put(document, body="Three", baseRevisionId=edited["latestRevisionId"])
    assert place(await acme.read(issue)) == ("in_review", lead.id, "pending")
    await hand_in(reviewing, issue, comment="Still good", revision=3)
    await verdict(grace, issue, revision=2, expect=409)
    await verdict(grace, issue, revision=3)

    # Work that is done can be handed in again. That does not make its last reviewer the worker.
    again = (await acme.update(issue, status="in_review"))["executionState"]
    assert (again["workers"], again["returnAssignee"]["agentId"]) == ([dev.id], dev.id)
    assert await outcomes(acme, issue) == ["submitted", "approved", "lapsed", "approved", "approved", "submitted"]


async def test_an_attachment_that_the_worker_adds_after_done_reopens_the_review(acme):
    boss, grace = await acme.agent("Boss"), await join(acme)
    run = await boss.start()
    issue = await acme.issue(by=run, to=boss, executionPolicy=policy(stage(grace), commentRequired=False))
    await run.check_out(issue)
    await run.update(issue, status="done")
    await verdict(grace, issue, comment=None)
    await acme.board.attach(issue, "filed.txt")
    assert (await acme.read(issue))["status"] == "done"
    await run.api.attach(issue, "late.txt")
    assert place(await acme.read(issue)) == ("in_review", grace.id, "pending")


async def test_five_rounds_go_to_the_board_which_can_waive_the_stage(acme):
    dev, grace = await acme.agent("Dev"), await join(acme)
    issue = await acme.issue(to=dev, executionPolicy=policy(stage(grace)))
    for _ in range(5):
        await hand_in(await dev.next_run(), issue)
        await verdict(grace, issue, "todo")
    (item,) = await acme.inbox()
    assert (item["kind"], "sent back 5 times" in item["detail"]) == ("blocked", True)
    await acme.engine_has_looked()
    started = [run for run in await dev.runs() if run["startedAt"]]
    assert ((await acme.why(issue))["reason"], len(started)) == ("escalated_blocked", 5)

    waive = f"/issues/{issue['id']}/waive"
    await grace.api.post(waive, reason="Enough", stages=True, expect=403)
    assert (await acme.board.post(waive, reason="Enough", expect=409))["code"] == "nothing_to_waive"
    assert (await acme.board.post(waive, reason="Enough", stages=True))["status"] == "done"
    last = (await review_of(acme, issue))["steps"][0]
    assert (last["outcome"], last["body"], await acme.inbox()) == ("stages_waived", "Enough", [])


@pytest.mark.parametrize("leaves", ["is terminated", "is removed", "gives no verdict"])
async def test_a_participant_who_drops_out_is_followed_by_the_next_and_never_by_its_manager(acme, board, later, leaves):
    boss, dev, grace = await acme.agent("Boss"), await acme.agent("Dev"), await join(acme)
    lead, spare = await acme.agent("Lead", manager=boss), await join(acme)
    first = grace if leaves == "is removed" else lead
    outsider, project = await acme.agent("Outsider", permissions={"projectIds": []}), await acme.project()
    issue = await acme.issue(to=dev, projectId=project["id"], executionPolicy=policy(stage(first, outsider, spare)))
    await board.post(f"{lead.path}/pause")
    await hand_in(await dev.next_run(), issue)

    if leaves == "is removed":
        await board.delete(f"{acme.path}/people/{grace.id}")
    elif leaves == "is terminated":
        assert (await acme.why(issue))["reason"] == "paused"
        await board.post(f"{lead.path}/terminate")
    else:
        await board.post(f"{lead.path}/resume")
        for _ in range(2):
            await (await lead.next_run()).finish()
            await later(minutes=11)
    assert place(await acme.read(issue)) == ("in_review", spare.id, "pending")
    await acme.update(issue, status="done", comment="Not mine to pass", expect=422)
    assert ((await verdict(spare, issue))["status"], await boss.runs()) == ("done", [])
