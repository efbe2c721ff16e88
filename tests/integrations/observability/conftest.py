import os

import pytest

from tests.support.telemetry import Backends


@pytest.fixture
def backends(monkeypatch):
    """A collector and a Sentry on loopback, which the standard variables name in place of the developer's."""
    started = Backends().start()
    for name in list(os.environ):
        if name.startswith(("OTEL_", "SENTRY_", "HEADCOUNT_METRICS")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in started.env.items():
        monkeypatch.setenv(name, value)
    yield started
    started.close()
