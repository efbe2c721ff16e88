import os

import pytest

from tests.cli.harness import Cli, Programs


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """Nothing of the developer's own may decide which server a command reaches, or how it prints."""
    for name in list(os.environ):
        if name.startswith(("HEADCOUNT_", "PAPERCLIP_", "TTY_")) or name in ("DATABASE_URL", "FORCE_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HEADCOUNT_HOME", str(tmp_path / "a home"))
    # A program that does nothing, in place of the developer's browser.
    monkeypatch.setenv("BROWSER", "true")


@pytest.fixture
def cli(monkeypatch):
    """Runs a client command in this process. Ask for `server`, or what needs it, to give it one to talk to."""
    return Cli(monkeypatch)


@pytest.fixture
def terminal(monkeypatch):
    """80 columns, without colour."""
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "dumb", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
async def programs(tmp_path):
    """Starts `headcount` as a real process, and leaves none behind."""
    started = Programs(tmp_path)
    yield started
    await started.stop_all()
