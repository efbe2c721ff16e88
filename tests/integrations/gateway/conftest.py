import pytest

from tests.support.gateway import caller, model_account
from tests.support.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def account(acme, model):
    return await model_account(acme, model)


@pytest.fixture
async def run(acme, account):
    return await caller(acme, account)
