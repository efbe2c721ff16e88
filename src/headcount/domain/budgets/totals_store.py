"""Keeps the ledger's running totals, `spend_totals`, `spend_rankings` and `hourly_spend`, and counts them again."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.domain.budgets.report_sql import AS_TOTAL, FIGURES, IS_USAGE, sums_of_totals

# What a row of `spend_totals` tells apart.
_KEYS = (
    *("provider", "agent_id", "project_id", "goal_id", "requester_agent_id", "billing_code"),
    *("biller", "billing_type", "model", "kind", "scopes"),
)
_KEY_LIST, _FIGURES = ", ".join(_KEYS), ", ".join(FIGURES)
_PLACE = "company_id, layer, starts_on"
_SUBJECT = "subject_id, layer, day, is_own"
_BY_DAY, _BY_MONTH = "'run', 'issue', 'subtree'", "'issue_month', 'subtree_month'"
_HOUR = "company_id, starts_at, provider, is_usage"
_ABOUT = f"""e.company_id, e.occurred_at::date AS day, date_trunc('hour', e.occurred_at) AS starts_at, e.run_id,
    e.issue_id, {IS_USAGE} AS is_usage, {", ".join(f"e.{key}" for key in _KEYS)}"""
_MONTH = "date_trunc('month', day)::date"

_ENTRIES = f"SELECT {_ABOUT}, {AS_TOTAL} FROM cost_events e"

# The first correction to give an entry a price makes it neither unpriced nor estimated any more.
_REPRICING = dict.fromkeys(FIGURES, "NULL::bigint") | {
    "unpriced_events": "CASE e.cost_status WHEN 'unpriced' THEN -1 END",
    "estimated_micros": "CASE e.cost_status WHEN 'estimated' THEN -e.cost_micros END",
}
_REPRICED = f"""
    SELECT {_ABOUT}, {", ".join(f"{change} AS {figure}" for figure, change in _REPRICING.items())}
    FROM cost_events e WHERE e.id = $2 AND e.cost_status IN ('unpriced', 'estimated') AND ARRAY[$1::uuid] = array(
        SELECT id FROM cost_events WHERE corrects_id = $2 AND coalesce(billed_micros, list_micros) IS NOT NULL)"""

_IS_NO_ISSUE = "NOT EXISTS (SELECT FROM issues WHERE scope_key('issue', id::text) = scope OFFSET 0)"


def _scopes_where(condition: str) -> str:
    return f"array(SELECT scope FROM unnest(scopes) scope WHERE {condition} ORDER BY scope)"


def _totals(entries: str, keeps: str = _IS_NO_ISSUE) -> str:
    """The rows of `spend_totals` for some entries, without their digest. `keeps` says which scopes stay."""
    details = ", ".join(f"CASE WHEN layer <> 'whole_day' THEN {key} END AS {key}" for key in _KEYS[1:])
    return f"""
        SELECT {_PLACE}, {_KEY_LIST}, {sums_of_totals()} FROM (
            SELECT {_PLACE}, provider, {details}, {_FIGURES} FROM (
                SELECT company_id, day, {", ".join(_KEYS[:-1])}, {_scopes_where(keeps)} AS scopes, {sums_of_totals()}
                FROM {entries} e GROUP BY company_id, day, {", ".join(f"e.{key}" for key in _KEYS)}
            ) alike, LATERAL (
                VALUES ('ever', date 'epoch'), ('month', {_MONTH}), ('day', day), ('whole_day', day)
            ) span (layer, starts_on)
        ) layered GROUP BY {_PLACE}, {_KEY_LIST}"""


def _rankings(entries: str) -> str:
    """The rows of `spend_rankings` for some entries, with their digests taken together."""
    return f"""
        SELECT company_id, coalesce(run_id, company_id) AS subject_id, 'run' AS layer, day, true AS is_own,
            {sums_of_totals()}
        FROM {entries} e GROUP BY 1, 2, 4
        UNION ALL SELECT company_id, subject_id, layer, span.day, is_own, {sums_of_totals()} FROM (
            SELECT company_id, day, issue_id, scopes, {sums_of_totals()} FROM {entries} e GROUP BY 1, 2, 3, 4
        ) alike, LATERAL (
            SELECT coalesce(issue_id, company_id), unnest(ARRAY['issue', 'subtree']), true
            UNION ALL SELECT id, 'subtree', false FROM unnest(scopes) scope,
                LATERAL (SELECT id FROM issues WHERE scope_key('issue', id::text) = scope OFFSET 0) named
            WHERE id IS DISTINCT FROM issue_id
        ) subject (subject_id, kind, is_own),
        LATERAL (VALUES (kind, day), (kind || '_month', {_MONTH})) span (layer, day) GROUP BY 1, 2, 3, 4, 5"""


def _hours(entries: str) -> str:
    """The rows of `hourly_spend` for some entries."""
    return f"SELECT {_HOUR}, {sums_of_totals()} FROM {entries} e GROUP BY {_HOUR}"


def _adding(entry: str) -> str:
    """The statement that adds one entry to all three tables."""
    # An unknown amount stays null only until a known one joins it.
    add = ", ".join(f"{name} = coalesce(t.{name} + excluded.{name}, t.{name}, excluded.{name})" for name in FIGURES)
    return f"""
        WITH added AS ({entry}), totals AS (
            INSERT INTO spend_totals AS t (digest, {_PLACE}, {_KEY_LIST}, {_FIGURES})
            SELECT md5(({_KEY_LIST})::text)::uuid, * FROM ({_totals("added")}) total
            ON CONFLICT ({_PLACE}, digest) DO UPDATE SET {add} RETURNING layer, digest
        ), hours AS (
            INSERT INTO hourly_spend AS t ({_HOUR}, {_FIGURES}) {_hours("added")}
            ON CONFLICT ({_HOUR}) DO UPDATE SET {add})
        INSERT INTO spend_rankings AS t (digest, company_id, {_SUBJECT}, {_FIGURES})
        SELECT CASE WHEN layer IN ({_BY_DAY}) THEN (SELECT digest FROM totals WHERE layer = 'day')
            ELSE '{UUID(int=0)}' END, * FROM ({_rankings("added")}) ranked
        ON CONFLICT ({_SUBJECT}, digest) DO UPDATE SET {add}"""


_ADD_ENTRY = _adding(f"{_ENTRIES} WHERE e.id = $1")
_REPRICE = _adding(_REPRICED)


async def add(tx: Tx, event_id: UUID, corrects_id: UUID | None) -> None:
    await tx.execute(_ADD_ENTRY, event_id)
    if corrects_id:
        await tx.execute(_REPRICE, event_id, corrects_id)
    await tx.execute("SELECT count_charge($1)", event_id)


def differ(one: str, other: str) -> str:
    """SQL for whether two queries give different rows."""
    return f"""EXISTS (WITH one AS ({one}), other AS ({other})
        (TABLE one EXCEPT ALL TABLE other) UNION ALL (TABLE other EXCEPT ALL TABLE one))"""


def miscounted(month: str) -> str:
    """SQL for the ids of the companies whose totals differ from their ledger in a month."""

    def during(column: str) -> str:
        return f"company_id = c.id AND {column} >= {month} AND {column} < {month} + interval '1 month'"

    # The scope of an issue that has since been deleted cannot be told from others, so those that reports name are kept.
    is_named = """scope IN (
        SELECT scope_key('team', id::text) FROM agents WHERE company_id = c.id
        UNION SELECT scope_key('goal', id::text) FROM goals WHERE company_id = c.id
        UNION SELECT scope_key('billing_code', billing_code) FROM spend_totals
            WHERE company_id = c.id AND layer = 'month' AND billing_code IS NOT NULL) IS TRUE"""
    entries = f"({_ENTRIES} WHERE {during('occurred_at')})"
    totals = f"""
        SELECT {_PLACE}, {_KEY_LIST}, {sums_of_totals()} FROM (
            SELECT {_PLACE}, {", ".join(_KEYS[:-1])}, {_FIGURES},
                CASE WHEN scopes IS NOT NULL THEN {_scopes_where(is_named)} END AS scopes
            FROM spend_totals WHERE layer IN ('month', 'day', 'whole_day') AND {during("starts_on")}
        ) kept GROUP BY {_PLACE}, {_KEY_LIST}"""
    recounted = f"SELECT * FROM ({_totals(entries, is_named)}) total WHERE layer <> 'ever'"
    ever, months = (
        f"SELECT digest, {sums_of_totals()} FROM spend_totals WHERE company_id = c.id AND layer = '{layer}' GROUP BY 1"
        for layer in ("ever", "month")
    )
    ranked = f"spend_rankings WHERE company_id = c.id AND layer IN ({_BY_DAY}, {_BY_MONTH}) AND month = {month}"
    rankings = f"SELECT company_id, {_SUBJECT}, {sums_of_totals()} FROM {ranked} GROUP BY company_id, {_SUBJECT}"
    by_digest = f"""
        SELECT layer, day, digest, {sums_of_totals()} FROM {ranked} AND layer IN ({_BY_DAY}) AND is_own
        GROUP BY 1, 2, 3"""
    of_digests = f"""
        SELECT unnest(ARRAY[{_BY_DAY}]), starts_on, digest, {_FIGURES} FROM spend_totals
        WHERE layer = 'day' AND {during("starts_on")}"""
    out_of_bounds = f"""EXISTS (
        SELECT FROM (SELECT DISTINCT subject_id, layer FROM {ranked}) subject, LATERAL (
            SELECT FROM spend_rankings WHERE subject_id = subject.subject_id AND layer = subject.layer
            HAVING min(cost_bound) < greatest(max(cost_bound), sum(cost_micros) FILTER (WHERE cost_micros > 0))
                OR min(list_bound) < greatest(max(list_bound), sum(list_micros) FILTER (WHERE list_micros >= 0))
        ) wrong)"""
    hours = f"SELECT {_HOUR}, {_FIGURES} FROM hourly_spend WHERE {during('starts_at')}"
    return f"""
        SELECT c.id FROM companies c
        WHERE {differ(totals, recounted)} OR {differ(ever, months)} OR {differ(rankings, _rankings(entries))}
            OR {differ(by_digest, of_digests)} OR {out_of_bounds} OR {differ(hours, _hours(entries))}"""
