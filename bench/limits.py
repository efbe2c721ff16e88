"""Times the refusal of input past each limit, from connecting to the end of the answer, and the slowest patterns.

scripts/setup --dev && .venv/bin/python -m bench.limits
"""

import asyncio
import statistics
import tempfile
import time
import timeit
from pathlib import Path

from headcount.cli.output.text import one_line
from headcount.domain.gates.model import DoneCheck
from headcount.engine.checks.watched_files import named_by
from headcount.integrations.portability.scrubbing import why_unportable
from tests.server import oversized
from tests.server.oversized import Oversized, answer_to, request
from tests.support.company import Company
from tests.support.instance import Instance

REPEATS = 11

# Text on which a pattern that backtracks takes quadratic time.
PATTERNS = {
    "A check's command of 10,000 line breaks": lambda: named_by([DoneCheck(command="x" + "\n" * 9999)], []),
    "A check's command of 10,000 semicolons": lambda: named_by([DoneCheck(command=";" * 10_000)], []),
    "An exported setting of 100,000 letters": lambda: why_unportable("a" * 100_000),
    "A line of 100,000 spaces in the CLI": lambda: one_line(" " * 100_000),
}


async def past_their_rates(company, url):
    board = company.board
    agent = await company.agent("Resting")
    await board.post(f"{agent.path}/pause")
    routine = await board.post(f"{company.path}/routines", title="Sweep", assigneeAgentId=agent.id)
    made = await board.post(f"/routines/{routine['id']}/triggers", kind="webhook", signingMode="none")
    fire = request("POST", f"/api/routine-triggers/public/{made['trigger']['publicId']}/fire", {}, b"{}")
    guess = request("POST", "/api/auth/keys", {}, {"email": "a@example.com", "password": "a guess", "name": "A"})
    for raw in [fire] * 60 + [guess] * 5:
        await answer_to(url, raw)
    return {
        "A webhook's 61st call in a minute": Oversized(fire, 429, ""),
        "A sixth wrong password": Oversized(guess, 429, ""),
    }


async def measure(url, cases):
    for name, case in cases.items():
        seconds = []
        for _ in range(REPEATS):
            began = time.perf_counter()
            status, body = await answer_to(url, case.request)
            seconds.append(time.perf_counter() - began)
            assert (status, case.says in body) == (case.status, True), f"{name}: {status} {body[:300]}"
        print(f"{name}: {status} in {statistics.median(seconds) * 1000:.1f} ms")


async def main(folder):
    print(f"Medians of {REPEATS}")
    async with Instance(folder).running() as instance:
        company = await Company.create(instance.board, folder)
        await measure(instance.url, await oversized.cases(company))
        await measure(instance.url, await past_their_rates(company, instance.url))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
    for name, work in PATTERNS.items():
        print(f"{name}: {statistics.median(timeit.repeat(work, number=1, repeat=REPEATS)) * 1000:.1f} ms")
