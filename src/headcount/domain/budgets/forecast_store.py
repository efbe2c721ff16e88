"""What a forecast starts from."""

from headcount.base.database import Reader
from headcount.domain.budgets.report_sql import IS_USAGE


async def recent_usage(db: Reader, most_days: int) -> list[int]:
    """The cost of each whole 24 hours back from now, as far as the company's first use of a model."""
    entries = f"SELECT cost_micros FROM cost_events e WHERE company_id = $1 AND {IS_USAGE}"
    sql = f"""
        WITH history AS (
            SELECT least($3::int, floor(extract(epoch FROM $2::timestamptz - occurred_at) / 86400)::int) AS days
            FROM cost_events WHERE company_id = $1 AND kind = 'usage' ORDER BY occurred_at LIMIT 1)
        SELECT (
            SELECT coalesce(sum(cost_micros), 0)::bigint FROM (
                {entries} AND occurred_at > since AND occurred_at < first_hour
                UNION ALL SELECT cost_micros FROM hourly_spend
                    WHERE company_id = $1 AND is_usage AND starts_at >= first_hour AND starts_at < last_hour
                UNION ALL {entries} AND occurred_at >= last_hour AND occurred_at <= until) parts)
        FROM history, generate_series(1, days) back,
            LATERAL (SELECT $2::timestamptz - make_interval(days => back) AS since) span,
            LATERAL (SELECT since + interval '1 day' AS until,
                date_trunc('hour', since) + interval '1 hour' AS first_hour,
                date_trunc('hour', since) + interval '1 day' AS last_hour) bounds
        ORDER BY back"""
    return await db.column(sql, db.company_id, db.now, most_days)


async def allowed_this_month(db: Reader) -> int:
    sql = """
        SELECT b.allowed FROM budgets_on($2, NULL) b JOIN budget_policies p USING (id)
        WHERE b.company_id = $1 AND b.scope_type = 'company' AND b.metric = 'billed_cents'
            AND b.window_kind = 'calendar_month_utc' AND p.is_active AND p.amount > 0"""
    return int(await db.value(sql, db.company_id, db.day) or 0)
