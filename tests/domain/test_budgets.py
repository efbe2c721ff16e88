import pytest

from tests.support.company import Company


async def set_budget(acme, agent, scope, way, cents):
    path, scope_id = (agent.path, agent.id) if scope == "agent" else (acme.path, acme.id)
    if way == "policy":
        await acme.board.post(f"{acme.path}/budgets/policies", scopeType=scope, scopeId=scope_id, amount=cents)
    else:
        await acme.board.patch(path + ("/budgets" if way == "budget route" else ""), budgetMonthlyCents=cents)


async def incidents(company):
    overview = await company.board.get(f"{company.path}/budgets/overview")
    return [incident["thresholdType"] for incident in overview["activeIncidents"]]


@pytest.mark.parametrize("way", ["at creation", "patch", "budget route", "policy"])
@pytest.mark.parametrize("scope", ["agent", "company"])
async def test_a_budget_warns_stops_and_resumes_however_it_was_set(board, tmp_path, scope, way):
    at_creation = {scope: {"budgetMonthlyCents": 100}} if way == "at creation" else {}
    acme = await Company.create(board, tmp_path, **at_creation.get("company", {}))
    agent = await acme.agent("Ada", max_runs=1, **at_creation.get("agent", {}))
    if not at_creation:
        await set_budget(acme, agent, scope, way, 100)
    key, loose = await agent.key(), await acme.issue()
    first, second = await acme.issue(to=agent), await acme.issue(to=agent)
    run = await agent.next_run()

    await acme.spend(79, by=run)
    assert await incidents(acme) == []
    for cents in (1, 19):
        await acme.spend(cents, by=run)
        assert await incidents(acme) == ["soft"]
    assert [item["kind"] for item in await acme.inbox()] == ["budget_warning"]
    assert (await agent.record())["status"] == "running"

    await acme.spend(1, by=run)
    record = await agent.record()
    assert (record["status"], record["pauseReason"]) == ("paused", "budget")
    assert [each["status"] for each in await agent.runs()] == ["cancelled", "cancelled"]
    assert "budget" in (await run.ended())["error"]
    assert [item["kind"] for item in await acme.inbox()] == ["budget_stop"]
    await acme.issue(by=run, expect=401)
    await run.check_out(loose, expect=401)
    assert "budget" in (await key.post(f"{acme.path}/issues", title="More", expect=409))["error"]
    for api in (key, board):
        await api.post(f"/issues/{loose['id']}/checkout", agentId=agent.id, expectedStatuses=["backlog"], expect=409)
    await agent.wake(expect=409)
    await board.post(f"{agent.path}/resume", expect=409)
    await key.post(f"{acme.path}/cost-events", provider="p", model="m", costCents=5)
    assert await incidents(acme) == ["hard"]

    await set_budget(acme, agent, scope, way, 1000)
    for issue in (first, second):
        resumed = await agent.next_run()
        assert (resumed.issue_id, resumed.mode) == (issue["id"], "work")
        await resumed.update(issue, status="done")
        await resumed.finish()
    assert await acme.inbox() == []
    actions = [entry["action"] for entry in await acme.activity(entityType="budget_incident")]
    assert actions == ["budget.soft_threshold_crossed", "budget.hard_threshold_crossed"]


@pytest.mark.parametrize("setting_overrides", [{"tick_seconds": 0.02}])
async def test_a_new_month_resumes_the_work_by_itself(acme, clock):
    agent = await acme.agent("Ada", budgetMonthlyCents=100)
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    await acme.spend(100, by=run)
    await run.ended()
    clock.advance(days=17, hours=14, minutes=59)
    await acme.engine_has_looked()
    assert len(await agent.runs()) == 1

    clock.advance(minutes=1)

    resumed = await agent.next_run()
    assert (resumed.issue_id, (await resumed.record())["retryOfRunId"]) == (issue["id"], run.id)
    assert ((await agent.record())["spentMonthlyCents"], await incidents(acme)) == (0, [])


async def test_a_company_s_budget_stops_all_of_its_agents_and_no_other_company_s(acme, rival, board):
    await board.patch(acme.path, budgetMonthlyCents=100)
    spender, bystander, outsider = [await (await each.agent("Ada")).start() for each in (acme, acme, rival)]
    await acme.spend(100, by=spender)
    assert (await bystander.ended())["status"] == "cancelled"
    assert (await outsider.record())["status"] == "running"
    company = await board.get(acme.path)
    assert (company["status"], company["pauseReason"]) == ("paused", "budget")
    assert {entry["actorType"] for entry in await acme.activity(action="heartbeat.cancelled")} == {"system"}


async def test_lowering_a_budget_below_the_spend_stops_work_and_removing_it_resumes_every_held_issue(acme, board):
    agent = await acme.agent("Ada")
    run = await agent.start()
    issue = await run.check_out(await acme.issue())
    await acme.spend(50, by=run)
    await board.patch(agent.path, budgetMonthlyCents=50)
    assert (await run.ended())["status"] == "cancelled"

    await board.patch(agent.path, budgetMonthlyCents=0)
    assert {(await agent.next_run()).issue_id for _ in range(2)} == {None, issue["id"]}


async def test_raising_a_budget_does_not_undo_a_person_s_pause_or_another_budget(acme, board):
    agent = await acme.agent("Ada", budgetMonthlyCents=10)
    await board.patch(acme.path, budgetMonthlyCents=10)
    await acme.spend(10, agent=agent)
    await acme.issue(to=agent)

    await board.patch(agent.path, budgetMonthlyCents=100)
    assert (await agent.record())["pauseReason"] == "budget"
    await board.post(f"{agent.path}/pause")
    await board.patch(acme.path, budgetMonthlyCents=100)
    assert ((await agent.record())["pauseReason"], await agent.runs()) == ("manual", [])
    await board.post(f"{agent.path}/resume")
    await agent.next_run()


async def test_a_policy_can_warn_earlier_and_not_stop(acme, board):
    agent = await acme.agent("Ada")
    policy = {"scopeType": "agent", "scopeId": agent.id, "amount": 100, "warnPercent": 50, "hardStopEnabled": False}
    await board.post(f"{acme.path}/budgets/policies", **policy)
    await acme.spend(50, agent=agent)
    assert await incidents(acme) == ["soft"]
    await acme.spend(500, agent=agent)
    assert (await incidents(acme), (await agent.record())["status"]) == (["soft"], "idle")


async def test_an_incident_is_resolved_by_keeping_the_pause_or_raising_the_budget(acme, board):
    agent = await acme.agent("Ada", budgetMonthlyCents=100)
    await acme.spend(120, agent=agent)
    await acme.issue(to=agent)
    (item,) = await acme.inbox()
    assert item["title"] == "Ada has used 120% of its monthly budget"
    resolve = f"{acme.path}/budget-incidents/{item['incidentId']}/resolve"

    assert (await board.post(resolve, action="keep_paused"))["status"] == "dismissed"
    await acme.spend(1, agent=agent)
    assert (await acme.inbox(), (await agent.record())["status"]) == ([], "paused")
    assert "$1.21" in (await board.post(resolve, action="raise_budget_and_resume", amount=121, expect=422))["error"]
    assert (await board.post(resolve, action="raise_budget_and_resume", amount=500))["status"] == "resolved"
    await agent.next_run()
    await board.post(resolve, action="keep_paused", expect=409)


async def test_work_resumes_even_when_what_it_was_first_woken_for_no_longer_holds(acme, board):
    agent = await acme.agent("Ada", budgetMonthlyCents=100)
    parent = await acme.issue(to=agent)
    await (await agent.next_run()).finish()
    await acme.update(await acme.issue(parent=parent), status="done")
    run = await agent.next_run()
    await acme.issue(parent=parent, by=run)
    await acme.spend(100, by=run)

    await board.patch(agent.path, budgetMonthlyCents=200)
    assert (await agent.next_run()).reason == "issue_continuation_needed"


async def test_a_wrong_clock_does_not_hide_a_run_s_spend_and_its_late_cost_is_still_its_own(acme):
    agent = await acme.agent("Ada", budgetMonthlyCents=100)
    key, run = await agent.key(), await agent.start()
    await acme.spend(500, by=run, occurredAt="1970-01-01T00:00:00Z")
    assert (await run.ended())["status"] == "cancelled"

    late = key.with_token(key.token, {"X-Paperclip-Run-Id": run.id})
    await late.post(f"{acme.path}/cost-events", provider="p", model="m", costCents=1)
    await late.post(f"{acme.path}/goals", title="Nothing else", expect=401)
    assert (await run.record())["costCents"] == 501
