"""A whole package in memory, and where in its files each thing was read."""

from dataclasses import dataclass, field

from headcount.base.errors import Unprocessable
from headcount.domain.skills.bundles import Bundle
from headcount.domain.skills.files import File
from headcount.integrations.portability.package import (
    COMPANY_FILE,
    Agent,
    Budget,
    Company,
    Cost,
    FormerAgent,
    Goal,
    IssueLabel,
    Project,
    Routine,
    SkillNote,
    Task,
    Team,
)


@dataclass(frozen=True)
class Place:
    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    def fault(self, problem: str) -> Unprocessable:
        return Unprocessable(f"{self}: {problem}{'' if problem.endswith(('.', '?')) else '.'}", code="invalid_package")


@dataclass
class Package:
    slug: str
    company: Company
    teams: dict[str, Team] = field(default_factory=dict)
    agents: dict[str, Agent] = field(default_factory=dict)
    former_agents: dict[str, FormerAgent] = field(default_factory=dict)
    goals: dict[str, Goal] = field(default_factory=dict)
    projects: dict[str, Project] = field(default_factory=dict)
    routines: dict[str, Routine] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    skills: dict[str, Bundle] = field(default_factory=dict)
    skill_notes: dict[str, SkillNote] = field(default_factory=dict)
    labels: list[IssueLabel] = field(default_factory=list)
    budgets: list[Budget] = field(default_factory=list)
    costs: list[Cost] = field(default_factory=list)
    # Documents and attachments, by path.
    files: dict[str, File] = field(default_factory=dict)
    # The licence and the README, by path.
    notices: dict[str, str] = field(default_factory=dict)
    # Where each thing and each of its keys was read: ("agent", "ceo") and ("agent", "ceo", "adapter", "config").
    places: dict[tuple[str | int, ...], Place] = field(default_factory=dict)
    # Before a replace: what the company has just so, and for each agent the settings and inputs that it is to lose.
    unchanged: set[tuple[str, str]] = field(default_factory=set)
    removed_settings: dict[str, set[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def place(self, *path: str | int) -> Place:
        """Of that key, or else of the nearest one around it."""
        around = (self.places.get(path[:length]) for length in range(len(path), 0, -1))
        return next(filter(None, around), Place(COMPANY_FILE))
