"""What needs a person. Nothing is stored: an item is there for exactly as long as its cause."""

from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.domain.dashboard.model import InboxItem

# True while something will move issue `i` without a person. A parent that waits on its subtasks is such an issue,
# unless they are all parked in the backlog or are themselves waiting for it.
_MOVES_BY_ITSELF = """(
    EXISTS (SELECT FROM issue_locks WHERE issue_id = i.id)
    OR EXISTS (SELECT FROM runs WHERE issue_id = i.id AND (live OR status = 'queued'))
    OR EXISTS (SELECT FROM wakes WHERE company_id = $1 AND issue_id = i.id AND run_id IS NULL)
    OR i.status <> 'in_review' AND i.unblock_descriptor IS NULL AND (
        coalesce((SELECT bool_and(status <> 'cancelled') FROM open_blockers WHERE issue_id = i.id), false)
        OR i.assignee_agent_id IS NOT NULL AND EXISTS (
            SELECT FROM issues child WHERE parent_id = i.id AND status NOT IN ('backlog', 'done', 'cancelled')
                AND NOT EXISTS (SELECT FROM issue_blockers WHERE issue_id = child.id AND blocker_id = i.id))))"""

_ISSUES = f"""
    SELECT need.kind, i.title, i.updated_at AS since, i.id AS issue_id, i.identifier AS issue_identifier,
        i.assignee_agent_id AS agent_id, last_run.id AS run_id, NULL::uuid AS incident_id,
        CASE need.kind
            WHEN 'review' THEN 'Ready for your review. Mark it done, or move it back to todo with a comment.'
            WHEN 'assigned' THEN 'Assigned to you.'
            WHEN 'blocked' THEN coalesce(i.unblock_descriptor->>'action', 'Blocked, and nothing it waits on is moving.')
            WHEN 'unassigned' THEN 'Nobody has this. Assign it, or move it to the backlog.'
            WHEN 'run_failed' THEN last_run.error
            ELSE 'Still open, and nothing is going to wake its agent. Comment on it or wake the agent.'
        END AS detail
    FROM issues i
    LEFT JOIN LATERAL (
        SELECT id, status, error FROM runs WHERE issue_id = i.id AND started_at IS NOT NULL ORDER BY seq DESC LIMIT 1
    ) last_run ON true
    CROSS JOIN LATERAL (SELECT CASE
        WHEN i.status = 'in_review' AND i.reviewer_agent_id IS NULL THEN 'review'
        WHEN i.assignee_user_id IS NOT NULL AND i.status IN ('todo', 'in_progress') THEN 'assigned'
        WHEN {_MOVES_BY_ITSELF} THEN NULL
        WHEN i.status = 'blocked' OR EXISTS (SELECT FROM open_blockers WHERE issue_id = i.id) THEN 'blocked'
        WHEN i.status = 'todo' AND i.assignee_agent_id IS NULL THEN 'unassigned'
        WHEN last_run.status IN ('failed', 'timed_out') THEN 'run_failed'
        ELSE 'stalled' END AS kind OFFSET 0
    ) need
    WHERE i.company_id = $1 AND i.status IN ('todo', 'in_progress', 'in_review', 'blocked') AND need.kind IS NOT NULL"""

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
    SELECT 'hire', format('Hire %s as %s', name, coalesce(title, role)), created_at, NULL, NULL, id, NULL, NULL,
        'Proposed by an agent. Check its command and budget, then approve or terminate it.'
    FROM agents WHERE company_id = $1 AND standing = 'pending_approval'"""


async def items(db: Reader, page: Page) -> list[InboxItem]:
    """Stopped work first, then the longest wait."""
    sql = f"""
        SELECT * FROM ({_ISSUES} UNION ALL {_BUDGETS} UNION ALL {_HIRES}) item
        ORDER BY kind <> 'budget_stop', since, issue_id, agent_id LIMIT $3 OFFSET $4"""
    return await db.load_all(InboxItem, sql, db.company_id, db.month, page.limit, page.offset)
