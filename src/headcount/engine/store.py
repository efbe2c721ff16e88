"""The engine's reading of the queue. It writes only through the domain."""

from dataclasses import dataclass
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader
from headcount.domain.agents.store import stop_reason
from headcount.domain.workspaces.execution_store import AWAITS_DELIVERY
from headcount.runtimes.registry import ADAPTERS

CANDIDATES_PER_PASS = 100

_CODING_ADAPTERS = [name for name, adapter in ADAPTERS.items() if adapter.capabilities.coding]


@dataclass(frozen=True)
class Host:
    """This server, as admission sees it."""

    id: UUID
    max_coding_runs: int


# Queued runs, each with what holds it back, or null if nothing does. This is the only statement of those conditions.
_QUEUE = f"""
    WITH busy AS (SELECT agent_id, count(*) AS runs FROM runs WHERE live GROUP BY agent_id),
    here AS (SELECT folder, adapter_type = ANY($3) AS coding FROM runs WHERE live AND host_id = $2)
    SELECT r.id, r.seq, r.company_id, r.agent_id, r.issue_id, a.adapter_type, need.folder, need.free_slots,
        w.id AS workspace_id, coalesce(i.priority_rank, 3) AS priority_rank,
        CASE
            WHEN need.free_slots <= 0 THEN 'agent_at_limit'
            WHEN a.adapter_type = ANY($3) AND (SELECT count(*) FROM here WHERE coding) >= $4 THEN 'host_at_limit'
            WHEN need.folder IN (SELECT folder FROM here) THEN 'folder_in_use'
            WHEN EXISTS (
                SELECT FROM runs WHERE live AND agent_id = a.id AND issue_id IS NOT DISTINCT FROM r.issue_id
            ) THEN 'earlier_run'
            WHEN i.assignee_agent_id = a.id AND EXISTS (
                SELECT FROM checkouts JOIN runs holder ON holder.id = run_id WHERE checkouts.issue_id = i.id AND live
            ) THEN 'issue_held'
            WHEN i.assignee_agent_id = a.id AND {AWAITS_DELIVERY} THEN 'awaits_merge'
            ELSE {stop_reason("$1")}
        END AS held_by
    FROM runs r JOIN agents a ON a.id = r.agent_id JOIN companies c ON c.id = r.company_id
    LEFT JOIN issues i ON i.id = r.issue_id LEFT JOIN busy ON busy.agent_id = a.id
    LEFT JOIN workspaces w ON w.project_id = i.project_id AND w.retired_at IS NULL
    CROSS JOIN LATERAL (SELECT
        (a.runtime_config->'heartbeat'->>'maxConcurrentRuns')::integer - coalesce(busy.runs, 0) AS free_slots,
        CASE WHEN w.kind = 'folder' THEN w.cwd
            WHEN w.id IS NULL AND a.adapter_type = ANY($3) THEN coalesce(a.folder, a.id::text) END AS folder
    ) need
    WHERE r.status = 'queued'"""


def _queue_args(db: Reader, host: Host) -> tuple[object, ...]:
    return db.month, host.id, _CODING_ADAPTERS, host.max_coding_runs


async def startable(db: Reader, host: Host) -> list[Record]:
    """Runs that nothing holds back: by priority and then age within a company, and the least served company first."""
    sql = f"""
        WITH served AS (SELECT company_id, count(*) AS runs FROM runs WHERE live GROUP BY company_id)
        SELECT id, company_id FROM (
            SELECT *, row_number() OVER (PARTITION BY agent_id ORDER BY priority_rank, seq) AS place,
                row_number() OVER (PARTITION BY folder ORDER BY priority_rank, seq) AS place_at_folder
            FROM ({_QUEUE}) queue WHERE held_by IS NULL
        ) free LEFT JOIN served USING (company_id)
        WHERE place <= free_slots AND (folder IS NULL OR place_at_folder = 1)
        ORDER BY coalesce(served.runs, 0) + row_number() OVER (PARTITION BY company_id ORDER BY priority_rank, seq),
            priority_rank, seq
        LIMIT {CANDIDATES_PER_PASS}"""
    return await db.rows(sql, *_queue_args(db, host))


async def if_startable(db: Reader, host: Host, run_id: UUID) -> Record | None:
    sql = f"SELECT * FROM ({_QUEUE} AND r.id = $5) queue WHERE held_by IS NULL"
    return await db.row(sql, *_queue_args(db, host), run_id)


async def live_on(db: Reader, host: Host) -> list[Record]:
    return await db.rows("SELECT id, company_id, status FROM runs WHERE live AND host_id = $1", host.id)


async def needs_own_run(db: Reader, run_id: UUID, issue_id: UUID) -> bool:
    """Whether a run that was prepared for something else lacks this issue's folder, variables or merged work."""
    sql = f"""
        SELECT w.id IS DISTINCT FROM r.workspace_id OR w.kind IS NOT DISTINCT FROM 'repository' OR {AWAITS_DELIVERY}
            OR coalesce(wanted.env, '{{}}') <> coalesce(present.env, '{{}}')
        FROM runs r LEFT JOIN issues own ON own.id = r.issue_id
            LEFT JOIN projects present ON present.id = own.project_id,
            issues i LEFT JOIN projects wanted ON wanted.id = i.project_id
            LEFT JOIN workspaces w ON w.project_id = i.project_id AND w.retired_at IS NULL
        WHERE r.id = $1 AND i.id = $2"""
    return bool(await db.value(sql, run_id, issue_id))
