import asyncio
import fcntl
import os
import signal
import sys

import psutil
import pytest

from headcount.runtimes.registry import ADAPTERS
from headcount.runtimes.supervisor.launcher import Launcher
from tests.runtimes.harness import Run, Runner, alive, eventually

SLEEP = "import time; time.sleep(600)"
# A server that holds a lock, starts one run, and waits to be killed. The run ends when the file `go` appears.
SERVER = """
import asyncio, fcntl, os, sys
from pathlib import Path
import uvloop
from headcount.runtimes.supervisor.launcher import Launcher
from headcount.runtimes.supervisor.protocol import Launch

async def main(folder):
    lock = (folder / "lock").open("w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    os.set_inheritable(lock.fileno(), True)
    script = "echo before; until [ -e go ]; do sleep 0.02; done; echo after"
    async with Launcher() as launcher:
        launch = Launch(["/bin/sh", "-c", script], str(folder), {"PATH": os.defpath})
        print(await launcher.launch(folder, launch), flush=True)
        await asyncio.sleep(600)

uvloop.run(main(Path(sys.argv[1])))
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
async def test_a_run_outlives_its_server_and_another_process_follows_it(runner, number):
    folder = runner.new_folder()
    pipe = asyncio.subprocess.PIPE
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVER, folder, stdout=pipe, stderr=pipe, start_new_session=True
    )
    run = Run(ADAPTERS["process"], folder, int(await server.stdout.readline()))
    runner.runs.append(run)
    (warm_parent,) = psutil.Process(server.pid).children()

    # To the whole group, as a terminal does. The pipes close only if no descendant has kept them.
    os.killpg(server.pid, number)
    await server.communicate()
    await eventually(lambda: not alive(warm_parent))
    with (folder / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)

    await run.until(lambda events: events.text() == "before\n")
    (folder / "go").touch()
    events = await run.finish()
    assert (events.text(), events.outcome.status) == ("before\nafter\n", "succeeded")


async def test_a_program_starts_with_three_descriptors_and_no_ignored_signal(runner):
    run = await runner.start("process", {"command": "sleep", "args": ["600"]})
    program = psutil.Process(run.pid)
    await eventually(lambda: program.num_fds() == 3)
    program.send_signal(signal.SIGPIPE)
    assert (await run.finish()).outcome.signal == "SIGPIPE"


async def test_a_dead_warm_parent_is_replaced_and_its_runs_go_on(runner):
    earlier = await runner.script(SLEEP)
    psutil.Process(earlier.pid).parent().parent().kill()
    assert (await (await runner.script("print('again')")).finish()).text() == "again\n"
    assert (await earlier.cancel()).outcome.status == "cancelled"


async def test_launchers_are_independent_and_leave_only_their_runs_behind(runner, tmp_path):
    async with Launcher() as launcher:
        run = await Runner(tmp_path / "other", launcher).script(SLEEP)
        runner.runs.append(run)
        warm_parent = psutil.Process(run.pid).parent().parent()
    assert not alive(warm_parent)
    assert (await (await runner.script("print(1)")).finish()).text() == "1\n"
    assert (await run.cancel()).outcome.status == "cancelled"


async def test_many_runs_at_once_each_get_their_own_output(runner):
    async def echo(number):
        return (await (await runner.start("process", {"command": "echo", "args": [str(number)]})).finish()).text()

    assert await asyncio.gather(*map(echo, range(60))) == [f"{number}\n" for number in range(60)]


async def test_a_folder_too_deep_for_a_socket_address_works(runner):
    deep = runner.new_folder() / ("x" * 200)
    deep.mkdir()
    assert (await (await runner.script(SLEEP, run_dir=deep)).cancel()).outcome.status == "cancelled"
