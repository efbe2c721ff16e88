import psutil
import pytest

from tests.support.company import PUPPET
from tests.support.repositories import Code, new_repository
from tests.support.waiting import until

# Exits as told, and with 75 says that its limit lasts an hour.
LIMITED = PUPPET.replace('exit "$code"', 'echo "Retry-After: 3600" >&2; exit "$code"')


async def test_a_passing_fault_gets_three_attempts_with_growing_pauses_and_then_the_manager(acme, later):
    boss = await acme.agent("Boss")
    ada = await acme.agent("Ada", manager=boss)
    issue = await acme.issue(to=ada, status="backlog")
    await acme.update(issue, status="todo", comment="Mind the gap")
    first = await ada.next_run()
    await first.finish(1)

    why = await acme.why(issue)
    assert (why["reason"], why["message"], await acme.inbox()) == (
        "retry",
        "Ada's run failed, and attempt 2 is coming.",
        [],
    )
    project = await acme.project()
    await acme.update(issue, projectId=project["id"])
    for scope, path in {"project": f"/projects/{project['id']}", "instance": "/instance"}.items():
        await acme.board.post(f"{path}/pause")
        why = await acme.why(issue)
        assert (why["reason"], why["until"]) == (f"{scope}_paused", None)
        await acme.board.post(f"{path}/resume")
    await later(seconds=590)
    assert len(await acme.runs()) == 1
    await later(seconds=20)
    second = await ada.next_run()
    assert (second.told["attempt"], [comment["body"] for comment in second.told["comments"]]) == (2, ["Mind the gap"])
    await second.finish(1)
    await later(seconds=610)
    assert len(await acme.runs()) == 2
    await later(seconds=600)
    third = await (await ada.next_run()).finish(3)

    asked = await boss.next_run()
    (facts,) = asked.told["escalations"]
    assert (asked.reason, asked.mode, asked.issue_id) == ("issue_escalated", "consult", issue["id"])
    assert (facts["kind"], facts["runId"], facts["detail"]) == ("failed", third["id"], "Exited with code 3.")
    await acme.comment(issue, "Use the other key", by=asked)
    assert len(await ada.runs()) == 3
    await asked.finish()
    again = await ada.next_run()
    assert (again.told["attempt"], len(again.told["comments"])) == (1, 2)
    assert await acme.board.get(f"{acme.path}/escalations") == []


async def test_a_comment_during_the_pause_takes_the_retry_along(acme, later):
    ada = await acme.agent("Ada")
    issue = await acme.issue(to=ada)
    await (await ada.next_run()).finish(1)
    await acme.comment(issue, "Try now")
    run = await ada.next_run()
    await run.update(issue, status="in_review", comment="There")
    await run.finish()

    await later(hours=1)

    assert len(await acme.runs()) == 2


async def hand_over(acme, agent, count):
    await acme.board.post(f"{agent.path}/pause")
    issues = [await acme.issue(to=agent) for _ in range(count)]
    await acme.board.post(f"{agent.path}/resume")
    return issues


async def at_rest(acme):
    await acme.engine_has_looked()

    async def nothing_is_live():
        return not any(run["live"] for run in await acme.runs())

    await until(nothing_is_live)


@pytest.mark.slow
async def test_an_agent_that_always_fails_on_a_hundred_issues_is_one_item_and_few_runs(acme, later):
    boss = await acme.agent("Boss", script="true")
    ada = await acme.agent("Ada", manager=boss, script="echo No module at $$ >&2; exit 1", max_runs=3)
    issues = await hand_over(acme, ada, 100)

    await acme.held_for(issues[-1], "agent_resting")
    for _ in range(8):
        await at_rest(acme)
        await later(hours=3)

    (item,) = await acme.inbox()
    assert (item["kind"], item["title"]) == ("run_failed", "100 tasks are failing in the same way")
    # Five to see it, at most two more that were under way, and five probes.
    assert (len(await acme.runs(status="failed")) in (10, 11, 12), len(await boss.runs())) == (True, 1)
    assert len(await acme.board.get(f"{acme.path}/issues")) == 100
    assert "No module" in (await acme.held_for(issues[-1], "agent_failing"))["message"]


@pytest.mark.parametrize("outage_in_probes", [0, 3])
@pytest.mark.slow
async def test_an_outage_that_fails_everything_ends_without_a_person(acme, later, outage_in_probes):
    ada = await acme.agent("Ada")
    issues = await hand_over(acme, ada, 6)
    for run in [await ada.next_run() for _ in issues]:
        await run.finish(1)

    for _ in range(outage_in_probes):
        await later(minutes=21)
        await (await ada.next_run()).finish(1)
    assert len(await acme.inbox()) == bool(outage_in_probes)
    await later(minutes=31)
    probe = await ada.next_run()
    await acme.engine_has_looked()
    assert len(await acme.runs(status="running")) == 1
    await probe.update({"id": probe.issue_id}, status="done")
    await probe.finish()

    others = {(await ada.next_run()).issue_id for _ in issues[1:]}
    assert ({probe.issue_id, *others}, await acme.inbox()) == ({issue["id"] for issue in issues}, [])


@pytest.mark.slow
async def test_many_runs_that_die_together_are_all_retried_for_free(acme):
    ada = await acme.agent("Ada")
    issues = await hand_over(acme, ada, 7)

    for run in [await ada.next_run() for _ in issues]:
        psutil.Process(run.pid).parent().terminate()

    assert [(await (await ada.next_run()).record())["free"] for _ in issues] == [True] * 7


async def test_a_run_that_keeps_spending_and_meeting_a_limit_is_held_in_the_end(acme, later):
    await acme.board.patch(acme.path, maxRunsWithoutProgress=2)
    ada = await acme.agent("Ada", script=LIMITED)
    issue = await acme.issue(to=ada)

    for _ in range(7):
        run = await ada.next_run()
        await acme.spend(30, by=run)
        await run.finish(75)
        await later(hours=2)

    await acme.held_for(issue, "no_progress")
    assert "Retry-After" in next(item for item in await acme.inbox() if item["kind"] == "no_progress")["detail"]


@pytest.mark.parametrize("setting_overrides", [{"retry_after_sec": ()}])
async def test_one_error_is_one_escalation_across_agents_and_another_error_is_another(acme):
    boss = await acme.agent("Boss", script="true")
    await acme.board.post(f"{boss.path}/pause")
    for name, error in {"A": "registry: 503 at 10:01", "B": "registry: 503 at 10:02", "C": "disk full"}.items():
        issue = await acme.issue(to=await acme.agent(name, manager=boss, script=f"echo {error} >&2; exit 1"))
        assert error[:8] in (await acme.held_for(issue, "escalated_failed"))["message"]

    assert [item["title"] for item in await acme.inbox()] == ["2 tasks are failing in the same way", "A task"]


@pytest.mark.slow
async def test_a_missing_command_is_one_item_for_all_its_agents_and_mending_it_resumes_the_work(acme, later):
    boss = await acme.agent("Boss")
    agents = [await acme.agent(name, manager=boss, adapterConfig={"command": "no-such-program"}) for name in "AB"]
    issues = [await acme.issue(to=agent) for agent in agents]
    for issue in issues:
        await acme.held_for(issue, "agent_failing")
    newest = await acme.issue(to=agents[0])

    (item,) = await acme.inbox()
    assert (item["kind"], item["title"]) == ("setup_failed", "3 tasks cannot run as they are set up")
    assert (item["detail"].startswith("A, B could not run. "), await boss.runs()) == (True, [])
    await acme.update({"id": item["issueId"]}, status="cancelled")
    await later()
    assert (await acme.inbox())[0]["issueId"] in {each["id"] for each in (*issues, newest)} - {item["issueId"]}
    await acme.update({"id": item["issueId"]}, status="todo")
    for agent in agents:
        await acme.board.patch(agent.path, adapterConfig={"command": "/bin/sh"})
        assert (await agent.next_run()).told["attempt"] == 1
    assert await acme.inbox() == []


@pytest.mark.slow
async def test_a_project_that_cannot_be_set_up_does_not_stop_the_agent_s_other_work(acme, tmp_path):
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")), setupCommand="exit 1")
    issues = [await code.issue(), await code.issue()]
    for issue in issues:
        await acme.held_for(issue, "escalated_setup")

    elsewhere = await acme.issue(to=code.dev)
    assert (await code.dev.next_run()).issue_id == elsewhere["id"]
    (item,) = await acme.inbox()
    await acme.board.patch(code.workspace_path, setupCommand=None)
    await acme.board.post(f"/escalations/{item['escalationId']}/retry")
    assert {(await code.dev.next_run()).issue_id for _ in issues} == {issue["id"] for issue in issues}
    await acme.board.post(f"/escalations/{item['escalationId']}/retry", expect=409)


@pytest.mark.slow
async def test_a_limit_holds_the_whole_account_until_its_reset_and_one_probe_goes_first(acme, later):
    agents = [await acme.agent(f"A{n}", script=LIMITED, runtimeConfig={"account": "Team plan"}) for n in range(10)]
    apart = await acme.agent("Apart")
    await acme.issue(to=agents[0], priority="high")
    await (await agents[0].next_run()).finish(75)
    issues = [await acme.issue(to=agent) for agent in agents[1:]]
    await apart.start()

    (hold,) = (await acme.board.get(f"{acme.path}/dashboard"))["holds"]
    why = await acme.why(issues[0])
    assert (hold["agentCount"], hold["isStated"], hold["until"][11:16]) == (10, True, "10:00")
    assert (why["reason"], why["until"], await acme.inbox()) == ("rate_limit", hold["until"], [])

    async def running():
        await acme.engine_has_looked()
        return len(await acme.runs(status="running")) - 1

    for probes_to_come in range(6, -1, -1):
        await later(minutes=59)
        assert await running() == 0
        await later(minutes=2)
        probe = await agents[6 - probes_to_come].next_run()
        assert (probe.told["attempt"], await running()) == (1, 1)
        assert (await acme.why(issues[-1]))["reason"] == "probing"
        if probes_to_come:
            await probe.finish(75)
    await probe.update({"id": probe.issue_id}, status="done")
    await probe.finish()
    assert (await running(), await acme.board.get(f"{acme.path}/holds")) == (9, [])


async def test_a_limit_that_names_no_end_is_tried_less_and_less_and_then_reaches_a_person(acme, later):
    ada = await acme.agent("Ada")
    await acme.issue(to=ada)
    for minutes in (1, 2, 4, 8, 16):
        await (await ada.next_run()).finish(75)
        assert await acme.inbox() == []
        await later(minutes=minutes, seconds=-10)
        assert await acme.board.get(f"{acme.path}/holds")
        await later(seconds=20)
    await (await ada.next_run()).finish(75)

    (item,) = await acme.inbox()
    await acme.board.post(f"{acme.path}/holds/{item['holdId']}/lift")

    assert (item["kind"], (await ada.next_run()).told["attempt"]) == ("account_limit", 1)


@pytest.mark.parametrize("setting_overrides", [{"retry_after_sec": ()}])
async def test_a_run_whose_process_dies_is_retried_for_free_but_not_for_ever(acme):
    ada = await acme.agent("Ada", script="kill $PPID; sleep 60")
    issue = await acme.issue(to=ada)

    await acme.held_for(issue, "escalated_failed")

    assert [(run["errorCode"], run["free"]) for run in await acme.runs()] == [("process_lost", n > 0) for n in range(6)]
