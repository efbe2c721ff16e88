import pytest

from tests.server.world import contents
from tests.support.api import explanation


def timer(**more):
    return {"heartbeat": {"enabled": True, "intervalSec": 60, **more}}


async def test_fifty_idle_agents_on_timers_cost_nothing_for_a_day(acme, server, later):
    agents = [await acme.agent(f"A{n}", runtimeConfig=timer()) for n in range(50)]
    await acme.issue(to=agents[0], status="backlog")
    await acme.issue(to=agents[1], blocked_by=[await acme.issue()])
    before = await contents(server)

    for _ in range(48):
        await later(minutes=30)

    assert (await contents(server), await acme.runs()) == (before, [])
    said = await acme.board.get(f"{agents[1].path}/timer")
    assert (said["state"], said["skipReason"]) == ("skipping", "nothing_to_do")


async def test_a_timer_does_not_call_an_agent_idle_whose_run_has_to_wait(acme):
    ada, project = await acme.agent("Ada", runtimeConfig=timer()), await acme.project()
    await acme.board.post(f"/projects/{project['id']}/pause")
    await acme.issue(to=ada, projectId=project["id"])
    assert (await acme.board.get(f"{ada.path}/timer"))["skipReason"] == "run_queued"

    await acme.board.post(f"/projects/{project['id']}/resume")
    await (await ada.next_run()).finish(75)

    assert (await acme.board.get(f"{ada.path}/timer"))["skipReason"] == "account_held"


async def test_a_timer_takes_up_the_best_of_the_events_that_waited_for_it(acme, later):
    ada = await acme.agent("Ada", runtimeConfig=timer(wakeOnDemand=False))
    low, high = await acme.issue(to=ada, priority="low"), await acme.issue(to=ada, priority="high")
    await acme.comment(high, "By Friday")
    await later(seconds=50)
    assert (await acme.runs(), (await acme.why(high))["reason"], await acme.inbox()) == ([], "timer", [])

    await later(seconds=20)
    run = await ada.next_run()
    await later(minutes=5)

    assert (run.issue_id, run.reason, run.told["comments"][0]["body"]) == (high["id"], "heartbeat_timer", "By Friday")
    assert (len(await acme.runs()), (await run.record())["invocationSource"]) == (1, "timer")
    assert (await acme.board.get(f"{ada.path}/timer"))["skipReason"] == "already_running"
    await run.update(high, status="done")
    await run.finish()
    await later(seconds=1)
    assert (await ada.next_run()).issue_id == low["id"]


async def test_an_agent_that_opts_in_runs_when_idle_unless_it_cannot_work(acme, later):
    ada = await acme.agent("Ada", adapterConfig={"enabled": True, "intervalSec": 30, "wakeWhenIdle": True})
    await acme.board.patch(ada.path, budgetMonthlyCents=100)
    await later(seconds=31)
    run = await ada.next_run()
    await run.finish()
    await later(seconds=20)
    assert (run.issue_id, len(await acme.runs())) == (None, 1)
    assert (await acme.board.get(f"/heartbeat-runs/{run.id}/why"))["startedBy"] == "timer"

    await acme.spend(100, agent=ada)
    await later(minutes=5)
    assert (len(await acme.runs()), (await acme.board.get(f"{ada.path}/timer"))["skipReason"]) == (1, "budget")


async def test_timer_settings_are_checked_wherever_they_are_sent(acme):
    ada = await acme.agent("Ada")
    for where in ({"runtimeConfig": timer(intervalSec=29)}, {"adapterConfig": {"intervalSec": 1}}):
        assert "at least 30" in explanation(await acme.board.patch(ada.path, **where, expect=400))

    changed = await acme.board.patch(
        ada.path, adapterConfig={"maxConcurrentRuns": 99, "intervalSec": 40}, runtimeConfig=timer()
    )

    assert {"maxConcurrentRuns": 50, "intervalSec": 60}.items() <= changed["runtimeConfig"]["heartbeat"].items()
    assert "intervalSec" not in changed["adapterConfig"]


@pytest.mark.parametrize("mode", ["thin", "fat"])
async def test_a_run_is_told_pointers_or_substance(acme, mode):
    ada = await acme.agent("Ada", runtimeConfig={"contextMode": mode}, budgetMonthlyCents=500)
    goal = await acme.goal("Sell", parentId=(await acme.goal("Grow", level="company"))["id"])
    issue = await acme.issue(to=ada, status="backlog", goalId=goal["id"])
    await acme.comment(issue, "Written in the backlog")
    await acme.update(issue, status="todo", comment="Go")

    told = (await ada.next_run()).told

    assert (len(told["commentIds"]), told["links"]["context"]) == (1, f"/api/issues/{issue['id']}/heartbeat-context")
    if mode == "thin":
        assert (told["comments"], told.keys() & {"assignments", "goalAncestry", "budget", "unreadComments"}) == (
            [],
            set(),
        )
    else:
        assert [each["body"] for each in told["unreadComments"] + told["comments"]] == ["Written in the backlog", "Go"]
        assert [each["title"] for each in told["goalAncestry"] + told["assignments"]] == ["Sell", "Grow", "A task"]
        assert told["budget"] == {"budgetMonthlyCents": 500, "spentMonthlyCents": 0}
