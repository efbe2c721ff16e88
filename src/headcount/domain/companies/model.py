import re
import unicodedata
from collections.abc import Collection
from itertools import count, product
from string import ascii_uppercase
from typing import Annotated, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.actor import CompanyRole
from headcount.base.http.shapes import Cents, Create, Input, Name, Page, Prose, Reply, Timestamp
from headcount.base.money import to_cents

CompanyStatus = Literal["active", "paused", "archived"]
PauseMode = Literal["drain", "stop"]
RunCount = Annotated[int, Meta(ge=1, le=1_000_000)]

_PAPERCLIP_ONLY = frozenset({"defaultResponsibleUserId", "logoAssetId", "brandColor"})


class MonthlyMoney(Reply, kw_only=True):
    """This month's budget, where 0 means no limit, and spend."""

    budget_monthly_micros: int
    spent_monthly_micros: int
    budget_monthly_cents: int = 0
    spent_monthly_cents: int = 0

    def __post_init__(self) -> None:
        self.budget_monthly_cents = to_cents(self.budget_monthly_micros)
        self.spent_monthly_cents = to_cents(self.spent_monthly_micros)


class Company(MonthlyMoney):
    id: UUID
    name: str
    description: str | None
    status: CompanyStatus
    pause_reason: Literal["manual", "budget"] | None
    issue_prefix: str
    issue_counter: int
    # Null means no limit of its own.
    max_concurrent_runs: int | None
    max_runs_without_progress: int
    # How many runs may descend from one outside trigger.
    run_allowance: int
    created_at: Timestamp
    updated_at: Timestamp
    require_board_approval_for_new_agents: bool
    require_board_approval_for_strategy: bool
    require_board_approval_for_org_changes: bool
    # After so many days without a decision, a request for approval expires.
    approval_expiry_days: int
    # What the person who asks is here.
    my_role: CompanyRole | Literal["instance_owner"] | None = None


class CompanyStats(Reply):
    agent_count: int
    issue_count: int


class NewCompany(Create):
    ignored = _PAPERCLIP_ONLY

    name: Name
    description: Prose | None = None
    budget_monthly_cents: Cents = 0
    require_board_approval_for_new_agents: bool = True


class CompanyFilter(Page):
    ignored = frozenset({"scope"})


class CompanyPatch(Input):
    ignored = _PAPERCLIP_ONLY | {
        *("interactionResolverGovernance", "spentMonthlyCents"),
        *(f"feedbackDataSharing{end}" for end in ("Enabled", "ConsentAt", "ConsentByUserId", "TermsVersion")),
    }

    name: Name | UnsetType = UNSET
    description: Prose | UnsetType | None = UNSET
    status: CompanyStatus | UnsetType = UNSET
    budget_monthly_cents: Cents | UnsetType = UNSET
    max_concurrent_runs: RunCount | UnsetType | None = UNSET
    max_runs_without_progress: RunCount | UnsetType = UNSET
    run_allowance: RunCount | UnsetType = UNSET
    require_board_approval_for_new_agents: bool | UnsetType = UNSET
    require_board_approval_for_strategy: bool | UnsetType = UNSET
    require_board_approval_for_org_changes: bool | UnsetType = UNSET
    approval_expiry_days: Annotated[int, Meta(ge=1, le=365)] | UnsetType = UNSET


class Pause(Input):
    # `drain` lets running runs finish. `stop` ends them now, and their work goes on after the pause.
    mode: PauseMode = "drain"


def prefix_stem(name: str) -> str:
    """The first three Latin letters of a company's name."""
    return "".join(re.findall("[A-Z]", unicodedata.normalize("NFKD", name).upper())[:3]) or "CMP"


def unused_prefix(stem: str, taken: Collection[str]) -> str:
    """`ACM`, then `ACMA` to `ACMZ`, then `ACMAA`."""
    candidates = (stem + "".join(tail) for length in count() for tail in product(ascii_uppercase, repeat=length))
    return next(candidate for candidate in candidates if candidate not in taken)
