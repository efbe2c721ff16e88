"""Breakdowns of things that nest. They roll up by each entry's frozen scopes, as budgets do, and walk no tree."""

from functools import partial
from typing import Any, TypeVar

from headcount.base.database import Reader
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.report_sources import totals
from headcount.domain.budgets.report_sql import FIGURES, narrowed, period_of, sums_of_totals

R = TypeVar("R", bound=model.Rollup)

_HIGHEST_FIRST = "all_cost_micros DESC, all_list_micros DESC NULLS LAST, cost_micros, scope"

# One step through the index for each code, however many issues have it.
_CODES_OF_ISSUES = """
    WITH RECURSIVE used (code) AS (
        SELECT min(billing_code) FROM issues WHERE company_id = $1
        UNION ALL SELECT (SELECT min(billing_code) FROM issues WHERE company_id = $1 AND billing_code > code)
        FROM used WHERE code IS NOT NULL
    ) TABLE used"""


def rolled_up(shape: type[R], *, scope: object = None, key: object = None, **columns: Any) -> R:
    """From a row that has each figure a second time, after `all_`."""
    total = model.Total(**{figure: columns.pop(f"all_{figure}") for figure in FIGURES})
    return shape(rolled_up=total, **columns)


async def _rollup(db: Reader, shape: type[R], wanted: model.CostFilter, kind: str, own: str, named: str) -> list[R]:
    """`own` is the column that names an entry's one scope of this kind. `named` selects a `key` and a row's names."""
    where = narrowed(db, wanted)
    sql = f"""
        WITH alike AS MATERIALIZED (
            SELECT {own} AS own, scope_key('{kind}', {own}::text) AS own_scope, scopes, {sums_of_totals()}
            FROM {totals(where, wanted, period_of(db, wanted), (own, "scopes"))} GROUP BY {own}, scopes
        ), named AS ({named}), spend AS (
            SELECT scope, {sums_of_totals(only="scope IS NOT DISTINCT FROM own_scope")}, {sums_of_totals(prefix="all_")}
            FROM alike, unnest(CASE WHEN own IS NULL THEN array_append(scopes, NULL) ELSE scopes END) scope
            WHERE scope IS NULL OR scope IN (SELECT key FROM named) GROUP BY scope)
        SELECT * FROM spend LEFT JOIN named ON key = scope ORDER BY {_HIGHEST_FIRST} {where.page(wanted)}"""
    return await db.load_all(partial(rolled_up, shape), sql, *where.args)


async def by_team(db: Reader, wanted: model.CostFilter) -> list[model.TeamSpend]:
    named = """
        SELECT scope_key('team', id::text) AS key, id AS agent_id, name AS agent_name
        FROM agents WHERE company_id = $1"""
    return await _rollup(db, model.TeamSpend, wanted, "team", "agent_id", named)


async def by_goal(db: Reader, wanted: model.CostFilter) -> list[model.GoalSpend]:
    named = """
        SELECT scope_key('goal', id::text) AS key, id AS goal_id, title AS goal_title
        FROM goals WHERE company_id = $1"""
    return await _rollup(db, model.GoalSpend, wanted, "goal", "goal_id", named)


async def by_billing_code(db: Reader, wanted: model.CostFilter) -> list[model.BillingCodeSpend]:
    named = f"""
        SELECT scope_key('billing_code', code) AS key, code AS billing_code FROM (
            SELECT own FROM alike
            UNION ({_CODES_OF_ISSUES})
            UNION SELECT scope_id FROM budget_policies WHERE company_id = $1 AND scope_type = 'billing_code'
        ) known (code)"""
    return await _rollup(db, model.BillingCodeSpend, wanted, "billing_code", "billing_code", named)
