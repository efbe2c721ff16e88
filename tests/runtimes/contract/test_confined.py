"""Every runtime does its task when it is confined."""

import pytest

from tests.runtimes.contract import test_contract
from tests.support import bubblewrap

pytestmark = pytest.mark.slow


@pytest.fixture
def setting_overrides(monkeypatch):
    bubblewrap.put_on_path(monkeypatch)
    return {"confine": "require"}


async def test_a_confined_task(rig, tmp_path):
    await test_contract.test_a_task(rig, tmp_path)
