"""Measures a real `headcount up` with a year of history, with a tenth of that, and with 10,000 idle agents on timers.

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
from contextlib import ExitStack, contextmanager
from copy import copy
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product
from pathlib import Path

import psutil

from bench import history_seed
from bench.targets import Instance, megabytes, report
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.home import Home

# Issues and days. A tenth of the size is either a company that is as old and less busy, or one as busy and younger.
SIZES = {"quiet": (10_000, 365), "young": (10_000, 36.5), "full": (100_000, 365)}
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
SAMPLES = 100
# A slow request is sampled less often, down to this.
FEWEST_SAMPLES = 5
SECONDS_PER_REQUEST = 3

_BREAKDOWNS = (
    *("agent", "agent-model", "project", "goal", "team", "requester", "billing-code", "day"),
    *("provider", "provider-total", "model", "biller", "issue", "subtree", "run"),
)
_REPORTS = ("summary", *(f"by-{each}" for each in _BREAKDOWNS), "window-spend", "forecast", "outcomes", "unusual-runs")
# These have an issue or a run for their subject, so there are as many to choose from as history is long.
_BY_SUBJECT = ("by-issue", "by-subtree", "by-run", "outcomes")
_NARROWED = (
    *("from={week_ago}", "from={month_ago}", "from={quarter_ago}", "from={year_ago}"),
    *("agentId={agent}", "projectId={project}", "teamId={agent}", "model=openai-small", "failedRuns=true"),
    *("teamId={agent}&from={quarter_ago}", "teamId={agent}&from={year_ago}", "model=openai-small&from={year_ago}"),
)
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
    *("costs/by-model?agentId={agent}", "costs/by-agent?teamId={agent}", "costs/unusual-runs?limit=10"),
    *("costs/by-day?teamId={agent}&from={year_ago}", "costs/by-team?failedRuns=true", "costs/by-agent?failedRuns=true"),
    *("costs/by-agent?costStatus=estimated", "cost-events?limit=50&kind=other&from={year_ago}"),
    *(f"costs/{report}?{narrowed}" for report in _BY_SUBJECT for narrowed in _NARROWED),
)
# From sending the request that assigns a new issue until the agent's program runs.
ADMISSION = "admission"
# The run then reports a cost, closes its issue and ends. That is several requests, so only its growth has a target.
REST_OF_RUN = "the rest of that run"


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


def _fill_with_history(issues, days, instance):
    with instance.running():
        history_seed.found_company(instance)
    _in_database(instance, history_seed.write_history, issues, days)


def _fill_with_idle_agents(instance):
    with instance.running():
        company = instance.call("POST", "/companies", name="Idle")["id"]
        timer = {"heartbeat": {"enabled": True, "intervalSec": 30}}
        fields = {"name": "Idle", "adapterConfig": {"command": "/bin/true"}, "runtimeConfig": timer}
        agent = instance.call("POST", f"/companies/{company}/agents", **fields)
    _in_database(instance, history_seed.copy_agent, agent["id"], IDLE_AGENTS - 1)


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


@contextmanager
def _stopwatch(pid, laps):
    """Adds the seconds that passed, and the seconds of CPU."""
    before, began = _cpu_seconds(pid), time.perf_counter()
    yield
    laps.append((time.perf_counter() - began, _cpu_since(pid, before)))


def _figures(times, cpu_seconds):
    """Milliseconds at the 95th percentile, and mean milliseconds of CPU, which a busy machine disturbs far less."""
    return statistics.quantiles(times, n=20, method="inclusive")[-1] * 1000, cpu_seconds / len(times) * 1000


def _read(instance, pid, path):
    for _ in range(WARM_UP):
        instance.call("GET", path)
    before, times = _cpu_seconds(pid), []
    while len(times) < FEWEST_SAMPLES or (len(times) < SAMPLES and sum(times) < SECONDS_PER_REQUEST):
        began = time.perf_counter()
        instance.call("GET", path)
        times.append(time.perf_counter() - began)
    return _figures(times, _cpu_since(pid, before))


def _pipe(path):
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    return path.open("r+b", buffering=0)


def _work(instance, pid, company, agent):
    """New issues for an agent with a full history. Its program sends its token down a pipe, and waits to be let go."""
    admissions, rests, as_run = [], [], copy(instance)
    with _pipe(instance.folder / "started") as started, _pipe(instance.folder / "released") as released:
        script = 'echo "$PAPERCLIP_API_KEY" > "$0"; read -r _ < "$1"'
        config = {"command": "/bin/sh", "args": ["-c", script, str(started.name), str(released.name)]}
        instance.call("PATCH", f"/agents/{agent}", adapterConfig=config)
        for _ in range(WARM_UP + SAMPLES):
            with _stopwatch(pid, admissions):
                issue = instance.call("POST", f"{company}/issues", title="Task", assigneeAgentId=agent)
                as_run.token = started.read(4096).decode().strip()
            with _stopwatch(pid, rests):
                as_run.call("POST", f"{company}/cost-events", provider="openai", model="openai-large", costCents=12)
                as_run.call("PATCH", f"/issues/{issue['id']}", status="done", comment="Done.")
                released.write(b"\n")
                while instance.call("GET", f"{company}/live-runs"):
                    time.sleep(0.005)
    return {
        name: _figures([seconds for seconds, _ in laps], sum(cpu for _, cpu in laps))
        for name, laps in ((ADMISSION, admissions[WARM_UP:]), (REST_OF_RUN, rests[WARM_UP:]))
    }


class _Company:
    """That of a running instance, with the times of its requests."""

    def __init__(self, instance, pid):
        self.instance, self.pid, self.times = instance, pid, {}
        self.path = f"/companies/{instance.call('GET', '/companies')[0]['id']}"
        agents, now = instance.call("GET", f"{self.path}/agents"), datetime.now(UTC)
        self.values = {
            "agent": next(each["id"] for each in agents if each["name"] == "Agent 1"),
            "project": instance.call("GET", f"{self.path}/projects")[0]["id"],
            "common": "w1000x",
            "rare": "w2300x",
            # As the app asks, in whole days.
            "quarter_ago": f"{now - timedelta(days=89):%Y-%m-%d}T00:00:00Z",
        }
        for name, days in {"week_ago": 7, "month_ago": 30, "year_ago": 365}.items():
            self.values[name] = f"{now - timedelta(days=days):%Y-%m-%dT%H:%M:%SZ}"

    def read(self, path):
        self.times[path] = _read(self.instance, self.pid, f"{self.path}/{path.format(**self.values)}")

    def work(self):
        self.times |= _work(self.instance, self.pid, self.path, self.values["agent"])

    def check(self):
        began, findings = time.monotonic(), self.instance.call("GET", "/instance/doctor")["findings"]
        if failed := [each for each in findings if each["level"] == "fail"]:
            raise RuntimeError(f"The seeded history breaks a promise: {failed}")
        print(f"`doctor` passed {self.instance.folder} in {time.monotonic() - began:.0f} s", flush=True)


def measure(instances, only):
    """For each instance, the times of its requests, and the megabytes in use after the reads.

    A request goes to one straight after another, since a machine's speed drifts from minute to minute.
    """
    with ExitStack() as running:
        companies = [_Company(each, running.enter_context(each.running())[0]) for each in instances]
        for path, company in product(READS, companies):
            if any(text in path for text in only):
                company.read(path)
        memory = [megabytes(company.pid) for company in companies]
        for name, step in {ADMISSION: _Company.work, "doctor": _Company.check}.items():
            for company in companies if any(text in name for text in only) else ():
                step(company)
    return [company.times for company in companies], memory


def idle_percent(instance):
    with instance.running() as (pid, _):
        time.sleep(5)
        before = _cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        return _cpu_since(pid, before) / IDLE_SECONDS * 100


def compare(quiet, young, full):
    """Print each request's times, and return 1 if any misses a target."""
    print(f"Targets: p95 under {MOST_MILLISECONDS} ms, and at most {MOST_GROWTH} times that at a tenth of the size")
    print(f"{'ms':<64}{'p95 quiet':>10}{'young':>10}{'full':>10}{'CPU quiet':>10}{'young':>10}{'full':>10}")
    missed = 0
    for name, (slow, _) in full.items():
        is_slow = slow >= MOST_MILLISECONDS and name != REST_OF_RUN
        misses = ["time"] * is_slow
        for size, tenth in {"quiet": quiet, "young": young}.items():
            misses += [f"ratio to {size}"] * (slow > MOST_GROWTH * tenth[name][0])
        missed |= bool(misses)
        figures = "".join(f"{size[name][part]:>10.1f}" for part in (0, 1) for size in (quiet, young, full))
        print(f"{name:<64}{figures}  {'MISSED ' + ', '.join(misses) if misses else 'met'}")
    return missed


def run(folder, only):
    instances = [seeded(folder / name, partial(_fill_with_history, *size)) for name, size in SIZES.items()]
    times, (small_memory, _, large_memory) = measure(instances, only)
    missed = compare(*times)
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
