import pytest

from headcount.runtimes.supervisor.launcher import Launcher
from tests.runtimes.harness import Runner


@pytest.fixture
async def runner(tmp_path):
    async with Launcher() as launcher:
        runner = Runner(tmp_path / "a home", launcher)
        yield runner
        # Runs outlive their launcher, so a failed test would leave them behind.
        for run in runner.runs:
            await run.cancel()
