import asyncio
import hashlib
import json
import re
import signal
import sys

import psutil
import pytest

from headcount.runtimes.contract import Output
from headcount.runtimes.registry import ADAPTERS
from headcount.runtimes.supervisor.protocol import FALLBACK_NOTE, LOG, Launch
from tests.runtimes.harness import Run, alive, eventually, python

PROCESS = ADAPTERS["process"]
SLEEP = "import os, time; print(os.getpid()); time.sleep(600)\n"
# Leaves a grandchild in a session of its own that ignores SIGTERM, and prints its pid once it does.
DETACH = """
import os, signal, time
ready, done = os.pipe()
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(done, b"%d" % os.getpid())
        time.sleep(600)
    os._exit(0)
os.wait()
print(int(os.read(ready, 20)))
"""


def argv(source):
    return [sys.executable, *python(source)["args"]]


async def launch(runner, source, **fields):
    folder = runner.new_folder()
    pid = await runner.launcher.launch(folder, Launch(argv(source), str(folder), {}, **fields))
    runner.runs.append(Run(PROCESS, folder, pid))
    return runner.runs[-1]


async def test_cancel_leaves_nothing_of_a_detached_child_that_ignores_sigterm(runner):
    run = await runner.script(DETACH + SLEEP, {"graceSec": 1})
    processes = await run.printed_pids(2)
    outcome = (await run.cancel()).outcome
    assert (outcome.status, outcome.error_code, outcome.signal) == ("cancelled", "cancelled", "SIGTERM")
    assert not any(map(alive, processes))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can adopt orphans")
async def test_a_detached_child_is_found_even_with_an_empty_environment(runner):
    hidden = DETACH.replace("        time.sleep(600)", "        os.execve('/bin/sleep', ['sleep', '600'], {})")
    run = await runner.script(hidden + SLEEP, {"graceSec": 0})
    child, _ = await run.printed_pids(2)
    await eventually(lambda: child.name() == "sleep")
    await run.cancel()
    assert not alive(child)


async def test_leftovers_are_cleared_when_the_program_ends_by_itself(runner):
    events = await (await runner.script(DETACH, {"graceSec": 1})).finish()
    assert events.outcome.status == "succeeded"
    assert not psutil.pid_exists(int(events.text())) or not alive(psutil.Process(int(events.text())))


async def test_a_program_may_use_its_grace_to_tidy_up(runner):
    run = await runner.script("""
        import os, signal, subprocess, sys, time
        def tidy(*_):
            sys.exit(subprocess.call(["sh", "-c", "sleep 0.5; echo tidied"]))
        signal.signal(signal.SIGTERM, tidy)
        print(os.getpid())
        time.sleep(600)
    """)
    await run.printed_pids(1)
    events = await run.cancel()
    assert events.text().endswith("tidied\n")
    assert (events.outcome.status, events.outcome.exit_code) == ("cancelled", 0)


async def test_a_program_that_ignores_sigterm_is_killed_after_its_grace(runner):
    run = await runner.script("import signal; signal.signal(15, signal.SIG_IGN)\n" + SLEEP, {"graceSec": 1})
    await run.printed_pids(1)
    assert (await run.cancel()).outcome.signal == "SIGKILL"


async def test_a_program_that_signals_its_own_group_spares_the_supervisor(runner):
    outcome = (await (await runner.script("import os; os.kill(0, 9)")).finish()).outcome
    assert (outcome.error_code, outcome.signal) == ("adapter_failed", "SIGKILL")


async def test_the_time_limit_holds_however_much_is_printed(runner):
    run = await launch(runner, "import time\nwhile True: print('.'); time.sleep(0.001)", timeout_sec=0.3)
    outcome = (await run.finish()).outcome
    assert (outcome.status, outcome.error_code) == ("timed_out", "timeout")
    assert "time limit of 0.3 s" in outcome.error


async def test_silence_ends_a_run_but_slow_work_that_prints_does_not(runner):
    silent = await launch(runner, SLEEP, silence_sec=3)
    slow = await launch(runner, "import time\nfor _ in range(40): print('.'); time.sleep(0.1)", silence_sec=3)
    assert "without output" in (await silent.finish()).outcome.error
    assert (await slow.finish()).outcome.status == "succeeded"


async def test_cancel_after_the_end_changes_nothing(runner):
    run = await runner.script("print('done')")
    events = await run.finish()
    assert await run.cancel() == events
    assert events.outcome.status == "succeeded"


async def test_large_input_arrives_whole_while_output_flows(runner):
    prompt = "é" * 200_000
    source = "import hashlib, sys; print('x' * 300_000); print(hashlib.sha256(sys.stdin.buffer.read()).hexdigest())"
    events = await (await launch(runner, source, stdin=prompt)).finish()
    assert events.text().split()[1] == hashlib.sha256(prompt.encode()).hexdigest()


async def test_input_that_is_never_read_does_no_harm(runner):
    assert (await (await launch(runner, "pass", stdin="x" * 500_000)).finish()).outcome.status == "succeeded"


async def test_the_log_is_numbered_timed_and_safe_for_the_database(runner):
    run = await runner.script(r"import os; os.write(1, b'a\0b\xff\xed\xa0\x80\xe2\x80\xa8'); os.write(2, b'\xc3')")
    events = await run.finish()
    assert events.text() == "a\ufffdb" + "\ufffd" * 4 + "\u2028"
    assert events.text("stderr") == "\ufffd"
    records = [json.loads(line) for line in (run.folder / LOG).read_bytes().splitlines()]
    assert [Output(**record) for record in records] == events.of(Output)
    assert [record["seq"] for record in records] == [1, 2]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", records[0]["ts"])


async def test_no_secret_and_no_variable_reaches_the_disk(runner):
    source = """
        import os, sys, time
        for letter in os.environ["TOKEN"]:
            print(letter, end="")
            time.sleep(0.002)
        sys.exit(os.environ["TOKEN"])
    """
    run = await runner.script(source, env={"TOKEN": "run-token-1", "OTHER": "plain-value"}, secrets=("run-token-1",))
    events = await run.finish()
    assert (events.text(), events.outcome.error) == ("[redacted]", "Exited with code 1: [redacted]")
    stored = b"".join(path.read_bytes() for path in runner.root.rglob("*") if path.is_file())
    assert b"run-token-1" not in stored
    assert b"plain-value" not in stored


async def test_a_flood_is_capped_and_followed_in_small_batches(runner):
    source = "import sys\nfor _ in range(5000): print('x' * 1000)\nsys.exit('the end')"
    run = await launch(runner, source, max_log_bytes=2_000_000)
    events = await run.finish()
    assert events.outcome.error == "Exited with code 1: the end"
    assert "the rest is not kept" in events.text("system")
    assert 1_900_000 < (run.folder / LOG).stat().st_size < 2_000_200
    async for batch in PROCESS.follow(run.folder):
        assert sum(len(event.chunk) for event in batch if isinstance(event, Output)) < 300_000


async def test_a_program_that_must_be_heard_is_stopped_when_its_log_is_full(runner):
    run = await launch(runner, "while True: print('x' * 1000)", max_log_bytes=100_000, stop_when_log_is_full=True)
    assert (await run.finish()).outcome.error_code == "limit_reached"


@pytest.mark.parametrize(
    ("first", "stdout", "notes"),
    [("exit(1)", "the task\n", FALLBACK_NOTE), ("exit(0)", "", ""), ("print('begun'); exit(1)", "begun\n", "")],
)
async def test_the_fallback_runs_once_with_the_same_input_if_the_program_failed_to_begin(runner, first, stdout, notes):
    read = "from sys import exit, stdin; task = stdin.read(); "
    fallback = argv(read + "print(task); exit(1)")
    run = await launch(runner, read + first, stdin="the task", fallback_argv=fallback, fallback_unless="begun")
    events = await run.finish()
    assert (events.text(), events.text("system")) == (stdout, notes)


async def test_a_supervisor_that_breaks_says_why(runner):
    run = await launch(runner, "import sys; sys.exit(1)", fallback_argv=["/no/such/program"], fallback_unless="begun")
    outcome = (await run.finish()).outcome
    assert outcome.error_code == "process_lost"
    assert "FileNotFoundError" in outcome.error


async def test_followers_that_come_at_different_times_see_the_same_events(runner):
    run = await runner.script("import time\nfor n in range(50): print(n); time.sleep(0.002)")
    first, second = await asyncio.gather(run.finish(), run.finish())
    assert first == second == await run.finish()
    assert first.text().split() == [str(n) for n in range(50)]


async def test_a_run_that_never_started_is_lost(tmp_path):
    run = Run(PROCESS, tmp_path / "never")
    assert (await run.cancel()).outcome.error_code == "process_lost"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
async def test_when_the_supervisor_is_ended_its_tree_goes_too_and_no_other(runner, number):
    bystander = await runner.script(SLEEP)
    run = await runner.script(DETACH + SLEEP, {"graceSec": 0})
    processes = await run.printed_pids(2)
    following = asyncio.create_task(run.finish())
    psutil.Process(run.pid).parent().send_signal(number)
    events = await following
    assert (events.outcome.status, events.outcome.error_code) == ("failed", "process_lost")
    assert not any(map(alive, processes))
    assert not (run.folder / "tmp").exists()
    assert alive(psutil.Process(bystander.pid))
    assert await run.finish() == events


async def test_a_lost_run_whose_pid_now_names_a_stranger_signals_nobody(runner):
    stranger = await runner.script(SLEEP)
    await stranger.printed_pids(1)
    pid, started = json.loads((stranger.folder / "main.json").read_text())
    stale = runner.new_folder()
    (stale / "main.json").write_text(json.dumps([pid, started + " earlier"]))
    assert (await Run(PROCESS, stale).cancel()).outcome.error_code == "process_lost"
    assert alive(psutil.Process(pid))

    (stale / "main.json").write_text(json.dumps([pid, started]))
    await Run(PROCESS, stale).finish()
    assert (await stranger.finish()).outcome.signal == "SIGTERM"


async def test_a_log_damaged_by_a_power_cut_is_read_as_far_as_it_goes(tmp_path):
    record = b'{"ts":"t","stream":"stdout","chunk":"kept","seq":1}\n'
    (tmp_path / LOG).write_bytes(b"\0\0\0\n" + record + record[:20])
    (tmp_path / "exit.json").touch()
    events = await Run(PROCESS, tmp_path).finish()
    assert (events.text(), events.outcome.error_code) == ("kept", "process_lost")
