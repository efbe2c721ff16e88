"""A real `headcount up`, with its embedded database, is restarted, stopped and killed while runs are live."""

import json
import os
import signal
import time

import psutil
import pytest
from websockets.asyncio.client import connect

from tests.cli.harness import is_gone
from tests.support.claude import claude_command, claude_env
from tests.support.company import PUPPET, Company, run_ended
from tests.support.instance import Instance
from tests.support.model_script import MODEL, Hold, Say, bash, steps
from tests.support.model_server import ModelServer
from tests.support.repositories import Code
from tests.support.waiting import until

TALKER = "echo before" + PUPPET.replace('exit "$code"', 'echo after; exit "$code"')


@pytest.fixture
async def instance(tmp_path):
    """Whatever a test puts in `upgrade` is loaded by the next server, as new code would be."""
    (tmp_path / "upgrade").mkdir()
    async with Instance(tmp_path, "--max-runs", 3, PYTHONPATH=str(tmp_path / "upgrade")).running() as started:
        yield started


@pytest.fixture
async def acme(instance, tmp_path):
    return await Company.create(instance.board, tmp_path)


async def printed(board, run):
    log = (await board.get(f"/heartbeat-runs/{run.id}/log"))["content"]
    return "".join(json.loads(line)["chunk"] for line in log.splitlines())


async def start_dev_server(acme, folder):
    code = await Code.create(acme, cwd=str(folder), devCommand="echo $$ > pid.draft; mv pid.draft pid; exec sleep 600")
    path = await code.path(await code.issue(to=None))
    await acme.board.post(f"{path}/runtime-services/start")
    await until((folder / "pid").exists)
    return path, psutil.Process(int((folder / "pid").read_text()))


@pytest.mark.slow
async def test_restart_loads_new_code_in_the_same_process_and_leaves_runs_and_dev_servers_going(
    instance, acme, tmp_path
):
    agent = await acme.agent("Ada", script=TALKER)
    for _ in range(4):
        await acme.issue(to=agent)
    runs = [await agent.next_run() for _ in range(3)]
    path, dev_server = await start_dev_server(acme, tmp_path)

    upgrade = tmp_path / "upgrade" / "sitecustomize.py"
    upgrade.write_text("import sys; sys.modules['uvicorn'] = None")
    assert "uvicorn" in (await acme.board.post("/instance/server/restart", expect=409))["error"]
    upgrade.write_text("import headcount; headcount.__version__ = '99.0'")
    result = await instance.restart()

    assert (result.code, result.out) == (0, f"Headcount 99.0 is back at {instance.url}. Live runs: 3.\n")
    assert instance.server.out.endswith(f"Headcount 99.0 is back at {instance.url}\n")
    assert (instance.server.process.poll(), instance.server.out.count("signs you in")) == (None, 1)
    assert [run["status"] for run in await acme.runs()] == ["running"] * 3 + ["queued"]
    await runs[0].api.patch(f"/issues/{runs[0].issue_id}", status="done")
    assert (await runs[0].finish())["status"] == "succeeded"
    assert await printed(acme.board, runs[0]) == "before\nafter\n"
    assert not is_gone(dev_server)
    await acme.board.post(f"{path}/runtime-services/stop")
    await until(lambda: is_gone(dev_server))

    family = instance.server.descendants()
    assert ((await instance.server.press_ctrl_c()).code, instance.server.err) == (0, "")
    await until(lambda: all(map(is_gone, family)))


@pytest.mark.slow
async def test_the_database_is_started_again_and_a_run_that_ended_meanwhile_is_recorded(instance, acme):
    agent = await acme.agent("Ada", script=TALKER)
    await acme.issue(to=agent)
    run = await agent.next_run()
    await run.api.patch(f"/issues/{run.issue_id}", status="done")
    address = f"{instance.url.replace('http', 'ws')}/api{acme.path}/events/ws"

    async def answer():
        return await acme.board.send("GET", f"{acme.path}/issues")

    async def is_back():
        status = (await answer()).status_code
        assert status in (200, 503)
        return status == 200

    async def refusal():
        return response if (response := await answer()).status_code != 200 else None

    # A frozen process holds the next postmaster back, so the outage lasts for as long as the test needs.
    postmaster = instance.postmaster()
    straggler = min(postmaster.children(), key=lambda process: process.pid)
    straggler.suspend()
    try:
        postmaster.kill()
        refused = await until(refusal)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "3")
        run.exit()
    finally:
        straggler.resume()
    await until(is_back)
    assert (await run.ended())["status"] == "succeeded"
    assert await printed(acme.board, run) == "before\nafter\n"

    postmaster = instance.postmaster()
    before = postmaster.children()
    os.kill(max(process.pid for process in before), signal.SIGKILL)
    await until(lambda: all(map(is_gone, before)))
    await until(is_back)
    async with connect(address, additional_headers=acme.board.headers, proxy=None) as socket:
        await acme.issue("Afterwards")
        assert "Afterwards" in await socket.recv()
    assert "Traceback" not in instance.server.err


@pytest.mark.slow
async def test_with_no_server_runs_and_dev_servers_stop_after_a_minute_and_the_retry_is_free(instance, acme, tmp_path):
    agent = await acme.agent("Ada")
    await acme.issue(to=agent)
    first = await agent.next_run()
    processes = [psutil.Process(first.pid), (await start_dev_server(acme, tmp_path))[1]]
    await instance.server.kill()
    killed_at = time.monotonic()

    await until(lambda: time.monotonic() - killed_at > 50)
    assert not any(map(is_gone, processes))
    await until(lambda: all(map(is_gone, processes)))
    await instance.start()

    ended, retry = await first.ended(), await (await agent.next_run()).record()
    assert (ended["status"], ended["errorCode"]) == ("interrupted", "process_lost")
    assert (retry["retryOfRunId"], retry["attempt"]) == (first.id, 1)


async def test_after_kill_9_a_live_run_carries_on_and_one_that_ended_meanwhile_is_recorded(instance, acme):
    agent = await acme.agent("Ada", script=TALKER)
    runs = []
    for _ in range(3):
        await acme.issue(to=agent)
        runs.append(await agent.next_run())
    going, ending, lost = runs

    await instance.server.kill()
    supervisors = [psutil.Process(run.pid).parent() for run in (ending, lost)]
    ending.exit(4)
    supervisors[1].kill()
    await until(lambda: all(map(is_gone, supervisors)))
    await instance.start()

    await going.api.patch(f"/issues/{going.issue_id}", status="done")
    assert (await going.finish())["status"] == "succeeded"
    assert (await ending.ended())["exitCode"] == 4
    ended, retry = await lost.ended(), await (await agent.next_run()).record()
    assert (ended["status"], ended["errorCode"]) == ("interrupted", "process_lost")
    assert (retry["retryOfRunId"], retry["attempt"]) == (lost.id, 1)
    for run in (going, ending):
        assert await printed(acme.board, run) == "before\nafter\n"


@pytest.mark.slow
async def test_calls_made_before_and_during_a_kill_9_are_each_charged_once(instance, acme, tmp_path):
    third_call, last_call = Hold(then=bash("true")), Hold(then=Say("Done."))
    with ModelServer(steps(bash("true"), bash("true"), third_call, last_call)) as model:
        config = {"command": str(claude_command()), "model": MODEL, "env": claude_env(model, tmp_path)}
        run = await (await acme.agent("Ada", adapterType="claude_local", adapterConfig=config)).wake()

        async def charges():
            return await acme.board.get(f"{acme.path}/cost-events")

        async def two_are_charged():
            return len(await charges()) == 2

        await until(two_are_charged)
        await instance.server.kill()
        third_call.release()
        await until(last_call.reached.is_set)
        await instance.start()
        last_call.release()

        ended = await run_ended(acme.board, run["id"])
        assert (ended["status"], len(await charges()), ended["costMicros"]) == ("succeeded", 4, model.cost_micros)
        events = await acme.board.get(f"/heartbeat-runs/{run['id']}/events")
        assert [event["eventType"] for event in events].count("usage") == 4


@pytest.mark.slow
async def test_ctrl_c_stops_runs_and_their_work_goes_on_at_the_next_start(instance, acme):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent)
    first = await agent.next_run()
    process = psutil.Process(first.pid)

    assert (await instance.server.press_ctrl_c()).code == 0
    assert is_gone(process)
    await instance.start()

    second = await agent.next_run()
    assert (second.issue_id, second.mode, (await second.record())["retryOfRunId"]) == (issue["id"], "work", first.id)
    assert [run["status"] for run in await acme.runs()] == ["interrupted", "running"]
