import pytest

from tests.server.world import World


@pytest.fixture
async def world(acme, request):
    route = request.node.callspec.params.get("route") if hasattr(request.node, "callspec") else None
    return await (World.build(acme, [route.tag]) if route else World.build(acme))
