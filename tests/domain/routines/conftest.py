import pytest

from tests.support.routines import Routine


@pytest.fixture
async def resting(acme):
    """An assignee whose tasks stay open, with no run."""
    agent = await acme.agent("Resting")
    await acme.board.post(f"{agent.path}/pause")
    return agent


@pytest.fixture
def routine_of(acme, resting):
    async def make(title="Sweep", **fields):
        return await Routine.create(acme, title, **{"assigneeAgentId": resting.id} | fields)

    return make
