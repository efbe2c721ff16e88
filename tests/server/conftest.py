import pytest

from tests.server.world import World


@pytest.fixture
async def world(acme):
    return await World.build(acme)
