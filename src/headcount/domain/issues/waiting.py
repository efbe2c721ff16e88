"""What an open issue is waiting for, as SQL. The inbox, `why`, the timers and the engine's next move all read this."""

from headcount.domain.agents.store import ACCOUNT
from headcount.domain.approvals.store import AWAITED

# The agent whose move it is on issue `i`.
WHOSE_MOVE = "coalesce(i.reviewer_agent_id, i.assignee_agent_id)"

# Whether issue `i` waits for its unfinished run `r`. It waits for a bystander's answer only while one is on its way.
AWAITS_RUN = f"""(r.live OR r.agent_id = {WHOSE_MOVE} OR i.status <> 'blocked' AND EXISTS (
    SELECT FROM agents a WHERE a.id = r.agent_id AND a.escalation_id IS NULL
        AND NOT EXISTS (SELECT FROM account_holds WHERE account = {ACCOUNT})))"""

_RUN_IS_COMING = f"""(
    EXISTS (SELECT FROM issue_locks WHERE issue_id = i.id)
    OR EXISTS (SELECT FROM runs r WHERE r.issue_id = i.id AND (r.live OR r.status = 'queued') AND {AWAITS_RUN})
    OR EXISTS (SELECT FROM wakes WHERE agent_id = {WHOSE_MOVE} AND issue_id = i.id AND run_id IS NULL))"""

# Whether `child`, through blockers and subtasks, is itself waiting for issue `i`.
_CHILD_WAITS_FOR_PARENT = """i.id IN (
    WITH RECURSIVE awaited (id) AS (
        SELECT child.id
        UNION SELECT next.id FROM awaited, LATERAL (
            SELECT blocker_id AS id FROM open_blockers WHERE issue_id = awaited.id
            UNION ALL SELECT id FROM issues WHERE parent_id = awaited.id AND status NOT IN ('done', 'cancelled')
        ) next
    ) SELECT id FROM awaited)"""

# The subtasks of issue `i` that are under way, or that someone is being asked about.
AWAITED_CHILDREN = f"""issues child
    WHERE child.parent_id = i.id AND child.status NOT IN ('backlog', 'done', 'cancelled')
        AND NOT {_CHILD_WAITS_FOR_PARENT}"""

# The questions for a person that issue `i` waits for: those of the agent whose move it is.
OPEN_QUESTIONS = f"""interactions q WHERE q.company_id = i.company_id AND q.issue_id = i.id AND q.status = 'pending'
    AND q.created_by_agent_id = {WHOSE_MOVE}"""

# The tool calls that issue `i` waits for: those of whose end the agent whose move it is has not heard.
AWAITED_TOOL_CALLS = f"""tool_calls t
    WHERE t.owed_to_run_id IS NOT NULL AND t.issue_id = i.id AND t.agent_id = {WHOSE_MOVE}"""

# For issue `i`. With `stalled`, nothing is going to move it, and the engine does.
WAITS_FOR = f"""CASE
    WHEN i.status IN ('done', 'cancelled') THEN 'nothing'
    WHEN i.status = 'backlog' THEN 'backlog'
    WHEN i.execution_state->>'status' = 'checking' THEN 'checks'
    WHEN i.status = 'in_review' AND i.reviewer_agent_id IS NULL THEN 'review'
    WHEN i.assignee_user_id IS NOT NULL AND i.status IN ('todo', 'in_progress') THEN 'assigned'
    WHEN {_RUN_IS_COMING} THEN 'run'
    WHEN i.escalation_id IS NOT NULL THEN 'escalation'
    WHEN i.unblock_descriptor IS NULL AND EXISTS (SELECT FROM {OPEN_QUESTIONS}) THEN 'question'
    WHEN i.unblock_descriptor IS NULL AND EXISTS (SELECT FROM {AWAITED_TOOL_CALLS}) THEN 'tool_call'
    WHEN i.status = 'in_review' THEN 'stalled'
    WHEN {AWAITED} IS NOT NULL THEN 'approval'
    WHEN i.unblock_descriptor IS NOT NULL THEN 'blocked'
    WHEN EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id AND status IN ('backlog', 'cancelled')) THEN 'blocked'
    WHEN EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id) THEN 'blockers'
    WHEN i.assignee_agent_id IS NOT NULL AND EXISTS (SELECT FROM {AWAITED_CHILDREN}) THEN 'subtasks'
    WHEN i.status = 'blocked' THEN 'blocked'
    WHEN i.assignee_agent_id IS NULL THEN 'unassigned'
    ELSE 'stalled' END"""

# The loop breaker that holds queued run `r` of company `c`, given its issue `i` and its chain `ch`, if one does.
BREAKER = """CASE WHEN r.free THEN NULL
    WHEN ch.runs >= coalesce(ch.allowance, c.run_allowance) THEN 'chain_spent'
    WHEN i.runs_without_progress >= c.max_runs_without_progress AND NOT r.spares_issue THEN 'no_progress' END"""

# Every queued run that a breaker holds, with `breaker.kind`.
HELD_BY_BREAKERS = f"""
    runs r JOIN companies c ON c.id = r.company_id LEFT JOIN issues i ON i.id = r.issue_id
    LEFT JOIN chains ch ON ch.id = r.chain_id CROSS JOIN LATERAL (SELECT {BREAKER} AS kind) breaker
    WHERE r.status = 'queued' AND breaker.kind IS NOT NULL"""
