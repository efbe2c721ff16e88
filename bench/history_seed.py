"""A year of one company's history, written straight into its tables.

The staff, goals and projects are made through the API and are the same at every size. Each issue has ten runs and two
comments, and each run has a wake, a checkout, a charge and an entry in the activity log.
"""

import re

import asyncpg

from headcount.base.migrate import bundled_migrations
from headcount.domain.budgets.store import RECOUNT

AGENTS = 100
TEAMS = 10
PROJECTS = 20
GOALS = 5
RUNS_PER_ISSUE = 10
# The newest issues are still open. One in twenty of the rest was left in the backlog.
OPEN_ISSUES = 200
VOCABULARY = 5000

_BULK = ["issues", "runs", "wakes", "checkouts", "chains", "comments", "cost_events", "activity", "search_entries"]


def found_company(instance):
    company = f"/companies/{instance.call('POST', '/companies', name='History')['id']}"

    def add(things, **fields):
        return instance.call("POST", f"{company}/{things}", **fields)["id"]

    mission = add("goals", title="Mission", level="company")
    goals = [add("goals", title=f"Goal {n}", level="team", parentId=mission) for n in range(GOALS)]
    for n in range(PROJECTS):
        add("projects", name=f"Project {n}", goalIds=[goals[n % GOALS]])
    agents = []
    for n in range(AGENTS):
        manager = agents[0 if n < TEAMS else n % TEAMS] if agents else None
        fields = {"reportsTo": manager, "adapterConfig": {"command": "/bin/true"}, "budgetMonthlyCents": 10**6}
        agents.append(add("agents", name=f"Agent {n}", **fields))


def _pick(salt, of, choices):
    """SQL for a number below `choices` that looks random and is the same each time."""
    return f"((hashint8extended({of}, {salt}) & 2147483647) % {choices})::int"


def _words(count):
    """A few words are very common, and most are rare."""
    word = f"'w' || to_hex(4096 + floor({VOCABULARY} * random() ^ 3)::int) || 'x'"
    return " || ' ' || ".join([word] * count)


def _statements(issues, days):
    def moment(place):
        return f"date_trunc('milliseconds', now() - interval '{days} days' * (1 - ({place})::float8 / {issues + 1}))"

    yield f"""
        SELECT setseed(0);
        CREATE TEMP TABLE staff AS SELECT id, reports_to, row_number() OVER (ORDER BY seq) - 1 AS place FROM agents;
        CREATE TEMP TABLE posts AS
        SELECT a.id AS agent_id, a.reports_to, a.place, side, p.id AS project_id, p.goal_id, p.code, p.company_id,
            scopes_of(a.id, NULL, NULL, p.id, p.goal_id, p.code) AS scopes
        FROM staff a, generate_series(0, 1) side, (
            SELECT id, goal_id, p.company_id, row_number() OVER (ORDER BY seq) - 1 AS place,
                CASE WHEN seq % 2 = 0 THEN 'client-' || seq END AS code
            FROM projects p JOIN project_goals ON project_id = id) p
        WHERE p.place = a.place % {TEAMS} + side * {TEAMS}"""
    # Issues come in families of five, a parent and its subtasks, which one team does in one of its two projects. One
    # family in ten belongs to the first issue, which so never rests. Three issues in ten take days, and one a month.
    yield f"""
        CREATE TEMP TABLE tasks AS
        SELECT n, md5('issue' || n)::uuid AS id, coalesce(parent_id, epic_id) AS parent_id, posts.*, at,
            CASE WHEN at + lasts < now() THEN at + lasts ELSE {moment("n + 1")} END AS until,
            scopes || array_remove(ARRAY[scope_key('issue', md5('issue' || n)::uuid::text),
                scope_key('issue', parent_id::text), scope_key('issue', epic_id::text)], NULL) AS all_scopes,
            CASE WHEN n >= {issues - OPEN_ISSUES} THEN (ARRAY['in_review', 'in_progress', 'todo'])[1 + n % 3]
                WHEN {_pick(1, "n", 20)} = 0 THEN 'backlog' WHEN {_pick(1, "n", 20)} = 1 THEN 'cancelled'
                ELSE 'done' END AS status
        FROM generate_series(0, {issues - 1}) n
        CROSS JOIN LATERAL (
            SELECT CASE WHEN n % 5 > 0 THEN md5('issue' || n - n % 5)::uuid END AS parent_id,
                CASE WHEN n >= 5 AND {_pick(9, "n / 5", 10)} = 0 THEN md5('issue0')::uuid END AS epic_id,
                (ARRAY[30, 2, 3, 5])[1 + {_pick(10, "n", 10)}] * interval '1 day' AS lasts, {moment("n")} AS at) family
        JOIN posts ON place = {_pick(2, "n / 5", TEAMS)} + {TEAMS} * {_pick(3, "n", AGENTS // TEAMS)}
            AND side = {_pick(4, "n / 5", 2)}
        ORDER BY n"""
    yield f"""
        INSERT INTO issues (id, company_id, issue_number, identifier, title, description, status, priority, project_id,
            parent_id, assignee_agent_id, assignee_user_id, created_by_agent_id, requester_agent_id, request_depth,
            billing_code, started_at, completed_at, cancelled_at, created_at, updated_at)
        SELECT id, company_id, n + 1, (SELECT issue_prefix FROM companies) || '-' || n + 1, {_words(5)}, {_words(20)},
            status, (ARRAY['critical', 'high', 'high', 'medium', 'medium', 'medium', 'low'])[1 + {_pick(5, "n", 7)}],
            project_id, parent_id, CASE WHEN status NOT IN ('todo', 'in_progress') THEN agent_id END,
            CASE WHEN status IN ('todo', 'in_progress') THEN 'local-board' END, reports_to, reports_to, 0, code, at,
            CASE status WHEN 'done' THEN until END, CASE status WHEN 'cancelled' THEN until END, at, until
        FROM tasks;
        INSERT INTO issue_counters SELECT id, {issues} FROM companies
            ON CONFLICT (company_id) DO UPDATE SET last_number = {issues};
        INSERT INTO chains (id, company_id, issue_id, runs, created_at)
            SELECT id, company_id, id, {RUNS_PER_ISSUE}, at FROM tasks;
        INSERT INTO comments (id, company_id, issue_id, author_agent_id, body, created_at, updated_at)
            SELECT gen_random_uuid(), company_id, id, agent_id, {_words(10)}, until, until
            FROM tasks, generate_series(1, 2)"""
    yield """
        INSERT INTO search_entries (company_id, issue_id, kind, source_id, starts_at, lexemes, unspaced)
        SELECT company_id, issue_id, kind, id, 0, array_to_tsvector(string_to_array(
            left(company_id::text, 4) || replace(words, ' ', ' ' || left(company_id::text, 4)), ' ')), ''
        FROM (
            SELECT company_id, id AS issue_id, 'issue' AS kind, id, created_at, format('%s %s ^%s #%s #%s',
                title, description, replace(title, ' ', ' ^'), lower(identifier), issue_number) AS words FROM issues
            UNION ALL SELECT company_id, issue_id, 'comment', id, created_at, body FROM comments
        ) written ORDER BY created_at"""
    yield f"""
        CREATE TEMP TABLE work AS
        SELECT company_id, id AS issue_id, agent_id, reports_to, place, project_id, goal_id, code, all_scopes, m,
            md5('run' || m)::uuid AS id, at + (until - at) * turn / {RUNS_PER_ISSUE} AS at,
            CASE {_pick(6, "m", 40)} WHEN 0 THEN 'failed' WHEN 1 THEN 'failed' WHEN 2 THEN 'timed_out'
                WHEN 3 THEN 'cancelled' ELSE 'succeeded' END AS status
        FROM tasks, LATERAL (
            SELECT turn, n * {RUNS_PER_ISSUE} + turn AS m FROM generate_series(0, {RUNS_PER_ISSUE - 1}) turn OFFSET 0
        ) turns ORDER BY 12;
        INSERT INTO runs (id, company_id, agent_id, issue_id, status, mode, adapter_type, error_code, chain_id, scopes,
            started_at, finished_at, created_at, updated_at)
        SELECT id, company_id, agent_id, issue_id, status, 'work', 'process',
            CASE status WHEN 'failed' THEN 'adapter_failed' WHEN 'timed_out' THEN 'timeout' END, issue_id, all_scopes,
            at, at + interval '25 seconds', at, at
        FROM work"""
    yield """
        INSERT INTO wakes (id, company_id, agent_id, issue_id, run_id, reason, weight, source, trigger_detail,
            fresh_session, chain_id, chain_started_at, created_at)
        SELECT id, company_id, agent_id, issue_id, id, 'issue_assigned', 1, 'assignment', 'system', false, chain_id,
            created_at, created_at FROM runs;
        INSERT INTO checkouts (company_id, run_id, issue_id) SELECT company_id, id, issue_id FROM runs;
        INSERT INTO activity (company_id, actor_type, actor_id, action, entity_type, entity_id, agent_id, run_id,
            issue_id, details, created_at)
        SELECT company_id, 'system', 'system', 'heartbeat.' || status, 'heartbeat_run', id, agent_id, id, issue_id,
            '{}', finished_at FROM runs"""
    # An agent has its own model, and for a fifth of its calls a small one at a fifth of the price. One call in 500
    # costs twenty times as much.
    yield f"""
        INSERT INTO cost_events (id, company_id, agent_id, run_id, call_key, issue_id, project_id, goal_id,
            billing_code, requester_agent_id, scopes, provider, biller, billing_type, cost_status, model, input_tokens,
            cached_input_tokens, cache_write_tokens, output_tokens, cost_micros, billed_micros, list_micros,
            occurred_at, created_at)
        SELECT md5('cost' || m)::uuid, company_id, agent_id, id, 'call', issue_id, project_id, goal_id, code,
            reports_to, all_scopes, provider, provider, 'metered_api',
            CASE WHEN micros IS NULL THEN 'unpriced' WHEN place % 7 = 0 THEN 'estimated' ELSE 'reported' END,
            provider || CASE WHEN m % 5 = 0 THEN '-small' ELSE '-large' END, 2000 + m % 9000, m % 40000, m % 3000,
            100 + m % 1500, coalesce(micros, 0), micros, micros, date_trunc('milliseconds', at), at
        FROM work, LATERAL (
            SELECT (ARRAY['anthropic', 'openai', 'google'])[1 + place % 3] AS provider,
                (20000 + {_pick(7, "m", 200_000)}) / CASE m % 5 WHEN 0 THEN 5 ELSE 1 END * CASE {_pick(8, "m", 500)}
                    WHEN 0 THEN 20 WHEN 1 THEN NULL ELSE 1 END AS micros OFFSET 0) call"""


def _backfill(ending, *tables):
    """What a migration does for an instance that has a history already, to all its tables or to those named."""
    (migration,) = (each for each in bundled_migrations() if each.name.endswith(ending))
    sql = migration.sql.split("-- What has happened so far.")[1].split("-- Indexes")[0]
    return "".join(re.search(rf"INSERT INTO {table}\b[^;]*;", sql)[0] for table in tables) or sql


_CACHES = f"""
    INSERT INTO monthly_spend (company_id, scope_id, month, micros)
    SELECT company_id, coalesce(agent_id, company_id), date_trunc('month', occurred_at), sum(cost_micros)
    FROM cost_events GROUP BY company_id, date_trunc('month', occurred_at), ROLLUP (agent_id);
    INSERT INTO budget_usage (company_id, policy_id, period, used)
    SELECT p.company_id, p.id, period, used FROM budget_policies p, LATERAL ({RECOUNT}) counted
    ON CONFLICT (policy_id, period) DO UPDATE SET used = excluded.used;
    {_backfill("_outcomes.sql", "hourly_spend", "run_costs", "issue_counts")}
    {_backfill("_rankings.sql")}
    INSERT INTO run_counts
    SELECT company_id, finished_at::date, status, error_code, count(*) FROM runs GROUP BY 1, 2, 3, 4"""


async def write_history(url, issues, days):
    """Foreign keys are not checked and indexes are built afterwards, which is many times quicker."""
    settings = {"session_replication_role": "replica", "TimeZone": "UTC", "jit": "off", "work_mem": "256MB"}
    connection = await asyncpg.connect(url, server_settings=settings | {"maintenance_work_mem": "512MB"})
    sql = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
        WHERE indrelid::regclass::text = ANY($1) AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)"""
    indexes = dict(await connection.fetch(sql, _BULK))
    await connection.execute(f"DROP INDEX {', '.join(indexes)}")
    for statement in (*_statements(issues, days), *indexes.values(), "VACUUM ANALYZE", _CACHES, "VACUUM ANALYZE"):
        await connection.execute(statement)
    await connection.close()


async def copy_agent(url, agent_id, copies):
    """With its budgets."""
    connection = await asyncpg.connect(url)
    ids = f"(SELECT n, md5('agent' || n)::uuid AS id FROM generate_series(1, {copies}) n) copy"
    for table, key, changes in (
        ("agents", "id", {"id": "copy.id", "name": "'Idle ' || n", "url_key": "'idle-' || n"}),
        ("budget_policies", "agent_id", {"id": "gen_random_uuid()", "agent_id": "copy.id", "scope_id": "copy.id"}),
    ):
        sql = """SELECT column_name FROM information_schema.columns
            WHERE table_name = $1 AND is_generated = 'NEVER' AND is_identity = 'NO'"""
        columns = [row[0] for row in await connection.fetch(sql, table)]
        values = ", ".join(changes.get(column, f"t.{column}") for column in columns)
        sql = f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM {table} t, {ids} WHERE t.{key} = $1"
        await connection.execute(sql, agent_id)
    await connection.execute("VACUUM ANALYZE")
    await connection.close()
