"""What needs a person. Nothing is stored: an item is there for exactly as long as its cause."""

from itertools import groupby

from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.base.money import format_dollars
from headcount.domain.agents.store import IS_EXTERNAL, LAST_CONTACT, TAKES_EVENTS
from headcount.domain.budgets import incident_store
from headcount.domain.budgets import store as budgets
from headcount.domain.dashboard.model import InboxItem
from headcount.domain.issues.escalation_store import ISSUE_COUNT
from headcount.domain.issues.waiting import HELD_BY_BREAKERS, WAITS_FOR, WHOSE_MOVE
from headcount.domain.runs import accounts, chain_store
from headcount.domain.runs import store as runs
from headcount.domain.workspaces.execution_store import ID_FOR_ISSUE

# Each of these gives: kind, title, since, issue, its identifier, agent, run, the thing to act on, and detail.

# A stalled issue is here only if its agent cannot be woken. Otherwise the engine moves it.
_ISSUES = f"""
    SELECT need.kind, i.title, i.updated_at AS since, i.id AS issue_id, i.identifier AS issue_identifier,
        a.id AS agent_id, NULL::uuid AS run_id, NULL::uuid AS subject_id,
        CASE need.kind
            WHEN 'review' THEN CASE WHEN i.execution_state->>'status' IS DISTINCT FROM 'pending'
                THEN 'Ready for your review. Accept it, or send it back with a comment.'
                ELSE format('Ready for your %s.', i.execution_state->>'currentStageType')
                    || CASE WHEN i.execution_state->'changedCheckFiles' = '[]' THEN ''
                        ELSE ' The work changes files that its checks run.' END END
            WHEN 'assigned' THEN 'Assigned to you.'
            WHEN 'blocked' THEN coalesce(i.unblock_descriptor->>'action',
                'It waits on something that is cancelled or in the backlog. Start that, or remove the blocker.')
            WHEN 'unassigned' THEN 'Nobody has this. Assign it, or move it to the backlog.'
            ELSE 'Nothing wakes its agent, which takes no events and has no timer. Turn one on, or reassign it.'
        END AS detail
    FROM issues i LEFT JOIN agents a ON a.id = {WHOSE_MOVE}, LATERAL (SELECT {WAITS_FOR} AS kind OFFSET 0) need
    WHERE i.company_id = $1 AND i.status IN ('todo', 'in_progress', 'in_review', 'blocked') AND (
        need.kind IN ('review', 'assigned', 'blocked', 'unassigned')
        OR need.kind = 'stalled' AND NOT {TAKES_EVENTS} AND a.timer_sec IS NULL)"""

# One item for an external agent that has stayed away from its work, on the task that has waited longest.
_ABSENT_AGENTS = f"""
    SELECT DISTINCT ON (a.id) 'stalled', i.title, r.created_at, i.id, i.identifier, a.id, NULL::uuid, NULL::uuid,
        format('%s runs elsewhere, and has not connected for 15 minutes or more. Start it, or reassign this.', a.name)
    FROM agents a JOIN runs r ON r.agent_id = a.id AND r.status = 'queued' JOIN issues i ON i.id = r.issue_id
    WHERE a.company_id = $1 AND {IS_EXTERNAL}
        AND greatest(r.created_at, {LAST_CONTACT}) <= $3::timestamptz - interval '15 minutes'
    ORDER BY a.id, r.seq"""

_ESCALATIONS = f"""
    SELECT CASE e.kind WHEN 'failed' THEN 'run_failed' WHEN 'setup' THEN 'setup_failed' ELSE e.kind END,
        CASE WHEN hit.issues <= 1 AND i.id IS NOT NULL THEN i.title
            WHEN hit.issues <= 1 THEN format('A run of %s failed', a.name)
            WHEN e.kind = 'setup' THEN format('%s tasks cannot run as they are set up', hit.issues)
            WHEN e.kind = 'blocked' THEN format('%s tasks are blocked by one thing', hit.issues)
            ELSE format('%s tasks are failing in the same way', hit.issues) END,
        e.created_at, i.id, i.identifier, coalesce(held.ids[1], a.id), e.run_id, e.id,
        CASE e.kind WHEN 'failed' THEN format('%s is out of attempts. %s', a.name, e.detail)
            WHEN 'setup' THEN format('%s%s could not run. %s', coalesce(array_to_string(held.names[:3], ', '), a.name),
                CASE WHEN cardinality(held.names) > 3 THEN ' and others' END, e.detail)
            ELSE e.detail END
    FROM escalations e JOIN agents a ON a.id = e.agent_id LEFT JOIN issues i ON i.id = e.issue_id,
        LATERAL (SELECT {ISSUE_COUNT} AS issues OFFSET 0) hit,
        LATERAL (SELECT array_agg(id ORDER BY seq) AS ids, array_agg(name ORDER BY seq) AS names
            FROM agents WHERE escalation_id = e.id) held
    WHERE e.company_id = $1 AND e.resolved_at IS NULL AND e.with_board"""

# An agent's last run failed for good, and nothing was left waiting on it: it was a consult, or it had taken no issue.
_OTHER_FAILURES = """
    SELECT 'run_failed', format('A run of %s%s failed', a.name, ' on ' || i.identifier), r.finished_at, NULL, NULL,
        a.id, r.id, NULL, r.error
    FROM agents a CROSS JOIN LATERAL (
        SELECT * FROM runs WHERE agent_id = a.id AND started_at IS NOT NULL ORDER BY started_at DESC, seq DESC LIMIT 1
    ) r LEFT JOIN issues i ON i.id = r.issue_id
    WHERE a.company_id = $1 AND a.standing = 'active' AND r.status IN ('failed', 'timed_out')
        AND a.escalation_id IS NULL AND i.escalation_id IS NULL AND NOT (r.status_only OR r.escalation_only)
        AND NOT EXISTS (SELECT FROM checkouts WHERE run_id = r.id)
        AND NOT EXISTS (SELECT FROM wakes WHERE run_id = r.id AND reason = 'issue_review_requested')
        AND NOT EXISTS (SELECT FROM wakes WHERE run_id IS NULL AND agent_id = a.id AND retry_of_run_id = r.id)
        AND NOT EXISTS (SELECT FROM runs WHERE status = 'queued' AND agent_id = a.id)"""

_NO_PROGRESS = f"""
    SELECT DISTINCT ON (i.id) 'no_progress', i.title, r.created_at, i.id, i.identifier, r.agent_id, NULL::uuid,
        (SELECT id FROM chains WHERE id IN (SELECT chain_id FROM runs WHERE issue_id = i.id)
            ORDER BY created_at DESC LIMIT 1),
        format('%s runs in a row made no progress.', i.runs_without_progress) || coalesce((
            SELECT ' The last failed: ' || error FROM (
                SELECT error FROM runs WHERE issue_id = i.id AND agent_id = r.agent_id AND started_at IS NOT NULL
                ORDER BY seq DESC LIMIT 1) last), '')
    FROM {HELD_BY_BREAKERS} AND r.company_id = $1 AND breaker.kind = 'no_progress' ORDER BY i.id, r.seq"""

_CHAINS = f"""
    SELECT CASE WHEN spent.since IS NULL THEN 'chain_warning' ELSE 'chain_spent' END,
        coalesce(root.title, 'Work that began with a wake'), coalesce(spent.since, ch.created_at), root.id,
        root.identifier, NULL, NULL, ch.id,
        format('The work that followed from it has used %s of its %s runs.', ch.runs, {chain_store.ALLOWANCE})
    FROM chains ch JOIN companies c ON c.id = ch.company_id LEFT JOIN issues root ON root.id = ch.issue_id
    LEFT JOIN (
        SELECT r.chain_id, min(r.created_at) AS since
        FROM {HELD_BY_BREAKERS} AND r.company_id = $1 AND breaker.kind = 'chain_spent' GROUP BY r.chain_id
    ) spent ON spent.chain_id = ch.id
    WHERE ch.id IN (SELECT chain_id FROM runs WHERE company_id = $1 AND (live OR status = 'queued')
                AND finished_at IS NULL
            UNION SELECT chain_id FROM wakes WHERE company_id = $1 AND run_id IS NULL)
        AND ch.runs * 100::bigint >= {chain_store.ALLOWANCE}::bigint * {chain_store.WARN_AT_PERCENT}"""

# A limit that names no end, such as a lack of credit, or that probe after probe has met.
_LASTING_HOLDS = f"""
    SELECT 'account_limit', format('The account of %s is over its limit', array_to_string(agent_names[:3], ', ')),
        h.created_at, NULL, NULL, NULL, NULL, h.id, h.detail
    FROM {accounts.HOLDS} AND (h.held_until > $3 OR h.probe_run_id IS NOT NULL) AND NOT h.is_stated
        AND (h.error_code = 'quota_exhausted' OR h.strikes >= {accounts.STRIKES_FOR_INBOX})"""

_BUDGETS = f"""
    SELECT CASE n.threshold_type WHEN 'hard' THEN 'budget_stop' ELSE 'budget_warning' END, '', n.created_at, NULL, NULL,
        CASE p.scope_type WHEN 'agent' THEN p.agent_id END, n.run_id, n.id, ''
    FROM {incident_store.OPEN_INCIDENTS}"""

# A budget's own request is its incident's item.
_APPROVALS = """
    SELECT CASE p.type WHEN 'hire_agent' THEN 'hire' ELSE 'approval' END, p.title, p.updated_at, i.id, i.identifier,
        coalesce(p.agent_id, p.requested_by_agent_id), NULL, p.id,
        format('%s asks for approval.', coalesce((SELECT name FROM agents WHERE id = p.requested_by_agent_id),
            (SELECT name FROM users WHERE id = p.requested_by_user_id), 'An agent'))
    FROM approvals p LEFT JOIN issues i ON i.id = p.origin_issue_id
    WHERE p.company_id = $1 AND p.status = 'pending' AND p.incident_id IS NULL"""

_QUESTIONS = """
    SELECT 'question', i.title, q.created_at, i.id, i.identifier, q.created_by_agent_id, NULL, q.id,
        coalesce((SELECT name || ' asks: ' FROM agents WHERE id = q.created_by_agent_id), '') || q.headline
    FROM interactions q JOIN issues i ON i.id = q.issue_id WHERE q.company_id = $1 AND q.status = 'pending'"""

_MERGES = """
    SELECT CASE e.delivery WHEN 'failed' THEN 'merge_failed' ELSE 'merge' END, i.title, e.delivery_since, i.id,
        i.identifier, i.assignee_agent_id, NULL, NULL,
        coalesce(e.delivery_detail, format('Done, and ready to be merged into %s.', w.repo_ref))
    FROM undelivered JOIN execution_workspaces e USING (id) JOIN issues i ON i.id = e.issue_id
    JOIN workspaces w ON w.id = e.workspace_id
    WHERE undelivered.company_id = $1 AND undelivered.delivery IN ('awaiting_approval', 'failed')"""

# Until someone changes or pauses it, or it makes a task. That does not make up for a lost payload, which stays a day.
_ROUTINES = """
    SELECT 'routine_failed', format('The routine %s made no task', r.title), last.created_at, NULL, NULL,
        r.assignee_agent_id, NULL, r.id, last.failure_reason
    FROM routines r, LATERAL (
        SELECT * FROM routine_runs WHERE routine_id = r.id AND status = 'failed' ORDER BY seq DESC LIMIT 1) last
    WHERE r.company_id = $1 AND r.status = 'active' AND last.created_at >= r.updated_at AND (
        last.source = 'webhook' AND last.created_at > $3::timestamptz - interval '1 day'
        OR NOT EXISTS (
            SELECT FROM routine_runs WHERE routine_id = r.id AND status = 'issue_created' AND seq > last.seq))"""

# Its owner is told once its latest message has been given up on, or has failed five times.
_CHANNELS = """
    SELECT 'notification_failed', format('Notifications are not reaching %s', c.name), last.queued_at, NULL, NULL,
        NULL, NULL, c.id, last.last_error
    FROM notification_channels c, LATERAL (
        SELECT * FROM notification_deliveries WHERE channel_id = c.id AND attempts > 0 ORDER BY updated_at DESC LIMIT 1
    ) last
    WHERE c.company_id = $1 AND c.user_id = $6 AND c.enabled AND last.status <> 'delivered'
        AND (last.attempts >= 5 OR last.status = 'failed') AND last.type <> 'test' AND last.updated_at > c.updated_at"""

_SET_UP = """
    SELECT 'set_up', 'Set up what was imported', (SELECT max(created_at) FROM imports WHERE company_id = $1), NULL,
        NULL, NULL, NULL, NULL, 'Nothing that was imported starts until its runtimes, budgets and secrets are chosen.'
    WHERE EXISTS (SELECT FROM awaiting_set_up WHERE company_id = $1)"""

_SOURCES = (
    _ISSUES,
    _ESCALATIONS,
    _QUESTIONS,
    _OTHER_FAILURES,
    _NO_PROGRESS,
    _CHAINS,
    _LASTING_HOLDS,
    _BUDGETS,
    _APPROVALS,
    _MERGES,
    _ABSENT_AGENTS,
    _ROUTINES,
    _CHANNELS,
    _SET_UP,
)

# Which field of an item names the thing to act on. For the other kinds it is an escalation, if anything.
_SUBJECTS = {
    "budget_stop": "incident_id",
    "budget_warning": "incident_id",
    "hire": "approval_id",
    "approval": "approval_id",
    "no_progress": "chain_id",
    "chain_spent": "chain_id",
    "chain_warning": "chain_id",
    "account_limit": "hold_id",
    "question": "interaction_id",
    "notification_failed": "channel_id",
    "routine_failed": "routine_id",
}
_SHOWN_STEPS = 12
_UNTIL_NEXT = {"calendar_day_utc": ", or until midnight UTC", "calendar_month_utc": ", or until next month"}


async def items(db: Reader, page: Page) -> list[InboxItem]:
    """Stopped work first, then the longest wait."""
    sql = f"""
        SELECT item.*, e.branch_name IS NOT NULL AS has_branch, e.head_commit,
            (submitted.execution_state->>'revision')::integer AS revision
        FROM ({" UNION ALL ".join(f"({source})" for source in _SOURCES)}) item
        LEFT JOIN execution_workspaces e ON e.id = (SELECT {ID_FOR_ISSUE} FROM issues i WHERE i.id = item.issue_id)
        LEFT JOIN issues submitted ON kind = 'review' AND submitted.id = item.issue_id
            AND submitted.execution_state->>'status' = 'pending'
        WHERE (kind <> 'assigned' OR (SELECT assignee_user_id FROM issues WHERE id = item.issue_id) = $6)
            AND coalesce(submitted.execution_state->'currentParticipant'->>'userId' = $6, true)
            AND NOT coalesce(submitted.execution_state->'approvedBy' ? $6, false)
        ORDER BY kind <> 'budget_stop', since, item.issue_id, agent_id LIMIT $4 OFFSET $5"""
    found = []
    for row in map(dict, await db.rows(sql, db.company_id, db.day, db.now, page.limit, page.offset, db.actor.user_id)):
        subject = {_SUBJECTS.get(row["kind"], "escalation_id"): row.pop("subject_id")}
        found.append(await _with_budget(db, await _with_chain(db, InboxItem(**row, **subject))))
    return found


async def _with_chain(db: Reader, item: InboxItem) -> InboxItem:
    if item.chain_id is None:
        return item
    chain = await chain_store.get(db, item.chain_id)
    item.steps, item.cost_micros = chain.steps[-_SHOWN_STEPS:], chain.cost_micros
    if item.kind == "no_progress" and item.issue_id:
        item.steps = await chain_store.latest_steps(db, "issue_id", item.issue_id, _SHOWN_STEPS)
    turns = [(name, len(list(same))) for name, same in groupby(step.agent_name for step in item.steps)]
    names = " → ".join(name if times == 1 else f"{name} ({times} runs)" for name, times in turns)
    item.detail += f" Last: {names}. The chain has cost {format_dollars(chain.cost_micros)}."
    return item


async def _with_budget(db: Reader, item: InboxItem) -> InboxItem:
    if item.incident_id is None:
        return item
    incident = await incident_store.get(db, item.incident_id)
    budget = await budgets.get(db, incident.policy_id, incident.run_id)
    owner, used, allowed = budget.owner, budget.in_words(budget.used), budget.in_words(budget.allowed)
    owner = owner if owner.startswith(budget.scope_name) else owner[0].upper() + owner[1:]
    item.title = f"{owner} has used {100 * budget.used // budget.allowed}% of its {budget.noun}"
    what = "Work stops at 100%." if budget.stops else "Work does not stop."
    if budget.run_id:
        run = await runs.get(db, budget.run_id)
        item.title = f"A run of {run.agent_name}{f' on {run.issue_identifier}' if run.issue_id else ''} reached its cap"
        what = f"That is the {budget.name}. {'Its next run waits for you.' if budget.is_spent else what}"
    elif budget.is_spent:
        no_room = f"It {budget.shortfall}. " if budget.shortfall else ""
        stopped = "No more runs start" if budget.metric == "runs" else "Work is stopped"
        what = f"{no_room}{stopped} until you allow more{_UNTIL_NEXT.get(budget.window_kind, '')}."
    item.detail = f"{used} of {allowed}. {what}"
    return item
