import os

import pytest

from tests.server.world import World


@pytest.fixture
async def world(acme, request, monkeypatch):
    # An odd value for a plugin's `source` may read as a package's name, which must not be asked of a real index.
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": "", "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    route = request.node.callspec.params.get("route") if hasattr(request.node, "callspec") else None
    return await (World.build(acme, [route.tag]) if route else World.build(acme))
