"""The model calls that the gateway has in flight."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.domain.budgets.ledger_store import SPENDING_ON


@dataclass(frozen=True)
class Reservation:
    id: UUID
    run_id: UUID
    host_id: UUID
    issue_id: UUID | None
    scopes: list[UUID]
    provider: str
    biller: str
    model: str
    input_tokens: int
    output_tokens: int
    micros: int | None


async def caller(db: Reader, run_id: UUID) -> Record:
    """Whether a run is running, the issue that it is spending on, and the scopes of that spend."""
    sql = f"""
        SELECT is_running, issue_id, scopes_of(agent_id, issue_id, $1) AS scopes FROM (
            SELECT status = 'running' AS is_running, agent_id, {SPENDING_ON} AS issue_id FROM runs r WHERE id = $1
            OFFSET 0) run"""
    (row,) = await db.rows(sql, run_id)
    return row


async def in_flight(db: Reader, policy_ids: Sequence[UUID], run_id: UUID) -> dict[UUID, int]:
    """What is reserved against each policy. Only the run's own calls count against a cap on each run."""
    sql = """
        SELECT p.id, sum(CASE p.metric WHEN 'tokens' THEN input_tokens + output_tokens ELSE coalesce(micros, 0) END)
        FROM budget_policies p JOIN gateway_calls c ON c.company_id = $1 AND p.scope = ANY(c.scopes)
        WHERE p.id = ANY($2) AND (p.window_kind <> 'run' OR c.run_id = $3) GROUP BY p.id"""
    return {row[0]: int(row[1]) for row in await db.rows(sql, db.company_id, policy_ids, run_id)}


async def has_calls(db: Reader, run_id: UUID) -> bool:
    sql = "SELECT true FROM gateway_calls WHERE company_id = $1 AND run_id = $2 LIMIT 1"
    return bool(await db.value(sql, db.company_id, run_id))


async def insert(tx: Tx, reservation: Reservation) -> None:
    await tx.insert("gateway_calls", vars(reservation))


async def take(tx: Tx, call_id: UUID) -> Reservation | None:
    sql = f"DELETE FROM gateway_calls WHERE id = $1 RETURNING {', '.join(Reservation.__annotations__)}"
    return await tx.load(Reservation, sql, call_id)


async def of_host(db: Reader, host_id: UUID) -> list[Record]:
    return await db.rows("SELECT id, company_id FROM gateway_calls WHERE host_id = $1 ORDER BY created_at", host_id)
