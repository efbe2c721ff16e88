import os
from contextlib import asynccontextmanager
from dataclasses import replace
from uuid import uuid4

import httpx
import pytest

from headcount.base.home import Home
from headcount.server.serve import running_server
from tests.conftest import scratch_database
from tests.server.world import World
from tests.support.api import Api
from tests.support.company import Company


@pytest.fixture
async def world(acme, request, monkeypatch):
    # An odd value for a plugin's `source` may read as a package's name, which must not be asked of a real index.
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": "", "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    route = request.node.callspec.params.get("route") if hasattr(request.node, "callspec") else None
    return await (World.build(acme, [route.tag]) if route else World.build(acme))


@pytest.fixture
def new_world(postgres, settings, clock, tmp_path):
    @asynccontextmanager
    async def build(tag):
        folder = tmp_path / uuid4().hex[:8]
        folder.mkdir()
        async with scratch_database(postgres.url, "headcount") as url:
            own = replace(settings, home=Home(folder / "a home"), database_url=url)
            async with (
                running_server(own, clock) as server,
                httpx.AsyncClient(base_url=server.url, timeout=60, trust_env=False, verify=False) as http,
            ):
                company = await Company.create(Api(http, own.home.owner_token()), folder, "Acme")
                yield server, await World.build(company, [tag])

    return build
