"""Keeps the ledger's running totals, `spend_totals`, `spend_rankings` and `hourly_spend`."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.domain.budgets.report_sql import AS_TOTAL, FIGURE_LIST, FIGURES, IS_USAGE, sums_of_totals

# What a row of `spend_totals` tells apart.
KEYS = (
    *("provider", "agent_id", "project_id", "goal_id", "requester_agent_id", "billing_code"),
    *("biller", "billing_type", "model", "kind", "scopes"),
)
KEY_LIST = ", ".join(KEYS)
PLACE = "company_id, layer, starts_on"
SUBJECT = "subject_id, layer, day, is_own"
# The layers of `spend_rankings` that have days and digests.
BY_DAY = "'run', 'issue', 'subtree'"
HOUR = "company_id, starts_at, provider, is_usage"
_ABOUT = f"""e.company_id, e.occurred_at::date AS day, date_trunc('hour', e.occurred_at) AS starts_at, e.run_id,
    e.issue_id, {IS_USAGE} AS is_usage, {", ".join(f"e.{key}" for key in KEYS)}"""
_MONTH = "date_trunc('month', day)::date"

ENTRIES = f"SELECT {_ABOUT}, {AS_TOTAL} FROM cost_events e"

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


def scopes_where(condition: str) -> str:
    return f"array(SELECT scope FROM unnest(scopes) scope WHERE {condition} ORDER BY scope)"


def totals_of(entries: str, keeps: str = _IS_NO_ISSUE) -> str:
    """The rows of `spend_totals` for some entries, without their digest. `keeps` says which scopes stay."""
    details = ", ".join(f"CASE WHEN layer <> 'whole_day' THEN {key} END AS {key}" for key in KEYS[1:])
    return f"""
        SELECT {PLACE}, {KEY_LIST}, {sums_of_totals()} FROM (
            SELECT {PLACE}, provider, {details}, {FIGURE_LIST} FROM (
                SELECT company_id, day, {", ".join(KEYS[:-1])}, {scopes_where(keeps)} AS scopes, {sums_of_totals()}
                FROM {entries} e GROUP BY company_id, day, {", ".join(f"e.{key}" for key in KEYS)}
            ) alike, LATERAL (
                VALUES ('ever', date 'epoch'), ('month', {_MONTH}), ('day', day), ('whole_day', day)
            ) span (layer, starts_on)
        ) layered GROUP BY {PLACE}, {KEY_LIST}"""


def rankings_of(entries: str) -> str:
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


def hours_of(entries: str) -> str:
    """The rows of `hourly_spend` for some entries."""
    return f"SELECT {HOUR}, {sums_of_totals()} FROM {entries} e GROUP BY {HOUR}"


def _adding(entry: str) -> str:
    """The statement that adds one entry to all three tables."""
    # An unknown amount stays null only until a known one joins it.
    add = ", ".join(f"{name} = coalesce(t.{name} + excluded.{name}, t.{name}, excluded.{name})" for name in FIGURES)
    return f"""
        WITH added AS ({entry}), totals AS (
            INSERT INTO spend_totals AS t (digest, {PLACE}, {KEY_LIST}, {FIGURE_LIST})
            SELECT md5(({KEY_LIST})::text)::uuid, * FROM ({totals_of("added")}) total
            ON CONFLICT ({PLACE}, digest) DO UPDATE SET {add} RETURNING layer, digest
        ), hours AS (
            INSERT INTO hourly_spend AS t ({HOUR}, {FIGURE_LIST}) {hours_of("added")}
            ON CONFLICT ({HOUR}) DO UPDATE SET {add})
        INSERT INTO spend_rankings AS t (digest, company_id, {SUBJECT}, {FIGURE_LIST})
        SELECT CASE WHEN layer IN ({BY_DAY}) THEN (SELECT digest FROM totals WHERE layer = 'day')
            ELSE '{UUID(int=0)}' END, * FROM ({rankings_of("added")}) ranked
        ON CONFLICT ({SUBJECT}, digest) DO UPDATE SET {add}"""


_ADD_ENTRY = _adding(f"{ENTRIES} WHERE e.id = $1")
_REPRICE = _adding(_REPRICED)


async def add(tx: Tx, event_id: UUID, corrects_id: UUID | None) -> None:
    await tx.execute(_ADD_ENTRY, event_id)
    if corrects_id:
        await tx.execute(_REPRICE, event_id, corrects_id)
    await tx.execute("SELECT count_charge($1)", event_id)
