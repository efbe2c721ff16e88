"""What reports are asked, and what they answer."""

from datetime import date, datetime
from typing import Annotated
from uuid import UUID

from msgspec import Meta

from headcount.base.http.shapes import Input, Label, Page, Reply, Timestamp
from headcount.base.money import percent_used, to_cents
from headcount.domain.budgets.model import BillingType, CostStatus, EntryKind, Spend
from headcount.domain.runs.model import RunStatus

_MOST_EXPORTED = 10**9


class Narrowing(Page):
    """A team, goal, subtree or billing code takes in all that a budget on it counts."""

    agent_id: UUID | None = None
    # Its manager's id.
    team_id: UUID | None = None
    project_id: UUID | None = None
    goal_id: UUID | None = None
    issue_id: UUID | None = None
    # The id of the issue at its top.
    subtree_id: UUID | None = None
    run_id: UUID | None = None
    billing_code: Label | None = None
    requester_agent_id: UUID | None = None
    provider: Label | None = None
    biller: Label | None = None
    model: Label | None = None
    kind: EntryKind | None = None
    # An unpriced or estimated entry counts as reported once a correction has priced it.
    cost_status: CostStatus | None = None
    # Only what runs spent that failed or timed out.
    failed_runs: bool = False
    # One entry and its corrections, by its id or the start of it.
    entry: Annotated[str, Meta(pattern=r"^[0-9a-f]{4}[0-9a-f-]*$", max_length=36)] | None = None


class CostFilter(Narrowing):
    """From `from` up to and including `to`. With neither, the current month."""

    from_: datetime | None = None
    to: datetime | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.from_ and self.to and self.from_ > self.to:
            raise ValueError("The period ends before it starts: `from` is later than `to`")


class ExportFilter(CostFilter):
    limit: Annotated[int, Meta(ge=1, le=_MOST_EXPORTED)] = _MOST_EXPORTED


class Total(Spend):
    """Its bill, or its list price, is null when that of none of its entries is known."""

    event_count: int
    # Entries with no known price. They count as nothing, so the real cost is higher.
    unpriced_events: int
    # The parts of the cost that are an estimate, and that nobody was paid.
    estimated_micros: int
    simulated_micros: int


class CostSummary(Total):
    company_id: UUID
    budget_micros: int
    spend_micros: int = 0
    spend_cents: int = 0
    budget_cents: int = 0
    utilization_percent: float = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.spend_micros, self.spend_cents = self.cost_micros, self.cost_cents
        self.budget_cents = to_cents(self.budget_micros)
        self.utilization_percent = percent_used(self.spend_micros, self.budget_micros)


class AgentSpend(Total):
    agent_id: UUID
    agent_name: str
    agent_status: str


class AgentModelSpend(Total):
    agent_id: UUID
    agent_name: str
    provider: str
    model: str


class RequesterSpend(Total):
    requester_agent_id: UUID | None
    requester_name: str | None
    # The part that agents other than the requester spent.
    delegated_micros: int


class ProjectSpend(Total):
    project_id: UUID | None
    project_name: str | None


class DaySpend(Total):
    day: date


class TaskSpend(Total):
    issue_id: UUID | None
    issue_identifier: str | None
    issue_title: str | None


class RunSpend(Total):
    run_id: UUID | None
    run_status: RunStatus | None
    agent_name: str | None
    issue_identifier: str | None
    started_at: Timestamp | None
    # Set only for a run that is far above its agent's usual.
    times_usual: float | None = None


class ProviderSpend(Total):
    provider: str
    biller: str
    billing_type: BillingType
    model: str


class ProviderTotal(Total):
    provider: str


class ModelSpend(Total):
    model: str


class BillerSpend(Total):
    biller: str
    provider_count: int
    model_count: int


class WindowSpend(Total):
    provider: str
    window: str
    window_hours: int


class Rollup(Total):
    """Its own figures add up to the period's total, as in any breakdown."""

    # All that a budget on it counts. These overlap from row to row.
    rolled_up: Total


class TeamSpend(Rollup):
    agent_id: UUID
    agent_name: str


class GoalSpend(Rollup):
    goal_id: UUID | None
    goal_title: str | None


class SubtreeSpend(Rollup):
    issue_id: UUID | None
    issue_identifier: str | None
    issue_title: str | None
    requester_name: str | None


class BillingCodeSpend(Rollup):
    billing_code: str | None


class IssueSpend(Total):
    issue_id: UUID
    issue_count: int
    include_descendants: bool
    # Of the issue alone.
    own_cost_micros: int
    # With everything that was done for it, wherever that is filed now. A budget on the issue counts this.
    request_cost_micros: int
    run_count: int
    runtime_ms: int


class IssueSpendQuery(Input):
    include_descendants: bool = True


class FinishedTasks(Total):
    """All that was ever spent on the issues that were done in the period. Those with no entry are left out."""

    task_count: int
    mean_micros: int | None
    median_micros: int | None


class FailedRuns(Total):
    run_count: int


class Outcomes(Reply):
    finished_tasks: FinishedTasks
    failed_runs: FailedRuns
    unusual_run_count: int


class UnusualRun(Reply):
    run_id: UUID
    run_status: RunStatus
    agent_id: UUID
    agent_name: str
    issue_identifier: str | None
    started_at: Timestamp
    # Of the whole run, and the median of its agent's earlier ones. Use of a subscription counts at its list price.
    run_micros: int
    usual_micros: int
    times_usual: float


class DayBalance(Reply):
    day: date
    # From the start of the month to the end of this day.
    spent_micros: int


class Projection(Reply):
    # How many days its rate is the mean of.
    basis_days: int
    daily_micros: int
    month_end_micros: int
    # If every day to come were like the quietest of those days, or like the busiest.
    low_micros: int
    high_micros: int
    # Null if the budget lasts the month, is spent already, or does not exist.
    runs_out_on: date | None


class Forecast(Reply):
    first_day: date
    last_day: date
    # With any override for this month. 0 is no limit.
    budget_micros: int
    spent_micros: int
    unpriced_events: int
    # Each day so far.
    days: list[DayBalance]
    ran_out_on: date | None
    # Null while there is too little history.
    projection: Projection | None
