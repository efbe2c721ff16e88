"""Each test gets a real server on a real, empty PostgreSQL database, with a clock that it can move."""

import asyncio
import logging
import os
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import asyncpg
import httpx
import pytest
import uvloop

from headcount.base.database import open_database
from headcount.base.embedded.postgres import EmbeddedPostgres
from headcount.base.home import Home
from headcount.base.migrate import bundled_migrations, migrate
from headcount.base.settings import Settings
from headcount.base.signals import RUNS
from headcount.engine.rounds import Rounds
from headcount.server.serve import running_server
from tests.support.api import Api
from tests.support.clock import VirtualClock
from tests.support.company import Company


def pytest_asyncio_loop_factories(config, item):
    return {"uvloop": uvloop.new_event_loop}


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """One cluster per test process. Its `headcount` database is migrated once and serves as the template."""
    with EmbeddedPostgres(tmp_path_factory.mktemp("postgres") / "database", {"fsync": "off"}) as cluster:
        asyncio.run(migrate(cluster.url, bundled_migrations()))
        yield cluster


def url_of_database(cluster_url, name):
    address = urlsplit(cluster_url)
    return f"{address.scheme}://{address.netloc}/{name}?{address.query}"


@asynccontextmanager
async def scratch_database(cluster_url, template):
    name = "test_" + os.urandom(6).hex()
    admin = await asyncpg.connect(url_of_database(cluster_url, "postgres"))
    await admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
    try:
        yield url_of_database(cluster_url, name)
    finally:
        await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        await admin.close()


@pytest.fixture
async def database_url(postgres):
    async with scratch_database(postgres.url, "headcount") as url:
        yield url


@pytest.fixture
async def unmigrated_database_url(postgres):
    async with scratch_database(postgres.url, "template0") as url:
        yield url


@pytest.fixture
def clock():
    return VirtualClock()


@pytest.fixture
def setting_overrides():
    """Override or parametrize this to start the server differently."""
    return {}


@pytest.fixture
def settings(tmp_path, database_url, setting_overrides):
    # With ticks this rare, a change that forgets to nudge the engine hangs its test instead of being late.
    defaults = {"port": 0, "database_url": database_url, "tick_seconds": 600}
    # The clock creeps as it is read, so these are long enough to pass only when a test moves it.
    defaults |= {"continue_after_sec": 600, "retry_after_sec": (600, 1200)}
    # Puppets give their pids, which mean nothing outside a confined run.
    defaults |= {"confine": "off"}
    return Settings(home=Home(tmp_path / "a home"), **defaults | setting_overrides)


@pytest.fixture
async def server(settings, clock, caplog):
    async with running_server(settings, clock) as running:
        yield running
    logged = [*caplog.get_records("call"), *caplog.records]
    assert not [record.getMessage() for record in logged if record.levelno >= logging.ERROR]


@pytest.fixture
async def peer_database(database_url, clock):
    """The database as another server has it. Writers wait for its locks in PostgreSQL, where a test sees them."""
    async with open_database(database_url, clock) as database:
        yield database


@pytest.fixture
def later(server, settings, clock):
    """Moves the clock on, and returns once the engine has made its rounds at the new time."""

    async def pass_time(**span):
        clock.advance(**span)
        await Rounds(server.database, settings).make()
        server.database.signals.notify(RUNS)

    return pass_time


@pytest.fixture
async def board(server, settings):
    async with httpx.AsyncClient(base_url=server.url, timeout=60, trust_env=False, verify=False) as http:
        yield Api(http, settings.home.owner_token())


@pytest.fixture
async def acme(board, tmp_path):
    return await Company.create(board, tmp_path, "Acme", description="Make fine anvils")


@pytest.fixture
async def rival(board, tmp_path):
    return await Company.create(board, tmp_path, "Rival")
