"""Has 500 runs live at once on a real `headcount up`, kills the server under them, and lets them all finish together.

    .venv/bin/python -m bench.crowd

Exits with 1 unless each task was done by its first run. The memory figure needs Linux.
"""

import fcntl
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.load import AGENT
from bench.targets import Instance, megabytes, report

AGENTS, RUNS_EACH = 20, 25
RUNS = AGENTS * RUNS_EACH
_PATIENCE_SEC = 300


def seconds_until(condition: Callable[[], object]) -> float:
    began = time.perf_counter()
    while not condition():
        if time.perf_counter() - began > _PATIENCE_SEC:
            raise RuntimeError("The runs are stuck")
        time.sleep(0.2)
    return time.perf_counter() - began


def read_milliseconds(instance: Instance, path: str) -> float:
    began = time.perf_counter()
    instance.call("GET", path)
    return (time.perf_counter() - began) * 1000


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "gate").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        instance, arrivals = Instance(Path(folder)), Path(folder, "arrivals")
        arrivals.touch()
        script = f"echo >> arrivals; flock --shared gate true\n{AGENT}"
        settings = {
            "adapterConfig": {"command": "/bin/sh", "args": ["-c", script], "cwd": folder},
            "runtimeConfig": {"heartbeat": {"maxConcurrentRuns": RUNS_EACH}},
        }
        with instance.running(signal.SIGKILL) as (pid, _):
            company = f"/companies/{instance.call('POST', '/companies', name='Crowd')['id']}"
            agents = [instance.call("POST", f"{company}/agents", name=f"A{n}", **settings) for n in range(AGENTS)]
            began = time.perf_counter()
            for agent in agents * RUNS_EACH:
                issue = instance.call("POST", f"{company}/issues", title="Task", assigneeAgentId=agent["id"])
            seconds_until(lambda: arrivals.stat().st_size >= RUNS)
            starting, memory = time.perf_counter() - began, megabytes(pid)
            read = statistics.median(read_milliseconds(instance, f"/issues/{issue['id']}") for _ in range(100))
        with instance.running() as (_, restart):
            fcntl.flock(gate, fcntl.LOCK_UN)
            finishing = seconds_until(lambda: not instance.call("GET", f"{company}/live-runs?limit=1"))
            statuses = [run["status"] for run in instance.call("GET", f"{company}/heartbeat-runs?limit=1000")]
            done = instance.call("GET", f"{company}/issues?status=done&limit=1000")
    if (statuses, len(done)) != (["succeeded"] * RUNS, RUNS):
        raise RuntimeError(f"{statuses.count('succeeded')} of {len(statuses)} runs succeeded, with {len(done)} tasks")
    return report(
        [
            (f"First task created to {RUNS} agents running", starting, None, "s"),
            ("Memory with their supervisors and shells (PSS)", memory, None, "MB"),
            ("Reading an issue meanwhile, median", read, None, "ms"),
            ("Restart after kill -9", restart, None, "s"),
            ("All released at once, until all are finished", finishing, None, "s"),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
