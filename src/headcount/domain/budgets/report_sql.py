"""What all reports share: which entries `e` a filter means, and how they are added up."""

from datetime import date, datetime, timedelta
from hashlib import md5
from typing import TypeAlias
from uuid import UUID

from headcount.base.clock import month_bounds
from headcount.base.database import Reader
from headcount.base.sql import Conditions
from headcount.domain.budgets.model import TOKEN_FIELDS
from headcount.domain.budgets.report_model import CostFilter, Narrowing

# Times are kept to the millisecond.
TICK = timedelta(milliseconds=1)
# Its first and last moment. Either end may be open.
Period: TypeAlias = tuple[datetime | None, datetime | None]

# Without the OFFSET, the planner may read the whole ledger to answer this for all entries at once.
_PRICED_SINCE = """EXISTS (
    SELECT FROM cost_events c WHERE c.corrects_id = e.id AND coalesce(c.billed_micros, c.list_micros) IS NOT NULL
    OFFSET 0)"""


def _still(status: str) -> str:
    return f"e.cost_status = '{status}' AND NOT {_PRICED_SINCE}"


_HAS_STATUS = {
    "unpriced": _still("unpriced"),
    "estimated": _still("estimated"),
    "simulated": "e.cost_status = 'simulated'",
    "reported": f"(e.cost_status = 'reported' OR e.cost_status <> 'simulated' AND {_PRICED_SINCE})",
}

# What one entry adds to each figure of a Total.
_ADDS = {name: f"e.{name}" for name in ("cost_micros", "billed_micros", "list_micros", *TOKEN_FIELDS)} | {
    "event_count": "CASE WHEN e.id IS NOT NULL THEN 1::bigint END",
    "unpriced_events": f"CASE WHEN {_HAS_STATUS['unpriced']} THEN 1::bigint END",
    "estimated_micros": f"CASE WHEN {_HAS_STATUS['estimated']} THEN e.cost_micros END",
    "simulated_micros": f"CASE WHEN {_HAS_STATUS['simulated']} THEN e.cost_micros END",
}
FIGURES = tuple(_ADDS)
FIGURE_LIST = ", ".join(FIGURES)
# One entry, in the shape of a row that SUMS made.
AS_TOTAL = ", ".join(f"{adds} AS {figure}" for figure, adds in _ADDS.items())

_COLUMNS = (
    *("agent_id", "project_id", "issue_id", "run_id", "requester_agent_id"),
    *("provider", "biller", "model", "kind"),
)
_SCOPES = {"team_id": "team", "goal_id": "goal", "subtree_id": "issue", "billing_code": "billing_code"}

# A cost that is not for tokens is paid once, and says nothing about tomorrow.
IS_USAGE = """CASE e.kind WHEN 'correction' THEN (SELECT kind FROM cost_events WHERE id = e.corrects_id)
    ELSE e.kind END = 'usage'"""
# Of a row of `run_costs`.
TIMES_USUAL = "round(micros::numeric / usual_micros, 1)::float8"
_HAS_FAILED = "e.run_id IN (SELECT id FROM runs WHERE company_id = $1 AND status IN ('failed', 'timed_out'))"


def _sum(figure: str, of: str, only: str) -> str:
    """An unknown amount stays null, where the sum of nothing is 0."""
    total = f"sum({of}) {only}"
    if figure in ("billed_micros", "list_micros"):
        return f"(CASE WHEN count(*) {only} = 0 THEN 0 ELSE {total} END)::bigint"
    return f"coalesce({total}, 0)::bigint"


SUMS = ", ".join(f"{_sum(figure, adds, '')} AS {figure}" for figure, adds in _ADDS.items())


def sums_of_totals(*, only: str | None = None, prefix: str = "") -> str:
    """Adds up rows that SUMS made."""
    clause = f"FILTER (WHERE {only})" if only else ""
    return ", ".join(f"{_sum(figure, figure, clause)} AS {prefix}{figure}" for figure in FIGURES)


def narrowed(db: Reader, wanted: Narrowing, *args: object) -> Conditions:
    """Of any time, and of any run whether it failed or not. The company is $1, and `args` follow it."""
    where = Conditions(db.company_id, *args)
    where.add("e.company_id = $1")
    for column in _COLUMNS:
        where.given(f"e.{column} = {{0}}", getattr(wanted, column))
    for field, kind in _SCOPES.items():
        if (value := getattr(wanted, field)) is not None:
            # As the database's `scope_key`, which a prepared statement would work out again for every row.
            where.given("e.scopes @> {0}", [UUID(md5(f"{kind}:{value}".encode(), usedforsecurity=False).hexdigest())])
    if wanted.cost_status:
        where.add(_HAS_STATUS[wanted.cost_status])
    if wanted.entry:
        start = wanted.entry.replace("-", "")[:32]
        span = " AND ".join(where.param(UUID(start.ljust(32, digit))) for digit in "0f")
        where.add(f"(e.id BETWEEN {span} OR e.corrects_id BETWEEN {span})")
    return where


def period_of(db: Reader, wanted: CostFilter) -> Period:
    if wanted.from_ or wanted.to:
        return wanted.from_, wanted.to
    start, next_month = month_bounds(db.month)
    return start, next_month - TICK


def within(where: Conditions, column: str, period: tuple[date | None, date | None]) -> str:
    """The condition that a column is in a period, with both its ends."""
    bounds = zip((">=", "<="), period, strict=True)
    return " AND ".join(f"{column} {sign} {where.param(at)}" for sign, at in bounds if at) or "true"


def matching(db: Reader, wanted: CostFilter, *args: object) -> Conditions:
    where = narrowed(db, wanted, *args)
    where.add(within(where, "e.occurred_at", period_of(db, wanted)))
    if wanted.failed_runs:
        where.add(_HAS_FAILED)
    return where
