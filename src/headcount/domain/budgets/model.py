from collections import Counter
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from headcount.base.http.shapes import Create, Input, Label, Name, Reply, Timestamp
from headcount.base.money import from_cents
from headcount.domain.runs.model import Cost
from headcount.runtimes.contract import Usage
from headcount.runtimes.pricing import Counts

BillingType = Literal["metered_api", "subscription_included", "subscription_overage", "credits", "fixed", "unknown"]
# Simulated cost counts against budgets like any other, but nobody was paid. An estimate errs on the high side.
CostStatus = Literal["reported", "estimated", "unpriced", "simulated"]
# `other` is a cost that is not for tokens, such as a rented machine.
EntryKind = Literal["usage", "other", "correction"]

# Small enough that no real sum of events overflows the database's integers.
Tokens = Annotated[int, Meta(ge=0, le=10**11)]
Micros = Annotated[int, Meta(ge=0, le=10**12)]
Note = Annotated[str, Meta(min_length=1, max_length=1000)]

TOKEN_FIELDS = ("input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens")


class CostReport(Create):
    """What is left out comes from the caller's run, and then from the issue."""

    provider: Name
    # For a cost of kind `other`, what was bought.
    model: Name
    kind: Literal["usage", "other"] = "usage"
    # With neither of these, the tokens are priced from the list.
    cost_cents: Annotated[int, Meta(ge=0, le=10**8)] | None = None
    cost_micros: Micros | None = None
    # The list price, where it differs from the cost.
    list_micros: Micros | None = None
    note: Note | None = None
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
        if self.micros is None and self.list_micros is None and not self.counts().total():
            raise ValueError("costCents or costMicros is required, unless there are tokens to price")
        if self.cost_cents is not None and abs((self.micros or 0) - from_cents(self.cost_cents)) >= from_cents(1):
            raise ValueError("costCents and costMicros name different amounts")
        if self.cost_status == "unpriced" and (self.micros or self.list_micros):
            raise ValueError("An unpriced cost must have an amount of 0")

    @property
    def micros(self) -> int | None:
        return (
            from_cents(self.cost_cents)
            if self.cost_micros is None and self.cost_cents is not None
            else self.cost_micros
        )

    def counts(self) -> Counts:
        return counts_of(self)


def counts_of(used: "CostReport | CostEvent | Usage") -> Counts:
    return Counter(
        {
            "input": used.input_tokens,
            "cache_read": used.cached_input_tokens,
            "cache_write": used.cache_write_tokens,
            "output": used.output_tokens,
        }
    )


class Correction(Create):
    """What an entry should have said. A figure that is left out stays as it is."""

    note: Note
    billed_micros: Micros | None = None
    list_micros: Micros | None = None
    input_tokens: Tokens | None = None
    cached_input_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None
    output_tokens: Tokens | None = None


class PriceChange(Input):
    """In micro-dollars for a million tokens. Cached input costs the same as fresh unless it is given."""

    model: Name
    input_micros: Micros
    output_micros: Micros
    cache_read_micros: Micros | None = None
    cache_write_micros: Micros | None = None
    # By default, the price holds for every provider.
    provider: Name | None = None


class ModelPrice(Reply):
    id: UUID
    provider: str | None
    model: str
    input_micros: int
    cache_read_micros: int
    cache_write_micros: int
    output_micros: int

    def of(self, counts: Counts) -> int:
        total = (
            counts["input"] * self.input_micros
            + counts["cache_read"] * self.cache_read_micros
            + counts["cache_write"] * self.cache_write_micros
            + counts["output"] * self.output_micros
        )
        return -(-total // 10**6)


class Spend(Cost):
    """Its cost is what was billed, and the list price where the bill is not known."""

    # In a total, the sum of those that are known.
    billed_micros: int | None
    list_micros: int | None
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
    requester_agent_id: UUID | None
    kind: EntryKind
    # A correction holds the differences from this entry.
    corrects_id: UUID | None
    note: str | None
    provider: str
    biller: str
    billing_type: BillingType
    cost_status: CostStatus
    model: str
    occurred_at: Timestamp
    created_at: Timestamp
