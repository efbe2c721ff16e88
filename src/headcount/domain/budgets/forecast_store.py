"""What a forecast starts from."""

from headcount.base.database import Reader

# A cost that is not for tokens is paid once, and says nothing about tomorrow.
_IS_USAGE = """(e.kind = 'usage'
    OR e.kind = 'correction' AND EXISTS (SELECT FROM cost_events WHERE id = e.corrects_id AND kind = 'usage'))"""


async def recent_usage(db: Reader, most_days: int) -> list[int]:
    """The cost of each whole 24 hours back from now, as far as the company's first use of a model."""
    sql = f"""
        WITH history AS (
            SELECT least($3::int, floor(extract(epoch FROM $2::timestamptz - occurred_at) / 86400)::int) AS days
            FROM cost_events WHERE company_id = $1 AND kind = 'usage' ORDER BY occurred_at LIMIT 1)
        SELECT (
            SELECT coalesce(sum(cost_micros), 0)::bigint FROM cost_events e
            WHERE company_id = $1 AND {_IS_USAGE} AND occurred_at > $2::timestamptz - make_interval(days => back)
                AND occurred_at <= $2::timestamptz - make_interval(days => back - 1))
        FROM history, generate_series(1, days) back"""
    return await db.column(sql, db.company_id, db.now, most_days)


async def allowed_this_month(db: Reader) -> int:
    sql = """
        SELECT b.allowed FROM budgets_on($2, NULL) b JOIN budget_policies p USING (id)
        WHERE b.company_id = $1 AND b.scope_type = 'company' AND b.metric = 'billed_cents'
            AND b.window_kind = 'calendar_month_utc' AND p.is_active AND p.amount > 0"""
    return int(await db.value(sql, db.company_id, db.day) or 0)
