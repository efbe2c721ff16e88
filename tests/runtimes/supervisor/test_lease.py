"""What a server and a supervisor each do when the other stops answering."""

import asyncio
import time

import psutil
import pytest

from headcount.runtimes.supervisor import launcher
from headcount.runtimes.supervisor.launcher import Launcher
from tests.runtimes.harness import Runner, alive

LEASE_SEC = 1
STUBBORN = {"command": "sh", "args": ["-c", "trap '' TERM; echo $$; exec sleep 600"], "graceSec": 600}
SLEEPER = {"command": "sh", "args": ["-c", "echo $$; exec sleep 600"]}


@pytest.fixture
async def leased(tmp_path):
    async def renew():
        while True:
            (tmp_path / "lease").touch()
            await asyncio.sleep(0.01)

    async with Launcher(tmp_path / "lease", LEASE_SEC) as started:
        runner = Runner(tmp_path, started)
        runner.renewing = asyncio.create_task(renew())
        yield runner
        runner.renewing.cancel()
        for run in runner.runs:
            await run.finish()


@pytest.mark.slow
async def test_a_run_outlasts_a_sleep(leased):
    run = await leased.start("process", SLEEPER)
    (program,) = await run.printed_pids(1)
    following = asyncio.create_task(run.finish())
    await asyncio.sleep(0.05)

    # The machine sleeps for longer than a lease: the supervisor, and this loop with its follower and its renewals.
    program.parent().suspend()
    time.sleep(LEASE_SEC * 1.2)  # noqa: ASYNC251
    program.parent().resume()
    await asyncio.wait([following], timeout=LEASE_SEC * 1.2)
    assert alive(program)


async def test_a_run_is_stopped_once_its_lease_lapses_however_long_its_grace(leased):
    run = await leased.start("process", STUBBORN)
    (program,) = await run.printed_pids(1)
    leased.renewing.cancel()
    outcome = (await run.finish()).outcome
    assert (outcome.status, outcome.error_code, outcome.signal) == ("interrupted", "process_lost", "SIGKILL")
    assert not alive(program)


@pytest.mark.slow
async def test_a_frozen_supervisor_is_ended_with_its_run(leased):
    run = await leased.start("process", SLEEPER)
    (program,) = await run.printed_pids(1)
    supervisor = program.parent()
    supervisor.suspend()
    outcome = (await run.cancel()).outcome
    assert (outcome.error_code, outcome.error) == ("process_lost", "The run's supervisor stopped answering.")
    assert not any(map(alive, (program, supervisor)))


async def test_a_frozen_warm_parent_is_replaced(runner, monkeypatch):
    parent = psutil.Process((await runner.start("process", SLEEPER)).pid).parent().parent()
    parent.suspend()
    monkeypatch.setattr(launcher, "_FORK_SEC", 0.05)
    starting = asyncio.create_task(runner.start("process", {"command": "true"}))
    await asyncio.sleep(0)
    monkeypatch.undo()
    assert (await (await starting).finish()).outcome.status == "succeeded"
    assert not alive(parent)
