import pytest

from tests.server.world import World


@pytest.fixture
async def world(acme, request):
    """A test of one route is spared the set-up that only others need."""
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    return await World.build(acme, parameters.get("route"))
