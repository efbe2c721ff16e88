from dataclasses import replace

import pytest

from headcount.base.home import Home


@pytest.fixture
def elsewhere(settings, unmigrated_database_url, tmp_path):
    """The settings of a second server, with an empty home and an empty database."""
    return replace(settings, home=Home(tmp_path / "another home"), database_url=unmigrated_database_url)
