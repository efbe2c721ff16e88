"""What the spend came to: finished issues, failed runs, and runs far above their agent's usual."""

from headcount.base.database import Reader
from headcount.base.sql import Conditions
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.report_sources import filters_in
from headcount.domain.budgets.report_sql import HAS_FAILED, SUMS, matching, narrowed, sums_of_totals, within_period

# An agent's usual is the median of those of its earlier runs that ended and cost something, if there are enough.
EARLIER_RUNS = 30
FEWEST_SAMPLES = 5
# An unusual run passes both.
TIMES_USUAL = 3
MICROS_ABOVE_USUAL = 500_000


async def outcomes(db: Reader, wanted: model.CostFilter) -> model.Outcomes:
    where = matching(db, wanted)
    unusual = await db.value(f"SELECT count(*) FROM ({_unusual_within(where)}) unusual", *where.args)
    return model.Outcomes(await _finished_tasks(db, wanted), await _failed_runs(db, wanted), unusual)


async def _finished_tasks(db: Reader, wanted: model.CostFilter) -> model.FinishedTasks:
    where = narrowed(db, wanted)
    within_period(db, where, wanted, "i.completed_at")
    # A task with no price at all would pull the averages down as if it were free.
    priced = "FILTER (WHERE cost_micros > 0 OR unpriced_events = 0)"
    sums, spend = SUMS, "cost_events e ON e.issue_id = i.id"
    if not filters_in(wanted):
        months = "SELECT * FROM spend_rankings WHERE company_id = $1 AND layer = 'issue' AND subject_id = i.id"
        sums, spend = sums_of_totals(), f"LATERAL ({months} OFFSET 0) e ON true"
    sql = f"""
        SELECT {sums_of_totals()}, count(*) AS task_count, (avg(cost_micros) {priced})::bigint AS mean_micros,
            (percentile_cont(0.5) WITHIN GROUP (ORDER BY cost_micros) {priced})::bigint AS median_micros
        FROM (
            SELECT {sums} FROM issues i JOIN {spend}
            WHERE i.company_id = $1 AND i.status = 'done' AND {where} GROUP BY i.id
        ) task"""
    (finished,) = await db.load_all(model.FinishedTasks, sql, *where.args)
    return finished


async def _failed_runs(db: Reader, wanted: model.CostFilter) -> model.FailedRuns:
    where = matching(db, wanted)
    sql = f"SELECT {SUMS}, count(DISTINCT run_id) AS run_count FROM cost_events e WHERE {where} AND {HAS_FAILED}"
    (failed,) = await db.load_all(model.FailedRuns, sql, *where.args)
    return failed


def _run_micros(run_id: str) -> str:
    return f"""
        SELECT sum(CASE billing_type WHEN 'subscription_included' THEN list_micros ELSE cost_micros END)::bigint
            AS micros
        FROM cost_events WHERE run_id = {run_id}"""


def _unusual_among(run_ids: str) -> str:
    """Only a run that costs enough is judged. A sample is added up once, however many runs it is a sample for."""
    return f"""
        WITH judged AS MATERIALIZED (
            SELECT r.*, coalesce(lag(seq) OVER (PARTITION BY agent_id ORDER BY seq), 0) AS seq_before
            FROM (SELECT DISTINCT * FROM ({run_ids}) given) given (run_id), LATERAL (
                SELECT id, agent_id, seq FROM runs WHERE id = given.run_id AND started_at IS NOT NULL
                    AND ({_run_micros("given.run_id")}) > {MICROS_ABOVE_USUAL} OFFSET 0) r
        ), sampled AS MATERIALIZED (
            SELECT r.id, micros, array_agg(micros) FILTER (WHERE micros > 0 AND r.finished_at IS NOT NULL) OVER (
                PARTITION BY judged.agent_id ORDER BY r.seq ROWS BETWEEN {EARLIER_RUNS} PRECEDING AND 1 PRECEDING
            ) AS samples
            FROM judged, LATERAL (
                SELECT id, seq, finished_at FROM runs
                WHERE agent_id = judged.agent_id AND seq > seq_before AND seq <= judged.seq AND started_at IS NOT NULL
                ORDER BY seq DESC LIMIT {EARLIER_RUNS + 1}
            ) r, LATERAL ({_run_micros("r.id")}) spent)
        SELECT r.id AS run_id, r.status AS run_status, r.agent_id, a.name AS agent_name, r.started_at,
            i.identifier AS issue_identifier, micros AS run_micros, usual_micros,
            round(micros::numeric / usual_micros, 1)::float8 AS times_usual
        FROM sampled JOIN judged USING (id) JOIN runs r USING (id) JOIN agents a ON a.id = r.agent_id
        LEFT JOIN issues i ON i.id = r.issue_id, LATERAL (
            SELECT (percentile_cont(0.5) WITHIN GROUP (ORDER BY sample))::bigint AS usual_micros
            FROM unnest(samples) sample) median
        WHERE cardinality(samples) >= {FEWEST_SAMPLES}
            AND micros >= greatest({TIMES_USUAL} * usual_micros, usual_micros + {MICROS_ABOVE_USUAL})"""


def _unusual_within(where: Conditions) -> str:
    return _unusual_among(f"SELECT run_id FROM cost_events e WHERE {where}")


async def unusual_runs(db: Reader, wanted: model.CostFilter) -> list[model.UnusualRun]:
    where = matching(db, wanted)
    sql = f"{_unusual_within(where)} ORDER BY micros - usual_micros DESC, r.seq {where.page(wanted)}"
    return await db.load_all(model.UnusualRun, sql, *where.args)


async def flagged(db: Reader, rows: list[model.RunSpend]) -> list[model.RunSpend]:
    found = await db.rows(_unusual_among("SELECT unnest($1::uuid[])"), [row.run_id for row in rows])
    times_usual = {run["run_id"]: run["times_usual"] for run in found}
    for row in rows:
        row.times_usual = times_usual.get(row.run_id)
    return rows
