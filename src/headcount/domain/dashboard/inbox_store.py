"""What needs a person. Nothing is stored: an item is there for exactly as long as its cause."""

from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.domain.dashboard.model import InboxItem
from headcount.domain.runs.store import run_ids_of_issue

_RUN_IS_COMING = """(
    EXISTS (SELECT FROM issue_locks WHERE issue_id = i.id)
    OR EXISTS (SELECT FROM runs WHERE issue_id = i.id AND (live OR status = 'queued'))
    OR EXISTS (SELECT FROM wakes WHERE company_id = $1 AND issue_id = i.id AND run_id IS NULL))"""

# Whether `child`, through blockers and subtasks, is itself waiting for issue `i`.
_CHILD_WAITS_FOR_PARENT = """i.id IN (
    WITH RECURSIVE awaited (id) AS (
        SELECT child.id
        UNION SELECT next.id FROM awaited, LATERAL (
            SELECT blocker_id AS id FROM open_blockers WHERE issue_id = awaited.id
            UNION ALL SELECT id FROM issues WHERE parent_id = awaited.id AND status NOT IN ('done', 'cancelled')
        ) next
    ) SELECT id FROM awaited)"""

# Issue `i` waits on blockers or subtasks that are under way, or that have an item of their own here.
_WAITS_ON_OTHERS = f"""i.status <> 'in_review' AND i.unblock_descriptor IS NULL AND coalesce(
    (SELECT bool_and(status NOT IN ('backlog', 'cancelled')) FROM open_blockers WHERE issue_id = i.id),
    i.assignee_agent_id IS NOT NULL AND EXISTS (
        SELECT FROM issues child
        WHERE parent_id = i.id AND status NOT IN ('backlog', 'done', 'cancelled') AND NOT {_CHILD_WAITS_FOR_PARENT}))"""

_ISSUES = f"""
    SELECT need.kind, i.title, i.updated_at AS since, i.id AS issue_id, i.identifier AS issue_identifier,
        coalesce(i.reviewer_agent_id, i.assignee_agent_id) AS agent_id, last_run.id AS run_id,
        NULL::uuid AS incident_id,
        CASE need.kind
            WHEN 'review' THEN 'Ready for your review. Accept it, or send it back with a comment.'
            WHEN 'assigned' THEN 'Assigned to you.'
            WHEN 'blocked' THEN coalesce(i.unblock_descriptor->>'action',
                'It waits on something that is cancelled or in the backlog. Start that, or remove the blocker.')
            WHEN 'unassigned' THEN 'Nobody has this. Assign it, or move it to the backlog.'
            WHEN 'run_failed' THEN last_run.error
            ELSE 'Still open, and nothing is going to wake its agent. Comment on it or wake the agent.'
        END AS detail
    FROM issues i
    LEFT JOIN LATERAL (
        SELECT id, agent_id, status, error FROM runs WHERE id IN {run_ids_of_issue("i.id")} AND started_at IS NOT NULL
        ORDER BY seq DESC LIMIT 1
    ) last_run ON true
    CROSS JOIN LATERAL (SELECT CASE
        WHEN i.status = 'in_review' AND i.reviewer_agent_id IS NULL THEN 'review'
        WHEN i.assignee_user_id IS NOT NULL AND i.status IN ('todo', 'in_progress') THEN 'assigned'
        WHEN {_RUN_IS_COMING} THEN NULL
        WHEN last_run.status IN ('failed', 'timed_out') AND i.status <> 'blocked'
            AND last_run.agent_id = coalesce(i.reviewer_agent_id, i.assignee_agent_id) THEN 'run_failed'
        WHEN {_WAITS_ON_OTHERS} THEN NULL
        WHEN i.status = 'blocked' OR EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id) THEN 'blocked'
        WHEN i.status = 'todo' AND i.assignee_agent_id IS NULL THEN 'unassigned'
        ELSE 'stalled' END AS kind OFFSET 0
    ) need
    WHERE i.company_id = $1 AND i.status IN ('todo', 'in_progress', 'in_review', 'blocked') AND need.kind IS NOT NULL"""

# An agent's last run failed, and no issue's item shows it: it was a consult, or it had taken no issue.
_OTHER_FAILURES = """
    SELECT 'run_failed', format('A run of %s%s failed', a.name, ' on ' || i.identifier), r.finished_at, NULL, NULL,
        a.id, r.id, NULL, r.error
    FROM agents a CROSS JOIN LATERAL (
        SELECT * FROM runs WHERE agent_id = a.id AND started_at IS NOT NULL ORDER BY started_at DESC, seq DESC LIMIT 1
    ) r LEFT JOIN issues i ON i.id = r.issue_id
    WHERE a.company_id = $1 AND a.standing = 'active' AND r.status IN ('failed', 'timed_out')
        AND NOT EXISTS (SELECT FROM checkouts WHERE run_id = r.id)
        AND NOT EXISTS (SELECT FROM of_issues WHERE kind = 'run_failed' AND run_id = r.id)"""

_BUDGETS = """
    SELECT CASE n.threshold_type WHEN 'hard' THEN 'budget_stop' ELSE 'budget_warning' END,
        format('%s has used %s%% of its monthly budget', coalesce(a.name, c.name),
            floor(100.0 * spend.micros / n.limit_micros)),
        n.created_at, NULL, NULL, a.id, NULL, n.id,
        CASE n.threshold_type WHEN 'hard' THEN 'Work is stopped. It goes on when you raise the budget, or next month.'
            WHEN 'soft' THEN CASE WHEN p.hard_stop_enabled THEN 'Work stops at 100%.' ELSE 'Work does not stop.' END END
    FROM budget_incidents n JOIN budget_policies p ON p.id = n.policy_id
    JOIN monthly_spend spend ON spend.scope_id = p.scope_id AND spend.month = n.month
    JOIN companies c ON c.id = n.company_id LEFT JOIN agents a ON a.id = p.agent_id
    WHERE n.company_id = $1 AND n.month = $2 AND n.status = 'open' AND a.standing IS DISTINCT FROM 'terminated'"""

_HIRES = """
    SELECT 'hire', 'Hire ' || name || coalesce(' as ' || title, ''), created_at, NULL, NULL, id, NULL, NULL,
        'Proposed by an agent. Check its command and budget, then approve or terminate it.'
    FROM agents WHERE company_id = $1 AND standing = 'pending_approval'"""

_MERGES = """
    SELECT CASE e.delivery WHEN 'failed' THEN 'merge_failed' ELSE 'merge' END, i.title, e.delivery_since, i.id,
        i.identifier, i.assignee_agent_id, NULL, NULL,
        coalesce(e.delivery_detail, format('Done, and ready to be merged into %s.', w.repo_ref))
    FROM undelivered JOIN execution_workspaces e USING (id) JOIN issues i ON i.id = e.issue_id
    JOIN workspaces w ON w.id = e.workspace_id
    WHERE undelivered.company_id = $1 AND undelivered.delivery IN ('awaiting_approval', 'failed')"""


async def items(db: Reader, page: Page) -> list[InboxItem]:
    """Stopped work first, then the longest wait."""
    others = " UNION ALL ".join((_OTHER_FAILURES, _BUDGETS, _HIRES, _MERGES))
    sql = f"""
        WITH of_issues AS ({_ISSUES})
        SELECT * FROM (TABLE of_issues UNION ALL {others}) item
        ORDER BY kind <> 'budget_stop', since, issue_id, agent_id LIMIT $3 OFFSET $4"""
    return await db.load_all(InboxItem, sql, db.company_id, db.month, page.limit, page.offset)
