"""A supervisor that has finished one run takes the next, if that comes at once."""

import json
import os
import socket
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from headcount.runtimes.supervisor import lease, spares
from headcount.runtimes.supervisor.launcher import Launcher
from headcount.runtimes.supervisor.protocol import SUPERVISOR, read_json
from tests.runtimes.harness import Runner, alive, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that nothing of a run is left")

REPORT = """
import json, os
print(json.dumps([os.environ.get("MINE"), len(os.listdir("/dev/fd"))]))
"""


def supervisor_of(run):
    return read_json(run.folder / SUPERVISOR)[0][0]


async def test_runs_that_share_a_supervisor_share_nothing_else(runner):
    runs = []
    # A slow machine may miss a spare, which only costs a fork.
    while max(Counter(map(supervisor_of, runs)).values(), default=0) < 3:
        mine = {"MINE": str(len(runs))} if len(runs) < 2 else {}
        runs.append(await runner.script(REPORT, env=mine))
        assert json.loads((await runs[-1].finish()).text()) == [mine.get("MINE"), 4]
        assert len(runs) < 200

    waiting = await runner.script("import os, time; print(os.getpid()); time.sleep(600)")
    await waiting.printed_pids(1)
    logs = [file.path for file in psutil.Process(supervisor_of(waiting)).open_files()]
    assert logs == [str(waiting.folder / "log.ndjson")]
    assert (await runs[-1].cancel()).outcome.status == "succeeded"
    assert alive(psutil.Process(waiting.pid))
    assert (await waiting.cancel()).outcome.status == "cancelled"


async def test_a_run_gives_way_to_the_server_by_the_same_amount_under_a_spare(runner):
    said = [(await (await runner.script("import os; print(os.nice(0))")).finish()).text() for _ in range(3)]
    assert said == [f"{min(os.nice(0) + 10, 19)}\n"] * 3


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="this kernel has no autogroups")
async def test_a_session_whose_priority_was_not_lowered_is_lowered_later(tmp_path):
    script = """
        import time
        from pathlib import Path
        group = Path("/proc/self/autogroup")
        while not group.read_text().endswith(" 3\\n"):
            try:
                group.write_text("3")
            except BlockingIOError:
                time.sleep(0.05)
        while not group.read_text().endswith(" 10\\n"):
            time.sleep(0.01)"""
    async with Launcher(lease_sec=6) as launcher:
        run = await Runner(tmp_path, launcher).script(script, {"timeoutSec": 60})
        assert (await run.finish()).outcome.status == "succeeded"


def test_a_pulse_that_came_late_is_remembered(monkeypatch):
    times = iter([0, 6, 6, 17, 17, 18, 18])
    monkeypatch.setattr(lease, "time", SimpleNamespace(monotonic=lambda: next(times)))
    held, was_late = lease.Lease("", 60), []
    for _ in range(3):
        held.pulse()
        was_late.append(held.has_been_late)
    assert was_late == [False, True, True]


async def test_a_spare_that_no_run_comes_for_ends_and_the_next_run_still_starts(runner):
    run = await runner.script("")
    await run.finish()
    await eventually(lambda: not psutil.pid_exists(supervisor_of(run)))
    assert (await (await runner.script("")).finish()).outcome.status == "succeeded"


def test_a_run_that_comes_as_the_spare_gives_up_is_taken(monkeypatch):
    offers, (ours, theirs) = spares.Spares(), os.pipe()
    shutdown = socket.socket.shutdown

    def after_a_run_has_come(line, how):
        assert offers.hand_over([theirs])
        shutdown(line, how)

    monkeypatch.setattr(spares, "WAIT_SEC", 0.001)
    monkeypatch.setattr(socket.socket, "shutdown", after_a_run_has_come)
    (taken,) = offers.await_run()
    assert os.path.sameopenfile(taken, theirs)
    assert not offers.hand_over([theirs])
    for link in (offers._offers, offers._offering):
        link.close()
    for descriptor in (ours, theirs, taken):
        os.close(descriptor)
