"""The model calls that the gateway has in flight."""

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
    """A run's state, the issue and scopes of its spend, and what is `reserved` against each policy, by its id.

    Only the run's own calls count against a cap on each run. It is one query because a model call waits for it.
    """
    sql = f"""
        SELECT run.*, spend.scopes, (SELECT json_object_agg(id, amount) FROM (
            SELECT p.id, sum(CASE p.metric WHEN 'tokens' THEN input_tokens + output_tokens ELSE coalesce(micros, 0) END)
            FROM gateway_calls c JOIN budget_policies p ON p.company_id = $1 AND p.scope = ANY(c.scopes)
            WHERE c.company_id = $1 AND p.scope = ANY(spend.scopes) AND (p.window_kind <> 'run' OR c.run_id = $2)
            GROUP BY p.id) each (id, amount)) AS reserved
        FROM (
            SELECT status = 'running' AS is_running, is_used, agent_id, {SPENDING_ON} AS issue_id
            FROM runs r JOIN gateway_passes ON run_id = id WHERE id = $2 OFFSET 0
        ) run, scopes_of(agent_id, issue_id, $2) spend (scopes)"""
    (row,) = await db.rows(sql, db.company_id, run_id)
    return row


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
