import json
import os
import signal
from uuid import UUID

import psutil
import pytest

from tests.support.company import PUPPET, run_ended
from tests.support.waiting import until


async def test_a_run_is_given_every_documented_variable_and_none_of_the_server_s(acme, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    agent = await acme.agent("Ada", adapterConfig={"env": {"PAPERCLIP_AGENT_ID": "someone else"}})
    issue = await acme.issue("Fix it", to=agent)
    run = await agent.next_run()

    expected = {
        "AGENT_ID": agent.id,
        "COMPANY_ID": acme.id,
        "API_URL": server.url,
        "RUNTIME_API_URL": server.url,
        "LISTEN_HOST": "127.0.0.1",
        "LISTEN_PORT": server.url.rpartition(":")[2],
        "TASK_ID": issue["id"],
        "WAKE_REASON": "issue_assigned",
        "RUN_SCRATCH_DIR": run.env["TMPDIR"],
    }
    assert {name: run.env[f"PAPERCLIP_{name}"] for name in expected} == expected
    assert json.loads(run.env["PAPERCLIP_WAKE_PAYLOAD_JSON"])["issue"]["title"] == "Fix it"
    assert "ANTHROPIC_API_KEY" not in run.env
    assert (await run.api.get(f"/heartbeat-runs/{run.id}"))["contextSnapshot"]["taskId"] == issue["id"]


async def test_an_agent_behind_a_proxy_calls_the_api_directly(acme):
    agent = await acme.agent(
        "Ada", adapterConfig={"env": {"http_proxy": "http://proxy.example", "no_proxy": "a.example"}}
    )
    env = (await agent.start()).env
    assert env["no_proxy"] == env["NO_PROXY"] == "a.example,127.0.0.1"


async def test_a_run_s_record_events_and_log(acme, board):
    agent = await acme.agent("Ada", script='echo "out $PAPERCLIP_API_KEY"; echo "the cause" >&2; exit 3')
    run = await run_ended(board, (await agent.wake())["id"])
    path = f"/heartbeat-runs/{run['id']}"

    assert (run["status"], run["errorCode"], run["exitCode"]) == ("failed", "adapter_failed", 3)
    assert "the cause" in run["error"]
    record = await agent.record()
    assert (record["status"], record["errorReason"], record["lastHeartbeatAt"]) == (
        "error",
        run["error"],
        run["startedAt"],
    )
    events = await board.get(f"{path}/events")
    assert [(each["seq"], each["eventType"]) for each in events] == [
        (1, "lifecycle"),
        (2, "adapter.invoke"),
        (3, "lifecycle"),
    ]
    assert await board.get(f"{path}/events", afterSeq=2) == events[2:]

    lines, page = [], {"nextOffset": 0}
    while "nextOffset" in page:
        page = await board.get(f"{path}/log", offset=page["nextOffset"], limitBytes=1)
        lines.append(json.loads(page["content"]))
    text = {
        stream: "".join(each["chunk"] for each in lines if each["stream"] == stream) for stream in ("stdout", "stderr")
    }
    assert text == {"stdout": run["stdoutExcerpt"], "stderr": "the cause\n"}
    assert text["stdout"].startswith("out ")
    assert "eyJ" not in str([run, events, lines])


async def test_an_agent_that_is_not_set_up_fails_once_and_says_what_to_change(acme, board):
    agent = await board.post(f"{acme.path}/agents", name="Ada")
    issue = await acme.issue(assigneeAgentId=agent["id"])
    run = await run_ended(board, (await acme.runs())[0]["id"])
    assert (run["status"], run["errorCode"]) == ("failed", "setup_failed")
    (item,) = await acme.inbox()
    assert (item["kind"], item["issueId"], item["runId"]) == ("setup_failed", issue["id"], run["id"])
    assert "command" in item["detail"]
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs()] == ["failed", "queued"]


async def test_a_person_s_cancel_parks_the_issue_until_that_person_moves_it(acme, board):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    child = await acme.issue(parent=issue, status="todo")
    run = await agent.next_run()

    cancelled = await board.post(f"/heartbeat-runs/{run.id}/cancel")

    assert (cancelled["status"], cancelled["errorCode"]) == ("cancelled", "cancelled")
    ended = await run.ended()
    assert not psutil.pid_exists(run.pid)
    assert await board.post(f"/heartbeat-runs/{run.id}/cancel") == ended
    await acme.update(child, status="done")
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("blocked", issue["id"])]
    assert len(await acme.runs()) == 1
    await acme.update(issue, status="todo")
    assert (await agent.next_run()).mode == "work"


async def test_cancelling_a_queued_run_parks_its_issue_too(acme, board):
    agent = await acme.agent("Ada", max_runs=1)
    await agent.start()
    issue = await acme.issue(to=agent)
    await board.post(f"/heartbeat-runs/{(await acme.runs())[1]['id']}/cancel")
    assert (await acme.read(issue))["status"] == "blocked"


async def test_no_second_process_works_on_an_issue_while_a_cancelled_one_is_still_dying(acme, board):
    stubborn = await acme.agent("Stubborn", script="trap '' TERM" + PUPPET, adapterConfig={"graceSec": 200})
    successor = await acme.agent("Successor")
    issue = await acme.issue(to=stubborn)
    dying = await stubborn.next_run()

    await acme.update(issue, assigneeAgentId=successor.id)
    await acme.engine_has_looked()
    assert [(run["status"], run["live"]) for run in await acme.runs()] == [("cancelled", True), ("queued", False)]
    await dying.update(issue, status="done", expect=401)

    assert (await dying.finish())["status"] == "cancelled"
    assert (await successor.next_run()).issue_id == issue["id"]


async def test_a_run_killed_from_outside_is_a_failure(acme):
    run = await (await acme.agent("Ada")).start()
    os.kill(run.pid, signal.SIGKILL)
    ended = await run.ended()
    assert (ended["status"], ended["signal"]) == ("failed", "SIGKILL")


@pytest.mark.parametrize("setting_overrides", [{"tick_seconds": 0.02}])
async def test_an_interrupting_comment_stops_the_run_and_starts_one_more_with_it(acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    first = await agent.next_run()
    await acme.comment(issue, "Mine", by=first, interrupt=True, expect=403)

    comment = await acme.comment(issue, "Use the other table", interrupt=True)

    second = await agent.next_run()
    assert (second.mode, second.env["PAPERCLIP_WAKE_COMMENT_ID"]) == ("work", comment["id"])
    await second.finish()
    await acme.engine_has_looked()
    assert [run["errorCode"] for run in await acme.runs()] == ["operator_interrupted", None]


@pytest.mark.parametrize("setting_overrides", [{"tick_seconds": 0.02}])
async def test_a_run_whose_last_transaction_loses_its_connection_is_still_finished(acme, server, peer_database):
    run = await (await acme.agent("Ada")).start()
    await acme.engine_has_looked()
    cut_off = "SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    async with peer_database.transaction(UUID(acme.id)):
        run.exit()
        await until(lambda: server.database.reader().value(cut_off))
    assert (await run.ended())["status"] == "succeeded"


async def test_a_run_that_took_its_issues_itself_is_stopped_and_waited_for_like_any_other(acme):
    stubborn = await acme.agent("Stubborn", script="trap '' TERM" + PUPPET, adapterConfig={"graceSec": 200})
    successor = await acme.agent("Successor")
    run = await stubborn.start()
    taken, kept = [await run.check_out(await acme.issue()) for _ in range(2)]

    await acme.update(taken, assigneeAgentId=successor.id)
    await run.update(taken, status="done", expect=401)
    await acme.engine_has_looked()
    assert [each["status"] for each in await acme.runs()] == ["cancelled", "queued", "queued"]

    await run.finish()
    assert (await successor.next_run()).issue_id == taken["id"]
    carrying_on = await stubborn.next_run()
    assert (carrying_on.issue_id, carrying_on.reason) == (kept["id"], "issue_continuation_needed")
    await carrying_on.finish()


async def test_a_cancel_also_takes_back_what_was_queued_for_that_work(acme, board):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    await acme.comment(issue, "And another thing")
    await agent.wake(issue)

    await board.post(f"/heartbeat-runs/{run.id}/cancel")

    await run.ended()
    assert [each["errorCode"] for each in await acme.runs()] == ["cancelled", "no_longer_needed"]
    assert (await acme.read(issue))["status"] == "blocked"


async def test_a_value_that_is_named_like_a_secret_is_masked_wherever_the_run_prints_it(acme, board):
    env = {"GITHUB_TOKEN": "made-up-value", "REGION": "somewhere"}
    agent = await acme.agent("Ada", script='echo "$GITHUB_TOKEN in $REGION" >&2; exit 1', adapterConfig={"env": env})
    run = await run_ended(board, (await agent.wake())["id"])
    assert "[redacted] in somewhere" in run["error"]
    assert "made-up-value" not in str([run, await acme.activity(), await board.get(f"/heartbeat-runs/{run['id']}/log")])
