"""Budgets on every scope, metric and window."""

import pytest


async def used(acme):
    policies = (await acme.board.get(f"{acme.path}/budgets/overview"))["policies"]
    return {policy["scopeType"]: policy["observedAmount"] for policy in policies}


@pytest.mark.parametrize("scope", ["team", "project", "goal", "issue", "billing_code"])
async def test_a_budget_stops_the_work_under_it_and_no_other(acme, scope):
    boss, outsider = await acme.agent("Boss"), await acme.agent("Outsider")
    ada = await acme.agent("Ada", manager=await acme.agent("Lead", manager=boss))
    goal = await acme.goal(level="team")
    project = await acme.project(goalId=(await acme.goal("Below", parentId=goal["id"]))["id"])
    root = await acme.issue(projectId=project["id"], billingCode="ops")
    issue, _ = await acme.issue(parent=root, to=ada), await acme.issue(to=outsider)
    run, bystander = await ada.next_run(), await outsider.next_run()
    await acme.spend(60, by=run)
    ids = {"team": boss.id, "project": project["id"], "goal": goal["id"], "issue": root["id"], "billing_code": "ops"}
    assert (await acme.budget(scope, ids[scope], 100, windowKind="lifetime"))["observedAmount"] == 60

    await acme.spend(500, by=bystander)
    await acme.spend(40, by=run)
    assert "lifetime budget" in (await run.ended())["error"]
    assert (await bystander.record())["status"] == "running"
    why = await acme.held_for(issue, "budget" if scope == "team" else "budget_spent")
    (item,) = await acme.inbox()
    assert (item["kind"], item["incidentId"]) == ("budget_stop", why["incidentId"])
    if scope != "team":
        assert (await bystander.check_out(await acme.issue(parent=root), expect=409))["code"] == "budget_spent"

    await acme.resolve(item["incidentId"], "raise_budget_and_resume", amount=1000)
    assert (await ada.next_run()).issue_id == issue["id"]


async def test_delegating_hides_no_spend(acme, board):
    ada, bob, cy = [await acme.agent(name, role="ceo") for name in ("Ada", "Bob", "Cy")]
    project, loose = await acme.project(), await acme.issue("Lying about")
    request = await acme.issue(to=ada, projectId=project["id"], billingCode="ops")
    for scope in (("project", project["id"]), ("issue", request["id"]), ("billing_code", "ops")):
        await acme.budget(*scope, 1000)
    run = await ada.next_run()

    asked = await acme.issue("With no parent", to=bob, by=run)
    assert (asked["billingCode"], asked["requesterAgentId"]) == ("ops", ada.id)
    entry = await acme.spend(1, by=(bobs := await bob.next_run()))
    assert (entry["requesterAgentId"], entry["projectId"]) == (ada.id, project["id"])
    await bobs.update(asked, billingCode="other", expect=403)
    await acme.issue("Under another code", to=cy, by=bobs, billingCode="other")
    await acme.spend(10, by=await cy.next_run(), billingCode="a third")
    await run.update(loose, assigneeAgentId=cy.id, status="todo")
    await acme.spend(100, by=await cy.next_run())
    assert await used(acme) == {"project": 111, "issue": 111, "billing_code": 111}


async def test_an_override_lasts_for_its_window_only_and_each_crossing_is_one_incident(acme, later):
    ada = await acme.agent("Ada")
    await acme.budget("agent", ada.id, 100, windowKind="calendar_day_utc")
    issue = await acme.issue(to=ada)
    await acme.spend(120, by=await ada.next_run())
    (first,) = await acme.inbox()
    await acme.resolve(first["incidentId"], "override_once", expect=400)
    await acme.resolve(first["incidentId"], "override_once", amount=50)
    await acme.spend(49, by=(run := await ada.next_run()))
    assert await acme.inbox() == []
    await acme.spend(1, by=run)
    await run.ended()
    (second,) = await acme.inbox()
    assert second["detail"].startswith("$1.70 of $1.70.")
    assert (await acme.why(issue))["until"] == "2031-03-15T00:00:00.000Z"

    await later(days=1)
    await acme.spend(100, by=await ada.next_run())
    assert [item["detail"][:15] for item in await acme.inbox()] == ["$1.00 of $1.00."]


async def test_a_limit_on_runs_lets_the_last_finish_and_admits_no_more(acme, board):
    ada = await acme.agent("Ada")
    policy = await acme.budget("company", acme.id, 2, metric="runs")
    issues = [await acme.issue(to=ada) for _ in range(3)]
    runs = [await ada.next_run(), await ada.next_run()]
    await acme.held_for(issues[2], "budget_spent")
    await acme.issue("It can still work", by=runs[1])
    assert [item["kind"] for item in await acme.inbox()] == ["budget_stop"]
    await board.delete(f"{acme.path}/budgets/policies/{policy['policyId']}")
    assert (await ada.next_run()).issue_id == issues[2]["id"]
    assert (await used(acme), await acme.inbox()) == ({}, [])


async def test_a_cap_on_each_run_stops_that_run_and_holds_its_issue_for_a_person(acme):
    ada = await acme.agent("Ada")
    await acme.budget("company", acme.id, 50, windowKind="run")
    costly, _ = await acme.issue(to=ada), await acme.issue(to=ada)
    run, other = sorted([await ada.next_run(), await ada.next_run()], key=lambda run: run.issue_id != costly["id"])
    for each in (other, run):
        await acme.spend(49, by=each)
    assert await acme.inbox() == []
    for action, amount in (("override_once", None), ("raise_budget_and_resume", 500)):
        await acme.spend(50, by=run)
        assert "per-run budget" in (await run.ended())["error"]
        why = await acme.held_for(costly, "run_cap")
        assert [item["title"] for item in await acme.inbox()] == ["A run of Ada on ACM-1 reached its cap"]
        await acme.resolve(why["incidentId"], action, amount=amount)
        run = await ada.next_run()
    assert ((await other.record())["status"], await acme.inbox()) == ("running", [])


async def test_twenty_runs_cannot_all_start_on_the_last_dollar(acme, board):
    ada = await acme.agent("Ada")
    await acme.spend(40, by=(earlier := await ada.start()))
    await earlier.finish()
    await board.patch(acme.path, budgetMonthlyCents=140)
    issues = [await acme.issue(to=ada) for _ in range(20)]
    runs = [await ada.next_run() for _ in range(3)]
    await acme.engine_has_looked()
    assert len(await acme.runs(status="running")) == 3
    assert (await acme.why(issues[-1]))["reason"] == "budget_held"
    (policy,) = (await board.get(f"{acme.path}/budgets/overview"))["policies"]
    assert policy["heldAmount"] == 100

    await acme.spend(1, by=runs[0])
    await runs[0].update({"id": runs[0].issue_id}, status="done")
    await runs[0].finish()
    await ada.next_run()


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"scopeId": "not an id"}, 400),
        ({"scopeType": "goal"}, 422),
        ({"scopeType": "billing_code", "scopeId": " "}, 400),
        ({"metric": "runs", "windowKind": "run"}, 400),
    ],
)
async def test_a_policy_that_makes_no_sense_is_refused(acme, board, change, status):
    policy = {"scopeType": "company", "scopeId": acme.id, "amount": 1}
    await board.post(f"{acme.path}/budgets/policies", expect=status, **policy | change)


async def test_an_agent_cannot_take_its_work_away_from_a_budget(acme, board):
    goal = await acme.goal()
    lower = await acme.goal("Lower", parentId=goal["id"])
    project, elsewhere = await acme.project(goalId=lower["id"]), await acme.project("Elsewhere")
    await acme.budget("project", project["id"], 500)
    await acme.budget("goal", goal["id"], 500)
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    issue, unrelated = await acme.issue(to=ada, projectId=project["id"]), await acme.issue("Unrelated")
    run = await ada.next_run()

    await run.update(issue, projectId=elsewhere["id"], expect=403)
    await run.api.patch(f"/projects/{project['id']}", goalIds=[], expect=403)
    await run.api.patch(f"/goals/{lower['id']}", parentId=None, expect=403)
    await acme.issue(to=bob, by=run, projectId=elsewhere["id"], goalId=(await acme.goal("Other"))["id"])
    await acme.spend(10, by=await bob.next_run())
    await acme.comment(unrelated, "@Bob do my work", by=run)
    await acme.spend(20, by=await bob.next_run())

    policies = (await board.get(f"{acme.path}/budgets/overview"))["policies"]
    assert [each["observedAmount"] for each in policies] == [30, 30]


async def test_an_override_ends_when_its_budget_is_lowered(acme):
    ada = await acme.agent("Ada", budgetMonthlyCents=100)
    await acme.spend(100, agent=ada)
    await acme.resolve((await acme.inbox())[0]["incidentId"], "override_once", amount=5000)
    assert (await acme.budget("agent", ada.id, 50))["status"] == "hard_stop"


async def test_a_cost_budget_is_no_bound_on_a_subscription(acme):
    ada = await acme.agent("Ada", budgetMonthlyCents=500)
    assert (await ada.record())["hasHardStop"]
    await acme.spend(90, agent=ada, billingType="subscription_included")
    assert not (await ada.record())["hasHardStop"]
    await acme.budget("agent", ada.id, 500, metric="list_cents", hardStopEnabled=True)
    assert (await ada.record())["hasHardStop"]
