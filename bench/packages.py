"""Times the preview, import, set-up and export of a package of 170 agents and 200 skills.

scripts/setup --dev && .venv/bin/python -m bench.packages
"""

import asyncio
import tempfile
import time
from pathlib import Path

from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.packages import exported, page, preview, set_up, take_in

AGENTS, SKILLS, TARGET_SEC = 170, 200, 3
PROSE = "Read the task, do the work and say what you did.\n" * 80


def package():
    files = {"COMPANY.md": page(name="Large", description="Many agents")}
    for number in range(SKILLS):
        files[f"skills/s{number}/SKILL.md"] = page(PROSE, name=f"s{number}", description="When it is needed")
        files[f"skills/s{number}/references/more.md"] = PROSE
    for number in range(AGENTS):
        manager, skills = f"a{(number - 1) // 6}" if number else "null", f"[s{number}, s{number + 15}, s{number + 30}]"
        files[f"agents/a{number}/AGENTS.md"] = page(PROSE, name=f"Agent {number}", reportsTo=manager, skills=skills)
    return files


async def timed(what, step):
    began = time.monotonic()
    result = await step
    print(f"{what}: {time.monotonic() - began:.2f} s")
    return result


async def measure(board):
    """The import comes first, so that it pays for loading its code."""
    result = await timed(f"Import (target {TARGET_SEC} s)", take_in(board, package()))
    assert (result["counts"]["agents"], result["counts"]["skills"]) == (AGENTS, SKILLS)
    company = Company(board, result["company"], None)
    await timed("Preview", preview(board, package()))
    await timed("Set-up", set_up(company))
    await timed("Export", exported(company))


async def main(folder):
    async with Instance(folder).running() as instance:
        await measure(instance.board)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
