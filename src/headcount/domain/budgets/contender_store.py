"""Finds the runs, issues or subtrees that can be on a page of a ranking, without adding up all the others.

Each row of `spend_rankings` has its subject's bounds, above which no period or filter can leave it. A sample from the
top shows how much it takes, at least, to be on the page. Subjects whose bounds are lower are passed over.
"""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, NamedTuple, TypeAlias
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.sql import Conditions
from headcount.domain.budgets.report_model import CostFilter
from headcount.domain.budgets.report_sources import (
    Span,
    between,
    days_and_months,
    digests,
    filters_in,
    is_by_digest,
    whole_days,
)
from headcount.domain.budgets.report_sql import FIGURE_LIST, narrowed, period_of

Layer: TypeAlias = Literal["run", "issue", "subtree"]

# All that the order depends on.
STANDING = "subject_id, is_own, cost_micros, list_micros"
# The bound of a subject with too many rows to keep one. It says nothing about its cost.
_UNBOUNDED = 2**63 - 1
_LOWEST_ID = f"'{UUID(int=0)}'::uuid"
# How many times the page's length is sampled. Some will have spent most of theirs outside the period or the filter.
_OVERSAMPLING = 2
# Low guesses at how many entries one has.
_ENTRIES_EACH = {"run": 1, "issue": 10, "subtree": 20}
# How many rows can be passed over in an index while one is fetched from the table.
_PASSED_PER_FETCH = 16


class Contenders(NamedTuple):
    """Parts of a statement, for a period's whole days."""

    # For its WITH.
    steps: list[str]
    # Queries for the STANDING of every subject that can be on the page, and of few others.
    standings: list[str]
    # Queries for all the figures of those in a table `page`.
    figures: list[str]


@dataclass(frozen=True)
class _Month:
    starts_on: date
    entries: int
    matches: int


async def contenders(db: Reader, where: Conditions, wanted: CostFilter, layer: Layer) -> Contenders | None:
    """None if the rankings cannot answer, or have nothing that matches."""
    start, end = whole_days(period_of(db, wanted))
    # Corrections alone can add up to less than nothing, which the sample does not allow for.
    if start == end or not is_by_digest(wanted) or wanted.kind == "correction":
        return None
    if not (months := await _months(db, wanted, start, end)):
        return None
    steps, spans, matches = [], [Span(layer, start, end)], between(where, "day", start, end)
    places, is_filtered = wanted.offset + wanted.limit, bool(filters_in(wanted))
    if is_filtered:
        steps.append(f"digests AS MATERIALIZED ({digests(where, start, end)})")
        # In this form it stays a filter. As a join it would lose the index's order.
        matches += " AND (digest IN (TABLE digests)) IS TRUE"
    elif layer != "run":
        layers = {"day": layer, "month": f"{layer}_month"}
        spans = [span._replace(layer=layers[span.layer]) for span in days_and_months(start, end)]
    if is_filtered and _are_few(layer, months, places):
        standings = f"""SELECT {STANDING} FROM spend_rankings WHERE digest = ANY(array(TABLE digests))
            AND layer = '{layer}' AND month = ANY({where.param([month.starts_on for month in months])}) AND {matches}"""
    else:
        standings = _from_the_top(where, layer, spans, matches, months, places)
    figures = [
        f"""SELECT place, subject_id, kept.* FROM page, LATERAL (
            SELECT is_own, {FIGURE_LIST} FROM spend_rankings WHERE subject_id = page.subject_id AND {matches}
                AND layer = '{span.layer}' AND {between(where, "day", span.start, span.end)} OFFSET 0) kept"""
        for span in spans
    ]
    return Contenders(steps, [standings], figures)


async def _months(db: Reader, wanted: CostFilter, start: datetime, end: datetime) -> list[_Month]:
    """Those in which anything matches."""
    where = narrowed(db, wanted)
    sql = f"""
        SELECT starts_on, sum(event_count)::bigint AS entries,
            sum(event_count) FILTER (WHERE {where})::bigint AS matches
        FROM spend_totals e
        WHERE company_id = $1 AND layer = 'month' AND {between(where, "starts_on", start.replace(day=1), end)}
        GROUP BY starts_on HAVING sum(event_count) FILTER (WHERE {where}) > 0"""
    return await db.load_all(_Month, sql, *where.args)


def _are_few(layer: Layer, months: list[_Month], places: int) -> bool:
    """Whether fetching all that matches is quicker than passing over what does not, for the sample and the page."""
    matches, entries = sum(month.matches for month in months), sum(month.entries for month in months)
    passed = (_OVERSAMPLING + 1) * places * _ENTRIES_EACH[layer] * entries / matches
    return matches * _PASSED_PER_FETCH < passed


def _from_the_top(
    where: Conditions, layer: Layer, spans: list[Span], matches: str, months: list[_Month], places: int
) -> str:
    matching = sum(month.matches for month in months)
    starts = where.param([month.starts_on for month in months])
    layers = where.param([next(span.layer for span in spans if each.starts_on < span.end.date()) for each in months])
    shares = where.param([_OVERSAMPLING * places * month.matches // matching + 1 for month in months])
    each_month = f"unnest({starts}::date[], {layers}::text[], {shares}::bigint[]) months (starts_on, read_from, share)"
    rows = f"spend_rankings WHERE company_id = $1 AND layer = read_from AND month = starts_on AND {matches}"
    # A correction has its entry's date. So what a subject spent in one month is the least that it spent in all.
    sample = f"""
        SELECT sum(cost)::bigint AS cost, coalesce(sum(list), -1)::bigint AS list, subject_id FROM {each_month},
        LATERAL (
            SELECT subject_id, sum(cost_micros) AS cost, sum(list_micros) AS list
            FROM {rows} AND cost_bound < {_UNBOUNDED} GROUP BY cost_bound, list_bound, subject_id
            ORDER BY cost_bound DESC, list_bound DESC, subject_id DESC LIMIT share
        ) top GROUP BY subject_id"""
    # With the id, even a million that cost the same are not all read. But subtrees that tie go by their own cost first.
    last_id = f"CASE cost WHEN 0 THEN subject_id ELSE {_LOWEST_ID} END" if layer == "subtree" else "subject_id"
    # With a sample too small to fill the page, all contend.
    return f"""(
        WITH last_place (cost, list, id) AS MATERIALIZED (
            (SELECT cost, list, {last_id} FROM ({sample}) sample
                ORDER BY cost DESC, list DESC, subject_id DESC OFFSET {where.param(places - 1)} LIMIT 1)
            UNION ALL SELECT -1, -1, {_LOWEST_ID} ORDER BY 1 DESC LIMIT 1)
        SELECT {STANDING} FROM last_place, {each_month}, LATERAL (
            SELECT {STANDING} FROM {rows} AND (cost_bound, list_bound, subject_id) >= (cost, list, id) OFFSET 0
        ) contender)"""
