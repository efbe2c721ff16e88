"""The times that a budget's warning level or its limit was crossed."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.domain.budgets.policy_model import Budget, Crossing
from headcount.domain.budgets.store import STILL_MATTERS, SUBJECT

_INCIDENTS = "budget_incidents n JOIN budget_policies p ON p.id = n.policy_id WHERE n.company_id = $1"

# Those of company $1 on day $2. A new window ends an incident without anyone having to.
OPEN_INCIDENTS = f"""{_INCIDENTS} AND n.status = 'open' AND n.period = budget_period(p.window_kind, $2, n.run_id)
    AND {STILL_MATTERS}"""

# The stop that holds queued run `r`, because its agent's last run on the same issue reached a cap on each run.
CAP_ON_RUN = """(
    SELECT n.id FROM budget_incidents n JOIN runs capped ON capped.id = n.run_id
    WHERE n.company_id = r.company_id AND n.run_id IS NOT NULL AND n.status <> 'resolved' AND n.threshold_type = 'hard'
        AND capped.agent_id = r.agent_id AND capped.issue_id IS NOT DISTINCT FROM r.issue_id LIMIT 1)"""

_COLUMNS = f"""{SUBJECT}, n.period, n.id, n.threshold_type, n.status, n.amount_limit, n.amount_observed, n.resolved_at,
    n.created_at, n.updated_at, (SELECT id FROM approvals WHERE incident_id = n.id) AS approval_id,
    (SELECT status FROM approvals WHERE incident_id = n.id) AS approval_status"""


async def get(db: Reader, incident_id: UUID) -> Crossing:
    if found := await db.load(
        Crossing, f"SELECT {_COLUMNS} FROM {_INCIDENTS} AND n.id = $2", db.company_id, incident_id
    ):
        return found
    raise NotFound(f"There is no budget incident {incident_id}.")


async def standing(db: Reader, budget: Budget) -> Crossing | None:
    sql = f"SELECT {_COLUMNS} FROM {_INCIDENTS} AND n.policy_id = $2 AND n.period = $3 AND n.status <> 'resolved'"
    return await db.load(Crossing, sql, db.company_id, budget.policy_id, budget.period)


async def capped_runs(db: Reader, policy_id: UUID) -> list[UUID]:
    sql = "SELECT run_id FROM budget_incidents WHERE policy_id = $1 AND status <> 'resolved' AND run_id IS NOT NULL"
    return await db.column(sql, policy_id)


async def list_open(db: Reader, limit: int) -> list[Crossing]:
    sql = f"SELECT {_COLUMNS} FROM {OPEN_INCIDENTS} ORDER BY n.threshold_type = 'soft', n.seq LIMIT $3"
    return await db.load_all(Crossing, sql, db.company_id, db.day, limit)


async def list_kept_paused(db: Reader, limit: int) -> list[Crossing]:
    sql = f"""
        SELECT {_COLUMNS} FROM {_INCIDENTS} AND n.status = 'dismissed' AND n.threshold_type = 'hard'
            AND n.period = budget_period(p.window_kind, $2, n.run_id) AND {STILL_MATTERS}
        ORDER BY n.seq DESC LIMIT $3"""
    return await db.load_all(Crossing, sql, db.company_id, db.day, limit)


async def insert(tx: Tx, budget: Budget) -> UUID:
    values = {
        "policy_id": budget.policy_id,
        "period": budget.period,
        "run_id": budget.run_id,
        "threshold_type": budget.threshold_crossed,
        "amount_limit": budget.allowed,
        "amount_observed": budget.used,
        "status": "open",
        "updated_at": tx.now,
    }
    return await tx.insert("budget_incidents", values)


async def close(tx: Tx, incident_id: UUID, status: str) -> None:
    await tx.update("budget_incidents", incident_id, {"status": status, "resolved_at": tx.now})
