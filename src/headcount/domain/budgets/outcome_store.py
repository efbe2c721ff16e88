"""What the spend came to: finished issues, failed runs, and runs far above their agent's usual.

The database keeps `outcomes`, `outcome_totals` and `run_costs` up to date, and its `judge_runs` says what is usual.
"""

from datetime import UTC, datetime, time

from msgspec.structs import replace

from headcount.base.clock import month_bounds, month_of
from headcount.base.database import Reader
from headcount.base.sql import Conditions
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.report_sources import (
    between,
    entries,
    failed,
    filters_in,
    is_by_digest,
    part_days,
    totals,
    whole_days,
)
from headcount.domain.budgets.report_sql import (
    FIGURE_LIST,
    TIMES_USUAL,
    Period,
    matching,
    narrowed,
    period_of,
    sums_of_totals,
    within,
)

_SUMS = sums_of_totals()
# A task with no price at all would pull the averages down as if it were free.
_IS_PRICED = "(cost_micros > 0 OR unpriced_events = 0)"
_MEDIAN = f"(percentile_cont(0.5) WITHIN GROUP (ORDER BY cost_micros) FILTER (WHERE {_IS_PRICED}))::bigint"


async def outcomes(db: Reader, wanted: model.CostFilter) -> model.Outcomes:
    where = _unusual_within(db, wanted)
    unusual = await db.value(f"SELECT count(*) FROM run_costs spent WHERE {where}", *where.args)
    finished = _matching_finished if filters_in(wanted) else _all_finished
    return model.Outcomes(await finished(db, wanted), await _failed_runs(db, wanted), unusual)


def _finished(where: Conditions, period: Period) -> str:
    return f"outcomes WHERE company_id = $1 AND layer = 'finished' AND {within(where, 'counts_at', period)}"


def _days(where: Conditions, layer: str, period: Period) -> str:
    days = between(where, "day", *whole_days(period))
    return f"outcome_totals WHERE company_id = $1 AND layer = '{layer}' AND {days} AND subjects > 0"


def _median_of_all(where: Conditions, period: Period, priced: str) -> str:
    """A query. An index has each month's costs in order, and those with no price come after all that count."""
    start, end = whole_days(period)
    if part_days(period) or (start, end) != month_bounds(month_of(start)):
        return f"SELECT {_MEDIAN} FROM {_finished(where, period)}"
    return f"""
        SELECT (percentile_cont(0.5) WITHIN GROUP (ORDER BY cost_micros))::bigint FROM (
            SELECT cost_micros FROM outcomes WHERE company_id = $1 AND layer = 'finished'
                AND date_trunc('month', counts_at AT TIME ZONE 'UTC') = {where.param(start.date())}::date
            ORDER BY cost_micros DESC OFFSET greatest({priced} - 1, 0) / 2
            LIMIT least({priced}, 2 - {priced} % 2)) middle"""


async def _all_finished(db: Reader, wanted: model.CostFilter) -> model.FinishedTasks:
    where, period = Conditions(db.company_id), period_of(db, wanted)
    parts = [f"SELECT subjects, is_priced, {FIGURE_LIST} FROM {_days(where, 'finished', period)}"]
    parts += [f"SELECT 1, {_IS_PRICED}, {FIGURE_LIST} FROM {_finished(where, ends)}" for ends in part_days(period)]
    priced = "(SELECT coalesce(sum(subjects), 0)::bigint FROM tasks WHERE is_priced)"
    sql = f"""
        WITH tasks AS ({" UNION ALL ".join(parts)})
        SELECT {_SUMS}, coalesce(sum(subjects), 0)::bigint AS task_count,
            (sum(cost_micros) FILTER (WHERE is_priced) / sum(subjects) FILTER (WHERE is_priced))::bigint AS mean_micros,
            ({_median_of_all(where, period, priced)}) AS median_micros
        FROM tasks"""
    (total,) = await db.load_all(model.FinishedTasks, sql, *where.args)
    return total


async def _matching_finished(db: Reader, wanted: model.CostFilter) -> model.FinishedTasks:
    where, period = narrowed(db, wanted), period_of(db, wanted)
    if is_by_digest(wanted):
        digests = f"SELECT digest FROM spend_totals e WHERE {where} AND layer = 'ever'"
        spent = f"""SELECT subject_id AS issue_id, {FIGURE_LIST} FROM spend_rankings
            WHERE digest = ANY(array({digests})) AND {within(where, "finished_at", period)}"""
    else:
        days = Conditions(db.company_id)
        first_day = await db.value(f"SELECT min(first_day) FROM {_finished(days, period)}", *days.args)
        source = totals(where, wanted, (datetime.combine(first_day or db.day, time.min, UTC), None), ["issue_id"])
        # Going through those that match is quicker than fetching those of each issue, as the planner might.
        spent = f"""SELECT * FROM (SELECT * FROM {source} OFFSET 0) e
            WHERE issue_id IN (SELECT subject_id FROM {_finished(where, period)})"""
    # Each of the sums costs far more for each group than for each row, so only two are taken for each issue.
    sql = f"""
        WITH spent AS ({spent})
        SELECT * FROM (SELECT {_SUMS} FROM spent) total, (
            SELECT count(*) AS task_count, (avg(cost_micros) FILTER (WHERE {_IS_PRICED}))::bigint AS mean_micros,
                {_MEDIAN} AS median_micros
            FROM (
                SELECT sum(cost_micros)::bigint AS cost_micros,
                    coalesce(sum(unpriced_events), 0) AS unpriced_events
                FROM spent GROUP BY issue_id) task
        ) tasks"""
    (total,) = await db.load_all(model.FinishedTasks, sql, *where.args)
    return total


async def _failed_runs(db: Reader, wanted: model.CostFilter) -> model.FailedRuns:
    of_failed, period = replace(wanted, failed_runs=True), period_of(db, wanted)
    where = narrowed(db, wanted)
    if filters_in(of_failed) == {"failed_runs"}:
        parts = [entries(where, of_failed, ends, ["run_id"]) for ends in part_days(period)]
        spent = " UNION ALL ".join([f"{failed(where, period, ['run_id'])} AND spans_days", *parts])
        rows = f"""SELECT 0 AS subjects, * FROM ({spent}) e
            UNION ALL SELECT subjects, NULL, {FIGURE_LIST} FROM {_days(where, "failed", period)}"""
    else:
        rows = f"SELECT 0 AS subjects, * FROM {totals(where, of_failed, period, ['run_id'])}"
    sql = f"SELECT {_SUMS}, count(DISTINCT run_id) + coalesce(sum(subjects), 0)::bigint AS run_count FROM ({rows}) runs"
    (total,) = await db.load_all(model.FailedRuns, sql, *where.args)
    return total


def _unusual_within(db: Reader, wanted: model.CostFilter) -> Conditions:
    """Keeps the unusual runs `spent` that have an entry which matches."""
    entries = matching(db, wanted)
    first, last = period_of(db, wanted)
    where = Conditions(*entries.args)
    where.add("spent.company_id = $1 AND is_unusual")
    where.given("last_at >= {0}", first)
    where.given("first_at <= {0}", last)
    has_entry = (
        f"(SELECT true FROM (SELECT * FROM cost_events WHERE run_id = spent.run_id OFFSET 0) e WHERE {entries} LIMIT 1)"
    )
    if filters_in(wanted):
        where.add(has_entry)
    else:
        # Only a run that began before the period and went on after it can have no entry within.
        since, until = (f"{where.param(moment)}::timestamptz" for moment in (first, last))
        where.add(f"((first_at < {since} AND last_at > {until}) IS NOT TRUE OR {has_entry})")
    return where


async def unusual_runs(db: Reader, wanted: model.CostFilter) -> list[model.UnusualRun]:
    where, order = _unusual_within(db, wanted), "micros - usual_micros DESC, run_seq"
    sql = f"""
        SELECT run_id, r.status AS run_status, agent_id, a.name AS agent_name, r.started_at,
            (SELECT identifier FROM issues WHERE id = r.issue_id) AS issue_identifier, micros AS run_micros,
            usual_micros, {TIMES_USUAL} AS times_usual
        FROM (SELECT * FROM run_costs spent WHERE {where} ORDER BY {order} {where.page(wanted)}) spent
        JOIN agents a ON a.id = agent_id AND a.company_id = $1,
        LATERAL (SELECT status, started_at, issue_id FROM runs WHERE id = run_id OFFSET 0) r ORDER BY {order}"""
    return await db.load_all(model.UnusualRun, sql, *where.args)
