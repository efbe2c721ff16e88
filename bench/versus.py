"""Runs the same load against Headcount and against Paperclip, one after the other, each on fresh data.

    .venv/bin/python -m bench.versus [PEER]

PEER is a program that controls Paperclip: `start` gives it fresh data and prints its address once it is healthy,
`start --keep` keeps the data, `pid` prints its process id, and `stop`. Without one, only Headcount is measured.
Exits with 1 if a target is missed. Run it on an otherwise idle Linux machine.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.load import Load
from bench.targets import IDLE_SECONDS, Instance, megabytes

# Each figure's name, whether more is better, and how many times better Headcount is to be.
MEASURES = {
    "assignment": ("Assignment to a started agent, median, ms", False, 15),
    "tasks": ("Tasks finished a second", True, 15),
    "read": ("Reads of an issue a second", True, 30),
    "create": ("Issues created a second", True, 15),
    "comment": ("Comments added a second", True, 15),
    "list": ("Lists of 100 issues a second", True, 5),
    "restart": ("Restart to healthy, s", False, 5),
    "memory": ("Idle memory with the database, MB of PSS", False, 5),
}


async def under_load(url: str, token: str | None) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        # Paperclip may run as another user.
        Path(folder).chmod(0o777)
        load = Load(url, token, Path(folder))
        figures = {"assignment": await load.assignment_ms(), "tasks": await load.tasks_per_second()}
        return figures | await load.requests_per_second()


def idle_megabytes(pid: int) -> float:
    time.sleep(IDLE_SECONDS)
    return megabytes(pid)


def headcount() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(Path(folder))
        with instance.running():
            figures = asyncio.run(under_load(f"http://127.0.0.1:{instance.port}", instance.token))
        with instance.running() as (pid, seconds):
            return figures | {"restart": seconds, "memory": idle_megabytes(pid)}


def paperclip(peer: str) -> dict[str, float]:
    def control(*arguments: str) -> str:
        return subprocess.check_output([peer, *arguments], text=True).strip()

    try:
        figures = asyncio.run(under_load(control("start"), None))
        control("stop")
        began = time.perf_counter()
        control("start", "--keep")
        return figures | {"restart": time.perf_counter() - began, "memory": idle_megabytes(int(control("pid")))}
    finally:
        control("stop")


def main(peer: str | None) -> int:
    ours, theirs, missed = headcount(), paperclip(peer) if peer else {}, 0
    for key, (name, more_is_better, target) in MEASURES.items():
        line = f"{name:<44}{ours[key]:>9.2f}"
        if theirs:
            ratio = ours[key] / theirs[key] if more_is_better else theirs[key] / ours[key]
            missed |= ratio < target
            line += f"{theirs[key]:>9.2f}{ratio:>7.1f} times, target {target}: {'MISSED' if ratio < target else 'met'}"
        print(line)
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if sys.argv[1:] else None))
