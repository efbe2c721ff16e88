"""What running an agent on this host takes."""

from dataclasses import dataclass

from headcount.base.database import Database
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.runtimes.supervisor.launcher import Launcher


@dataclass(frozen=True)
class Workplace:
    database: Database
    settings: Settings
    api_url: str
    launcher: Launcher

    @property
    def home(self) -> Home:
        return self.settings.home
