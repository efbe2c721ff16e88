"""A real `headcount up`, with its embedded database, is stopped and killed while runs are live."""

import json

import httpx
import psutil
import pytest

from headcount.base.home import Home
from tests.cli.harness import Programs, free_port, is_gone
from tests.support.api import Api
from tests.support.claude import claude_command, claude_env
from tests.support.company import PUPPET, Company, run_ended
from tests.support.model_server import MODEL, Hold, ModelServer, Say, bash, steps
from tests.support.waiting import until


class Instance:
    def __init__(self, folder):
        self.programs = Programs(folder)
        self.home = Home(folder / "a home")
        self.port = free_port()

    async def start(self):
        self.server = self.programs.start(
            "up", "--home", self.home.path, "--port", self.port, "--no-open", DATABASE_URL=""
        )
        await self.server.url()


@pytest.fixture
async def instance(tmp_path):
    started = Instance(tmp_path)
    await started.start()
    yield started
    await started.programs.stop_all()


@pytest.fixture
async def acme(instance, tmp_path):
    # No connection is kept, since the server at the other end will not last.
    limits = httpx.Limits(max_keepalive_connections=0)
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{instance.port}", limits=limits, trust_env=False) as http:
        yield await Company.create(Api(http, instance.home.owner_token()), tmp_path)


async def test_after_kill_9_a_live_run_carries_on_and_one_that_ended_meanwhile_is_recorded(instance, acme):
    agent = await acme.agent("Ada", script="echo before" + PUPPET.replace('exit "$code"', 'echo after; exit "$code"'))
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
    assert (await lost.ended())["errorCode"] == "process_lost"
    assert len(await acme.runs()) == 3
    for run in (going, ending):
        log = (await acme.board.get(f"/heartbeat-runs/{run.id}/log"))["content"]
        assert "".join(json.loads(line)["chunk"] for line in log.splitlines()) == "before\nafter\n"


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
