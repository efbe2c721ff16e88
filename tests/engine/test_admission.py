import asyncio
from itertools import accumulate

import pytest

from tests.support.company import run_ended
from tests.support.waiting import until


async def test_a_queued_run_holds_no_lock_and_runs_start_by_priority_then_age(acme):
    agent = await acme.agent("Ada", max_runs=1)
    run = await agent.start()
    old, urgent, new = [await acme.issue(to=agent, priority=each) for each in ("medium", "critical", "medium")]
    await acme.engine_has_looked()
    waiting = await acme.read(urgent)
    assert (waiting["status"], waiting["checkoutRunId"], waiting["activeRun"]["status"]) == ("todo", None, "queued")

    for issue in (urgent, old, new):
        await run.finish()
        run = await agent.next_run()
        assert run.issue_id == issue["id"]


@pytest.mark.slow
async def test_fifty_wakes_at_once_under_a_cap_of_three_are_all_served(acme, board):
    agent = await acme.agent("Ada", max_runs=3, script="sleep 0.05")
    issues = [await acme.issue(to=agent, status="backlog") for _ in range(50)]
    await asyncio.gather(
        *(agent.wake(issue) for issue in issues[:25]), *(acme.update(issue, status="todo") for issue in issues[25:])
    )
    for run in await acme.runs():
        assert (await run_ended(board, run["id"]))["status"] == "succeeded"

    assert {run["issueId"] for run in await acme.runs()} == {issue["id"] for issue in issues}
    steps = {"heartbeat.started": 1, "heartbeat.succeeded": -1}
    assert max(accumulate(steps.get(entry["action"], 0) for entry in await acme.activity())) == 3


async def test_raising_the_cap_starts_what_was_waiting(acme, board):
    agent = await acme.agent("Ada", max_runs=1)
    await agent.start()
    issue = await acme.issue(to=agent)
    await acme.engine_has_looked()
    await board.patch(agent.path, runtimeConfig={"heartbeat": {"maxConcurrentRuns": 2}})
    assert (await agent.next_run()).issue_id == issue["id"]


async def test_runs_that_cannot_start_do_not_hold_up_one_that_can(acme):
    busy, free = await acme.agent("Busy", max_runs=1), await acme.agent("Free")
    for _ in range(120):
        await acme.issue(to=busy, priority="critical")
    issue = await acme.issue(to=free, priority="low")
    assert (await free.next_run()).issue_id == issue["id"]


@pytest.mark.slow
async def test_more_runs_than_one_pass_admits_all_start(acme, board):
    await board.patch(acme.path, status="paused")
    for _ in range(3):
        agent = await acme.agent("Ada", max_runs=50)
        for _ in range(40):
            await acme.issue(to=agent)
    await board.patch(acme.path, status="active")

    async def all_running():
        return len(await acme.runs(status="running")) == 120

    await until(all_running)


async def test_a_paused_company_finishes_its_runs_starts_none_and_then_serves_each_waiting_issue_once(acme, board):
    agent = await acme.agent("Ada", max_runs=1)
    draining = await agent.start()
    already_queued = await acme.issue(to=agent)
    await board.patch(acme.path, status="paused")

    blocker = await acme.issue(by=draining)
    assigned, mentioned = await acme.issue(to=agent), await acme.issue()
    dependant = await acme.issue(to=agent, blocked_by=[blocker])
    await acme.update(blocker, parentId=assigned["id"])
    await acme.update(blocker, status="done")
    for issue in (already_queued, assigned, dependant, mentioned):
        await acme.comment(issue, "@Ada")
    await agent.wake(expect=409)
    assert (await draining.finish())["status"] == "succeeded"
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs()] == ["succeeded", "queued"]

    await board.patch(acme.path, status="active")
    served = []
    for _ in range(4):
        run = await agent.next_run()
        served.append(run.issue_id)
        await run.finish()
    assert set(served) == {issue["id"] for issue in (already_queued, assigned, dependant, mentioned)}
    assert len(await acme.runs()) == 5


@pytest.fixture
def coding_agent(tmp_path):
    """A coding runtime whose program only waits, which is all that admission can tell about it."""
    program = tmp_path / "waits"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)

    def hire(company, **config):
        return company.agent("Coder", adapterType="claude_local", adapterConfig={"command": str(program), **config})

    return hire


async def test_a_coding_runtime_has_its_folder_to_itself(acme, board, coding_agent, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    agents = [await coding_agent(acme, cwd=str(tmp_path)), await coding_agent(acme, cwd=f"{tmp_path}/link/./")]
    own_folder = await coding_agent(acme)
    for agent in (*agents, own_folder, own_folder):
        await acme.issue(to=agent)
    await acme.engine_has_looked()
    runs = await acme.runs()
    assert [run["status"] for run in runs] == ["running", "queued", "running", "queued"]

    await board.post(f"/heartbeat-runs/{runs[0]['id']}/cancel")
    await run_ended(board, runs[0]["id"])
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs()] == ["cancelled", "running", "running", "queued"]


@pytest.mark.parametrize("setting_overrides", [{"coding_runs_per_host": 2}])
async def test_a_host_s_free_place_goes_to_the_company_that_has_fewer(acme, rival, board, coding_agent):
    for _ in range(3):
        await acme.issue(to=await coding_agent(acme), priority="critical")
    await acme.engine_has_looked()
    await rival.issue(to=await coding_agent(rival), priority="low")
    await acme.engine_has_looked()
    runs = await acme.runs() + await rival.runs()
    assert [run["status"] for run in runs] == ["running", "running", "queued", "queued"]

    await board.post(f"/heartbeat-runs/{runs[0]['id']}/cancel")
    await run_ended(board, runs[0]["id"])
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs() + await rival.runs()][2:] == ["queued", "running"]


@pytest.mark.slow
async def test_five_hundred_runs_are_live_at_once_and_each_does_its_task(acme):
    agents = [await acme.agent(f"Agent {number}", max_runs=50) for number in range(10)]
    runs = []
    for agent in agents * 50:
        await acme.issue(to=agent)
        runs.append(await agent.next_run())
    one_more = await acme.issue(to=(latecomer := await acme.agent("Latecomer")))
    await acme.held_for(one_more, "host_at_limit")

    await asyncio.gather(*(run.update({"id": run.issue_id}, status="done") for run in runs))
    for run in runs:
        run.exit()
    assert {(await run.ended())["status"] for run in runs} == {"succeeded"}
    assert (await latecomer.next_run()).issue_id == one_more["id"]
    assert len(await acme.board.get(f"{acme.path}/issues", status="done")) == 500
