"""Each query lists what breaks a promise. It is one statement, so it sees one moment even while runs go on."""

from datetime import timedelta
from typing import NamedTuple

from headcount.base.database import Reader
from headcount.domain.agents.store import TAKES_EVENTS
from headcount.domain.budgets import outcome_recount_store, totals_recount_store
from headcount.domain.budgets.store import RECOUNT
from headcount.domain.companies.store import spent_budgets
from headcount.domain.dashboard import progress_store
from headcount.domain.dashboard.store import RUN_HISTORY_DAYS
from headcount.domain.issues.waiting import WAITS_FOR, WHOSE_MOVE
from headcount.domain.runs import wake_store
from headcount.engine import store
from headcount.engine.doctor.model import NAMED, Finding, Level, finding

# The engine's loops deal with anything that falls due well within this.
OVERDUE = timedelta(minutes=2)
# Longer than the longest grace period.
_SLOW_TO_STOP = "interval '15 minutes'"
_RECENT_ROWS = 10_000

_A_BUG = "This is a bug in Headcount. Please report it with the server's log."
_RESTART = "`headcount health` says whether a loop is stuck. `headcount restart` starts them afresh and loses nothing."


class Promise(NamedTuple):
    check: str
    good: str
    bad: str
    fix: str
    # It may use `moment.day`, `moment.month`, `moment.now` and `moment.overdue`.
    sql: str
    level: Level = "fail"


PROMISES = (
    Promise(
        "one_owner",
        "Each lock belongs to a running run of its issue's assignee.",
        "These issues are locked by a run that has no right to them.",
        f"Move each to todo, which frees it. {_A_BUG}",
        """SELECT i.identifier FROM issue_locks JOIN issues i ON i.id = issue_id JOIN runs r ON r.id = run_id
        WHERE r.status <> 'running' OR i.status <> 'in_progress' OR i.assignee_agent_id IS DISTINCT FROM r.agent_id""",
    ),
    Promise(
        "ended_runs_stop",
        "No program goes on after its run has ended.",
        "These runs ended long ago, and their programs have not been seen to stop.",
        f"`headcount run show` gives the process id. {_RESTART}",
        f"SELECT id::text FROM runs, moment WHERE live AND finished_at < moment.now - {_SLOW_TO_STOP}",
    ),
    Promise(
        "all_on_record",
        f"The last {_RECENT_ROWS:,} runs each have a cause, and their start and end are in the activity log.",
        "These runs lack a cause, or an entry in the activity log.",
        _A_BUG,
        f"""SELECT r.id::text FROM companies c, LATERAL (
            SELECT * FROM runs WHERE company_id = c.id ORDER BY seq DESC LIMIT {_RECENT_ROWS}) r
        WHERE NOT EXISTS (SELECT FROM wakes WHERE run_id = r.id) OR NOT EXISTS (SELECT FROM activity
            WHERE entity_id = r.id AND action = 'heartbeat.' || replace(r.status, 'running', 'started'))""",
    ),
    Promise(
        "wakes_are_served",
        "Every wake that is due has a run.",
        "These agents have wakes that are due, and no run was queued for them.",
        _RESTART,
        f"""SELECT DISTINCT a.name FROM moment, {wake_store.WAKES}
        WHERE {wake_store.ready("moment.day", "moment.overdue")} AND {wake_store.NEEDS_NO_TIMER}
            AND greatest(w.created_at, a.updated_at, moment.day) < moment.overdue""",
    ),
    Promise(
        "ledger_adds_up",
        "This month's spend of each company and agent equals its ledger.",
        "The spend that budgets are checked against differs from the ledger for these.",
        f"The ledger is right, and `headcount cost export` reads it. {_A_BUG}",
        """SELECT coalesce((SELECT name FROM agents WHERE id = scope_id),
            (SELECT name FROM companies WHERE id = scope_id))
        FROM (SELECT scope_id, micros FROM monthly_spend JOIN moment USING (month)) counted FULL JOIN (
            SELECT scope_id, sum(cost_micros) AS micros
            FROM moment, cost_events, unnest(ARRAY[company_id, agent_id]) scope_id
            WHERE occurred_at >= month AND occurred_at < month + interval '1 month' GROUP BY scope_id
        ) ledger USING (scope_id) WHERE coalesce(counted.micros, 0) <> coalesce(ledger.micros, 0)""",
    ),
    Promise(
        "reports_add_up",
        "This month's totals that cost reports read equal the ledger.",
        "The totals that cost reports read differ from the ledger for these companies.",
        f"The ledger is right, and `headcount cost export` reads it. {_A_BUG}",
        f"SELECT name FROM companies WHERE id IN ({totals_recount_store.miscounted('(SELECT month FROM moment)')})",
    ),
    Promise(
        "outcomes_add_up",
        f"This month's outcomes, and the costs of the last {outcome_recount_store.RECENT_RUNS:,} runs, are right.",
        "The outcomes or the unusual runs that are reported differ from the ledger for these companies.",
        f"The ledger is right, and `headcount cost export` reads it. {_A_BUG}",
        f"SELECT name FROM companies WHERE id IN ({outcome_recount_store.miscounted('(SELECT month FROM moment)')})",
    ),
    Promise(
        "dashboard_adds_up",
        "The dashboard's counts of issues, by goal and project, and of recent runs are right.",
        "The dashboard's counts differ from the issues or the runs of these companies.",
        f"The lists are right. {_A_BUG}",
        f"""SELECT name FROM moment, companies c
        WHERE EXISTS (SELECT FROM ({progress_store.counted("c.id")}
                UNION ALL SELECT
                    coalesce(own_goal_id, inherited_goal(parent_id, project_id), (SELECT company_goal(c.id))),
                    project_id, -1, -(status = 'done')::int
                FROM issues WHERE company_id = c.id AND status <> 'cancelled'
            ) sides GROUP BY goal_id, project_id HAVING sum(issues) <> 0 OR sum(done) <> 0)
            OR EXISTS (SELECT FROM (
                SELECT day, status, error_code, runs FROM run_counts
                WHERE company_id = c.id AND day >= moment.day - {RUN_HISTORY_DAYS}
                UNION ALL SELECT finished_at::date, status, error_code, -1 FROM runs
                WHERE company_id = c.id AND finished_at >= moment.day - {RUN_HISTORY_DAYS} AND started_at IS NOT NULL
            ) sides GROUP BY sides.day, sides.status, error_code HAVING sum(runs) <> 0)""",
    ),
    Promise(
        "stopped_means_stopped",
        "No agent runs while it is paused, terminated or out of budget.",
        "These agents are running although they are paused, terminated or out of budget.",
        f"Cancel their runs. {_A_BUG}",
        f"""SELECT DISTINCT a.name FROM moment, runs r JOIN agents a ON a.id = r.agent_id
        WHERE r.live AND r.status = 'running' AND (a.standing <> 'active'
            OR EXISTS (SELECT FROM {spent_budgets("moment.day")} AND b.company_id = r.company_id
                AND b.scope = ANY(r.scopes) AND b.scope_type IN ('company', 'agent')))""",
    ),
    Promise(
        "budgets_add_up",
        "What each budget counts as used equals the ledger.",
        "What these budgets count as used differs from the ledger.",
        f"The ledger is right. {_A_BUG}",
        f"""SELECT format('%s %s', p.scope_type, p.scope_id) FROM budget_policies p WHERE p.is_active AND EXISTS (
            SELECT FROM ({RECOUNT}) ledger
            FULL JOIN (SELECT * FROM budget_usage WHERE policy_id = p.id) kept USING (period)
            WHERE coalesce(ledger.used, 0) <> coalesce(kept.used, 0))""",
    ),
    Promise(
        "holds_end_with_runs",
        "Budget is set aside only for running runs.",
        "These runs have ended, and budget is still set aside for them.",
        _A_BUG,
        "SELECT DISTINCT r.id::text FROM budget_holds JOIN runs r ON r.id = run_id WHERE r.status <> 'running'",
    ),
    Promise(
        "model_calls_settle",
        "No model call keeps its reservation after it has ended.",
        "Calls of these runs ended long ago, and their worst case is still reserved.",
        f"A restart enters them in the ledger. {_A_BUG}",
        "SELECT DISTINCT run_id::text FROM gateway_calls, moment WHERE created_at < moment.now - interval '2 hours'",
    ),
    Promise(
        "spend_is_bounded",
        "Every agent is under a budget.",
        "These agents have no budget, and neither has their company.",
        "Set one with `headcount budget set DOLLARS`.",
        """SELECT format('%s of %s', a.name, c.name) FROM agents a JOIN companies c ON c.id = a.company_id
        WHERE standing = 'active' AND c.status <> 'archived'
            AND NOT EXISTS (SELECT FROM budgets_on(current_date, NULL) b WHERE b.company_id = c.id AND b.stops
                AND b.window_kind <> 'run' AND b.scope = ANY((SELECT scopes_of(a.id, NULL))::uuid[]))""",
        "warn",
    ),
    Promise(
        "nothing_stalls",
        "Every open issue is running, queued, parked, or waiting on something named.",
        "Nothing is going to move these issues, and nobody has been told.",
        f"Comment on each to wake its agent. {_RESTART}",
        f"""SELECT i.identifier FROM moment, issues i JOIN agents a ON a.id = {WHOSE_MOVE}
        WHERE i.status IN ('todo', 'in_progress', 'in_review') AND {WAITS_FOR} = 'stalled'
            AND a.timer_sec IS NULL AND {TAKES_EVENTS} AND NOT EXISTS (
                SELECT FROM issues near WHERE updated_at >= moment.overdue AND (near.id = i.id OR parent_id = i.id))
        UNION ALL SELECT i.identifier FROM issues i JOIN escalations e ON e.id = i.escalation_id
        WHERE e.resolved_at IS NOT NULL""",
    ),
    Promise(
        "loops_are_bounded",
        "No issue and no chain has had more runs than its limit.",
        "These have had more runs than their limit allows.",
        f"That is expected if the limit was lowered since. If not: {_A_BUG}",
        """SELECT identifier FROM issues i JOIN companies c ON c.id = i.company_id
        WHERE i.status IN ('todo', 'in_progress', 'in_review') AND runs_without_progress > max_runs_without_progress
        UNION ALL SELECT 'chain ' || ch.id FROM chains ch JOIN companies c ON c.id = ch.company_id
        WHERE ch.id IN (SELECT chain_id FROM runs WHERE live) AND ch.runs > coalesce(ch.allowance, c.run_allowance)""",
        "warn",
    ),
    Promise(
        "secrets_are_there",
        "Every secret that is bound exists and is enabled.",
        "These variables are bound to a secret that is deleted or disabled, so their runs will not start.",
        "Bind another secret, or remove the variable.",
        """SELECT format('%s of %s', variable, target_name) FROM secret_bindings
        WHERE NOT EXISTS (SELECT FROM secrets WHERE id = secret_id AND status = 'active')""",
        "warn",
    ),
)


async def check(db: Reader, host: store.Host, overdue: timedelta = OVERDUE) -> list[Finding]:
    moment = """WITH moment AS (SELECT $1::date AS day, date_trunc('month', $1::date)::date AS month,
        $2::timestamptz AS now, $3::timestamptz AS overdue)"""
    findings = []
    for each in PROMISES:
        broken = await db.column(f"{moment} {each.sql} LIMIT {NAMED + 1}", db.day, db.now, db.now - overdue)
        findings.append(finding(each.check, each.good, each.bad, each.fix, broken, each.level))
    passed_over = [str(run_id) for run_id in await store.passed_over(db, host, db.now - overdue)]
    good, bad = (
        "Every queued run is held back by something named.",
        "Nothing holds these runs back, and none has started.",
    )
    return [*findings, finding("queue_moves", good, bad, _RESTART, passed_over)]
