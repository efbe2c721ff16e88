"""The cost ledger."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from asyncpg import Record

from headcount.base.clock import month_of
from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.domain.budgets import model, totals_store

AMOUNTS = ("cost_micros", "billed_micros", "list_micros", *model.TOKEN_FIELDS)

# The issue that run `r` is spending on: the one it checked out last, or else the one it woke for.
SPENDING_ON = "coalesce((SELECT issue_id FROM checkouts WHERE run_id = r.id ORDER BY seq DESC LIMIT 1), r.issue_id)"

ENTRIES = f"""
    SELECT id, company_id, agent_id, run_id AS heartbeat_run_id, issue_id, project_id, goal_id, billing_code, provider,
        requester_agent_id, kind, corrects_id, note, biller, billing_type, cost_status, model, {", ".join(AMOUNTS)},
        occurred_at, created_at
    FROM cost_events e"""


async def append(tx: Tx, values: Mapping[str, Any]) -> UUID:
    """Add an entry, and add it to the totals that are kept."""
    event_id = await tx.insert("cost_events", values)
    await tx.execute(
        """INSERT INTO monthly_spend (company_id, scope_id, month, micros) VALUES ($1, $1, $3, $4), ($1, $2, $3, $4)
        ON CONFLICT (scope_id, month) DO UPDATE SET micros = monthly_spend.micros + $4""",
        tx.company_id,
        values["agent_id"],
        month_of(values["occurred_at"]),
        values["cost_micros"],
    )
    await totals_store.add(tx, event_id, values.get("corrects_id"))
    return event_id


async def as_corrected(db: Reader, event_id: UUID) -> Record:
    """An entry's figures with all its corrections, and its scopes."""
    sql = f"""
        SELECT {", ".join(f"sum({amount})::bigint AS {amount}" for amount in AMOUNTS)},
            (SELECT scopes FROM cost_events WHERE id = $1)
        FROM cost_events WHERE id = $1 OR corrects_id = $1"""
    (row,) = await db.rows(sql, event_id)
    return row


async def is_charged(db: Reader, run_id: UUID, call_key: str, provider: str) -> bool:
    sql = """
        SELECT EXISTS (SELECT FROM cost_events WHERE run_id = $1 AND call_key = $2)
            OR EXISTS (SELECT FROM gateway_passes WHERE run_id = $1 AND is_used AND provider = $3)"""
    return bool(await db.value(sql, run_id, call_key, provider))


async def of_call(db: Reader, run_id: UUID, call_key: str) -> model.CostEvent | None:
    """Unless it has been corrected."""
    sql = f"""{ENTRIES} WHERE run_id = $1 AND call_key = $2
        AND NOT EXISTS (SELECT FROM cost_events WHERE corrects_id = e.id)"""
    return await db.load(model.CostEvent, sql, run_id, call_key)


async def run_just_ended(db: Reader, key_id: UUID, issue_id: UUID | None) -> UUID | None:
    """The key's latest run, on that issue if one is named, of the last quarter of an hour."""
    sql = """
        SELECT id FROM runs r WHERE key_id = $1 AND finished_at > $2::timestamptz - interval '15 minutes'
            AND EXISTS (SELECT FROM checkouts WHERE run_id = r.id AND issue_id = coalesce($3, issue_id))
        ORDER BY finished_at DESC LIMIT 1"""
    run_id: UUID | None = await db.value(sql, key_id, db.now, issue_id)
    return run_id


async def find_run(db: Reader, run_id: UUID) -> Record | None:
    sql = f"""
        SELECT agent_id, (SELECT provider FROM gateway_passes WHERE run_id = $2 AND is_used) AS metered_provider,
            {SPENDING_ON} AS issue_id
        FROM runs r WHERE company_id = $1 AND id = $2"""
    return await db.row(sql, db.company_id, run_id)


async def attribution(
    db: Reader, agent_id: UUID, issue_id: UUID | None, run_id: UUID | None, report: model.CostReport
) -> Record:
    """What the report states comes first. Budgets count it under both that and what its issue says."""
    sql = """
        SELECT coalesce($3, project_id) AS project_id, coalesce($4, goal_id) AS goal_id, requester_agent_id,
            coalesce($5, billing_code) AS billing_code, scopes_of($1, $2, $6, $3, $4, $5) AS scopes
        FROM attribution_of($2)"""
    stated = (report.project_id, report.goal_id, report.billing_code or None)
    (row,) = await db.rows(sql, agent_id, issue_id, *stated, run_id)
    return row


async def get(db: Reader, event_id: UUID) -> model.CostEvent:
    if event := await db.load(model.CostEvent, f"{ENTRIES} WHERE company_id = $1 AND id = $2", db.company_id, event_id):
        return event
    raise NotFound(f"There is no cost event {event_id}.")
