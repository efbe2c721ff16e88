"""Reports drawn from the ledger."""

from typing import TypeVar
from uuid import UUID

from headcount.base.clock import month_bounds
from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.base.sql import Conditions
from headcount.base.trees import Tree
from headcount.domain.agents.store import WITH_STATE
from headcount.domain.budgets import model
from headcount.domain.budgets.ledger_store import AMOUNTS, ENTRIES
from headcount.domain.companies.store import monthly_budget

S = TypeVar("S", bound=model.Spend)

_SUMS = ", ".join(f"coalesce(sum({amount}), 0)::bigint AS {amount}" for amount in AMOUNTS)
_SIMULATED = "coalesce(sum(cost_micros) FILTER (WHERE cost_status = 'simulated'), 0)::bigint AS simulated_micros"

# Unless a correction has priced it since.
_IS_UNPRICED = """cost_status = 'unpriced' AND NOT EXISTS (
    SELECT FROM cost_events WHERE corrects_id = e.id AND coalesce(billed_micros, list_micros) IS NOT NULL)"""


def _matching(db: Reader, wanted: model.CostFilter, *args: object) -> Conditions:
    where = Conditions(db.company_id, *args)
    where.add("e.company_id = $1")
    for column, value in wanted.given(without=("from_", "to", "limit", "offset")).items():
        where.given(f"e.{column} = {{0}}", value)
    if wanted.from_ or wanted.to:
        where.given("occurred_at >= {0}", wanted.from_)
        where.given("occurred_at <= {0}", wanted.to)
    else:
        start, end = month_bounds(db.month)
        where.add(f"occurred_at >= {where.param(start)} AND occurred_at < {where.param(end)}")
    return where


async def search(db: Reader, wanted: model.CostFilter) -> list[model.CostEvent]:
    where = _matching(db, wanted)
    sql = f"{ENTRIES} WHERE {where} ORDER BY occurred_at DESC, seq DESC {where.page(wanted)}"
    return await db.load_all(model.CostEvent, sql, *where.args)


async def summary(db: Reader, wanted: model.CostFilter) -> model.CostSummary:
    where = _matching(db, wanted)
    sql = f"""
        SELECT $1::uuid AS company_id, coalesce(sum(cost_micros), 0)::bigint AS spend_micros, {_SIMULATED},
            count(*) FILTER (WHERE {_IS_UNPRICED}) AS unpriced_events,
            {monthly_budget("company", "$1")} AS budget_micros
        FROM cost_events e WHERE {where}"""
    (total,) = await db.load_all(model.CostSummary, sql, *where.args)
    return total


async def _breakdown(
    db: Reader, shape: type[S], where: Conditions, page: Page, keys: str, names: str = "", joins: str = ""
) -> list[S]:
    sql = f"""
        SELECT spend.* {names}
        FROM (SELECT {keys}, {_SUMS} FROM cost_events e WHERE {where} GROUP BY {keys}) spend {joins}
        ORDER BY cost_micros DESC, spend {where.page(page)}"""
    return await db.load_all(shape, sql, *where.args)


async def by_agent(db: Reader, wanted: model.CostFilter) -> list[model.AgentSpend]:
    names = ", a.name AS agent_name, state.status AS agent_status"
    joins = f"JOIN ({WITH_STATE}) ON a.id = spend.agent_id"
    return await _breakdown(db, model.AgentSpend, _matching(db, wanted, db.day), wanted, "agent_id", names, joins)


async def by_agent_and_model(db: Reader, wanted: model.CostFilter) -> list[model.AgentModelSpend]:
    keys, names, joins = "agent_id, provider, model", ", a.name AS agent_name", "JOIN agents a ON a.id = agent_id"
    return await _breakdown(db, model.AgentModelSpend, _matching(db, wanted), wanted, keys, names, joins)


async def by_project(db: Reader, wanted: model.CostFilter) -> list[model.ProjectSpend]:
    names, joins = ", p.name AS project_name", "LEFT JOIN projects p ON p.id = project_id"
    return await _breakdown(db, model.ProjectSpend, _matching(db, wanted), wanted, "project_id", names, joins)


async def by_goal(db: Reader, wanted: model.CostFilter) -> list[model.GoalSpend]:
    names, joins = ", g.title AS goal_title", "LEFT JOIN goals g ON g.id = goal_id"
    return await _breakdown(db, model.GoalSpend, _matching(db, wanted), wanted, "goal_id", names, joins)


async def by_issue(db: Reader, wanted: model.CostFilter) -> list[model.TaskSpend]:
    names, joins = ", i.identifier AS issue_identifier, i.title AS issue_title", "LEFT JOIN issues i ON i.id = issue_id"
    return await _breakdown(db, model.TaskSpend, _matching(db, wanted), wanted, "issue_id", names, joins)


async def by_run(db: Reader, wanted: model.CostFilter) -> list[model.RunSpend]:
    names = ", a.name AS agent_name, i.identifier AS issue_identifier, r.started_at"
    joins = """LEFT JOIN runs r ON r.id = run_id
        LEFT JOIN agents a ON a.id = r.agent_id LEFT JOIN issues i ON i.id = r.issue_id"""
    return await _breakdown(db, model.RunSpend, _matching(db, wanted), wanted, "run_id", names, joins)


async def by_day(db: Reader, wanted: model.CostFilter) -> list[model.DaySpend]:
    where = _matching(db, wanted)
    sql = f"""
        SELECT occurred_at::date AS day, {_SUMS} FROM cost_events e WHERE {where}
        GROUP BY 1 ORDER BY 1 {where.page(wanted)}"""
    return await db.load_all(model.DaySpend, sql, *where.args)


async def by_provider(db: Reader, wanted: model.CostFilter) -> list[model.ProviderSpend]:
    keys = "provider, biller, billing_type, model"
    return await _breakdown(db, model.ProviderSpend, _matching(db, wanted), wanted, keys)


async def by_window(db: Reader, page: Page) -> list[model.WindowSpend]:
    sql = f"""
        SELECT provider, label AS "window", window_hours, {_SUMS}
        FROM (VALUES ('5h', 5), ('24h', 24), ('7d', 168)) span (label, window_hours)
        JOIN cost_events ON company_id = $1 AND occurred_at > $2::timestamptz - make_interval(hours => window_hours)
        GROUP BY provider, label, window_hours ORDER BY window_hours, provider LIMIT $3 OFFSET $4"""
    return await db.load_all(model.WindowSpend, sql, db.company_id, db.now, page.limit, page.offset)


async def for_issue(db: Reader, tree: Tree, issue_id: UUID, include_descendants: bool) -> model.IssueSpend:
    sql = f"""
        WITH counted AS (SELECT array_agg(id) AS ids FROM ({tree.downward("$1::uuid")}) below WHERE $2 OR depth = 1)
        SELECT $1::uuid AS issue_id, $2 AS include_descendants, cardinality(ids) AS issue_count, spend.*, work.*
        FROM counted,
        LATERAL (
            SELECT {_SUMS}, {_SIMULATED},
                coalesce(sum(cost_micros) FILTER (WHERE issue_id = $1), 0)::bigint AS own_cost_micros
            FROM cost_events WHERE issue_id = ANY(ids)
        ) spend,
        LATERAL (
            SELECT count(*) AS run_count,
                coalesce(extract(epoch FROM sum(coalesce(finished_at, $3) - started_at)) * 1000, 0)::bigint
                    AS runtime_ms
            FROM runs WHERE issue_id = ANY(ids) AND started_at IS NOT NULL
        ) work"""
    (total,) = await db.load_all(model.IssueSpend, sql, issue_id, include_descendants, db.now)
    return total
