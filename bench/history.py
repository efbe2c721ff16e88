"""Measures a real `headcount up` with a year of history at two sizes, and one with 10,000 idle agents on timers.

    scripts/setup --dev && .venv/bin/python -m bench.history [--keep DIR] [--only TEXT]

Exits with 1 if a target is missed. It needs Linux and about 8 GB of disk.
"""

import argparse
import asyncio
import os
import shutil
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import psutil

from bench import history_seed
from bench.targets import Instance, megabytes, report
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.home import Home

ISSUES = (10_000, 100_000)
MOST_MILLISECONDS = 50
MOST_GROWTH = 2
# What counts as flat.
MOST_MEMORY_GROWTH = 1.2
IDLE_AGENTS = 10_000
MOST_IDLE_PERCENT = 2
# Two of the engine's slowest rounds.
IDLE_SECONDS = 60
# PostgreSQL may change a prepared statement's plan after its fifth use.
WARM_UP = 6
SAMPLES = 40
# A slow request is sampled less often, down to this.
FEWEST_SAMPLES = 5
SECONDS_PER_REQUEST = 3

_BREAKDOWNS = (
    *("agent", "agent-model", "project", "goal", "team", "requester", "billing-code", "day"),
    *("provider", "provider-total", "model", "biller", "issue", "subtree", "run"),
)
_REPORTS = ("summary", *(f"by-{each}" for each in _BREAKDOWNS), "window-spend", "forecast", "outcomes", "unusual-runs")
# Each is a path below the company's. A report with no period is of this month.
READS = (
    *("issues?limit=50", "issues?limit=50&sortField=updated", "issues?limit=50&status=todo,in_progress,in_review"),
    *("issues?limit=50&status=done", "issues?limit=50&assigneeAgentId={agent}", "issues?limit=50&projectId={project}"),
    *("issues?limit=50&q={common}", "issues?limit=50&q={rare}", "search?q={common}", "search?q={rare}"),
    *("heartbeat-runs?limit=50", "heartbeat-runs?limit=50&agentId={agent}", "heartbeat-runs?limit=50&status=failed"),
    *("heartbeat-runs?limit=50&status=interrupted", "live-runs", "activity?limit=50", "cost-events?limit=50"),
    *("agents", "projects", "dashboard", "inbox", "progress", "budgets/overview"),
    *(f"costs/{each}" for each in _REPORTS),
    *("costs/summary?from={year_ago}", "costs/by-agent?from={year_ago}", "costs/by-day?from={year_ago}"),
    *("costs/by-model?agentId={agent}", "costs/by-agent?teamId={agent}"),
)
ADMISSION = "admission"


def seeded(folder, fill):
    """An instance in `folder`, which is filled unless an earlier run finished doing so."""
    done = folder / "seeded"
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        began = time.monotonic()
        fill(Instance(folder))
        done.touch()
        print(f"Seeded {folder} in {time.monotonic() - began:.0f} s", flush=True)
    return Instance(folder)


def _in_database(instance, write, *args):
    quick = {"fsync": "off", "wal_level": "minimal", "max_wal_senders": "0", "max_wal_size": "4GB"}
    with EmbeddedPostgres(Home(instance.home).database_dir, quick | {"shared_buffers": "1GB"}) as postgres:
        asyncio.run(write(postgres.url, *args))


def _fill_with_history(issues, instance):
    with instance.running():
        history_seed.found_company(instance)
    _in_database(instance, history_seed.write_history, issues)


def _fill_with_idle_agents(instance):
    with instance.running():
        company = instance.call("POST", "/companies", name="Idle")["id"]
        timer = {"heartbeat": {"enabled": True, "intervalSec": 30}}
        fields = {"name": "Idle", "adapterConfig": {"command": "/bin/true"}, "runtimeConfig": timer}
        agent = instance.call("POST", f"/companies/{company}/agents", **fields)
    _in_database(instance, history_seed.copy_agent, agent["id"], IDLE_AGENTS - 1)


def _read(instance, path):
    began = time.perf_counter()
    instance.call("GET", path)
    return time.perf_counter() - began


def _admit(instance, company, agent, started):
    """From assigning a new issue to an agent with a full history until its program has written to a pipe."""
    began = time.perf_counter()
    issue = instance.call("POST", f"{company}/issues", title="Task", assigneeAgentId=agent)
    started.read(1)
    seconds = time.perf_counter() - began
    while instance.call("GET", f"{company}/live-runs"):
        time.sleep(0.05)
    # Left open, it would be continued, and that run would write to the pipe too.
    instance.call("PATCH", f"/issues/{issue['id']}", status="done")
    return seconds


def _cpu_seconds(pid):
    """Of the server and all below it. The scheduler's count is far finer than the ticks that `ps` shows."""
    server = psutil.Process(pid)
    seconds = {}
    for process in (server, *server.children(recursive=True)):
        for thread in Path(f"/proc/{process.pid}/task").glob("*/schedstat"):
            try:
                seconds[thread] = int(thread.read_text().split()[0]) / 1e9
            except OSError:
                continue
    return seconds


def _cpu_since(pid, before):
    return sum(seconds - before.get(thread, 0) for thread, seconds in _cpu_seconds(pid).items())


def sample(pid, timed):
    """Milliseconds at the 95th percentile, and mean milliseconds of CPU, which a busy machine disturbs far less."""
    for _ in range(WARM_UP):
        timed()
    before, times = _cpu_seconds(pid), []
    while len(times) < FEWEST_SAMPLES or (len(times) < SAMPLES and sum(times) < SECONDS_PER_REQUEST):
        times.append(timed())
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return slow * 1000, _cpu_since(pid, before) / len(times) * 1000


def measure(instance, only):
    """The times of each request, and the megabytes in use after them all."""
    with instance.running() as (pid, _):
        company = f"/companies/{instance.call('GET', '/companies')[0]['id']}"
        agent = next(each["id"] for each in instance.call("GET", f"{company}/agents") if each["name"] == "Agent 1")
        values = {
            "agent": agent,
            "project": instance.call("GET", f"{company}/projects")[0]["id"],
            "common": "w1000x",
            "rare": "w2300x",
            "year_ago": f"{datetime.now(UTC) - timedelta(days=365):%Y-%m-%dT%H:%M:%SZ}",
        }
        times = {
            read: sample(pid, partial(_read, instance, f"{company}/{read.format(**values)}"))
            for read in READS
            if any(text in read for text in only)
        }
        memory = megabytes(pid)
        if any(text in ADMISSION for text in only):
            pipe = instance.folder / "started"
            pipe.unlink(missing_ok=True)
            os.mkfifo(pipe)
            config = {"command": "/bin/sh", "args": ["-c", 'echo > "$0"', str(pipe)]}
            instance.call("PATCH", f"/agents/{agent}", adapterConfig=config)
            with pipe.open("r+b", buffering=0) as started:
                times[ADMISSION] = sample(pid, partial(_admit, instance, company, agent, started))
        if any(text in "doctor" for text in only):
            began = time.monotonic()
            failed = [each for each in instance.call("GET", "/instance/doctor")["findings"] if each["level"] == "fail"]
            if failed:
                raise RuntimeError(f"The seeded history breaks a promise: {failed}")
            print(f"`doctor` passed {instance.folder} in {time.monotonic() - began:.0f} s", flush=True)
    return times, memory


def idle_percent(instance):
    with instance.running() as (pid, _):
        time.sleep(5)
        before = _cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        return _cpu_since(pid, before) / IDLE_SECONDS * 100


def compare(small, large):
    """Print each request's times, and return 1 if any misses a target."""
    print(f"Targets: p95 under {MOST_MILLISECONDS} ms, and at most {MOST_GROWTH} times that at a tenth of the size")
    print(f"{'ms':<52}{'p95 tenth':>10}{'p95 full':>10}{'ratio':>7}{'CPU tenth':>11}{'CPU full':>10}")
    missed = 0
    for name, (slow, cpu) in large.items():
        slow_before, cpu_before = small[name]
        misses = ["time"] * (slow >= MOST_MILLISECONDS) + ["ratio"] * (slow > MOST_GROWTH * slow_before)
        missed |= bool(misses)
        figures = f"{slow_before:>10.1f}{slow:>10.1f}{slow / slow_before:>7.1f}{cpu_before:>11.1f}{cpu:>10.1f}"
        print(f"{name:<52}{figures}  {'MISSED ' + ', '.join(misses) if misses else 'met'}")
    return missed


def run(folder, only):
    instances = [seeded(folder / str(issues), partial(_fill_with_history, issues)) for issues in ISSUES]
    (small, small_memory), (large, large_memory) = (measure(each, only) for each in instances)
    missed = compare(small, large)
    figures = [
        ("Memory with PostgreSQL at a tenth (PSS)", small_memory, None, "MB"),
        ("Memory at full size", large_memory, round(small_memory * MOST_MEMORY_GROWTH), "MB"),
    ]
    if any(text in "idle" for text in only):
        percent = idle_percent(seeded(folder / "idle", _fill_with_idle_agents))
        figures.append((f"CPU with {IDLE_AGENTS:,} idle agents on timers", percent, MOST_IDLE_PERCENT, "%"))
    return missed | report(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the seeded databases here, and use them again")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="part of a path, admission or idle")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(run((options.keep or Path(scratch)).absolute(), options.only))
