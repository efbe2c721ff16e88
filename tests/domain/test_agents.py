import asyncio

from headcount.base.trees import MAX_DEPTH
from tests.support.api import explanation
from tests.support.company import run_ended

HIDDEN = {"type": "plain", "value": "***REDACTED***"}


async def test_a_new_agent_has_the_documented_defaults(acme, board):
    agent = await board.post(f"{acme.path}/agents", name="Ada Lovelace", expect=201)
    expected = {
        "urlKey": "ada-lovelace",
        "role": "general",
        "status": "idle",
        "adapterType": "process",
        "adapterConfig": {},
        "runtimeConfig": {
            "heartbeat": {
                "enabled": False,
                "intervalSec": 300,
                "wakeWhenIdle": False,
                "wakeOnDemand": True,
                "maxConcurrentRuns": 20,
            }
        },
        "permissions": dict.fromkeys(("canAssignTasks", "canReview", "canApprove"), True)
        | dict.fromkeys(("canCreateAgents", "canMerge", "canCreateSkills", "canManageRoutines"), False)
        | {"projectIds": None},
        "budgetMonthlyCents": 0,
        "chainOfCommand": [],
    }
    assert {name: agent[name] for name in expected} == expected


async def test_names_without_a_letter_or_digit_are_numbered_too(acme):
    assert [(await (await acme.agent("🤖")).record())["name"] for _ in range(3)] == ["🤖", "🤖 2", "🤖 3"]
    assert [(await acme.project("!"))["name"] for _ in range(3)] == ["!", "! 2", "! 3"]


async def test_names_are_unique_and_usable_in_a_path(acme, board):
    await acme.agent("Ada")
    second = await acme.agent("ada")
    assert (await board.get("/agents/ada-2", companyId=acme.id))["name"] == "ada 2"
    assert (await (await second.key()).get("/agents/ada"))["name"] == "Ada"
    assert "companyId" in (await board.get("/agents/ada", expect=422))["error"]
    await board.patch(second.path, name="ADA", expect=409)


async def test_the_org_chart_and_the_chain_of_command(acme, board):
    ceo = await acme.agent("CEO", role="ceo")
    cto = await acme.agent("CTO", manager=ceo)
    engineer = await acme.agent("Engineer", manager=cto)
    await acme.agent("CMO", manager=ceo)

    def names(nodes):
        return {node["name"]: names(node["reports"]) for node in nodes}

    assert names(await board.get(f"{acme.path}/org")) == {"CEO": {"CTO": {"Engineer": {}}, "CMO": {}}}
    me = await (await engineer.key()).get("/agents/me")
    assert [manager["name"] for manager in me["chainOfCommand"]] == ["CTO", "CEO"]
    for manager in (ceo, engineer):
        assert (await board.patch(ceo.path, reportsTo=manager.id, expect=422))["code"] == "cycle"


async def test_two_moves_at_once_cannot_make_a_cycle(acme, board):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    replies = await asyncio.gather(
        board.send("PATCH", ada.path, {"reportsTo": bob.id}), board.send("PATCH", bob.path, {"reportsTo": ada.id})
    )
    assert sorted(reply.status_code for reply in replies) == [200, 422]


async def test_a_tree_has_a_depth_limit_that_counts_a_moved_branch(acme, board):
    line = [await acme.agent("Level")]
    for _ in range(MAX_DEPTH - 1):
        line.append(await acme.agent("Level", manager=line[-1]))
    await board.post(f"{acme.path}/agents", name="Too deep", reportsTo=line[-1].id, expect=422)
    top = await acme.agent("Top")
    assert (await board.patch(line[0].path, reportsTo=top.id, expect=422))["code"] == "too_deep"


async def test_patching_one_key_or_sending_back_what_was_read_loses_nothing(acme, board):
    agent = await acme.agent("Ada", adapterConfig={"env": {"TOKEN": "s3cret", "MODE": {"type": "plain", "value": "a"}}})
    await board.patch(agent.path, adapterConfig={"timeoutSec": 77}, runtimeConfig={"heartbeat": {"intervalSec": 60}})
    await board.patch(agent.path, runtimeConfig={"heartbeat": {"maxConcurrentRuns": 500}})
    read = await agent.record()
    assert read["adapterConfig"]["env"] == {"TOKEN": HIDDEN, "MODE": HIDDEN}
    assert (read["adapterConfig"]["timeoutSec"], read["adapterConfig"]["command"]) == (77, "/bin/sh")
    assert (
        read["runtimeConfig"]["heartbeat"] | {"intervalSec": 60, "maxConcurrentRuns": 50}
        == (read["runtimeConfig"]["heartbeat"])
    )

    read["adapterConfig"]["env"]["MODE"] = "b"
    await board.patch(agent.path, adapterConfig=read["adapterConfig"], replaceAdapterConfig=True)

    run = await agent.start()
    assert (run.env["TOKEN"], run.env["MODE"]) == ("s3cret", "b")
    assert "s3cret" not in str(await acme.activity())


async def test_null_removes_a_key_and_a_new_adapter_keeps_what_it_shares(acme, board):
    agent = await acme.agent("Ada", adapterConfig={"cwd": "/srv/app", "timeoutSec": 5})
    assert "timeoutSec" not in (await board.patch(agent.path, adapterConfig={"timeoutSec": None}))["adapterConfig"]
    changed = await board.patch(agent.path, adapterType="claude_local", adapterConfig={"model": "opus"})
    assert changed["adapterConfig"] == {"cwd": "/srv/app", "model": "opus"}


async def test_a_bad_config_is_refused_with_its_cause(acme, board):
    agent = await acme.agent("Ada")
    for change, status, cause in [
        ({"adapterType": "nope"}, 422, "Choose from process, claude_local"),
        ({"adapterConfig": {"comand": "x"}}, 400, "adapterConfig.comand: unknown field. Did you mean command?"),
        ({"adapterConfig": {"timeoutSec": "soon"}}, 400, "adapterConfig.timeoutSec"),
        ({"adapterConfig": {"env": {"A=B": "x"}}}, 400, "adapterConfig.env"),
        ({"adapterConfig": {"env": {"A": 1}}}, 400, "adapterConfig.env"),
        ({"adapterConfig": {"env": {"A": HIDDEN}}}, 400, "none is stored"),
        ({"adapterConfig": {"env": {"A": {"type": "secret_ref"}}}}, 400, "adapterConfig.env.A"),
        ({"runtimeConfig": {"heartbeat": {"maxDailyRuns": 3}}}, 422, "would not enforce"),
        ({"permissions": {"canAsignTasks": True}}, 400, "Did you mean canAssignTasks?"),
    ]:
        assert cause in explanation(await board.patch(agent.path, expect=status, **change))


async def test_a_colleague_sees_neither_config_nor_output(acme):
    ada = await acme.agent("Ada", script="echo private")
    run = await run_ended(acme.board, (await ada.wake())["id"])
    assert run["stdoutExcerpt"] == "private\n"
    colleague = await (await acme.agent("Bob")).key()

    assert (await colleague.get(ada.path))["adapterConfig"] == {}
    for path in (f"{acme.path}/agents", f"/heartbeat-runs/{run['id']}", f"{acme.path}/activity"):
        assert "private" not in str(await colleague.get(path))
    for part in ("log", "events"):
        await colleague.get(f"/heartbeat-runs/{run['id']}/{part}", expect=403)


async def test_pausing_stops_a_run_and_resuming_takes_up_everything_that_waited(acme, board):
    agent = await acme.agent("Ada", max_runs=1)
    issues = [await acme.issue(to=agent), await acme.issue(to=agent)]
    run = await agent.next_run()

    paused = await board.post(f"{agent.path}/pause")
    assert (paused["status"], paused["pauseReason"]) == ("paused", "manual")
    assert (await run.ended())["errorCode"] == "agent_paused"
    issues.append(await acme.issue(to=agent))
    await agent.wake(expect=409)
    assert await board.get(f"{acme.path}/live-runs") == []

    await board.post(f"{agent.path}/resume")
    for issue in issues:
        run = await agent.next_run()
        assert run.issue_id == issue["id"]
        await run.finish()


async def test_terminating_is_final_and_passes_reports_and_work_to_the_manager(acme, board):
    ceo = await acme.agent("CEO")
    cto = await acme.agent("CTO", manager=ceo)
    engineer = await acme.agent("Engineer", manager=cto)
    key, issue = await cto.key(), await acme.issue(to=cto)
    run = await cto.next_run()
    child = await acme.issue(by=run, to=engineer)
    coding = await engineer.next_run()
    await coding.update(child, status="in_review")

    assert (await board.post(f"{cto.path}/terminate"))["status"] == "terminated"

    assert (await run.ended())["errorCode"] == "agent_terminated"
    await key.get("/agents/me", expect=401)
    assert (await engineer.record())["reportsTo"] == ceo.id
    assert (await acme.read(child))["reviewerAgentId"] == ceo.id
    assert {(await ceo.next_run()).issue_id for _ in range(2)} == {issue["id"], child["id"]}
    assert [agent["name"] for agent in await board.get(f"{acme.path}/agents")] == ["CEO", "Engineer"]
    assert len(await board.get(f"{acme.path}/agents", includeTerminated=True)) == 3
    await board.post(f"{cto.path}/resume", expect=409)
    await acme.issue(to=cto, expect=409)


async def test_only_an_agent_without_history_can_be_deleted(acme, board):
    unused, used = await acme.agent("Unused", budgetMonthlyCents=5), await acme.agent("Used")
    await unused.key()
    await used.start()
    await board.delete(unused.path)
    await board.get(unused.path, expect=404)
    assert "Terminate it instead" in (await board.delete(used.path, expect=409))["error"]


async def test_a_hire_needs_the_permission_and_then_the_board(acme, board):
    ceo, engineer = await acme.agent("CEO", role="ceo"), await acme.agent("Engineer")
    await (await engineer.key()).post(f"{acme.path}/agent-hires", name="Friend", expect=403)

    hire = (await (await ceo.key()).post(f"{acme.path}/agent-hires", name="QA", budgetMonthlyCents=500))["agent"]
    path = f"/agents/{hire['id']}"
    assert hire["status"] == "pending_approval"
    assert [item["kind"] for item in await acme.inbox()] == ["hire"]
    await acme.issue(assigneeAgentId=hire["id"], expect=409)
    for action in ("keys", "wakeup", "resume", "pause"):
        await board.post(f"{path}/{action}", expect=409)

    approved = await board.post(f"{path}/approve")
    assert (approved["status"], approved["budgetMonthlyCents"]) == ("idle", 500)


async def test_giving_work_to_others_needs_the_permission(acme, board):
    ada, bob = await acme.agent("Ada", permissions={"canAssignTasks": False}), await acme.agent("Bob")
    run = await ada.start()
    await acme.issue(by=run, to=bob, expect=403)
    own = await acme.issue(by=run, to=ada)
    await run.update(own, assigneeAgentId=bob.id, expect=403)
    await board.patch(ada.path, permissions={"canAssignTasks": True})
    await run.update(own, assigneeAgentId=bob.id)


async def test_a_runtime_can_be_tested_before_and_after_an_agent_exists(acme, board):
    missing = await board.post(f"{acme.path}/adapters/process/test-environment", adapterConfig={"command": "no-such"})
    assert (missing["status"], missing["installed"]) == ("fail", False)
    assert (await board.post(f"{(await acme.agent('Ada')).path}/test-environment"))["status"] == "pass"


async def test_work_that_a_terminated_agent_had_handed_in_stays_with_its_reviewer(acme, board):
    manager = await acme.agent("Manager")
    agent = await acme.agent("Ada", manager=manager)
    issue = await acme.issue(to=agent)
    await (await agent.next_run()).update(issue, status="in_review")
    await board.post(f"{agent.path}/terminate")
    assert ([item["kind"] for item in await acme.inbox()], await manager.runs()) == (["review"], [])

    await acme.update(issue, status="todo")
    assert (await manager.next_run()).mode == "work"


async def test_a_hire_comes_with_its_skills_or_not_at_all(acme):
    await acme.board.post(f"{acme.path}/skills", name="Forging", description="How to forge")

    smith = await acme.agent("Smith", desiredSkills=["forging"])
    await acme.board.post(f"{acme.path}/agents", name="Poet", desiredSkills=["rhyming"], expect=422)

    assert [each["name"] for each in (await acme.board.get(f"{smith.path}/skills"))["entries"]] == ["Forging"]
    assert [each["name"] for each in await acme.board.get(f"{acme.path}/agents")] == ["Smith"]
