"""The runs, issues and subtrees that cost most."""

from functools import partial

from headcount.base.database import Reader
from headcount.base.sql import Conditions
from headcount.domain.budgets import report_model as model
from headcount.domain.budgets.contender_store import STANDING, Layer, contenders
from headcount.domain.budgets.report_sources import entries, part_days, totals
from headcount.domain.budgets.report_sql import FIGURE_LIST, FIGURES, TIMES_USUAL, narrowed, period_of, sums_of_totals
from headcount.domain.budgets.rollup_store import rolled_up

_KEYS = {"run": ("run_id",), "issue": ("issue_id",), "subtree": ("issue_id", "scopes")}
_SUMS = sums_of_totals()
_SPENT = ", ".join(f"spend.{figure}" for figure in FIGURES)
_ISSUE = "LEFT JOIN LATERAL (SELECT * FROM issues WHERE id = subject_id OFFSET 0) i ON true"
_ISSUE_NAMES = "subject_id AS issue_id, i.identifier AS issue_identifier, i.title AS issue_title"


def _by_subject(layer: Layer, source: str) -> str:
    """A query for the totals `e`, in the shape of `spend_rankings`."""
    own = f"SELECT coalesce({_KEYS[layer][0]}, $1) AS subject_id, true AS is_own, {FIGURE_LIST}"
    if layer != "subtree":
        return f"{own} FROM {source}"
    return f"""
        WITH alike AS (SELECT issue_id, scopes, {_SUMS} FROM {source} GROUP BY issue_id, scopes)
        {own} FROM alike UNION ALL SELECT id, false, {FIGURE_LIST} FROM (
            SELECT scope, {_SUMS} FROM (
                SELECT *, unnest(array_remove(scopes, scope_key('issue', issue_id::text))) AS scope FROM alike
            ) scoped GROUP BY scope
        ) above, LATERAL (SELECT id FROM issues WHERE scope_key('issue', id::text) = scope OFFSET 0) named"""


async def _page(db: Reader, where: Conditions, wanted: model.CostFilter, layer: Layer, sums: str) -> str:
    """SQL for the page's rows `spend`, each with its `place`, its `subject_id` and `sums`.

    Adding up all the figures is slow, so the order is settled first, from two of them.
    """
    period, keys = period_of(db, wanted), _KEYS[layer]
    if ranked := await contenders(db, where, wanted, layer):
        steps, standings, figures = ranked
        rest = " UNION ALL ".join(entries(where, wanted, ends, keys) for ends in part_days(period))
        unranked = f"({rest}) e" if rest else None
    else:
        steps, standings, figures, unranked = [], [], [], totals(where, wanted, period, keys)
    if unranked:
        steps.append(f"unranked AS MATERIALIZED ({_by_subject(layer, unranked)})")
        standings.append(f"SELECT {STANDING} FROM unranked")
        figures.append(f"SELECT place, subject_id, is_own, {FIGURE_LIST} FROM page JOIN unranked USING (subject_id)")
    # So that an issue comes before the subtask that did all its spending.
    own_cost = "coalesce(sum(cost_micros) FILTER (WHERE is_own), 0)," if layer == "subtree" else ""
    steps.append(f"""page AS MATERIALIZED (
        SELECT * FROM unnest(array(
            SELECT subject_id FROM ({" UNION ALL ".join(standings)}) spent GROUP BY subject_id
            ORDER BY sum(cost_micros) DESC, sum(list_micros) DESC NULLS LAST, {own_cost} subject_id DESC
            {where.page(wanted)}
        )) WITH ORDINALITY ranked (subject_id, place))""")
    return f"""(
        WITH {", ".join(steps)}
        SELECT place, nullif(subject_id, $1) AS subject_id, {sums}
        FROM ({" UNION ALL ".join(figures)}) spent GROUP BY place, subject_id) spend"""


async def by_issue(db: Reader, wanted: model.CostFilter) -> list[model.TaskSpend]:
    where = narrowed(db, wanted)
    page = await _page(db, where, wanted, "issue", _SUMS)
    sql = f"SELECT {_SPENT}, {_ISSUE_NAMES} FROM {page} {_ISSUE} ORDER BY place"
    return await db.load_all(model.TaskSpend, sql, *where.args)


async def by_subtree(db: Reader, wanted: model.CostFilter) -> list[model.SubtreeSpend]:
    where = narrowed(db, wanted)
    page = await _page(
        db, where, wanted, "subtree", f"{sums_of_totals(only='is_own')}, {sums_of_totals(prefix='all_')}"
    )
    sql = f"""
        SELECT {_SPENT}, {", ".join(f"all_{figure}" for figure in FIGURES)}, {_ISSUE_NAMES},
            (SELECT name FROM agents WHERE id = i.requester_agent_id) AS requester_name
        FROM {page} {_ISSUE} ORDER BY place"""
    return await db.load_all(partial(rolled_up, model.SubtreeSpend), sql, *where.args)


async def by_run(db: Reader, wanted: model.CostFilter) -> list[model.RunSpend]:
    where = narrowed(db, wanted)
    page = await _page(db, where, wanted, "run", _SUMS)
    sql = f"""
        SELECT {_SPENT}, subject_id AS run_id, a.name AS agent_name, r.started_at, r.status AS run_status,
            (SELECT identifier FROM issues WHERE id = r.issue_id) AS issue_identifier,
            (SELECT {TIMES_USUAL} FROM run_costs WHERE agent_id = r.agent_id AND run_seq = r.seq AND is_unusual)
                AS times_usual
        FROM {page} LEFT JOIN LATERAL (SELECT * FROM runs WHERE id = subject_id OFFSET 0) r ON true
        LEFT JOIN agents a ON a.id = r.agent_id AND a.company_id = $1 ORDER BY place"""
    return await db.load_all(model.RunSpend, sql, *where.args)
