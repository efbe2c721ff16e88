from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from asyncpg import Record

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.base.http.shapes import JsonObject
from headcount.base.trees import Tree
from headcount.domain.agents.hidden_settings import redacted
from headcount.domain.agents.model import Agent, AgentDetail, AgentFilter, Standing
from headcount.domain.agents.model_account import bound_of
from headcount.domain.companies.store import monthly_money, spent_budgets
from headcount.domain.identity.permissions import Permissions
from headcount.runtimes.external import EXTERNAL
from headcount.runtimes.gateway import SETTING

A = TypeVar("A", bound=Agent)

ORG = Tree("agents", "reports_to", "An agent cannot report to itself or to someone below it: that would be a cycle.")


def is_out_of_budget(day: str) -> str:
    """SQL for whether a spent budget covers all that agent `a` does: its own, its company's or a team's."""
    return f"""(
        EXISTS (SELECT FROM {spent_budgets(day)}
            AND b.scope = ANY(ARRAY[scope_key('agent', a.id::text), scope_key('company', a.company_id::text)]))
        OR EXISTS (SELECT FROM {spent_budgets(day)} AND b.company_id = a.company_id AND b.scope_type = 'team'
            AND b.scope = ANY(scopes_of(a.id, NULL))))"""


# This month, agent `a` has used more at list price than a cost budget counts. With a model account that is over.
_IS_ON_SUBSCRIPTION = f"""NOT a.adapter_config ? '{SETTING}' AND EXISTS (
    SELECT FROM budgets_on($2, NULL) own WHERE own.scope = (SELECT scope_key('agent', a.id::text))
        AND (own.metric, own.window_kind) = ('list_cents', 'calendar_month_utc')
        AND own.used > (SELECT micros FROM monthly_spend WHERE scope_id = a.id AND month::text = own.period))"""
_STOPPING = f"""budget_policies b WHERE b.is_active AND b.hard_stop_enabled AND b.amount > 0 AND b.metric <> 'runs'
    AND NOT (b.metric = 'billed_cents' AND {_IS_ON_SUBSCRIPTION})"""
# The chain of managers is walked only in a company where a team has such a budget.
_HAS_HARD_STOP = f"""(
    EXISTS (SELECT FROM {_STOPPING}
        AND b.scope = ANY(ARRAY[scope_key('agent', a.id::text), scope_key('company', a.company_id::text)]))
    OR EXISTS (SELECT FROM {_STOPPING} AND b.company_id = a.company_id AND b.scope_type = 'team'
        AND b.scope = ANY((SELECT scopes_of(a.id, NULL))::uuid[])))"""


def stop_reason(day: str) -> str:
    """SQL for why agent `a` of company `c` cannot work: a key of STOP_REASONS, or null if it can."""
    return f"""CASE
        WHEN a.standing <> 'active' THEN a.standing
        WHEN c.status = 'archived' THEN 'company_archived'
        WHEN {is_out_of_budget(day)} THEN 'budget'
        WHEN c.status = 'paused' THEN 'company_paused' END"""


# SQL for what agent `a` shares a rate limit by.
ACCOUNT = "coalesce(a.account, a.id::text)"
TAKES_EVENTS = "a.runtime_config->'heartbeat'->'wakeOnDemand' <> 'false'"
# Nothing can start agent `a`. It comes for its own tasks, and is asked for nothing else.
IS_EXTERNAL = f"a.adapter_type = '{EXTERNAL}'"
LAST_CONTACT = "(SELECT max(last_used_at) FROM credentials WHERE agent_id = a.id)"


def can_be_asked(day: str) -> str:
    """SQL for whether agent `a` of company `c` would run if it were given work. A paused company is no matter."""
    return f"""(coalesce({stop_reason(day)}, 'company_paused') = 'company_paused' AND a.escalation_id IS NULL
        AND ({TAKES_EVENTS} OR a.timer_sec IS NOT NULL))"""


# The agents of company $1 with their derived state on day $2. A paused company lets its runs finish, so its
# agents keep their own status.
WITH_STATE = f"""
    agents a JOIN companies c ON c.id = a.company_id AND c.id = $1
    CROSS JOIN LATERAL (SELECT {stop_reason("$2")} AS reason OFFSET 0) stop
    LEFT JOIN LATERAL (
        SELECT status, error, started_at FROM runs WHERE agent_id = a.id AND started_at IS NOT NULL
        ORDER BY started_at DESC, seq DESC LIMIT 1
    ) last_run ON true
    CROSS JOIN LATERAL (SELECT CASE
        WHEN stop.reason IN ('terminated', 'pending_approval') THEN stop.reason
        WHEN stop.reason IN ('paused', 'budget', 'company_archived') THEN 'paused'
        WHEN EXISTS (SELECT FROM runs WHERE agent_id = a.id AND live AND status = 'running') THEN 'running'
        WHEN last_run.status IN ('failed', 'timed_out') THEN 'error'
        ELSE 'idle' END AS status OFFSET 0
    ) state"""

_COLUMNS = f"""
    a.id, a.company_id, a.name, a.url_key, a.role, a.title, a.icon, a.reports_to, a.capabilities, a.adapter_type,
    a.adapter_config, a.runtime_config, a.permissions, a.paused_at, a.metadata, a.escalation_id, a.created_at,
    a.updated_at, state.status, last_run.started_at AS last_heartbeat_at, {monthly_money("agent", "a.id", "$2")},
    CASE WHEN state.status = 'paused' THEN replace(stop.reason, 'paused', 'manual') END AS pause_reason,
    CASE WHEN state.status = 'error' THEN last_run.error END AS error_reason, NULL AS spend_bound,
    {_HAS_HARD_STOP} AS has_hard_stop"""

_SELECT_DETAIL = f"""
    SELECT {_COLUMNS}, {LAST_CONTACT} AS last_contact_at, (
        SELECT coalesce(json_agg(json_build_object('id', m.id, 'name', m.name, 'role', m.role, 'title', m.title)
            ORDER BY above.depth), '[]')
        FROM ({ORG.upward("a.reports_to")}) above JOIN agents m USING (id)
    ) AS chain_of_command
    FROM {WITH_STATE} WHERE a.id = $3"""


@dataclass(frozen=True)
class Settings:
    """An agent as rules need it, with nothing hidden. Never sent to a caller."""

    id: UUID
    name: str
    reports_to: UUID | None
    standing: Standing
    stop_reason: str | None
    adapter_type: str
    adapter_config: JsonObject
    runtime_config: JsonObject
    permissions: Permissions
    escalation_id: UUID | None
    strikes: int
    awaits_set_up: bool


async def find_settings(db: Reader, agent_id: UUID) -> Settings | None:
    sql = f"""
        SELECT a.id, a.name, a.reports_to, a.standing, {stop_reason("$2")} AS stop_reason, a.adapter_type,
            a.adapter_config, a.runtime_config, a.permissions, a.escalation_id, a.strikes,
            a.awaits_set_up IS NOT NULL AS awaits_set_up
        FROM agents a JOIN companies c ON c.id = a.company_id WHERE c.id = $1 AND a.id = $3"""
    return await db.load(Settings, sql, db.company_id, db.day, agent_id)


async def settings(db: Reader, agent_id: UUID) -> Settings:
    if found := await find_settings(db, agent_id):
        return found
    raise NotFound(f"There is no agent {agent_id}.")


async def get(db: Reader, agent_id: UUID) -> AgentDetail:
    if agent := await db.load(AgentDetail, _SELECT_DETAIL, db.company_id, db.day, agent_id):
        return _as_seen_by(db, agent)
    raise NotFound(f"There is no agent {agent_id}.")


async def search(db: Reader, wanted: AgentFilter) -> list[Agent]:
    where = "" if wanted.include_terminated else "WHERE a.standing <> 'terminated'"
    sql = f"SELECT {_COLUMNS} FROM {WITH_STATE} {where} ORDER BY a.seq LIMIT $3 OFFSET $4"
    agents = await db.load_all(Agent, sql, db.company_id, db.day, wanted.limit, wanted.offset)
    return [_as_seen_by(db, agent) for agent in agents]


def _as_seen_by(db: Reader, agent: A) -> A:
    agent.spend_bound = bound_of(agent.adapter_type, agent.adapter_config)
    if db.actor.may_see_private(agent.id):
        agent.adapter_config = redacted(agent.adapter_config)
    else:
        agent.adapter_config, agent.runtime_config = {}, {}
    return agent


async def org_rows(db: Reader) -> list[Record]:
    sql = f"""
        SELECT a.id, a.name, a.role, a.title, state.status, a.reports_to
        FROM {WITH_STATE} WHERE a.standing <> 'terminated' ORDER BY a.seq"""
    return await db.rows(sql, db.company_id, db.day)


async def keys_starting_with(db: Reader, start: str, other_than: UUID | None = None) -> set[str]:
    sql = """
        SELECT url_key FROM agents
        WHERE company_id = $1 AND standing <> 'terminated' AND starts_with(url_key, $2) AND id IS DISTINCT FROM $3"""
    return set(await db.column(sql, db.company_id, start, other_than))


async def roster(db: Reader) -> list[Record]:
    sql = "SELECT id, name, url_key FROM agents WHERE company_id = $1 AND standing <> 'terminated'"
    return await db.rows(sql, db.company_id)


async def first_able_from(
    db: Reader, agent_id: UUID | None, other_than: UUID | None, issue_id: UUID | None
) -> UUID | None:
    """This agent or else the nearest above it that can be asked about the issue. None means the board."""
    sql = f"""
        SELECT a.id FROM ({ORG.upward("$1::uuid")}) line JOIN agents a USING (id)
        JOIN companies c ON c.id = a.company_id
        WHERE {can_be_asked("$2")} AND NOT {IS_EXTERNAL} AND a.id IS DISTINCT FROM $3
            AND may_see(a.permissions, (SELECT project_id FROM issues WHERE id = $4))
        ORDER BY depth LIMIT 1"""
    found: UUID | None = await db.value(sql, agent_id, db.day, other_than, issue_id)
    return found


async def first_employed_from(db: Reader, agent_id: UUID | None, project_id: UUID | None = None) -> UUID | None:
    """This agent or else the nearest above it that could be given work in the project."""
    sql = f"""
        SELECT id FROM ({ORG.upward("$1::uuid")}) line JOIN agents USING (id)
        WHERE standing <> 'terminated' AND may_see(permissions, $2) ORDER BY depth LIMIT 1"""
    found: UUID | None = await db.value(sql, agent_id, project_id)
    return found


async def may_see(db: Reader, agent_id: UUID, project_id: UUID | None) -> bool:
    sql = "SELECT may_see(permissions, $2) FROM agents WHERE id = $1"
    return project_id is None or bool(await db.value(sql, agent_id, project_id))


async def has_strikes(db: Reader, agent_id: UUID) -> bool:
    return bool(await db.value("SELECT strikes > 0 FROM agents WHERE id = $1", agent_id))


async def with_role(db: Reader, role: str, under: UUID | None, project_id: UUID | None) -> list[Record]:
    """The name and readiness of each such agent, the best choice first: ready, then the least loaded."""
    sql = f"""
        SELECT a.id, a.name, {can_be_asked("$2")} AS is_able
        FROM agents a JOIN companies c ON c.id = a.company_id
        WHERE c.id = $1 AND a.role = $3 AND a.standing <> 'terminated' AND may_see(a.permissions, $5)
            AND ($4::uuid IS NULL OR a.id IN (SELECT id FROM ({ORG.downward("$4::uuid")}) team WHERE depth > 1))
        ORDER BY is_able DESC, EXISTS (SELECT FROM account_holds WHERE account = {ACCOUNT}),
            (SELECT count(*) FROM issues WHERE assignee_agent_id = a.id
                AND status IN ('todo', 'in_progress', 'blocked')), a.seq
        LIMIT 5"""
    return await db.rows(sql, db.company_id, db.day, role, under, project_id)


async def direct_reports(db: Reader, agent_id: UUID) -> list[UUID]:
    return await db.column("SELECT id FROM agents WHERE reports_to = $1 AND standing <> 'terminated'", agent_id)


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    return await tx.insert("agents", {**values, "updated_at": tx.now})


async def update(tx: Tx, agent_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("agents", agent_id, values)


async def delete(tx: Tx, agent_id: UUID) -> None:
    await tx.execute("DELETE FROM agents WHERE id = $1", agent_id)
