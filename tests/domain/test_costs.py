import asyncio
from uuid import UUID

import pytest

from headcount.domain.budgets.charge import charge_usage
from headcount.runtimes.contract import Usage
from tests.support.api import explanation


async def test_a_cost_is_attributed_from_the_token(acme):
    agent, goal = await acme.agent("Ada"), await acme.goal()
    project = await acme.project(goalId=goal["id"])
    issue = await acme.issue(to=agent, projectId=project["id"], billingCode="R&D")
    run = await agent.next_run()

    event = await acme.spend(12, by=run, inputTokens=5)

    names = ("agentId", "heartbeatRunId", "issueId", "projectId", "goalId", "billingCode", "costMicros")
    assert [event[name] for name in names] == [agent.id, run.id, issue["id"], project["id"], goal["id"], "R&D", 120_000]
    assert (await run.record())["usageJson"]["inputTokens"] == 5
    (entry,) = await acme.activity(action="cost.reported")
    assert (entry["actorId"], entry["runId"], entry["issueId"]) == (agent.id, run.id, issue["id"])


async def test_a_run_without_an_issue_spends_on_the_one_it_checked_out_unless_it_says_otherwise(acme):
    run = await (await acme.agent("Ada")).start()
    taken, other = await acme.issue(), await acme.issue()
    assert (await acme.spend(1, by=run))["issueId"] is None
    await run.check_out(taken)
    await run.update(taken, status="done")
    assert (await acme.spend(1, by=run))["issueId"] == taken["id"]
    assert (await acme.spend(1, by=run, issueId=other["id"]))["issueId"] == other["id"]


async def test_a_cost_that_makes_no_sense_is_refused(acme, board):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    run, bobs_run = await ada.start(), await bob.start()
    for cents, fields, status, cause in [
        (1, {"agentId": bob.id}, 403, "only its own"),
        (1, {"heartbeatRunId": bobs_run.id}, 422, "another agent"),
        (1, {"occurredAt": "2031-04-01T00:00:00Z"}, 422, "future"),
        (1, {"costMicros": 90_000}, 400, "different amounts"),
        (1, {"costStatus": "unpriced"}, 400, "amount of 0"),
        (None, {}, 400, "costCents or costMicros"),
        (-1, {}, 400, "costCents"),
    ]:
        assert cause in explanation(await acme.spend(cents, by=run, expect=status, **fields))
    assert "agentId" in explanation(await acme.spend(1, expect=400))
    assert await board.get(f"{acme.path}/cost-events") == []


@pytest.mark.slow
async def test_a_thousand_calls_of_a_tenth_of_a_cent_cost_a_dollar(acme, board):
    agent = await acme.agent("Ada")

    async def report_many():
        for _ in range(250):
            await acme.spend(None, agent=agent, costMicros=1000)

    await asyncio.gather(*(report_many() for _ in range(4)))
    assert (await board.get(f"{acme.path}/costs/summary"))["spendCents"] == 100
    assert (await agent.record())["spentMonthlyMicros"] == (await board.get(acme.path))["spentMonthlyMicros"] == 10**6


async def test_the_same_model_call_is_charged_once_and_an_unknown_price_is_flagged(acme, board, server):
    run = await (await acme.agent("Ada")).start()
    for _ in range(2):
        async with server.database.transaction(UUID(acme.id)) as tx:
            for key, micros in (("a", 908), ("b", None)):
                await charge_usage(tx, UUID(run.id), Usage(key=key, provider="p", model="m", cost_micros=micros))
    summary = await board.get(f"{acme.path}/costs/summary")
    assert (summary["spendMicros"], summary["unpricedEvents"]) == (908, 1)


async def test_every_breakdown_adds_up_to_the_total_for_its_period(acme, board):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    project, goal = await acme.project(), await acme.goal()
    await acme.spend(1, agent=ada, projectId=project["id"], costStatus="simulated")
    await acme.spend(20, agent=bob, goalId=goal["id"], model="big", occurredAt="2031-03-13T23:00:00Z")
    await acme.spend(300, agent=bob, occurredAt="2031-02-28T23:59:59.999Z")

    for period, total in [({}, 21), ({"from": "2031-02-01T00:00:00Z"}, 321), ({"to": "2031-03-01T00:00:00Z"}, 300)]:
        assert (await board.get(f"{acme.path}/costs/summary", **period))["spendCents"] == total
        for view in (
            "by-agent",
            "by-agent-model",
            "by-project",
            "by-goal",
            "by-provider",
            "by-issue",
            "by-run",
            "by-day",
        ):
            assert sum(row["costCents"] for row in await board.get(f"{acme.path}/costs/{view}", **period)) == total
    by_agent = await board.get(f"{acme.path}/costs/by-agent")
    assert [(row["agentName"], row["costCents"]) for row in by_agent] == [("Bob", 20), ("Ada", 1)]
    narrowed = await board.get(f"{acme.path}/costs/by-day", agentId=bob.id, model="big")
    assert [(row["day"], row["costCents"]) for row in narrowed] == [("2031-03-13", 20)]
    windows = await board.get(f"{acme.path}/costs/window-spend")
    assert [(row["window"], row["costCents"]) for row in windows] == [("5h", 1), ("24h", 21), ("7d", 21)]
    assert (await board.get(f"{acme.path}/costs/summary"))["simulatedMicros"] == 10_000
    assert (await bob.record())["spentMonthlyCents"] == 20
