from datetime import date, datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.http.shapes import Cents, Create, Input, Label, Name, Page, Prose, Reply, Timestamp
from headcount.base.money import from_cents, percent_used, to_cents
from headcount.domain.runs.model import Cost

BillingType = Literal["metered_api", "subscription_included", "subscription_overage", "credits", "fixed", "unknown"]
# Simulated cost counts against budgets like any other, but nobody was paid.
CostStatus = Literal["reported", "unpriced", "simulated"]
ScopeType = Literal["company", "agent"]
Threshold = Literal["soft", "hard"]

# Small enough that no real sum of events overflows the database's integers.
Tokens = Annotated[int, Meta(ge=0, le=10**11)]


class CostReport(Create):
    """What is left out comes from the caller's run, and then from the issue."""

    provider: Name
    model: Name
    cost_cents: Annotated[int, Meta(ge=0, le=10**8)] | None = None
    cost_micros: Annotated[int, Meta(ge=0, le=10**12)] | None = None
    agent_id: UUID | None = None
    heartbeat_run_id: UUID | None = None
    issue_id: UUID | None = None
    project_id: UUID | None = None
    goal_id: UUID | None = None
    billing_code: Label | None = None
    biller: Name | None = None
    billing_type: BillingType = "unknown"
    cost_status: CostStatus = "reported"
    input_tokens: Tokens = 0
    cached_input_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0
    output_tokens: Tokens = 0
    occurred_at: datetime | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cost_cents is None and self.cost_micros is None:
            raise ValueError("costCents or costMicros is required")
        if self.cost_cents is not None and abs(self.micros - from_cents(self.cost_cents)) >= from_cents(1):
            raise ValueError("costCents and costMicros name different amounts")
        if self.cost_status == "unpriced" and self.micros:
            raise ValueError("An unpriced cost must have an amount of 0")

    @property
    def micros(self) -> int:
        return from_cents(self.cost_cents or 0) if self.cost_micros is None else self.cost_micros


class Spend(Cost):
    input_tokens: int
    cached_input_tokens: int
    cache_write_tokens: int
    output_tokens: int


class CostEvent(Spend):
    id: UUID
    company_id: UUID
    agent_id: UUID
    heartbeat_run_id: UUID | None
    issue_id: UUID | None
    project_id: UUID | None
    goal_id: UUID | None
    billing_code: str | None
    provider: str
    biller: str
    billing_type: BillingType
    cost_status: CostStatus
    model: str
    occurred_at: Timestamp
    created_at: Timestamp


class CostFilter(Page):
    """From `from` up to and including `to`. With neither, the current month."""

    from_: datetime | None = None
    to: datetime | None = None
    agent_id: UUID | None = None
    issue_id: UUID | None = None
    project_id: UUID | None = None
    run_id: UUID | None = None
    model: Label | None = None


class CostSummary(Reply):
    company_id: UUID
    spend_micros: int
    budget_micros: int
    # The part of the spend that is simulated, and how many calls had no known price and so count as nothing.
    simulated_micros: int
    unpriced_events: int
    spend_cents: int = 0
    budget_cents: int = 0
    utilization_percent: float = 0

    def __post_init__(self) -> None:
        self.spend_cents, self.budget_cents = to_cents(self.spend_micros), to_cents(self.budget_micros)
        self.utilization_percent = percent_used(self.spend_micros, self.budget_micros)


class AgentSpend(Spend):
    agent_id: UUID
    agent_name: str
    agent_status: str


class AgentModelSpend(Spend):
    agent_id: UUID
    agent_name: str
    provider: str
    model: str


class ProjectSpend(Spend):
    project_id: UUID | None
    project_name: str | None


class GoalSpend(Spend):
    goal_id: UUID | None
    goal_title: str | None


class DaySpend(Spend):
    day: date


class TaskSpend(Spend):
    issue_id: UUID | None
    issue_identifier: str | None
    issue_title: str | None


class RunSpend(Spend):
    run_id: UUID | None
    agent_name: str | None
    issue_identifier: str | None
    started_at: Timestamp | None


class ProviderSpend(Spend):
    provider: str
    biller: str
    billing_type: BillingType
    model: str


class WindowSpend(Spend):
    provider: str
    window: str
    window_hours: int


class IssueSpend(Spend):
    issue_id: UUID
    issue_count: int
    include_descendants: bool
    # Of the issue alone.
    own_cost_micros: int
    simulated_micros: int
    run_count: int
    runtime_ms: int


class IssueSpendQuery(Input):
    include_descendants: bool = True


class MonthlyBudget(Input):
    budget_monthly_cents: Cents


class PolicyChange(Input):
    scope_type: ScopeType
    scope_id: UUID
    amount: Cents
    metric: Literal["billed_cents"] = "billed_cents"
    window_kind: Literal["calendar_month_utc"] = "calendar_month_utc"
    warn_percent: Annotated[int, Meta(ge=1, le=99)] | UnsetType = UNSET
    hard_stop_enabled: bool | UnsetType = UNSET
    notify_enabled: bool | UnsetType = UNSET
    is_active: bool = True


class _Scoped(Reply, kw_only=True):
    company_id: UUID
    policy_id: UUID
    scope_type: ScopeType
    scope_id: UUID
    scope_name: str
    window_start: Timestamp
    window_end: Timestamp
    metric: Literal["billed_cents"] = "billed_cents"
    window_kind: Literal["calendar_month_utc"] = "calendar_month_utc"


class Policy(_Scoped):
    amount_micros: int
    observed_micros: int
    warn_percent: int
    hard_stop_enabled: bool
    notify_enabled: bool
    is_active: bool
    paused: bool
    amount: int = 0
    observed_amount: int = 0
    remaining_amount: int = 0
    utilization_percent: float = 0
    status: Literal["ok", "warning", "hard_stop"] = "ok"
    pause_reason: Literal["budget"] | None = None

    def __post_init__(self) -> None:
        self.amount, self.observed_amount = to_cents(self.amount_micros), to_cents(self.observed_micros)
        self.remaining_amount = to_cents(max(self.amount_micros - self.observed_micros, 0))
        self.utilization_percent = percent_used(self.observed_micros, self.amount_micros)
        if self.paused:
            self.status, self.pause_reason = "hard_stop", "budget"
        elif self.is_active and 0 < self.amount_micros * self.warn_percent <= self.observed_micros * 100:
            self.status = "warning"

    @property
    def threshold_crossed(self) -> Threshold | None:
        return "hard" if self.paused else "soft" if self.status == "warning" and self.notify_enabled else None


class Incident(_Scoped):
    id: UUID
    threshold_type: Threshold
    status: Literal["open", "resolved", "dismissed"]
    limit_micros: int
    observed_micros: int
    resolved_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp
    amount_limit: int = 0
    amount_observed: int = 0

    def __post_init__(self) -> None:
        self.amount_limit, self.amount_observed = to_cents(self.limit_micros), to_cents(self.observed_micros)


class Resolution(Input):
    action: Literal["keep_paused", "raise_budget_and_resume"]
    amount: Cents | None = None
    decision_note: Prose | None = None


class BudgetOverview(Reply):
    company_id: UUID
    policies: list[Policy]
    active_incidents: list[Incident]
    paused_agent_count: int
