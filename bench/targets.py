"""Measures a real `headcount up`, with its embedded database and durability on, against the project's targets.

    .venv/bin/python bench/targets.py

Exits with 1 if a target is missed. Run it on an otherwise idle machine. The memory figure needs Linux.
"""

import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

HEADCOUNT = Path(sys.executable).with_name("headcount")
ASSIGNMENTS = 100
RESTARTS = 5
LIVE_RUNS = 20
# Long enough for the connection pool to shrink back.
IDLE_SECONDS = 35

# Name, value, target and unit.
Figure = tuple[str, float, float | None, str]


class Instance:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.token = subprocess.check_output([HEADCOUNT, "token", "--home", self.home], text=True).strip()
        self.http = HTTPConnection("127.0.0.1", self.port)

    def call(self, method: str, path: str, **body: object) -> Any:
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http.request(method, "/api" + path, json.dumps(body) if body else None, headers)
        response = self.http.getresponse()
        reply = json.load(response)
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply}")
        return reply

    @contextmanager
    def running(self, stop: signal.Signals = signal.SIGTERM) -> Iterator[tuple[int, float]]:
        """Gives the server's pid and the seconds it took to become healthy."""
        env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        command = [HEADCOUNT, "up", "--home", self.home, "--port", str(self.port), "--no-open"]
        began = time.perf_counter()
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env)
        try:
            while not self._is_healthy():
                if server.poll() is not None:
                    raise RuntimeError("The server did not start")
                time.sleep(0.005)
            yield server.pid, time.perf_counter() - began
        finally:
            server.send_signal(stop)
            server.wait()

    def _is_healthy(self) -> bool:
        self.http.close()
        try:
            return bool(self.call("GET", "/health")["status"] == "ok")
        except ConnectionError:
            return False


def assignment_milliseconds(instance: Instance) -> list[float]:
    """From sending the request that assigns a new issue until the agent's program has written to a pipe."""
    pipe = instance.folder / "started"
    os.mkfifo(pipe)
    company = f"/companies/{instance.call('POST', '/companies', name='Bench')['id']}"
    config = {"command": "/bin/sh", "args": ["-c", 'echo > "$0"', str(pipe)]}
    agent = instance.call("POST", f"{company}/agents", name="Agent", adapterConfig=config)
    times = []
    with pipe.open("r+b", buffering=0) as started:
        for _ in range(ASSIGNMENTS):
            began = time.perf_counter()
            issue = instance.call("POST", f"{company}/issues", title="Task", assigneeAgentId=agent["id"])
            started.read(1)
            times.append((time.perf_counter() - began) * 1000)
            while instance.call("GET", f"{company}/live-runs"):
                time.sleep(0.01)
            # Left open, it would be continued, and that run would write to the pipe too.
            instance.call("PATCH", f"/issues/{issue['id']}", status="done")
    return times


def recovery_seconds(instance: Instance) -> float:
    """From healthy, after a kill, until the server has followed all the runs that were live to their end."""
    signal_file = instance.folder / "finish"
    config = {"command": "/bin/sh", "args": ["-c", 'until [ -e "$0" ]; do sleep 0.1; done', str(signal_file)]}
    with instance.running(signal.SIGKILL):
        company = f"/companies/{instance.call('POST', '/companies', name='Recovery')['id']}"
        for number in range(LIVE_RUNS):
            agent = instance.call("POST", f"{company}/agents", name=f"Agent {number}", adapterConfig=config)
            instance.call("POST", f"/agents/{agent['id']}/wakeup")
        while not all(run["processPid"] for run in instance.call("GET", f"{company}/live-runs")):
            time.sleep(0.01)
    with instance.running():
        began = time.perf_counter()
        signal_file.touch()
        while instance.call("GET", f"{company}/live-runs"):
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        if [run["status"] for run in instance.call("GET", f"{company}/heartbeat-runs")] != ["succeeded"] * LIVE_RUNS:
            raise RuntimeError("A run did not survive the kill")
    return seconds


def megabytes(pid: int) -> float:
    """Proportional set size of the server and every process below it, PostgreSQL included."""
    server = psutil.Process(pid)
    processes = [server, *server.children(recursive=True)]
    if not any(process.name() == "postgres" for process in processes):
        raise RuntimeError("PostgreSQL is not among the server's processes")
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def restart_seconds(instance: Instance, stop: signal.Signals) -> float:
    times = []
    for _ in range(RESTARTS + 1):
        with instance.running(stop) as (_, seconds):
            times.append(seconds)
    return statistics.median(times[1:])


def report(figures: list[Figure]) -> int:
    """Print the figures, and return 1 if any is over its target."""
    for name, value, target, unit in figures:
        verdict = "" if target is None else f"target {target} {unit}: {'met' if value <= target else 'MISSED'}"
        print(f"{name:<48}{value:>8.2f} {unit:<4}{verdict}")
    return int(any(target is not None and value > target for _, value, target, _ in figures))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(Path(folder))
        with instance.running() as (pid, first_start):
            assignments = assignment_milliseconds(instance)
            time.sleep(IDLE_SECONDS)
            idle = megabytes(pid)
        after_kill = restart_seconds(instance, signal.SIGKILL)
        after_stop = restart_seconds(instance, signal.SIGTERM)
        recovery = recovery_seconds(instance)
    figures = [
        ("First start to healthy", first_start, None, "s"),
        ("Restart to healthy, median", after_stop, 2, "s"),
        ("Restart after kill -9, median", after_kill, 2, "s"),
        (f"{LIVE_RUNS} live runs taken back and finished", recovery, 3, "s"),
        ("Assignment to a started agent, median", statistics.median(assignments), 45, "ms"),
        ("Assignment to a started agent, 95th percentile", statistics.quantiles(assignments, n=20)[-1], None, "ms"),
        ("Idle memory with PostgreSQL (PSS)", idle, 160, "MB"),
    ]
    return report(figures)


if __name__ == "__main__":
    sys.exit(main())
