"""Counts outcomes and runs' costs again, without the triggers that keep them. `c` is the company."""

from headcount.domain.budgets.report_sql import FIGURE_LIST, sums_of_totals
from headcount.domain.budgets.totals_recount_store import differ, during

# Each takes a look at 30 others.
RECENT_RUNS = 2000

_KEY = "layer, day, has_bill, has_list_price, is_priced"


def _outcomes_differ(month: str) -> str:
    """Finished issues are counted from the rankings, which are themselves counted again from the ledger."""
    ranked = f"spend_rankings s WHERE s.company_id = c.id AND month = {month}"
    failed = f"""
        SELECT recount.* FROM (SELECT DISTINCT subject_id FROM {ranked} AND layer = 'run') run, LATERAL (
            SELECT * FROM failed_spend_recount WHERE run_id = subject_id OFFSET 0) recount
        WHERE subject_id IN (SELECT id FROM runs WHERE company_id = c.id AND status IN ('failed', 'timed_out'))
            AND {during("day", month)}"""
    is_counted = f"layer IN ('finished', 'failed') AND {during('counts_at', month)}"
    kept = f"SELECT * FROM outcomes WHERE {is_counted}"
    totals = f"""
        SELECT {_KEY}, subjects, {FIGURE_LIST} FROM outcome_totals
        WHERE {during("day", month)} AND subjects <> 0"""
    added = f"""
        SELECT {_KEY}, count(*), {sums_of_totals()} FROM ({kept}) kept, LATERAL (
            SELECT counts_at::date, billed_micros IS NOT NULL, list_micros IS NOT NULL,
                cost_micros > 0 OR unpriced_events = 0
        ) known (day, has_bill, has_list_price, is_priced) GROUP BY {_KEY}"""
    return f"""
        {differ(f"SELECT * FROM failed_spend WHERE {during('day', month)}", failed)}
        OR {differ(kept, f"SELECT * FROM outcomes_recount WHERE {is_counted}")} OR {differ(totals, added)}
        OR EXISTS (SELECT FROM {ranked} AND layer = 'issue' AND finished_at IS DISTINCT FROM (
            SELECT completed_at FROM issues WHERE id = s.subject_id AND status = 'done'))"""


def _spent(run: str) -> str:
    return f"""
        SELECT coalesce(sum(CASE billing_type WHEN 'subscription_included' THEN list_micros ELSE cost_micros END), 0)
            ::bigint AS micros, min(occurred_at) AS first_at, max(occurred_at) AS last_at
        FROM cost_events WHERE run_id = {run}.id HAVING count(*) > 0"""


_RUN_COSTS_DIFFER = f"""EXISTS (
    SELECT FROM (SELECT * FROM runs WHERE company_id = c.id ORDER BY seq DESC LIMIT {RECENT_RUNS}) r
    LEFT JOIN LATERAL (SELECT * FROM run_costs WHERE agent_id = r.agent_id AND run_seq = r.seq OFFSET 0) kept ON true
    LEFT JOIN LATERAL ({_spent("r")}) ledger ON true
    WHERE (kept.micros, kept.first_at, kept.last_at) IS DISTINCT FROM (ledger.micros, ledger.first_at, ledger.last_at)
        OR kept.run_id <> r.id OR kept.usual_micros IS DISTINCT FROM (
            SELECT (percentile_cont(0.5) WITHIN GROUP (ORDER BY spent.micros))::bigint FROM (
                SELECT id, finished_at FROM runs WHERE agent_id = r.agent_id AND seq < r.seq AND started_at IS NOT NULL
                ORDER BY seq DESC LIMIT 30
            ) earlier, LATERAL ({_spent("earlier")}) spent
            WHERE r.started_at IS NOT NULL AND ledger.micros IS NOT NULL
                AND earlier.finished_at IS NOT NULL AND spent.micros > 0 HAVING count(*) >= 5))"""


def miscounted(month: str) -> str:
    """SQL for the ids of the companies where a month's outcomes, or the costs of the last runs, are wrong."""
    return f"SELECT c.id FROM companies c WHERE {_outcomes_differ(month)} OR {_RUN_COSTS_DIFFER}"
