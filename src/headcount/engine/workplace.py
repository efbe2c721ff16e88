"""What running an agent on this host takes."""

import asyncio
from dataclasses import dataclass, field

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
    # Set when the server stops only to start again, and so leaves its runs and dev servers going.
    restarting: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def home(self) -> Home:
        return self.settings.home
