"""What is set aside for running runs. The database deletes a run's holds when it ends."""

from collections.abc import Mapping
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.domain.budgets.policy_model import Metric
from headcount.domain.budgets.store import HELD
from headcount.domain.runs.store import NEW_SCOPES
from headcount.runtimes.gateway import SETTING

RUNS_TO_GO_BY = 10

# The budgets that admit no run on day $1, of the companies that have one queued.
FULL_BUDGETS = f"""
    SELECT b.id, b.company_id, b.scope, b.is_spent FROM budgets_on($1, NULL) b
    WHERE b.company_id IN (SELECT company_id FROM runs WHERE status = 'queued') AND b.stops
        AND (b.is_spent OR b.id IN (SELECT policy_id FROM budget_holds) AND b.used + {HELD} >= b.allowed)"""


async def new_scopes(db: Reader, run_id: UUID, agent_id: UUID, issue_id: UUID | None) -> list[UUID]:
    return await db.column(NEW_SCOPES, run_id, agent_id, issue_id)


async def usual_use(db: Reader, agent_id: UUID) -> dict[Metric, int] | None:
    """The mean of an agent's latest runs. One that failed before it used anything says nothing."""
    sql = f"""
        SELECT ceil(avg(cost))::bigint, ceil(avg(list))::bigint, ceil(avg(tokens))::bigint FROM (
            SELECT spent.* FROM (SELECT id, seq, status FROM runs WHERE agent_id = $1 ORDER BY seq DESC LIMIT 100) r,
            LATERAL (
                SELECT count(*) AS entries, coalesce(sum(cost_micros), 0) AS cost,
                    coalesce(sum(list_micros), 0) AS list,
                    coalesce(sum(input_tokens + cached_input_tokens + cache_write_tokens + output_tokens), 0) AS tokens
                FROM cost_events WHERE run_id = r.id
            ) spent
            WHERE r.status = 'succeeded' OR r.status NOT IN ('queued', 'running') AND entries > 0
            ORDER BY r.seq DESC LIMIT {RUNS_TO_GO_BY}) latest"""
    ((cost, list_price, tokens),) = await db.rows(sql, agent_id)
    return None if cost is None else {"billed_cents": cost, "list_cents": list_price, "tokens": tokens}


async def uses_gateway(db: Reader, agent_id: UUID) -> bool:
    return bool(await db.value("SELECT adapter_config ? $2 FROM agents WHERE id = $1", agent_id, SETTING))


async def insert(tx: Tx, run_id: UUID, amounts: Mapping[UUID, int]) -> None:
    if amounts:
        sql = """
            INSERT INTO budget_holds (company_id, run_id, policy_id, amount)
            SELECT $1, $2, * FROM unnest($3::uuid[], $4::bigint[])"""
        await tx.execute(sql, tx.company_id, run_id, list(amounts), list(amounts.values()))
