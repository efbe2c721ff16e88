from datetime import date
from typing import Literal
from uuid import UUID

from headcount.base.http.shapes import Reply, Timestamp
from headcount.domain.runs.model import AccountHold, Step


class AgentCounts(Reply):
    # Idle agents count as active.
    active: int
    running: int
    paused: int
    error: int


class TaskCounts(Reply):
    open: int
    in_progress: int
    blocked: int
    done: int


class MonthCosts(Reply):
    month_spend_cents: int
    month_spend_micros: int
    month_budget_cents: int
    month_budget_micros: int
    month_utilization_percent: float


class BudgetCounts(Reply):
    active_incidents: int
    paused_agents: int
    pending_approvals: int


class RunDay(Reply):
    date: date
    succeeded: int = 0
    failed: int = 0
    other: int = 0
    total: int = 0
    failed_by_error_code: dict[str, int] = {}


class Dashboard(Reply):
    company_id: UUID
    agents: AgentCounts
    tasks: TaskCounts
    costs: MonthCosts
    pending_approvals: int
    budgets: BudgetCounts
    run_activity: list[RunDay]
    holds: list[AccountHold]
    # Set while all of Headcount is paused.
    instance_paused_at: Timestamp | None


InboxKind = Literal[
    "budget_stop",
    "hire",
    "approval",
    "run_failed",
    "review",
    "merge",
    "merge_failed",
    "blocked",
    "assigned",
    "unassigned",
    "stalled",
    "help",
    "question",
    "setup_failed",
    "set_up",
    "no_progress",
    "chain_spent",
    "chain_warning",
    "account_limit",
    "budget_warning",
    "routine_failed",
    "notification_failed",
]


class InboxItem(Reply):
    kind: InboxKind
    title: str
    # What happened, or what would move it.
    detail: str
    since: Timestamp
    issue_id: UUID | None
    issue_identifier: str | None
    agent_id: UUID | None
    run_id: UUID | None
    incident_id: UUID | None = None
    escalation_id: UUID | None = None
    hold_id: UUID | None = None
    approval_id: UUID | None = None
    interaction_id: UUID | None = None
    routine_id: UUID | None = None
    channel_id: UUID | None = None
    # Whether the issue has a branch, and the commit that a merge would bring in.
    has_branch: bool = False
    head_commit: str | None = None
    # For a review under an execution policy or checks: the revision that a verdict would be about.
    revision: int | None = None
    # For a loop breaker: the chain, its latest runs, and all that it has cost.
    chain_id: UUID | None = None
    steps: list[Step] = []
    cost_micros: int | None = None


class Tally(Reply):
    """Cancelled issues are not counted, though what they cost is."""

    id: UUID
    issue_count: int
    done_count: int
    cost_micros: int


class Progress(Reply):
    # Each goal with everything below it.
    goals: list[Tally]
    projects: list[Tally]
