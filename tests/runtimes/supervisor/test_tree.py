"""The way of systems without /proc or subreapers, which Linux can run too."""

import os
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from headcount.runtimes.supervisor import launcher, tree
from tests.runtimes.harness import Runner, alive
from tests.runtimes.supervisor.test_supervisor import DETACH, SLEEP

pytestmark = pytest.mark.skipif(not Path("/bin/ps").exists(), reason="needs ps")


def test_ps_finds_the_marked_and_the_known_and_no_stranger(monkeypatch):
    monkeypatch.setattr(tree, "_LINUX", False)
    mark = uuid4().hex
    command = [sys.executable, "-c", "input()"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {tree.MARK_VARIABLE: mark}) as marked,
        subprocess.Popen(command, stdin=subprocess.PIPE) as other,
    ):
        known = tree.identify(other.pid)
        assert {process.pid for process in tree.members(mark=mark)} == {marked.pid}
        assert tree.members(known=[known]) == {known}
        assert tree.members(known=[known._replace(started="another time")]) == set()


async def test_without_a_subreaper_a_detached_child_is_still_ended(tmp_path, monkeypatch):
    portable = launcher._BOOTSTRAP.replace("; main()", "; from supervisor import tree; tree._LINUX = False; main()")
    assert portable != launcher._BOOTSTRAP
    monkeypatch.setattr(launcher, "_BOOTSTRAP", portable)
    async with launcher.Launcher() as started:
        run = await Runner(tmp_path, started).script(DETACH + SLEEP, {"graceSec": 1})
        processes = await run.printed_pids(2)
        adopted = processes[0].ppid() == psutil.Process(run.pid).ppid()
        assert (await run.cancel()).outcome.status == "cancelled"
    assert not adopted
    assert not any(map(alive, processes))
