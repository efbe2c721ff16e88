import json


async def test_a_task_is_delegated_reviewed_and_closed_in_three_runs(acme):
    cto = await acme.agent("CTO", role="cto")
    engineer = await acme.agent("Engineer", manager=cto)
    parent = await acme.issue("Write API endpoint /users", to=cto)

    delegating = await cto.next_run()
    assert (delegating.mode, delegating.reason, delegating.issue_id) == ("work", "issue_assigned", parent["id"])
    assert (await acme.read(parent))["checkoutRunId"] == delegating.id
    child = await delegating.api.post(f"/issues/{parent['id']}/children", title="Code it", assigneeAgentId=engineer.id)
    await acme.spend(40, by=delegating)
    await delegating.finish()

    coding = await engineer.next_run()
    assert await acme.inbox() == [], "a parent that waits on its child is not stalled"
    await coding.update(child, status="in_review", comment="Tests pass")
    await acme.spend(150, by=coding)
    await coding.finish()

    reviewing = await cto.next_run()
    assert (reviewing.mode, reviewing.reason) == ("consult", "issue_review_requested")
    assert json.loads(reviewing.env["PAPERCLIP_WAKE_PAYLOAD_JSON"])["comments"][0]["body"] == "Tests pass"
    await acme.comment(child, "Looking at it", by=reviewing)
    await reviewing.update(child, status="done", comment="Good work")
    await reviewing.update(parent, status="done")
    await acme.spend(40, by=reviewing)
    await reviewing.finish()

    runs = await acme.runs()
    assert [(run["agentName"], run["status"], run["costCents"]) for run in runs] == [
        ("CTO", "succeeded", 40),
        ("Engineer", "succeeded", 150),
        ("CTO", "succeeded", 40),
    ]
    assert [run["causedByRunId"] for run in runs] == [None, delegating.id, coding.id]
    assert len({run["chainId"] for run in runs}) == 1
    total = await acme.board.get(f"/issues/{parent['identifier']}/cost-summary")
    assert (total["costCents"], total["issueCount"], total["runCount"]) == (230, 2, 3)
    assert total["ownCostMicros"] == 400_000
    assert await acme.inbox() == []
