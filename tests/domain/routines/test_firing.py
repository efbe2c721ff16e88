import asyncio
from dataclasses import replace

import pytest

from headcount.base.home import Home
from headcount.engine.rounds import Rounds
from headcount.server.serve import running_server
from tests.support.people import join
from tests.support.routines import Routine
from tests.support.secrets import HIDDEN, bound_to, store_secret
from tests.support.waiting import between_passes


async def test_midnight_makes_a_tracked_issue_and_30_february_is_refused(acme, later):
    ada, project = await acme.agent("Ada"), await acme.project()
    routine = await Routine.create(acme, "Report {{date}}", assigneeAgentId=ada.id, projectId=project["id"])
    assert "never fire" in (await routine.schedule("0 0 30 2 *", expect=422))["error"]
    trigger = (await routine.schedule("0 0 * * *", timezone="asia/tokyo"))["trigger"]
    assert (trigger["nextRunAt"], trigger["timezone"]) == ("2031-03-14T15:00:00.000Z", "Asia/Tokyo")
    assert (trigger["schedule"]["inWords"], len(trigger["schedule"]["nextTimes"])) == ("At 00:00 every day", 5)

    await later(hours=5, minutes=59)
    assert await routine.firings() == []
    await later(minutes=1)

    run = await ada.next_run()
    (firing,) = await routine.firings()
    issue = await routine.issue_of(firing)
    assert (issue["id"], issue["title"], issue["projectId"]) == (run.issue_id, "Report 2031-03-15", project["id"])
    assert await acme.board.get(f"{acme.path}/issues", originKind="routine_execution", originId=routine.id)
    assert not await acme.board.get(f"{acme.path}/issues", excludeRoutineExecutions=True)
    assert len(await acme.activity(action="routine.fired")) == 1
    await run.update(issue, status="done")
    assert await routine.statuses() == ["completed"]


@pytest.mark.parametrize(
    ("policy", "second"),
    [("coalesce_if_active", "coalesced"), ("skip_if_active", "skipped"), ("always_enqueue", "issue_created")],
)
async def test_an_open_issue_with_no_live_run_counts_as_active(acme, routine_of, policy, second):
    routine = await routine_of(concurrencyPolicy=policy)
    first, again = await routine.run(), await routine.run()
    assert (again["status"], await acme.runs()) == (second, [])
    assert again["coalescedIntoRunId"] == (first["id"] if second == "coalesced" else None)
    other_input = await routine.run(payload={"order": 1})
    assert other_input["status"] == ("skipped" if policy == "skip_if_active" else "issue_created")
    await routine.change(description="Something else")
    assert (await routine.run())["status"] == other_input["status"]
    for issue in await acme.board.get(f"{acme.path}/issues"):
        await acme.update(issue, status="cancelled")
    assert (await routine.run())["status"] == "issue_created"


@pytest.mark.parametrize(
    ("catch_up", "concurrency", "late_minutes", "expected"),
    [
        ("skip_missed", "always_enqueue", 30, ["skipped"] * 10),
        ("skip_missed", "always_enqueue", 5, ["skipped"] * 9 + ["issue_created"]),
        ("enqueue_missed_with_cap", "always_enqueue", 30, ["issue_created"] * 10),
        ("enqueue_missed_with_cap", "coalesce_if_active", 30, ["issue_created"] + ["coalesced"] * 9),
        ("enqueue_missed_with_cap", "skip_if_active", 30, ["issue_created"] + ["skipped"] * 9),
    ],
)
@pytest.mark.slow
async def test_ten_missed_slots_are_each_accounted_for(
    routine_of, later, catch_up, concurrency, late_minutes, expected
):
    routine = await routine_of(catchUpPolicy=catch_up, concurrencyPolicy=concurrency)
    await routine.schedule("0 * * * *")
    await later(hours=10, minutes=late_minutes)
    assert await routine.statuses() == expected
    assert [each["scheduledFor"][11:16] for each in await routine.firings()] == [f"{h}:00" for h in range(10, 20)]


async def test_a_long_absence_is_capped_and_summed_up(routine_of, later):
    routine = await routine_of(catchUpPolicy="enqueue_missed_with_cap", concurrencyPolicy="always_enqueue")
    await routine.schedule("* * * * *")
    await later(days=5)
    await later()
    firings = await routine.firings()
    assert sum(each["slotCount"] for each in firings) == 5 * 24 * 60
    assert await routine.statuses() == ["skipped"] * 77 + ["issue_created"] * 25


async def test_slots_that_pass_during_a_pause_were_not_missed(acme, routine_of, later):
    routine = await routine_of(catchUpPolicy="enqueue_missed_with_cap")
    await routine.schedule("0 * * * *")
    assert (await routine.change(status="paused"))["triggers"][0]["nextRunAt"] is None
    await later(hours=3)
    await routine.change(status="active")
    await acme.board.post(f"{acme.path}/pause")
    await later(hours=1)
    assert [each["failureReason"] for each in await routine.firings()] == ["The company was paused."]


async def test_two_servers_fire_a_slot_once(routine_of, server, settings, clock, tmp_path):
    routine = await routine_of(concurrencyPolicy="always_enqueue")
    await routine.schedule("* * * * *")
    async with running_server(replace(settings, home=Home(tmp_path / "second")), clock) as second:
        for _ in range(5):
            await between_passes(server)
            clock.advance(minutes=1)
            await asyncio.gather(*(Rounds(each.database, settings).make() for each in (server, second) * 2))
    assert await routine.statuses() == ["issue_created"] * 5


async def test_a_firing_that_is_refused_leaves_only_its_record_and_asks_a_person(acme, resting, routine_of, later):
    project = await acme.project()
    routine = await routine_of(projectId=project["id"])
    await routine.schedule("0 * * * *")
    await acme.board.patch(resting.path, permissions={"projectIds": []})
    await later(hours=1)
    assert await routine.statuses() == ["failed"]
    assert await acme.board.get(f"{acme.path}/issues") == await acme.activity(action="issue.created") == []
    (item,) = await acme.inbox()
    assert (item["kind"], item["routineId"]) == ("routine_failed", routine.id)
    assert "may not work in the project" in item["detail"]
    await routine.change(status="paused")
    assert await acme.inbox() == []


async def test_its_issues_wait_for_a_spent_budget(acme):
    ada = await acme.agent("Ada", budgetMonthlyCents=100)
    await acme.spend(100, agent=ada)
    routine = await Routine.create(acme, "Sweep", assigneeAgentId=ada.id)
    issue = await routine.issue_of(await routine.run())
    await acme.engine_has_looked()
    assert "budget" in (await acme.why(issue))["reason"]
    assert not [run for run in await ada.runs() if run["startedAt"]]


async def test_the_routines_environment_wins_as_it_was_when_it_fired_but_not_over_ours(acme):
    secret = await store_secret(acme, "Deploy key", "only-for-the-routine")
    ada = await acme.agent("Ada", adapterConfig={"env": {"KEY": "agent", "OWN": "agent", "SHARED": "agent"}})
    bob = await acme.agent("Bob")
    project = await acme.project(env={"KEY": "project", "SHARED": "project"})
    env = {"KEY": "routine", "DEPLOY": bound_to(secret), "PAPERCLIP_AGENT_ID": "forged", "PAPERCLIP_API_KEY": "forged"}
    routine = await Routine.create(acme, "Deploy", assigneeAgentId=ada.id, projectId=project["id"], env=env)
    assert routine.record["env"]["KEY"] == HIDDEN
    await acme.board.post(f"{ada.path}/pause")
    issue = await routine.issue_of(await routine.run())
    await routine.change(env=env | {"KEY": "changed later"})
    await acme.board.post(f"{ada.path}/resume")

    run = await ada.next_run()

    assert [run.env[name] for name in ("KEY", "SHARED", "OWN")] == ["routine", "project", "agent"]
    assert (run.env["DEPLOY"], run.agent_id) == ("only-for-the-routine", ada.id)
    assert (await run.api.get("/agents/me"))["id"] == ada.id
    await run.update(issue, assigneeAgentId=bob.id, status="todo")
    await run.finish()
    assert "DEPLOY" not in (await bob.next_run()).env

    await (await join(acme, "admin")).api.patch(routine.path, assigneeAgentId=bob.id, expect=403)
    await routine.change(env={"KEY": "changed later"})
    await acme.update(issue, assigneeAgentId=ada.id)
    assert {"KEY": "routine"}.items() <= (env_now := (await ada.next_run()).env).items()
    assert "DEPLOY" not in env_now

    second, _, first = await acme.board.get(f"{routine.path}/revisions")
    assert (second["snapshot"]["env"], second["changeSummary"]) == ({"KEY": HIDDEN}, "Changed the env")
    restored = await acme.board.post(f"{routine.path}/revisions/{first['id']}/restore")
    assert (restored["latestRevisionNumber"], restored["env"]["DEPLOY"]) == (4, bound_to(secret))
    assert "DEPLOY of the routine Deploy" in (await acme.board.delete(f"/secrets/{secret['id']}", expect=409))["error"]
    await routine.change(title="Late", baseRevisionId=second["id"], expect=409)


async def test_a_run_without_the_routines_environment_cannot_take_its_issue(acme):
    ada = await acme.agent("Ada", max_runs=1)
    run = await ada.start()
    routine = await Routine.create(acme, "Deploy", assigneeAgentId=ada.id, env={"KEY": "routine"})
    await run.check_out(await routine.issue_of(await routine.run()), expect=409)


async def test_variables_are_declared_checked_and_filled(routine_of):
    size = {"name": "size", "type": "select", "options": ["S", "L"], "defaultValue": "S"}
    routine = await routine_of("Ship {{ size }} to {{city}}", description="{{n}} {{city}}", variables=[size])
    assert [each["name"] for each in routine.record["variables"]] == ["size", "city", "n"]
    assert "a default for {{city}}, {{n}}" in (await routine.schedule("0 0 * * *", expect=422))["error"]
    for variables, says in [
        ({}, "needs a value for city, n"),
        ({"city": "x", "n": 1, "size": "XL"}, "must be one of S, L"),
        ({"town": "x"}, "no variable town"),
    ]:
        assert says in (await routine.run(variables=variables, expect=422))["error"]
    firing = await routine.run(variables={"city": "{{n}}", "n": 0}, idempotencyKey="once")
    issue = await routine.issue_of(firing)
    assert (issue["title"], issue["description"]) == ("Ship S to {{n}}", "0 {{n}}")
    assert (await routine.run(idempotencyKey="once"))["id"] == firing["id"]
    assert [each["name"] for each in (await routine.change(description=None))["variables"]] == ["size", "city"]


async def test_an_agent_needs_the_permission_and_cannot_get_at_secrets_or_open_a_door(acme, routine_of):
    ceo, worker = await acme.agent("Ceo", role="ceo"), await acme.agent("Worker")
    chief, other = (await ceo.start()).api, await worker.key()
    await other.post(f"{acme.path}/routines", title="Mine", expect=403)
    await chief.post(f"{acme.path}/routines", title="Mine", env={"PATH": "/tmp"}, expect=403)
    guarded = await routine_of(env={"KEY": "value"})
    await other.post(f"{guarded.path}/run", expect=403)
    await chief.patch(guarded.path, assigneeAgentId=ceo.id, expect=403)
    await chief.patch(guarded.path, status="paused")
    await chief.post(f"{guarded.path}/run", expect=409)
    plain = await routine_of()
    for api in (chief, (await join(acme, "member")).api):
        await api.post(f"{plain.path}/triggers", kind="webhook", expect=403)
    await plain.webhook("none")
    assert (await chief.get(plain.path))["triggers"][0]["publicId"] is None


async def test_an_agents_routine_stays_in_its_chain_and_ends_with_its_rights(acme, later):
    ceo, worker = await acme.agent("Ceo", role="ceo"), await acme.agent("Worker")
    run = await ceo.start()
    routine = await Routine.create(acme, "Poll", by=run.api, assigneeAgentId=worker.id)
    await run.api.post(f"{routine.path}/triggers", kind="schedule", cronExpression="* * * * *")
    await run.finish()
    await later(minutes=1)
    work = await worker.next_run()
    assert (await work.record())["chainId"] == (await run.record())["chainId"]
    assert (await routine.issue_of((await routine.firings())[0]))["requesterAgentId"] == ceo.id

    await acme.board.patch(ceo.path, permissions={"canManageRoutines": False})
    await later(minutes=1)
    assert "no longer has the rights" in (await routine.firings())[-1]["failureReason"]
