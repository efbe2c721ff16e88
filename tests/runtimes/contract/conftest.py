import pytest

from tests.runtimes.contract.rig import Rig
from tests.runtimes.contract.runtime import runtimes
from tests.support.model_server import ModelServer

EVERY_RUNTIME = [
    pytest.param(kind, id=name, marks=[pytest.mark.slow, pytest.mark.timeout(900)] if kind.slow else [])
    for name, kind in runtimes().items()
]


@pytest.fixture(params=EVERY_RUNTIME)
def runtime_type(request):
    """A file of one runtime's own tests overrides this."""
    return request.param


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def rig(request, runtime_type, model, acme, settings, tmp_path):
    runtime = runtime_type(model, tmp_path)
    request.config.add_cleanup(runtime_type.close_shared)
    try:
        yield Rig(runtime, acme, settings.home, request.function.__name__.removeprefix("test_"))
    finally:
        runtime.close()
