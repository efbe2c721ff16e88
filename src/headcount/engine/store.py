"""The engine's reading of the queue. It writes only through the domain."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader
from headcount.base.settings import Settings
from headcount.domain.agents.store import ACCOUNT, IS_EXTERNAL, stop_reason
from headcount.domain.approvals.store import STRATEGY
from headcount.domain.budgets.hold_store import FULL_BUDGETS
from headcount.domain.budgets.incident_store import CAP_ON_RUN
from headcount.domain.issues.review_store import IS_BEING_CHECKED
from headcount.domain.issues.waiting import BREAKER
from headcount.domain.runs.reasons import Reason
from headcount.domain.workspaces.execution_store import AWAITS_DELIVERY
from headcount.domain.workspaces.host_store import is_here, other_servers
from headcount.engine.workers.store import lives
from headcount.runtimes.registry import ADAPTERS

CANDIDATES_PER_PASS = 100

_CODING_ADAPTERS = [name for name, adapter in ADAPTERS.items() if adapter.capabilities.coding]
# The registry allows only plain words as names, so these can stand in a query.
_REMOTE_ADAPTERS = [name for name, adapter in ADAPTERS.items() if adapter.capabilities.remote]


@dataclass(frozen=True)
class Host:
    """This server, or a worker, as admission sees it."""

    id: UUID
    max_runs: int
    max_coding_runs: int

    @classmethod
    def of(cls, settings: Settings) -> "Host":
        return cls(settings.home.host_id(), settings.runs_per_host, settings.coding_runs_per_host)


# Where external runs are. No run has this host, so none of a host's limits is ever reached.
ELSEWHERE = Host(UUID(int=0), max_runs=1, max_coding_runs=1)
_IS_ELSEWHERE = f"$2 = '{ELSEWHERE.id}'::uuid"
# An external run always takes its issue, also one that is not yet its agent's.
_TAKES_ISSUE = f"(i.assignee_agent_id = a.id OR {_IS_ELSEWHERE})"
# The living worker of this pool that last had the issue, and so has its session and its worktree.
_LAST_WORKER = f"""(
    SELECT k.id FROM (
        SELECT earlier.host_id FROM runs earlier JOIN workers ON workers.id = earlier.host_id AND pool = here.pool
        WHERE claimed_at IS NOT NULL
            AND coalesce(earlier.issue_id, earlier.agent_id) = coalesce(r.issue_id, r.agent_id)
        ORDER BY earlier.seq DESC LIMIT 1
    ) latest JOIN workers k ON k.id = latest.host_id WHERE {lives("$5")})"""
# A server needs the files of workspace `w` itself. A worker gets them from whichever server has them.
_REACHES_WORKSPACE = f"""CASE WHEN here.pool IS NULL THEN {is_here("$2", "$5")}
    ELSE w.host_id IS NULL OR EXISTS (SELECT FROM {other_servers("$2", "$5")} AND h.id = w.host_id) END"""

# How many runs agent `a` may have at once.
_AGENT_LIMIT = "CASE WHEN a.strikes > 0 THEN 1 ELSE (a.runtime_config->'heartbeat'->>'maxConcurrentRuns')::integer END"

# Queued runs, each with what holds it back, or null if nothing does. This is the only statement of those conditions.
# What needs a person comes first, since `why` shows only one.
_QUEUE = f"""
    WITH live AS (SELECT agent_id, company_id, host_id, folder, adapter_type = ANY($3) AS coding FROM runs WHERE live),
    busy AS (SELECT agent_id, count(*) AS runs FROM live GROUP BY agent_id),
    served AS (SELECT company_id, count(*) AS runs FROM live GROUP BY company_id),
    full_budgets AS MATERIALIZED ({FULL_BUDGETS}),
    here AS (
        SELECT $6 - count(*) AS slots, $4 - count(*) FILTER (WHERE coding) AS coding_slots,
            (SELECT pool FROM workers WHERE id = $2) AS pool
        FROM live WHERE host_id = $2)
    SELECT r.id, r.seq, r.company_id, r.agent_id, r.issue_id, r.chain_id, a.adapter_type, w.id AS workspace_id,
        need.*, here.slots AS host_slots, here.coding_slots, coalesce(served.runs, 0) AS company_runs,
        hold.id AS hold_id, full_budget.id AS policy_id, i.runs_without_progress,
        -- Probes take turns, so that one urgent issue that always fails does not keep the rest from trying.
        CASE WHEN hold.id IS NULL AND a.strikes = 0 THEN coalesce(i.priority_rank, 3) ELSE 3 END AS priority_rank,
        coalesce({stop_reason("$1")}, CASE
            WHEN (SELECT paused_at FROM instance) IS NOT NULL THEN 'instance_paused'
            WHEN p.paused_at IS NOT NULL THEN 'project_paused'
            WHEN {_TAKES_ISSUE} AND {STRATEGY} IS NOT NULL THEN 'strategy'
            WHEN full_budget.is_spent THEN 'budget_spent'
            WHEN {CAP_ON_RUN} IS NOT NULL THEN 'run_cap'
            -- With no strikes it is a fault in the set-up here, which an external run does not use.
            WHEN a.escalation_id IS NOT NULL AND (a.strikes = 0 AND NOT {_IS_ELSEWHERE} OR need.resting)
                THEN 'agent_failing'
            WHEN need.resting THEN 'agent_resting'
        END, {BREAKER}, CASE
            WHEN EXISTS (SELECT FROM set_aside WHERE id = r.id AND retry_at > $5) THEN 'set_aside'
            WHEN hold.held_until > $5 THEN 'rate_limit'
            WHEN hold.probe_run_id IS NOT NULL THEN 'probing'
            WHEN {_TAKES_ISSUE} AND {AWAITS_DELIVERY} THEN 'awaits_merge'
            WHEN EXISTS (
                SELECT FROM runs WHERE live AND agent_id = a.id AND issue_id IS NOT DISTINCT FROM r.issue_id
            ) THEN 'earlier_run'
            WHEN {_TAKES_ISSUE} AND EXISTS (
                SELECT FROM checkouts JOIN runs holder ON holder.id = run_id WHERE checkouts.issue_id = i.id AND live
            ) THEN 'issue_held'
            WHEN need.agent_slots <= 0 THEN 'agent_at_limit'
            WHEN need.company_slots <= 0 THEN 'company_at_limit'
            WHEN {IS_EXTERNAL} AND NOT {_IS_ELSEWHERE} THEN 'awaits_pickup'
            WHEN full_budget.id IS NOT NULL THEN 'budget_held'
            WHEN NOT {_IS_ELSEWHERE} AND a.runtime_config->>'pool' IS DISTINCT FROM here.pool THEN 'awaits_worker'
            WHEN here.pool IS NOT NULL AND {_LAST_WORKER} <> $2 THEN 'awaits_worker'
            WHEN w.id IS NOT NULL AND NOT {_IS_ELSEWHERE} AND NOT {_REACHES_WORKSPACE} THEN 'awaits_server'
            WHEN here.slots <= 0 OR need.coding AND here.coding_slots <= 0 THEN 'host_at_limit'
            WHEN need.folder IN (SELECT folder FROM live WHERE host_id = $2) THEN 'folder_in_use'
        END) AS held_by
    FROM here, runs r JOIN agents a ON a.id = r.agent_id JOIN companies c ON c.id = r.company_id
    LEFT JOIN issues i ON i.id = r.issue_id LEFT JOIN projects p ON p.id = i.project_id
    LEFT JOIN busy ON busy.agent_id = a.id LEFT JOIN served ON served.company_id = c.id
    LEFT JOIN chains ch ON ch.id = r.chain_id LEFT JOIN account_holds hold ON hold.account = {ACCOUNT}
    LEFT JOIN workspaces w ON w.project_id = i.project_id AND w.retired_at IS NULL
        AND a.adapter_type <> ALL('{{{",".join(_REMOTE_ADAPTERS)}}}'::text[])
    LEFT JOIN LATERAL (
        SELECT id, is_spent FROM full_budgets
        WHERE company_id = r.company_id AND scope = ANY((SELECT scopes_of(r.agent_id, r.issue_id, r.id))::uuid[])
        ORDER BY is_spent DESC LIMIT 1
    ) full_budget ON true
    CROSS JOIN LATERAL (SELECT
        {_AGENT_LIMIT} - coalesce(busy.runs, 0) AS agent_slots,
        a.strikes > 0 AND (a.rests_until > $5 OR busy.runs IS NOT NULL) AS resting,
        c.max_concurrent_runs - coalesce(served.runs, 0) AS company_slots,
        a.adapter_type = ANY($3) AS coding, {ACCOUNT} AS account,
        CASE WHEN w.kind = 'folder' THEN w.cwd
            WHEN w.id IS NULL AND a.adapter_type = ANY($3) THEN coalesce(a.folder, a.id::text) END AS folder
    ) need
    WHERE r.status = 'queued'"""


def _queue_args(db: Reader, host: Host) -> tuple[object, ...]:
    return db.day, host.id, _CODING_ADAPTERS, host.max_coding_runs, db.now, host.max_runs


async def startable(db: Reader, host: Host) -> list[Record]:
    """Runs that nothing holds back: by priority and then age within a company, and the least served company first.

    A run that those before it would leave no room for is left out. Whoever starts any should ask again.
    """

    def place(within: str) -> str:
        return f"row_number() OVER (PARTITION BY {within} ORDER BY priority_rank, seq)"

    sql = f"""
        SELECT id, company_id FROM (
            SELECT *, row_number() OVER in_turn AS place, count(*) FILTER (WHERE coding) OVER in_turn AS coding_place
            FROM (
                SELECT *, {place("company_id")} AS company_place, {place("agent_id")} AS agent_place,
                    {place("folder")} AS folder_place, {place("hold_id")} AS probe_place
                FROM ({_QUEUE} AND need.agent_slots > 0) queue WHERE held_by IS NULL
            ) free
            WHERE agent_place <= agent_slots AND (folder IS NULL OR folder_place = 1)
                AND (hold_id IS NULL OR probe_place = 1) AND company_place <= coalesce(company_slots, company_place)
            WINDOW in_turn AS (ORDER BY company_runs + company_place, priority_rank, seq)
        ) fitting
        WHERE place <= host_slots AND (NOT coding OR coding_place <= coding_slots)
        ORDER BY place LIMIT {CANDIDATES_PER_PASS}"""
    return await db.rows(sql, *_queue_args(db, host))


async def in_queue(db: Reader, host: Host, run_id: UUID) -> Record | None:
    return await db.row(f"{_QUEUE} AND r.id = $7", *_queue_args(db, host), run_id)


async def passed_over(db: Reader, host: Host, since: datetime) -> list[UUID]:
    """Runs that could start, in a company where nothing at all has happened since then."""
    sql = f"""
        SELECT id FROM ({_QUEUE}) queue WHERE held_by IS NULL
            AND (SELECT created_at FROM activity WHERE company_id = queue.company_id ORDER BY seq DESC LIMIT 1) < $7
            AND NOT EXISTS (SELECT FROM account_holds WHERE id = hold_id AND held_until >= $7)
        LIMIT {CANDIDATES_PER_PASS}"""
    return await db.column(sql, *_queue_args(db, host), since)


async def is_left_to_a_person(db: Reader, issue_id: UUID, run_id: UUID) -> bool:
    """It has had all its runs without progress, or a person stopped it and has not woken this run since."""
    sql = """
        SELECT i.runs_without_progress >= c.max_runs_without_progress
            OR i.unblock_descriptor IS NOT NULL AND i.escalation_id IS NULL AND NOT EXISTS (
                SELECT FROM wakes w WHERE w.run_id = $2 AND w.reason = $3 AND w.caused_by_run_id IS NULL
                    AND w.created_at >= (SELECT created_at FROM activity
                        WHERE issue_id = i.id AND details->'changes' ? 'status' ORDER BY seq DESC LIMIT 1))
        FROM issues i JOIN companies c ON c.id = i.company_id WHERE i.id = $1"""
    return bool(await db.value(sql, issue_id, run_id, Reason.ON_DEMAND))


async def pause_over(db: Reader, issue_id: UUID) -> str | None:
    """Which pause, apart from its company's and its agent's, an issue is under."""
    sql = """
        SELECT CASE WHEN instance.paused_at IS NOT NULL THEN 'Headcount' WHEN p.paused_at IS NOT NULL THEN p.name END
        FROM instance, issues i LEFT JOIN projects p ON p.id = i.project_id WHERE i.id = $1"""
    paused: str | None = await db.value(sql, issue_id)
    return paused


class Outlook(NamedTuple):
    # The id, company and status of each run that this host has.
    live: list[tuple[UUID, UUID, str]]
    # If not, `startable`, which costs far more, would find nothing.
    may_start: bool


async def outlook(db: Reader, host: Host) -> Outlook:
    sql = f"""
        SELECT array(SELECT (id, company_id, status) FROM runs WHERE live AND host_id = $1), EXISTS (
            SELECT FROM (SELECT DISTINCT agent_id FROM runs WHERE status = 'queued') waiting
            WHERE (SELECT count(*) FROM runs WHERE live AND agent_id = waiting.agent_id) < (
                SELECT {_AGENT_LIMIT} FROM agents a WHERE id = agent_id))"""
    (row,) = await db.rows(sql, host.id)
    return Outlook(*row)


async def waiting_on(db: Reader, run_id: UUID, agent_id: UUID) -> Record:
    """What a run's end may set going besides its issues.

    `loose_ends` are its agent's strikes, a probe, or wakes that wait. `checks` is whether any issue is being checked.
    """
    sql = f"""
        SELECT (SELECT strikes > 0 FROM agents WHERE id = $2)
            OR EXISTS (SELECT FROM account_holds WHERE probe_run_id = $1)
            OR EXISTS (SELECT FROM wakes WHERE company_id = $3 AND run_id IS NULL AND after_run_id = $1) AS loose_ends,
            EXISTS (SELECT FROM issues i WHERE company_id = $3 AND {IS_BEING_CHECKED}) AS checks"""
    (row,) = await db.rows(sql, run_id, agent_id, db.company_id)
    return row


async def needs_own_run(db: Reader, run_id: UUID, issue_id: UUID) -> bool:
    """Whether a run that was prepared for something else lacks this issue's folder, variables or merged work."""
    sql = f"""
        SELECT {AWAITS_DELIVERY} OR r.key_id IS NULL AND (
            w.id IS DISTINCT FROM r.workspace_id OR w.kind IS NOT DISTINCT FROM 'repository'
            OR coalesce(wanted.env, '{{}}') <> coalesce(present.env, '{{}}')
            OR EXISTS (SELECT FROM routine_environments WHERE issue_id = i.id AND issue_id IS DISTINCT FROM own.id))
        FROM runs r LEFT JOIN issues own ON own.id = r.issue_id
            LEFT JOIN projects present ON present.id = own.project_id,
            issues i LEFT JOIN projects wanted ON wanted.id = i.project_id
            LEFT JOIN workspaces w ON w.project_id = i.project_id AND w.retired_at IS NULL
        WHERE r.id = $1 AND i.id = $2"""
    return bool(await db.value(sql, run_id, issue_id))
