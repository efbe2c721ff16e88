"""What an adapter adds if its agent may end a run by reporting back."""

from abc import ABC, abstractmethod
from pathlib import Path


class TakesReports(ABC):
    @abstractmethod
    async def dismiss(self, run_dir: Path) -> None:
        """Like `cancel`, but the agent has said that it is done, so it is not told to stop."""
