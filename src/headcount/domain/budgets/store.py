"""Budget policies, and how much of each is used."""

from collections.abc import Mapping, Sequence
from datetime import date
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import NotFound
from headcount.domain.agents.store import stop_reason
from headcount.domain.budgets.policy_model import Budget, Metric, OverviewQuery, ScopeType, Window

# The columns of Subject for policy `p`, apart from its period.
SUBJECT = """p.company_id, p.id AS policy_id, p.scope_type, p.scope_id, p.metric, p.window_kind, CASE p.scope_type
    WHEN 'company' THEN (SELECT name FROM companies WHERE id = p.company_id)
    WHEN 'project' THEN (SELECT name FROM projects WHERE id = p.project_id)
    WHEN 'goal' THEN (SELECT left(title, 200) FROM goals WHERE id = p.goal_id)
    WHEN 'issue' THEN (SELECT identifier FROM issues WHERE id = p.issue_id)
    WHEN 'billing_code' THEN p.scope_id
    ELSE (SELECT name FROM agents WHERE id = p.agent_id) END AS scope_name"""

STILL_MATTERS = "NOT p.is_removed AND NOT EXISTS (SELECT FROM agents WHERE id = p.agent_id AND standing = 'terminated')"
HELD = "(SELECT coalesce(sum(amount), 0)::bigint FROM budget_holds WHERE policy_id = b.id)"

# What ledger entry `e` adds to policy `p`.
_MEASURE = """CASE p.metric WHEN 'billed_cents' THEN e.cost_micros WHEN 'list_cents' THEN coalesce(e.list_micros, 0)
    ELSE e.input_tokens + e.cached_input_tokens + e.cache_write_tokens + e.output_tokens END"""
_PERIOD = "budget_period(p.window_kind, e.occurred_at::date, e.run_id)"

# What the ledger and the runs add up to for policy `p`, as `(period, used)`.
RECOUNT = f"""
    SELECT period, sum(used)::bigint AS used FROM (
        SELECT {_PERIOD}, {_MEASURE} FROM cost_events e
        WHERE p.metric <> 'runs' AND e.company_id = p.company_id AND e.scopes @> ARRAY[p.scope]
        UNION ALL SELECT budget_period(p.window_kind, r.started_at::date, NULL), 1 FROM runs r
        WHERE p.metric = 'runs' AND r.company_id = p.company_id AND p.scope = ANY(r.scopes)
    ) counted (period, used) WHERE period IS NOT NULL GROUP BY period"""

_SELECT = f"""
    SELECT {SUBJECT}, b.period, p.scope, p.amount, p.warn_percent, p.hard_stop_enabled, p.notify_enabled, p.is_active,
        p.is_removed, b.stops, b.used, b.extra, b.is_spent, b.needed, {HELD} AS held
    FROM budgets_on($2, $3) b JOIN budget_policies p USING (id) WHERE b.company_id = $1"""


async def over(db: Reader, scopes: Sequence[UUID], run_id: UUID | None) -> list[Budget]:
    """The budgets in force on any of these scopes. Caps on each run are among them only for a run."""
    sql = f"{_SELECT} AND b.scope = ANY($4) AND p.is_active AND p.amount > 0 AND b.period IS NOT NULL ORDER BY p.seq"
    return await db.load_all(Budget, sql, db.company_id, db.day, run_id, scopes)


async def get(db: Reader, policy_id: UUID, run_id: UUID | None = None) -> Budget:
    if budget := await db.load(Budget, f"{_SELECT} AND b.id = $4", db.company_id, db.day, run_id, policy_id):
        return budget
    raise NotFound(f"There is no budget policy {policy_id}.")


async def find(db: Reader, scope_type: ScopeType, scope_id: str, metric: Metric, window: Window) -> Budget | None:
    sql = f"{_SELECT} AND b.scope = scope_key($4, $5) AND b.metric = $6 AND b.window_kind = $7"
    return await db.load(Budget, sql, db.company_id, db.day, None, scope_type, scope_id, metric, window)


async def list_all(db: Reader, query: OverviewQuery) -> list[Budget]:
    sql = f"""
        {_SELECT} AND {STILL_MATTERS} AND coalesce(p.scope_type = $6, true)
            AND ($7::uuid IS NULL OR p.scope = ANY((SELECT scopes_of($7, NULL))::uuid[]))
        ORDER BY p.seq LIMIT $4 OFFSET $5"""
    narrowing = (query.limit, query.offset, query.scope_type, query.agent_id)
    return await db.load_all(Budget, sql, db.company_id, db.day, None, *narrowing)


async def on_issue(db: Reader, issue_id: UUID) -> list[Budget]:
    sql = f"{_SELECT} AND b.scope = scope_key('issue', $4) AND NOT p.is_removed ORDER BY p.seq"
    return await db.load_all(Budget, sql, db.company_id, db.day, None, str(issue_id))


async def is_code_in_use(db: Reader, billing_code: str) -> bool:
    sql = "SELECT true FROM issues WHERE company_id = $1 AND billing_code = $2 LIMIT 1"
    return bool(await db.value(sql, db.company_id, billing_code))


async def count(db: Reader) -> int:
    sql = f"SELECT count(*) FROM budget_policies p WHERE company_id = $1 AND {STILL_MATTERS}"
    return int(await db.value(sql, db.company_id))


async def insert(tx: Tx, values: Mapping[str, object]) -> UUID:
    """It counts what was used before it existed."""
    policy_id = await tx.insert("budget_policies", {**values, "updated_at": tx.now})
    sql = f"""
        INSERT INTO budget_usage (company_id, policy_id, period, used)
        SELECT p.company_id, p.id, period, used FROM budget_policies p, LATERAL ({RECOUNT}) counted WHERE p.id = $1"""
    await tx.execute(sql, policy_id)
    return policy_id


async def update(tx: Tx, policy_id: UUID, values: Mapping[str, object]) -> None:
    await tx.update("budget_policies", policy_id, values)


_ADD = "ON CONFLICT (policy_id, period) DO UPDATE SET used = budget_usage.used + excluded.used"


async def count_entry(tx: Tx, event_id: UUID) -> None:
    """What a run has spent is no longer set aside for it. A refund gives the gateway room to try again."""
    sql = f"""
        WITH added AS (
            SELECT p.company_id, p.id, {_PERIOD} AS period, {_MEASURE} AS used, e.run_id
            FROM cost_events e JOIN budget_policies p ON p.company_id = e.company_id AND p.scope = ANY(e.scopes)
            WHERE e.id = $1 AND p.metric <> 'runs'
        ), drawn AS (
            UPDATE budget_holds h SET amount = greatest(h.amount - added.used, 0) FROM added
            WHERE (h.policy_id, h.run_id) = (added.id, added.run_id) AND added.used > 0)
        INSERT INTO budget_usage (company_id, policy_id, period, used)
        SELECT company_id, id, period, used FROM added WHERE period IS NOT NULL
        {_ADD}, refused_at = CASE WHEN excluded.used < 0 THEN 0 ELSE budget_usage.refused_at END"""
    await tx.execute(sql, event_id)


async def count_run(tx: Tx, scopes: Sequence[UUID], started: date) -> None:
    sql = f"""
        INSERT INTO budget_usage (company_id, policy_id, period, used)
        SELECT company_id, id, budget_period(window_kind, $3, NULL), 1 FROM budget_policies
        WHERE company_id = $1 AND scope = ANY($2) AND metric = 'runs' {_ADD}"""
    await tx.execute(sql, tx.company_id, scopes, started)


async def set_in_period(tx: Tx, budget: Budget, column: str, value: int) -> None:
    """`column` is `extra`, `refused_at` or `needed`."""
    sql = f"""
        INSERT INTO budget_usage (company_id, policy_id, period, {column}) VALUES ($1, $2, $3, $4)
        ON CONFLICT (policy_id, period) DO UPDATE SET {column} = $4"""
    await tx.execute(sql, tx.company_id, budget.policy_id, budget.period, value)


async def end_overrides(tx: Tx, policy_id: UUID) -> None:
    sql = "UPDATE budget_usage SET extra = 0, refused_at = 0 WHERE policy_id = $1 AND extra + refused_at > 0"
    await tx.execute(sql, policy_id)


async def forget_refusals(tx: Tx) -> list[Budget]:
    """Gives the budgets that had one in their present period, as they stand without it."""
    sql = """
        UPDATE budget_usage u SET refused_at = 0 FROM budget_policies p
        WHERE p.company_id = $1 AND u.policy_id = p.id AND u.refused_at > 0
            AND (p.window_kind = 'run' OR u.period = budget_period(p.window_kind, $2, NULL))
        RETURNING p.id, CASE p.window_kind WHEN 'run' THEN u.period::uuid END"""
    return [await get(tx, policy_id, run_id) for policy_id, run_id in await tx.rows(sql, tx.company_id, tx.day)]


async def scopes_of(db: Reader, agent_id: UUID | None, issue_id: UUID | None, run_id: UUID | None = None) -> list[UUID]:
    scopes: list[UUID] = await db.value("SELECT scopes_of($1, $2, $3)", agent_id, issue_id, run_id)
    return scopes


async def runs_under(db: Reader, budget: Budget) -> list[UUID]:
    """Running runs that spend under it, and the queued runs of agents that it pauses altogether."""
    sql = """
        SELECT id FROM runs r WHERE company_id = $1 AND (live OR status = 'queued') AND finished_at IS NULL AND (
            (live OR $3) AND $2 = ANY(scopes_of(agent_id, issue_id, id))
            OR EXISTS (SELECT FROM issue_locks WHERE run_id = r.id AND $2 = ANY(scopes_of(r.agent_id, issue_id))))
        ORDER BY seq"""
    return await db.column(sql, db.company_id, budget.scope, budget.scope_type in ("company", "agent", "team"))


async def count_paused(db: Reader) -> tuple[int, int]:
    """Agents and projects."""
    sql = f"""
        SELECT (SELECT count(*) FROM agents a JOIN companies c ON c.id = a.company_id
                WHERE c.id = $1 AND {stop_reason("$2")} = 'budget'),
            (SELECT count(DISTINCT scope) FROM budgets_on($2, NULL)
                WHERE company_id = $1 AND scope_type = 'project' AND is_spent)"""
    (row,) = await db.rows(sql, db.company_id, db.day)
    return row[0], row[1]
