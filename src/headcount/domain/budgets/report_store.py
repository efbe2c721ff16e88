"""The ledger's entries, their total, and the breakdowns in which each entry is in exactly one row."""

from datetime import timedelta
from typing import TypeVar
from uuid import UUID

from headcount.base.database import Reader
from headcount.base.trees import Tree
from headcount.domain.agents.store import WITH_STATE
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.ledger_store import ENTRIES
from headcount.domain.budgets.model import CostEvent
from headcount.domain.budgets.report_sources import totals
from headcount.domain.budgets.report_sql import (
    SUMS,
    TICK,
    matching,
    narrowed,
    period_of,
    sums_of_totals,
)
from headcount.domain.companies.store import monthly_budget

T = TypeVar("T", bound=model.Total)

_HIGHEST_FIRST = "cost_micros DESC, list_micros DESC NULLS LAST"
_SUMS = sums_of_totals()
_WINDOW_HOURS = {"5h": 5, "24h": 24, "7d": 168}


async def search(db: Reader, wanted: model.CostFilter) -> list[CostEvent]:
    where = matching(db, wanted)
    sql = f"{ENTRIES} WHERE {where} ORDER BY occurred_at DESC, seq DESC {where.page(wanted)}"
    return await db.load_all(CostEvent, sql, *where.args)


async def summary(db: Reader, wanted: model.CostFilter) -> model.CostSummary:
    where = narrowed(db, wanted)
    sql = f"""
        SELECT $1::uuid AS company_id, {_SUMS}, {monthly_budget("company", "$1")} AS budget_micros
        FROM {totals(where, wanted, period_of(db, wanted))}"""
    (total,) = await db.load_all(model.CostSummary, sql, *where.args)
    return total


async def _breakdown(
    db: Reader,
    shape: type[T],
    wanted: model.CostFilter,
    keys: str,
    names: str = "",
    joins: str = "",
    *,
    sums: str = _SUMS,
    also_reads: tuple[str, ...] = (),
    args: tuple[object, ...] = (),
) -> list[T]:
    """The page is cut before its names are looked up."""
    where = narrowed(db, wanted, *args)
    source = totals(where, wanted, period_of(db, wanted), (*keys.split(", "), *also_reads))
    rows = f"SELECT {keys}, {sums} FROM {source} GROUP BY {keys}"
    sql = f"""
        SELECT spend.* {names} FROM ({rows} ORDER BY {_HIGHEST_FIRST}, {keys} {where.page(wanted)}) spend
        {joins} ORDER BY {_HIGHEST_FIRST}, spend"""
    return await db.load_all(shape, sql, *where.args)


async def by_agent(db: Reader, wanted: model.CostFilter) -> list[model.AgentSpend]:
    names = ", a.name AS agent_name, state.status AS agent_status"
    joins = f"JOIN ({WITH_STATE}) ON a.id = spend.agent_id"
    return await _breakdown(db, model.AgentSpend, wanted, "agent_id", names, joins, args=(db.day,))


async def by_agent_and_model(db: Reader, wanted: model.CostFilter) -> list[model.AgentModelSpend]:
    keys, names, joins = "agent_id, provider, model", ", a.name AS agent_name", "JOIN agents a ON a.id = agent_id"
    return await _breakdown(db, model.AgentModelSpend, wanted, keys, names, joins)


async def by_requester(db: Reader, wanted: model.CostFilter) -> list[model.RequesterSpend]:
    names, joins = ", a.name AS requester_name", "LEFT JOIN agents a ON a.id = requester_agent_id"
    sums = f"""{_SUMS},
        coalesce(sum(cost_micros) FILTER (WHERE agent_id <> requester_agent_id), 0)::bigint AS delegated_micros"""
    return await _breakdown(
        db, model.RequesterSpend, wanted, "requester_agent_id", names, joins, sums=sums, also_reads=("agent_id",)
    )


async def by_project(db: Reader, wanted: model.CostFilter) -> list[model.ProjectSpend]:
    names, joins = ", p.name AS project_name", "LEFT JOIN projects p ON p.id = project_id"
    return await _breakdown(db, model.ProjectSpend, wanted, "project_id", names, joins)


async def by_provider(db: Reader, wanted: model.CostFilter) -> list[model.ProviderSpend]:
    return await _breakdown(db, model.ProviderSpend, wanted, "provider, biller, billing_type, model")


async def by_provider_total(db: Reader, wanted: model.CostFilter) -> list[model.ProviderTotal]:
    return await _breakdown(db, model.ProviderTotal, wanted, "provider")


async def by_model(db: Reader, wanted: model.CostFilter) -> list[model.ModelSpend]:
    return await _breakdown(db, model.ModelSpend, wanted, "model")


async def by_biller(db: Reader, wanted: model.CostFilter) -> list[model.BillerSpend]:
    where = narrowed(db, wanted)
    source = totals(where, wanted, period_of(db, wanted), ("biller", "provider", "model"))
    sql = f"""
        SELECT biller, {_SUMS},
            count(DISTINCT provider) AS provider_count, count(DISTINCT model) AS model_count
        FROM (SELECT biller, provider, model, {_SUMS} FROM {source} GROUP BY 1, 2, 3) spend
        GROUP BY biller ORDER BY {_HIGHEST_FIRST}, biller {where.page(wanted)}"""
    return await db.load_all(model.BillerSpend, sql, *where.args)


async def by_day(db: Reader, wanted: model.CostFilter) -> list[model.DaySpend]:
    where = narrowed(db, wanted)
    source = totals(where, wanted, period_of(db, wanted), ("day",))
    sql = f"SELECT day, {_SUMS} FROM {source} GROUP BY day ORDER BY day {where.page(wanted)}"
    return await db.load_all(model.DaySpend, sql, *where.args)


async def by_window(db: Reader, wanted: model.Narrowing) -> list[model.WindowSpend]:
    where, windows = narrowed(db, wanted), []
    for label, hours in _WINDOW_HOURS.items():
        source = totals(where, wanted, (db.now - timedelta(hours=hours) + TICK, None), ("provider",))
        windows.append(f"""SELECT provider, '{label}' AS "window", {hours} AS window_hours, {_SUMS}
            FROM {source} GROUP BY provider""")
    sql = f"{' UNION ALL '.join(windows)} ORDER BY window_hours, provider {where.page(wanted)}"
    return await db.load_all(model.WindowSpend, sql, *where.args)


async def for_issue(db: Reader, tree: Tree, issue_id: UUID, include_descendants: bool) -> model.IssueSpend:
    sql = f"""
        WITH counted AS (SELECT array_agg(id) AS ids FROM ({tree.downward("$1::uuid")}) below WHERE $2 OR depth = 1)
        SELECT $1::uuid AS issue_id, $2 AS include_descendants, cardinality(ids) AS issue_count, spend.*, work.*, (
            SELECT coalesce(sum(cost_micros), 0)::bigint FROM cost_events
            WHERE scopes @> ARRAY[scope_key('issue', $1::uuid::text)]) AS request_cost_micros
        FROM counted,
        LATERAL (
            SELECT {SUMS}, coalesce(sum(cost_micros) FILTER (WHERE issue_id = $1), 0)::bigint AS own_cost_micros
            FROM cost_events e WHERE issue_id = ANY(ids)
        ) spend,
        LATERAL (
            SELECT count(*) AS run_count,
                coalesce(extract(epoch FROM sum(coalesce(finished_at, $3) - started_at)) * 1000, 0)::bigint
                    AS runtime_ms
            FROM runs WHERE issue_id = ANY(ids) AND started_at IS NOT NULL
        ) work"""
    (total,) = await db.load_all(model.IssueSpend, sql, issue_id, include_descendants, db.now)
    return total
