"""Chains: all the runs that descend from one outside trigger."""

from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.trees import Tree
from headcount.domain.runs.model import Causes, Chain, Step
from headcount.domain.runs.wake_store import CHAIN_ORDER

WARN_AT_PERCENT = 80
SHOWN_STEPS = 50
SHOWN_CAUSES = 100

# For chain `ch` of company `c`.
ALLOWANCE = "coalesce(ch.allowance, c.run_allowance)"
COST = """(
    SELECT coalesce(sum(cost_micros), 0)::bigint FROM runs JOIN cost_events ON run_id = runs.id
    WHERE chain_id = ch.id)"""

_LINK = f"SELECT * FROM wakes WHERE run_id = r.id ORDER BY {CHAIN_ORDER} LIMIT 1"


def _steps(source: str, order: str) -> str:
    return f"""
        SELECT r.id AS run_id, r.agent_id, a.name AS agent_name, r.issue_id, i.identifier AS issue_identifier, r.status,
            coalesce(link.stated_reason, link.reason) AS reason, link.comment_id, link.user_id, r.created_at,
            r.attempt, link.retry_of_run_id,
            (SELECT coalesce(sum(cost_micros), 0)::bigint FROM cost_events WHERE run_id = r.id) AS cost_micros
        FROM {source} JOIN agents a ON a.id = r.agent_id LEFT JOIN issues i ON i.id = r.issue_id
        CROSS JOIN LATERAL ({_LINK}) link ORDER BY {order}"""


async def get(db: Reader, chain_id: UUID) -> Chain:
    sql = f"""
        SELECT ch.id, ch.company_id, ch.issue_id, i.identifier AS issue_identifier, ch.runs, {ALLOWANCE} AS allowance,
            ch.created_at, {COST} AS cost_micros
        FROM chains ch JOIN companies c ON c.id = ch.company_id LEFT JOIN issues i ON i.id = ch.issue_id
        WHERE ch.company_id = $1 AND ch.id = $2"""
    if (row := await db.row(sql, db.company_id, chain_id)) is None:
        raise NotFound(f"There is no chain {chain_id}.")
    return Chain(**row, steps=await latest_steps(db, "chain_id", chain_id, SHOWN_STEPS))


async def latest_steps(db: Reader, column: str, value: UUID, limit: int) -> list[Step]:
    """Of a chain or of an issue, oldest first."""
    latest = f"(SELECT * FROM runs WHERE {column} = $1 AND started_at IS NOT NULL ORDER BY seq DESC LIMIT $2) r"
    return await db.load_all(Step, _steps(latest, "r.seq"), value, limit)


async def causes(db: Reader, run_id: UUID) -> Causes:
    sql = f"""
        WITH RECURSIVE line AS (
            SELECT r.id, link.*, 1 AS depth FROM runs r, LATERAL ({_CAUSE}) link WHERE r.id = $1
            UNION ALL
            SELECT r.id, link.*, depth + 1 FROM line JOIN runs r ON r.id = line.cause, LATERAL ({_CAUSE}) link
        ) SELECT * FROM line ORDER BY depth"""
    line = await db.rows(sql, run_id)
    shown = [row["id"] for row in line[:SHOWN_CAUSES]]
    source = "unnest($1::uuid[]) WITH ORDINALITY AS shown (id, depth) JOIN runs r USING (id)"
    steps = await db.load_all(Step, _steps(source, "depth DESC"), shown)
    return Causes(line[0]["chain_id"], line[-1]["started_by"], steps, len(line) - len(shown))


_CAUSE = f"""
    SELECT coalesce(retry_of_run_id, caused_by_run_id) AS cause, chain_id,
        CASE WHEN user_id IS NOT NULL THEN 'person' WHEN source = 'timer' THEN 'timer'
            WHEN reason = 'issue_continuation_needed' THEN 'system' ELSE 'agent' END AS started_by
    FROM ({_LINK}) link"""


async def count_run(tx: Tx, chain_id: UUID, issue_id: UUID | None, issues: Tree) -> Record:
    """Gives `runs` and `allowance`. A new chain takes the largest allowance set on or above its issue."""
    sql = f"""
        INSERT INTO chains AS ch (id, company_id, issue_id, runs, created_at, allowance)
        VALUES ($1, $2, $3, 1, $4,
            (SELECT max(run_allowance) FROM ({issues.upward("$3::uuid")}) line JOIN issues USING (id)))
        ON CONFLICT (id) DO UPDATE SET runs = ch.runs + 1
        RETURNING runs, (SELECT {ALLOWANCE} FROM companies c WHERE c.id = $2) AS allowance"""
    (row,) = await tx.rows(sql, chain_id, tx.company_id, issue_id, tx.now)
    return row


async def set_allowance(tx: Tx, chain_id: UUID, allowance: int) -> None:
    await tx.execute("UPDATE chains SET allowance = $2 WHERE id = $1", chain_id, allowance)


async def set_allowance_below(tx: Tx, issue_id: UUID, issues: Tree, allowance: int | None) -> None:
    sql = f"UPDATE chains SET allowance = $2 WHERE issue_id IN (SELECT id FROM ({issues.downward('$1::uuid')}) below)"
    await tx.execute(sql, issue_id, allowance)


async def unfinished_run_ids(db: Reader, chain_id: UUID) -> list[UUID]:
    return await db.column("SELECT id FROM runs WHERE chain_id = $1 AND finished_at IS NULL ORDER BY seq", chain_id)


async def open_issue_ids(db: Reader, chain_id: UUID) -> list[UUID]:
    """Those whose latest run or waiting wake is this chain's, and those that it made and has not got to yet."""
    sql = """
        SELECT id FROM issues i WHERE status IN ('todo', 'in_progress', 'in_review', 'blocked')
            AND unblock_descriptor IS NULL AND (
            origin_run_id IN (SELECT id FROM runs WHERE chain_id = $2)
                AND NOT EXISTS (SELECT FROM runs WHERE issue_id = i.id)
            OR id IN (SELECT issue_id FROM wakes WHERE company_id = $1 AND run_id IS NULL AND chain_id = $2)
            OR id IN (SELECT issue_id FROM runs WHERE chain_id = $2)
                AND (SELECT chain_id FROM runs WHERE issue_id = i.id ORDER BY seq DESC LIMIT 1) = $2)
        AND company_id = $1 ORDER BY issue_number"""
    return await db.column(sql, db.company_id, chain_id)
