"""Where a report reads: running totals for whole months, days and hours, and the ledger only for the rest."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from headcount.base.clock import month_bounds
from headcount.base.http.shapes import Page
from headcount.base.sql import Conditions
from headcount.domain.budgets.report_model import Narrowing
from headcount.domain.budgets.report_sql import AS_TOTAL, FIGURE_LIST, TICK, Period, within

# What only an entry itself knows.
_OF_ENTRIES = {"issue_id", "run_id", "subtree_id", "cost_status", "entry"}
_FILTERS = [name for name in Narrowing.__struct_fields__ if name not in Page.__struct_fields__]
# All that the totals of an hour, or of a whole day, tell apart.
_COARSE = {"day", "provider"}
_HOUR, _DAY, _INSTANT = timedelta(hours=1), timedelta(days=1), timedelta.resolution
# They stand for an open end. No time that a request can give is outside them.
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(4000, 1, 1, tzinfo=UTC)


class Span(NamedTuple):
    """Some whole days, and the layer of totals from which they are read."""

    layer: str
    start: datetime
    end: datetime


def filters_in(wanted: Narrowing) -> set[str]:
    return {name for name in _FILTERS if getattr(wanted, name) not in (None, False)}


def is_by_digest(wanted: Narrowing) -> bool:
    """Whether its filters choose whole rows of `spend_totals`."""
    return filters_in(wanted).isdisjoint({*_OF_ENTRIES, "failed_runs"})


def _on_the_hour(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)


def _midnight(moment: datetime) -> datetime:
    return _on_the_hour(moment).replace(hour=0)


def whole_days(period: Period) -> tuple[datetime, datetime]:
    """From the first midnight of a period up to the end of its last whole day. With none, it ends where it starts."""
    first, last = period
    start = _midnight(first - _INSTANT) + _DAY if first else _EARLIEST
    return start, max(start, _midnight(last + TICK)) if last else _LATEST


def part_days(period: Period) -> list[tuple[datetime, datetime]]:
    """What is left of a period beside its whole days."""
    (first, last), (start, end) = period, whole_days(period)
    ends = ((first or start, min(start - _INSTANT, last or start)), (end, last or start - _INSTANT))
    return [(since, until) for since, until in ends if since <= until]


def between(where: Conditions, column: str, start: datetime, end: datetime) -> str:
    """For a column of dates."""
    return f"{column} >= {where.param(start.date())} AND {column} < {where.param(end.date())}"


def _columns(keys: Collection[str], day: str, figures: str = FIGURE_LIST) -> str:
    return "".join(f"{day} AS day, " if key == "day" else f"e.{key}, " for key in keys) + figures


def entries(where: Conditions, wanted: Narrowing, period: Period, keys: Collection[str]) -> str:
    """A query for the matching entries of a period, each as a total."""
    conditions = f"{where} AND {within(where, 'e.occurred_at', period)}"
    if wanted.failed_runs:
        first, last = (at.astimezone(UTC).date() if at else None for at in period)
        days = within(where, "day", (first, last))
        conditions += f" AND e.run_id IN (SELECT run_id FROM failed_spend WHERE company_id = $1 AND {days})"
    return f"SELECT {_columns(keys, 'e.occurred_at::date', AS_TOTAL)} FROM cost_events e WHERE {conditions}"


def failed(where: Conditions, period: Period, keys: Collection[str]) -> str:
    """A query for what failed runs spent on a period's whole days."""
    return f"""SELECT {_columns(keys, "day")} FROM failed_spend e
        WHERE {where} AND {between(where, "day", *whole_days(period))}"""


def digests(where: Conditions, start: datetime, end: datetime) -> str:
    """A query for the digests that match, of the months in which some whole days are."""
    months = between(where, "starts_on", start.replace(day=1), end)
    return f"SELECT DISTINCT digest FROM spend_totals e WHERE {where} AND layer = 'month' AND {months}"


def days_and_months(start: datetime, end: datetime) -> list[Span]:
    """Some whole days, as the whole months among them and the days on either side."""
    first_month, last_month = month_bounds((start - _DAY).date().replace(day=1))[1], end.replace(day=1)
    if first_month >= last_month:
        return [Span("day", start, end)]
    spans = (Span("day", start, first_month), Span("month", first_month, last_month), Span("day", last_month, end))
    return [span for span in spans if span.start < span.end]


def _spans(start: datetime, end: datetime, needs: set[str]) -> list[Span]:
    """The fewest rows that cover some whole days and still tell apart what is needed."""
    if needs <= _COARSE:
        return [Span("whole_day", start, end)]
    return [Span("day", start, end)] if "day" in needs else days_and_months(start, end)


def _by_the_hour(
    where: Conditions, wanted: Narrowing, first: datetime, last: datetime, keys: Collection[str]
) -> Iterator[str]:
    start, end = _on_the_hour(first - _INSTANT) + _HOUR, _on_the_hour(last + _INSTANT)
    if start >= end:
        yield entries(where, wanted, (first, last), keys)
        return
    yield f"""SELECT {_columns(keys, "starts_at::date")} FROM hourly_spend e
        WHERE {where} AND starts_at >= {where.param(start)} AND starts_at < {where.param(end)}"""
    for since, until in ((first, start - _INSTANT), (end, last)):
        if since <= until:
            yield entries(where, wanted, (since, until), keys)


def totals(where: Conditions, wanted: Narrowing, period: Period, keys: Collection[str] = ()) -> str:
    """SQL for rows `e` with `keys` and figures, which add up to what `where` leaves of a period's entries."""
    filters = filters_in(wanted)
    needs = {*keys, *filters}
    if _OF_ENTRIES & (filters if wanted.failed_runs else needs):
        return f"({entries(where, wanted, period, keys)}) e"
    start, end = whole_days(period)
    if wanted.failed_runs:
        parts = [failed(where, period, keys)]
    else:
        # Only a report by day reads more than two months of days, which are too many to go through.
        by_digest = "day" in keys and not needs <= _COARSE and start < end
        matches = f"company_id = $1 AND digest = ANY(array({digests(where, start, end)}))" if by_digest else where
        parts = [
            f"""SELECT {_columns(keys, "starts_on")} FROM spend_totals e
                WHERE {matches} AND layer = '{layer}' AND {between(where, "starts_on", since, until)}"""
            for layer, since, until in _spans(start, end, needs)
            if since < until
        ]
    for ends in part_days(period):
        parts += _by_the_hour(where, wanted, *ends, keys) if needs <= _COARSE else [entries(where, wanted, ends, keys)]
    return f"({' UNION ALL '.join(parts)}) e"
