"""Breakdowns of things that nest. They roll up by each entry's frozen scopes, as budgets do, and walk no tree."""

from typing import Any, TypeVar

from headcount.base.database import Reader
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.report_sql import FIGURES, SUMS, matching, sums_of_totals

R = TypeVar("R", bound=model.Rollup)


async def _rollup(db: Reader, shape: type[R], wanted: model.CostFilter, kind: str, own: str, named: str) -> list[R]:
    """`own` is the column that names an entry's one scope of this kind. `named` selects a `key` and a row's names."""
    where = matching(db, wanted)
    sql = f"""
        WITH alike AS MATERIALIZED (
            SELECT {own} AS own, scope_key('{kind}', {own}::text) AS own_scope, scopes, {SUMS}
            FROM cost_events e WHERE {where} GROUP BY {own}, scopes
        ), spend AS (
            SELECT scope, {sums_of_totals(only="scope IS NOT DISTINCT FROM own_scope")}, {sums_of_totals(prefix="all_")}
            FROM alike, unnest(CASE WHEN own IS NULL THEN array_append(scopes, NULL) ELSE scopes END) scope
            GROUP BY scope)
        SELECT * FROM spend LEFT JOIN ({named}) named ON key = scope WHERE key IS NOT NULL OR scope IS NULL
        ORDER BY all_cost_micros DESC, all_list_micros DESC NULLS LAST, cost_micros, scope {where.page(wanted)}"""

    def row(*, scope: object, key: object, **columns: Any) -> R:
        rolled_up = model.Total(**{figure: columns.pop(f"all_{figure}") for figure in FIGURES})
        return shape(rolled_up=rolled_up, **columns)

    return await db.load_all(row, sql, *where.args)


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


async def by_subtree(db: Reader, wanted: model.CostFilter) -> list[model.SubtreeSpend]:
    named = """
        SELECT scope_key('issue', i.id::text) AS key, i.id AS issue_id, i.identifier AS issue_identifier,
            i.title AS issue_title, a.name AS requester_name
        FROM issues i LEFT JOIN agents a ON a.id = i.requester_agent_id WHERE i.company_id = $1"""
    return await _rollup(db, model.SubtreeSpend, wanted, "issue", "issue_id", named)


async def by_billing_code(db: Reader, wanted: model.CostFilter) -> list[model.BillingCodeSpend]:
    named = """
        SELECT scope_key('billing_code', code) AS key, code AS billing_code FROM (
            SELECT own FROM alike
            UNION SELECT billing_code FROM issues WHERE company_id = $1 AND billing_code IS NOT NULL
            UNION SELECT scope_id FROM budget_policies WHERE company_id = $1 AND scope_type = 'billing_code'
        ) known (code)"""
    return await _rollup(db, model.BillingCodeSpend, wanted, "billing_code", "billing_code", named)
