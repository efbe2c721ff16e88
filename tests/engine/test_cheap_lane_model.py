"""Which model the real Claude Code is given for a reminder."""

import pytest

from headcount.base.signals import ROUNDS
from tests.support.claude import claude_command, claude_env
from tests.support.model_script import MODEL, SMALL_MODEL, Say, steps
from tests.support.model_server import ModelServer
from tests.support.waiting import until


@pytest.mark.slow
async def test_only_the_reminder_uses_the_cheap_model(acme, server, clock, tmp_path):
    async def ended(count):
        runs = await acme.runs()
        return len(runs) == count and runs[-1]["finishedAt"] and not runs[-1]["live"]

    # A blank answer leaves no final text to post in the agent's name.
    with ModelServer(lambda _: Say(" ")) as model:
        await acme.issue(
            to=await acme.agent(
                "Ada",
                adapterType="claude_local",
                adapterConfig={"command": str(claude_command()), "model": MODEL, "env": claude_env(model, tmp_path)},
                runtimeConfig={"modelProfiles": {"cheap": {"model": SMALL_MODEL}}},
            )
        )
        used = []
        for count in (1, 2, 3):
            await until(lambda count=count: ended(count))
            used.append({request.model for request in model.requests})
            model.requests.clear()
            model.script = steps(Say("Half done."))
            if count < 3:
                clock.advance(minutes=11)
                server.database.signals.notify(ROUNDS)

        assert used == [{MODEL}, {SMALL_MODEL}, {MODEL}]
        assert sum(run["costMicros"] for run in await acme.runs()) == model.cost_micros
