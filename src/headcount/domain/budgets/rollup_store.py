"""Breakdowns of things that nest. They roll up by each entry's frozen scopes, as budgets do, and walk no tree."""

from datetime import date
from functools import partial
from typing import Any, TypeVar

from headcount.base.database import Reader
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.report_sources import ranked_month, totals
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


def _row(shape: type[R], *, scope: object, key: object = None, **columns: Any) -> R:
    rolled_up = model.Total(**{figure: columns.pop(f"all_{figure}") for figure in FIGURES})
    return shape(rolled_up=rolled_up, **columns)


async def _rollup(db: Reader, shape: type[R], wanted: model.CostFilter, kind: str, own: str, named: str) -> list[R]:
    """`own` is the column that names an entry's one scope of this kind. `named` selects a `key` and a row's names."""
    where = narrowed(db, wanted)
    sql = f"""
        WITH alike AS MATERIALIZED (
            SELECT {own} AS own, scope_key('{kind}', {own}::text) AS own_scope, scopes, {sums_of_totals()}
            FROM {totals(where, wanted, period_of(db, wanted), (own, "scopes"))} GROUP BY {own}, scopes
        ), spend AS (
            SELECT scope, {sums_of_totals(only="scope IS NOT DISTINCT FROM own_scope")}, {sums_of_totals(prefix="all_")}
            FROM alike, unnest(CASE WHEN own IS NULL THEN array_append(scopes, NULL) ELSE scopes END) scope
            GROUP BY scope)
        SELECT * FROM spend LEFT JOIN ({named}) named ON key = scope WHERE key IS NOT NULL OR scope IS NULL
        ORDER BY {_HIGHEST_FIRST} {where.page(wanted)}"""
    return await db.load_all(partial(_row, shape), sql, *where.args)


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
    if month := ranked_month(db, wanted):
        return await _ranked_subtrees(db, wanted, month)
    named = """
        SELECT scope_key('issue', i.id::text) AS key, i.id AS issue_id, i.identifier AS issue_identifier,
            i.title AS issue_title, a.name AS requester_name
        FROM issues i LEFT JOIN agents a ON a.id = i.requester_agent_id WHERE i.company_id = $1"""
    return await _rollup(db, model.SubtreeSpend, wanted, "issue", "issue_id", named)


async def _ranked_subtrees(db: Reader, wanted: model.CostFilter, month: date) -> list[model.SubtreeSpend]:
    own = (
        f"SELECT {', '.join(FIGURES)} FROM spend_rankings WHERE company_id = $1 AND layer = 'issue' AND starts_on = $2"
    )
    sql = f"""
        SELECT scope_key('issue', i.id::text) AS scope, i.id AS issue_id, i.identifier AS issue_identifier,
            i.title AS issue_title, (SELECT name FROM agents WHERE id = i.requester_agent_id) AS requester_name, own.*,
            {", ".join(f"tree.{figure} AS all_{figure}" for figure in FIGURES)}
        FROM spend_rankings tree LEFT JOIN LATERAL (SELECT * FROM issues WHERE id = tree.subject_id OFFSET 0) i ON true,
        LATERAL (
            SELECT {sums_of_totals()} FROM ({own} AND subject_id = tree.subject_id
                UNION ALL {own} AND subject_id IS NULL AND tree.subject_id IS NULL) found
        ) own
        WHERE tree.company_id = $1 AND tree.layer = 'subtree' AND tree.starts_on = $2
            AND (i.id IS NOT NULL OR tree.subject_id IS NULL)
        ORDER BY {_HIGHEST_FIRST} LIMIT $3 OFFSET $4"""
    return await db.load_all(partial(_row, model.SubtreeSpend), sql, db.company_id, month, wanted.limit, wanted.offset)


async def by_billing_code(db: Reader, wanted: model.CostFilter) -> list[model.BillingCodeSpend]:
    named = f"""
        SELECT scope_key('billing_code', code) AS key, code AS billing_code FROM (
            SELECT own FROM alike
            UNION ({_CODES_OF_ISSUES})
            UNION SELECT scope_id FROM budget_policies WHERE company_id = $1 AND scope_type = 'billing_code'
        ) known (code)"""
    return await _rollup(db, model.BillingCodeSpend, wanted, "billing_code", "billing_code", named)
