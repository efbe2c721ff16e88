import re
from dataclasses import dataclass, field


@dataclass
class Settings:
    repository: str
    token: str = field(repr=False)
    label: str
    close: bool
    api_url: str
    assignee: str | None = None
    project: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]+/[\w.-]+", self.repository):
            raise ValueError("The repository must be written as owner/name.")
        # GitHub ignores case, so a change of it must not make every task again.
        self.repository = self.repository.lower()
