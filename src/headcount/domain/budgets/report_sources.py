"""Where a report reads: running totals for whole months, days and hours, and the ledger only for the rest."""

from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime, timedelta

from headcount.base.clock import month_bounds
from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.base.sql import Conditions
from headcount.domain.budgets.report_model import CostFilter, Narrowing
from headcount.domain.budgets.report_sql import AS_TOTAL, FIGURES, TICK, period_of

# What only an entry itself knows.
_OF_ENTRIES = {"issue_id", "run_id", "subtree_id", "cost_status", "failed_runs", "entry"}
_FILTERS = [name for name in Narrowing.__struct_fields__ if name not in Page.__struct_fields__]
# All that the totals of an hour, or of a whole day, tell apart.
_COARSE = {"day", "provider"}
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
# They stand for an open end. No time that a request can give is outside them.
_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(4000, 1, 1, tzinfo=UTC)


def filters_in(wanted: Narrowing) -> set[str]:
    return {name for name in _FILTERS if getattr(wanted, name) not in (None, False)}


def _on_the_hour(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)


def _midnight(moment: datetime) -> datetime:
    return _on_the_hour(moment).replace(hour=0)


def _whole_days(first: datetime | None, last: datetime | None) -> tuple[datetime, datetime]:
    """From the first midnight of a period up to the end of its last whole day."""
    start = _midnight(first - timedelta.resolution) + _DAY if first else _EARLIEST
    return start, _midnight(last + TICK) if last else _LATEST


def _layers(start: datetime, end: datetime, needs: set[str]) -> Iterator[tuple[str, datetime, datetime]]:
    """The fewest rows that cover some whole days and still tell apart what is needed."""
    first_month, last_month = month_bounds((start - _DAY).date().replace(day=1))[1], end.replace(day=1)
    if needs <= _COARSE:
        yield "whole_day", start, end
    elif "day" in needs or first_month >= last_month:
        yield "day", start, end
    else:
        yield from (("day", start, first_month), ("month", first_month, last_month), ("day", last_month, end))


def totals(
    where: Conditions, wanted: Narrowing, period: tuple[datetime | None, datetime | None], keys: Collection[str] = ()
) -> str:
    """SQL for rows `e` with `keys` and figures, which add up to what `where` leaves of a period's entries."""
    first, last = period
    needs = {*keys, *filters_in(wanted)}

    def columns(day: str) -> str:
        return "".join(f"{day} AS day, " if key == "day" else f"e.{key}, " for key in keys)

    def entries(*bounds: tuple[str, datetime | None]) -> str:
        during = "".join(f" AND e.occurred_at {sign} {where.param(at)}" for sign, at in bounds if at)
        return f"SELECT {columns('e.occurred_at::date')} {AS_TOTAL} FROM cost_events e WHERE {where}{during}"

    def hours(since: datetime, until: datetime) -> str:
        return f"""SELECT {columns("starts_at::date")} {", ".join(FIGURES)} FROM hourly_spend e
            WHERE {where} AND starts_at >= {where.param(since)} AND starts_at < {where.param(until)}"""

    start, end = _whole_days(first, last)
    if needs & _OF_ENTRIES or start >= end:
        return f"({entries(('>=', first), ('<=', last))}) e"
    parts = [
        f"""SELECT {columns("starts_on")} {", ".join(FIGURES)} FROM spend_totals e WHERE {where} AND layer = '{layer}'
            AND starts_on >= {where.param(since.date())} AND starts_on < {where.param(until.date())}"""
        for layer, since, until in _layers(start, end, needs)
        if since < until
    ]
    if first and first < start and needs <= _COARSE:
        first_hour = _on_the_hour(first - timedelta.resolution) + _HOUR
        parts += [entries((">=", first), ("<", first_hour)), hours(first_hour, start)]
    elif first and first < start:
        parts.append(entries((">=", first), ("<", start)))
    if last and last >= end and needs <= _COARSE:
        last_hour = _on_the_hour(last + TICK)
        parts += [hours(end, last_hour), entries((">=", last_hour), ("<=", last))]
    elif last and last >= end:
        parts.append(entries((">=", end), ("<=", last)))
    return f"({' UNION ALL '.join(parts)}) e"


def ranked_month(db: Reader, wanted: CostFilter) -> date | None:
    """The month whose rankings answer this, if it asks for all of exactly one."""
    first, last = period_of(db, wanted)
    if filters_in(wanted) or not (first and last):
        return None
    start, end = _whole_days(first, last)
    return (
        start.date()
        if first == start and last < end and month_bounds(start.date().replace(day=1)) == (start, end)
        else None
    )
