import pytest

from tests.support.repositories import Code, new_repository


@pytest.fixture(autouse=True)
def no_git_settings(monkeypatch, tmp_path):
    """The developer's own settings would reach the server's git through these."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.fixture
def repository(tmp_path):
    return new_repository(tmp_path / "the shop")


@pytest.fixture
async def code(acme, repository):
    return await Code.create(acme, cwd=str(repository))
