"""Budget policies and their incidents."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import Page
from headcount.domain.agents.store import stop_reason
from headcount.domain.budgets.model import Incident, Policy

_POLICIES = "budget_policies p JOIN companies c ON c.id = p.company_id LEFT JOIN agents a ON a.id = p.agent_id"


def _scope_columns(month: str) -> str:
    return f"""
        p.company_id, p.id AS policy_id, p.scope_id, coalesce(a.name, c.name) AS scope_name,
        CASE WHEN a.id IS NULL THEN 'company' ELSE 'agent' END AS scope_type,
        {month}::timestamptz AS window_start, ({month} + interval '1 month')::timestamptz AS window_end"""


_SELECT_POLICY = f"""
    SELECT {_scope_columns("$2::date")}, p.amount_micros, p.warn_percent, p.hard_stop_enabled, p.notify_enabled,
        p.is_active,
        coalesce((SELECT micros FROM monthly_spend WHERE scope_id = p.scope_id AND month = $2), 0) AS observed_micros,
        EXISTS (SELECT FROM exhausted_budgets WHERE scope_id = p.scope_id AND month = $2) AS paused
    FROM {_POLICIES} WHERE p.company_id = $1"""

_SELECT_INCIDENT = f"""
    SELECT {_scope_columns("n.month")}, n.id, n.threshold_type, n.status, n.limit_micros, n.observed_micros,
        n.resolved_at, n.created_at, n.updated_at
    FROM {_POLICIES} JOIN budget_incidents n ON n.policy_id = p.id WHERE n.company_id = $1"""


async def policies_of(db: Reader, *scope_ids: UUID) -> list[Policy]:
    return await db.load_all(Policy, f"{_SELECT_POLICY} AND p.scope_id = ANY($3)", db.company_id, db.month, scope_ids)


async def list_policies(db: Reader, page: Page) -> list[Policy]:
    sql = f"{_SELECT_POLICY} AND a.standing IS DISTINCT FROM 'terminated' ORDER BY p.seq LIMIT $3 OFFSET $4"
    return await db.load_all(Policy, sql, db.company_id, db.month, page.limit, page.offset)


async def insert_policy(tx: Tx, agent_id: UUID | None, values: Mapping[str, object]) -> None:
    await tx.insert("budget_policies", {**values, "agent_id": agent_id, "updated_at": tx.now})


async def update_policy(tx: Tx, policy_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("budget_policies", policy_id, values)


async def count_paused_agents(db: Reader) -> int:
    sql = f"""
        SELECT count(*) FROM agents a JOIN companies c ON c.id = a.company_id
        WHERE c.id = $1 AND {stop_reason("$2")} = 'budget'"""
    return int(await db.value(sql, db.company_id, db.month))


async def get_incident(db: Reader, incident_id: UUID) -> Incident:
    if incident := await db.load(Incident, f"{_SELECT_INCIDENT} AND n.id = $2", db.company_id, incident_id):
        return incident
    raise NotFound(f"There is no budget incident {incident_id}.")


async def standing_incident(db: Reader, policy_id: UUID) -> Incident | None:
    sql = f"{_SELECT_INCIDENT} AND n.policy_id = $2 AND n.month = $3 AND n.status <> 'resolved'"
    return await db.load(Incident, sql, db.company_id, policy_id, db.month)


async def open_incidents(db: Reader, limit: int) -> list[Incident]:
    """This month's only: a new month ends an incident without anyone having to."""
    sql = f"""
        {_SELECT_INCIDENT} AND n.month = $2 AND n.status = 'open' AND a.standing IS DISTINCT FROM 'terminated'
        ORDER BY n.seq LIMIT $3"""
    return await db.load_all(Incident, sql, db.company_id, db.month, limit)


async def open_incident(tx: Tx, policy: Policy) -> UUID:
    values = {
        "policy_id": policy.policy_id,
        "month": tx.month,
        "threshold_type": policy.threshold_crossed,
        "limit_micros": policy.amount_micros,
        "observed_micros": policy.observed_micros,
        "status": "open",
        "updated_at": tx.now,
    }
    return await tx.insert("budget_incidents", values)


async def close_incident(tx: Tx, incident_id: UUID, status: str) -> None:
    await tx.update("budget_incidents", incident_id, {"status": status, "resolved_at": tx.now})
