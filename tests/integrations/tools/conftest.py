import pytest

from headcount.integrations.tools.runner import ToolRunner
from tests.support.tools import ToolServer, plain


@pytest.fixture
async def ada(acme):
    return await acme.agent("Ada")


@pytest.fixture
async def task(acme, ada):
    return await acme.issue("Settle the complaint", to=ada)


@pytest.fixture
async def run(ada, task):
    return await ada.next_run()


@pytest.fixture
async def desk(acme):
    tools = plain("read", "send", "crash", "hang", "wait", "flood", "look")
    return await ToolServer.register(acme, "desk", tools)


@pytest.fixture
def tick(server, settings):
    """What the runner does every two seconds."""
    return ToolRunner(server.database, settings).make_pass
