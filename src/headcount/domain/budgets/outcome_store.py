"""What the spend came to: finished issues, failed runs, and runs far above their agent's usual.

The database keeps `outcome_totals` and `run_costs` up to date, and its `judge_runs` says what is usual.
"""

from datetime import date

from headcount.base.clock import month_of
from headcount.base.database import Reader
from headcount.base.sql import Conditions
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.report_sources import filters_in, ranked_month
from headcount.domain.budgets.report_sql import (
    SUMS,
    TIMES_USUAL,
    matching,
    narrowed,
    period_of,
    sums_of_totals,
    within_period,
)

_TOTALS = "outcome_totals WHERE company_id = $1 AND starts_on = $2 AND subjects > 0"
_SUBJECTS = "coalesce(sum(subjects), 0)::bigint"


async def outcomes(db: Reader, wanted: model.CostFilter) -> model.Outcomes:
    where = _unusual_within(db, wanted)
    unusual = await db.value(f"SELECT count(*) FROM run_costs spent WHERE {where}", *where.args)
    if month := ranked_month(db, wanted):
        return model.Outcomes(await _finished_in(db, month), await _failed_in(db, month), unusual)
    return model.Outcomes(await _finished_tasks(db, wanted), await _failed_runs(db, wanted), unusual)


async def _finished_in(db: Reader, month: date) -> model.FinishedTasks:
    """The median is halfway down the ranking. Tasks with no price cost nothing, and so come after all that count."""
    median = f"""
        SELECT (percentile_cont(0.5) WITHIN GROUP (ORDER BY cost_micros))::bigint
        FROM (SELECT {_SUBJECTS} AS priced FROM {_TOTALS} AND layer = 'finished' AND is_priced) tasks, LATERAL (
            SELECT cost_micros FROM spend_rankings WHERE company_id = $1 AND layer = 'finished' AND starts_on = $2
            ORDER BY cost_micros DESC OFFSET (priced - 1) / 2 LIMIT least(priced, 2 - priced % 2)) middle"""
    sql = f"""
        SELECT {sums_of_totals()}, {_SUBJECTS} AS task_count,
            (sum(cost_micros) FILTER (WHERE is_priced) / sum(subjects) FILTER (WHERE is_priced))::bigint AS mean_micros,
            ({median}) AS median_micros
        FROM {_TOTALS} AND layer = 'finished'"""
    (finished,) = await db.load_all(model.FinishedTasks, sql, db.company_id, month)
    return finished


async def _failed_in(db: Reader, month: date) -> model.FailedRuns:
    sql = f"SELECT {sums_of_totals()}, {_SUBJECTS} AS run_count FROM {_TOTALS} AND layer = 'failed'"
    (failed,) = await db.load_all(model.FailedRuns, sql, db.company_id, month)
    return failed


def _entries(where: Conditions) -> str:
    """Going through those that match is quicker than fetching those of each issue or run, as the planner might."""
    return f"(SELECT * FROM cost_events e WHERE {where} OFFSET 0) e"


def _ranked(db: Reader, where: Conditions, wanted: model.CostFilter, layer: str) -> str:
    """SQL for a layer's rows in the months that the period touches."""
    first, last = period_of(db, wanted)
    bounds = (f"AND starts_on {sign} {where.param(month_of(at))}" for sign, at in ((">=", first), ("<=", last)) if at)
    return f"spend_rankings WHERE company_id = $1 AND layer = '{layer}' {' '.join(bounds)}"


async def _finished_tasks(db: Reader, wanted: model.CostFilter) -> model.FinishedTasks:
    where = Conditions(db.company_id)
    within_period(db, where, wanted, "completed_at")
    finished = f"SELECT id FROM issues WHERE company_id = $1 AND status = 'done' AND {where}"
    if filters_in(wanted):
        first_month = (
            "SELECT min(starts_on) FROM spend_rankings WHERE (company_id, layer, subject_id) = ($1, 'issue', id)"
        )
        since = await db.value(f"SELECT min(({first_month})) FROM ({finished}) finished", *where.args)
        where = narrowed(db, wanted, *where.args[1:])
        where.add(f"e.occurred_at >= {where.param(since)}::date")
        tasks = f"SELECT {SUMS} FROM {_entries(where)} WHERE issue_id IN ({finished}) GROUP BY issue_id"
    else:
        tasks = f"SELECT * FROM {_ranked(db, where, wanted, 'finished')} AND subject_id IN ({finished})"
    # A task with no price at all would pull the averages down as if it were free.
    priced = "FILTER (WHERE cost_micros > 0 OR unpriced_events = 0)"
    sql = f"""
        SELECT {sums_of_totals()}, count(*) AS task_count, (avg(cost_micros) {priced})::bigint AS mean_micros,
            (percentile_cont(0.5) WITHIN GROUP (ORDER BY cost_micros) {priced})::bigint AS median_micros
        FROM ({tasks}) task"""
    (total,) = await db.load_all(model.FinishedTasks, sql, *where.args)
    return total


async def _failed_runs(db: Reader, wanted: model.CostFilter) -> model.FailedRuns:
    where = matching(db, wanted)
    sql = f"""
        SELECT {SUMS}, count(DISTINCT run_id) AS run_count
        FROM {_entries(where)}
        WHERE run_id IN (SELECT subject_id FROM {_ranked(db, where, wanted, "failed")})"""
    (failed,) = await db.load_all(model.FailedRuns, sql, *where.args)
    return failed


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
