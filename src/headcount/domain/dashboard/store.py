from datetime import UTC, timedelta

from headcount.base.database import Reader
from headcount.base.money import percent_used, to_cents
from headcount.domain.agents.store import WITH_STATE
from headcount.domain.budgets.incident_store import OPEN_INCIDENTS
from headcount.domain.companies.store import monthly_money
from headcount.domain.dashboard.model import AgentCounts, BudgetCounts, Dashboard, MonthCosts, RunDay, TaskCounts
from headcount.domain.runs import accounts

RUN_HISTORY_DAYS = 14

_COUNTS = f"""
    SELECT staff.*, tasks.*, requests.*, {monthly_money("company", "$1", "$2")},
        (SELECT count(*) FROM {OPEN_INCIDENTS}) AS incidents,
        EXISTS (SELECT FROM account_holds) AS any_hold, (SELECT paused_at FROM instance) AS instance_paused_at
    FROM (
        SELECT count(*) FILTER (WHERE state.status = 'idle') AS idle,
            count(*) FILTER (WHERE state.status = 'running') AS running,
            count(*) FILTER (WHERE state.status = 'paused') AS paused,
            count(*) FILTER (WHERE state.status = 'error') AS error,
            count(*) FILTER (WHERE stop.reason = 'budget') AS paused_for_budget
        FROM {WITH_STATE}
    ) staff, (
        SELECT coalesce(sum(issues - done), 0)::bigint AS open, coalesce(sum(done), 0)::bigint AS done,
            (SELECT count(*) FROM issues WHERE company_id = $1 AND status = 'in_progress') AS in_progress,
            (SELECT count(*) FROM issues WHERE company_id = $1 AND status = 'blocked') AS blocked
        FROM issue_counts WHERE company_id = $1
    ) tasks, (
        SELECT count(*) AS pending, count(*) FILTER (WHERE type = 'budget_override_required') AS pending_overrides
        FROM approvals WHERE company_id = $1 AND status = 'pending'
    ) requests"""


async def summary(db: Reader) -> Dashboard:
    (count,) = await db.rows(_COUNTS, db.company_id, db.day)
    spent, budget = count["spent_monthly_micros"], count["budget_monthly_micros"]
    return Dashboard(
        company_id=db.company_id,
        agents=AgentCounts(count["idle"], count["running"], count["paused"], count["error"]),
        tasks=TaskCounts(count["open"], count["in_progress"], count["blocked"], count["done"]),
        costs=MonthCosts(to_cents(spent), spent, to_cents(budget), budget, percent_used(spent, budget)),
        pending_approvals=count["pending"],
        budgets=BudgetCounts(count["incidents"], count["paused_for_budget"], count["pending_overrides"]),
        run_activity=await _run_days(db),
        holds=await accounts.of_company(db) if count["any_hold"] else [],
        instance_paused_at=count["instance_paused_at"],
    )


async def _run_days(db: Reader) -> list[RunDay]:
    """Runs that really ran, by the UTC day on which they ended."""
    first = db.now.astimezone(UTC).date() - timedelta(days=RUN_HISTORY_DAYS - 1)
    days = {day: RunDay(day) for day in (first + timedelta(days=n) for n in range(RUN_HISTORY_DAYS))}
    sql = """
        SELECT day, status, error_code, runs FROM run_counts
        WHERE company_id = $1 AND day >= $2 AND day < $3 AND runs > 0"""
    for on, status, error_code, count in await db.rows(sql, db.company_id, first, first + timedelta(RUN_HISTORY_DAYS)):
        day = days[on]
        day.total += count
        if status == "succeeded":
            day.succeeded += count
        elif status in ("failed", "timed_out"):
            day.failed += count
            day.failed_by_error_code[error_code] = day.failed_by_error_code.get(error_code, 0) + count
        else:
            day.other += count
    return list(days.values())
