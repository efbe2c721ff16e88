"""Budget policies and their incidents. Money is in micro-dollars here, and in cents on the wire."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, Literal
from uuid import UUID

from msgspec import UNSET, Meta, UnsetType

from headcount.base.clock import month_bounds, timestamp
from headcount.base.http.shapes import Cents, Input, Label, Page, Prose, Reply, Timestamp
from headcount.base.money import format_dollars, from_cents, percent_used, to_cents

# A team is a manager and everyone below. A goal and an issue include all that is below them.
ScopeType = Literal["company", "agent", "team", "project", "goal", "issue", "billing_code"]
# `billed_cents` counts the list price where the bill is not known.
Metric = Literal["billed_cents", "list_cents", "tokens", "runs"]
# `run` is a cap on each run by itself.
Window = Literal["calendar_day_utc", "calendar_month_utc", "lifetime", "run"]
Threshold = Literal["soft", "hard"]

# Cents, tokens or runs.
Amount = Annotated[int, Meta(ge=0, le=10**12)]

MONEY: tuple[Metric, ...] = ("billed_cents", "list_cents")

_WINDOW_WORDS = {"calendar_day_utc": "daily", "calendar_month_utc": "monthly", "lifetime": "lifetime", "run": "per-run"}
_METRIC_WORDS = {"billed_cents": "", "list_cents": "list-price ", "tokens": "token ", "runs": "run "}
_SCOPE_WORDS = {
    "team": "{}'s team",
    "project": "the project {}",
    "goal": "the goal {}",
    "billing_code": "the billing code {}",
}


def from_wire(metric: Metric, amount: int) -> int:
    return from_cents(amount) if metric in MONEY else amount


@dataclass(frozen=True)
class Subject:
    """What a policy is about, in one of its periods."""

    company_id: UUID
    policy_id: UUID
    scope_type: ScopeType
    scope_id: str
    scope_name: str
    metric: Metric
    window_kind: Window
    # None for a cap on each run, when no run is meant.
    period: str | None

    @property
    def owner(self) -> str:
        return _SCOPE_WORDS.get(self.scope_type, "{}").format(self.scope_name)

    @property
    def noun(self) -> str:
        return f"{_WINDOW_WORDS[self.window_kind]} {_METRIC_WORDS[self.metric]}budget"

    @property
    def name(self) -> str:
        return f"{self.noun} of {self.owner}"

    @property
    def agent_id(self) -> UUID | None:
        return UUID(self.scope_id) if self.scope_type == "agent" else None

    @property
    def run_id(self) -> UUID | None:
        return UUID(self.period) if self.period and self.window_kind == "run" else None

    def in_words(self, amount: int) -> str:
        return format_dollars(amount) if self.metric in MONEY else f"{amount:,} {self.metric}"

    def on_wire(self, amount: int) -> int:
        return to_cents(amount) if self.metric in MONEY else amount

    def exact(self, amount: int) -> int | None:
        return amount if self.metric in MONEY else None

    def bounds(self) -> tuple[str | None, str | None]:
        if self.period is None or self.window_kind in ("lifetime", "run"):
            return None, None
        day = date.fromisoformat(self.period)
        midnight = datetime.combine(day, time(), UTC)
        start, end = (
            month_bounds(day) if self.window_kind == "calendar_month_utc" else (midnight, midnight + timedelta(1))
        )
        return timestamp(start), timestamp(end)

    def wire_fields(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in Subject.__annotations__ if name != "period"}
        return fields | dict(zip(("window_start", "window_end"), self.bounds(), strict=True)) | {"name": self.name}


@dataclass(frozen=True)
class Budget(Subject):
    """A policy as it stands."""

    scope: UUID
    amount: int
    warn_percent: int
    hard_stop_enabled: bool
    notify_enabled: bool
    is_active: bool
    is_removed: bool
    # It is active, has an amount, and stops work.
    stops: bool
    used: int
    extra: int
    held: int
    is_spent: bool
    # What the model call needs for which the gateway found too little left. Otherwise 0.
    needed: int

    @property
    def allowed(self) -> int:
        return self.amount + self.extra

    @property
    def left(self) -> int:
        return 0 if self.is_spent else max(self.allowed - self.used, 0)

    @property
    def shortfall(self) -> str | None:
        """Why it has stopped work although some of it is left."""
        if not (self.needed and self.used < self.allowed):
            return None
        left, needed = self.in_words(self.allowed - self.used), self.in_words(self.needed)
        return f"has {left} left, and the next model call could take {needed}"

    @property
    def is_near(self) -> bool:
        percent = 100 if self.window_kind == "run" else self.warn_percent
        return self.is_active and self.amount > 0 and self.allowed * percent <= self.used * 100

    @property
    def threshold_crossed(self) -> Threshold | None:
        # Whoever has just granted an override needs no warning that it is nearly used.
        return "hard" if self.is_spent else "soft" if self.is_near and self.notify_enabled and not self.extra else None

    def as_policy(self) -> "Policy":
        return Policy(
            **self.wire_fields(),
            amount=self.on_wire(self.amount),
            amount_micros=self.exact(self.amount),
            observed_amount=self.on_wire(self.used),
            observed_micros=self.exact(self.used),
            override_amount=self.on_wire(self.extra),
            held_amount=self.on_wire(self.held),
            remaining_amount=self.on_wire(self.left),
            utilization_percent=percent_used(self.used, self.allowed),
            warn_percent=self.warn_percent,
            hard_stop_enabled=self.hard_stop_enabled,
            notify_enabled=self.notify_enabled,
            is_active=self.is_active,
            status="hard_stop" if self.is_spent else "warning" if self.is_near else "ok",
            paused=self.is_spent,
            pause_reason="budget" if self.is_spent else None,
        )


@dataclass(frozen=True)
class Crossing(Subject):
    """An incident."""

    id: UUID
    threshold_type: Threshold
    status: Literal["open", "resolved", "dismissed"]
    amount_limit: int
    amount_observed: int
    resolved_at: str | None
    created_at: str
    updated_at: str
    approval_id: UUID | None
    approval_status: str | None

    def as_incident(self) -> "Incident":
        kept = ("id", "threshold_type", "status", "run_id", "resolved_at", "created_at", "updated_at")
        return Incident(
            **self.wire_fields(),
            **{name: getattr(self, name) for name in (*kept, "approval_id", "approval_status")},
            amount_limit=self.on_wire(self.amount_limit),
            limit_micros=self.exact(self.amount_limit),
            amount_observed=self.on_wire(self.amount_observed),
            observed_micros=self.exact(self.amount_observed),
        )


class MonthlyBudget(Input):
    budget_monthly_cents: Cents


class PolicyChange(Input):
    """A scope has one policy for each metric and window, which this makes or changes."""

    scope_type: ScopeType
    # An id, or the billing code itself.
    scope_id: Label
    # 0 means no limit.
    amount: Amount
    metric: Metric = "billed_cents"
    window_kind: Window = "calendar_month_utc"
    warn_percent: Annotated[int, Meta(ge=1, le=99)] | UnsetType = UNSET
    hard_stop_enabled: bool | UnsetType = UNSET
    notify_enabled: bool | UnsetType = UNSET
    is_active: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.metric, self.window_kind) == ("runs", "run"):
            raise ValueError("A cap on each run measures cost or tokens, not runs")


class _Scoped(Reply, kw_only=True):
    company_id: UUID
    policy_id: UUID
    # Such as "daily token budget of the project Shop".
    name: str
    scope_type: ScopeType
    scope_id: str
    scope_name: str
    metric: Metric
    window_kind: Window
    window_start: Timestamp | None
    window_end: Timestamp | None


class Policy(_Scoped):
    """Amounts are cents, tokens or runs. For money, the `Micros` fields are exact."""

    amount: int
    amount_micros: int | None
    observed_amount: int
    observed_micros: int | None
    # Allowed beyond `amount`, in this window only.
    override_amount: int
    # Set aside for running runs.
    held_amount: int
    remaining_amount: int
    utilization_percent: float
    warn_percent: int
    hard_stop_enabled: bool
    notify_enabled: bool
    is_active: bool
    status: Literal["ok", "warning", "hard_stop"]
    paused: bool
    pause_reason: Literal["budget"] | None


class Incident(_Scoped):
    id: UUID
    threshold_type: Threshold
    status: Literal["open", "resolved", "dismissed"]
    # The run that reached a cap on each run.
    run_id: UUID | None
    # A stop asks the board for a one-off override.
    approval_id: UUID | None
    approval_status: str | None
    amount_limit: int
    limit_micros: int | None
    amount_observed: int
    observed_micros: int | None
    resolved_at: Timestamp | None
    created_at: Timestamp
    updated_at: Timestamp


class IncidentDetail(Incident):
    # As it stands now, and for a cap on each run, in the run that reached it.
    budget: Policy


class Resolution(Input):
    action: Literal["keep_paused", "raise_budget_and_resume", "override_once"]
    # The policy's new amount, or for an override how much more may be used in this window.
    amount: Amount | None = None
    decision_note: Prose | None = None


class OverviewQuery(Page):
    """These narrow the policies, and not the incidents."""

    scope_type: ScopeType | None = None
    # Those that cover all of this agent's work: its own, its teams' and the company's.
    agent_id: UUID | None = None


class BudgetOverview(Reply):
    company_id: UUID
    policies: list[Policy]
    active_incidents: list[Incident]
    # Stops that have left the inbox but still hold work back. They can be resolved again.
    kept_paused: list[Incident]
    paused_agent_count: int
    paused_project_count: int
    pending_approval_count: int
