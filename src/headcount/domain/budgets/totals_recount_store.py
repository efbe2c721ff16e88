"""Counts a month of the ledger's running totals again. `c` is the company."""

from headcount.domain.budgets.report_sql import FIGURE_LIST, sums_of_totals
from headcount.domain.budgets.totals_store import (
    BY_DAY,
    ENTRIES,
    HOUR,
    KEY_LIST,
    KEYS,
    PLACE,
    SUBJECT,
    hours_of,
    rankings_of,
    scopes_where,
    totals_of,
)


def differ(one: str, other: str) -> str:
    """SQL for whether two queries give different rows."""
    return f"""EXISTS (WITH one AS ({one}), other AS ({other})
        (TABLE one EXCEPT ALL TABLE other) UNION ALL (TABLE other EXCEPT ALL TABLE one))"""


def during(column: str, month: str) -> str:
    return f"company_id = c.id AND {column} >= {month} AND {column} < {month} + interval '1 month'"


def _totals_differ(entries: str, month: str) -> str:
    # The scope of an issue that has since been deleted cannot be told from others, so those that reports name are kept.
    is_named = """scope IN (
        SELECT scope_key('team', id::text) FROM agents WHERE company_id = c.id
        UNION SELECT scope_key('goal', id::text) FROM goals WHERE company_id = c.id
        UNION SELECT scope_key('billing_code', billing_code) FROM spend_totals
            WHERE company_id = c.id AND layer = 'month' AND billing_code IS NOT NULL) IS TRUE"""
    totals = f"""
        SELECT {PLACE}, {KEY_LIST}, {sums_of_totals()} FROM (
            SELECT {PLACE}, {", ".join(KEYS[:-1])}, {FIGURE_LIST},
                CASE WHEN scopes IS NOT NULL THEN {scopes_where(is_named)} END AS scopes
            FROM spend_totals WHERE layer IN ('month', 'day', 'whole_day') AND {during("starts_on", month)}
        ) kept GROUP BY {PLACE}, {KEY_LIST}"""
    recounted = f"SELECT * FROM ({totals_of(entries, is_named)}) total WHERE layer <> 'ever'"
    ever, months = (
        f"SELECT digest, {sums_of_totals()} FROM spend_totals WHERE company_id = c.id AND layer = '{layer}' GROUP BY 1"
        for layer in ("ever", "month")
    )
    return f"{differ(totals, recounted)} OR {differ(ever, months)}"


def _rankings_differ(entries: str, month: str) -> str:
    layers = f"{BY_DAY}, 'issue_month', 'subtree_month'"
    ranked = f"spend_rankings WHERE company_id = c.id AND layer IN ({layers}) AND month = {month}"
    rankings = f"SELECT company_id, {SUBJECT}, {sums_of_totals()} FROM {ranked} GROUP BY company_id, {SUBJECT}"
    by_digest = f"""
        SELECT layer, day, digest, {sums_of_totals()} FROM {ranked} AND layer IN ({BY_DAY}) AND is_own
        GROUP BY 1, 2, 3"""
    of_digests = f"""
        SELECT unnest(ARRAY[{BY_DAY}]), starts_on, digest, {FIGURE_LIST} FROM spend_totals
        WHERE layer = 'day' AND {during("starts_on", month)}"""
    out_of_bounds = f"""EXISTS (
        SELECT FROM (SELECT DISTINCT subject_id, layer FROM {ranked}) subject, LATERAL (
            SELECT FROM spend_rankings WHERE subject_id = subject.subject_id AND layer = subject.layer
            HAVING min(cost_bound) < greatest(max(cost_bound), sum(cost_micros) FILTER (WHERE cost_micros > 0))
                OR min(list_bound) < greatest(max(list_bound), sum(list_micros) FILTER (WHERE list_micros >= 0))
        ) wrong)"""
    return f"{differ(rankings, rankings_of(entries))} OR {differ(by_digest, of_digests)} OR {out_of_bounds}"


def miscounted(month: str) -> str:
    """SQL for the ids of the companies whose totals differ from their ledger in a month."""
    entries = f"({ENTRIES} WHERE {during('occurred_at', month)})"
    hours = f"SELECT {HOUR}, {FIGURE_LIST} FROM hourly_spend WHERE {during('starts_at', month)}"
    return f"""
        SELECT c.id FROM companies c
        WHERE {_totals_differ(entries, month)} OR {_rankings_differ(entries, month)}
            OR {differ(hours, hours_of(entries))}"""
