"""Why an issue is where it is. A queued run's answer is admission's own."""

from typing import Any
from uuid import UUID

from asyncpg import Record
from msgspec.structs import asdict, replace

from headcount.base.database import Reader
from headcount.base.http.shapes import Reply, Timestamp
from headcount.domain.agents.store import ACCOUNT, LAST_CONTACT, TAKES_EVENTS, stop_reason
from headcount.domain.approvals import store as approvals
from headcount.domain.budgets import incident_store
from headcount.domain.budgets import store as budgets
from headcount.domain.budgets.policy_model import Budget
from headcount.domain.issues import escalation_store, open_questions, review_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.review_model import state_of
from headcount.domain.issues.waiting import AWAITED_CHILDREN, AWAITS_RUN, HELD_BY_BREAKERS, WAITS_FOR, WHOSE_MOVE
from headcount.domain.runs import chain_store
from headcount.domain.runs.model import Causes
from headcount.domain.tools import call_store as tool_calls
from headcount.domain.workspaces import execution_store
from headcount.engine import store
from headcount.engine.why_words import WORDS, Kind, State

_NAMED_ISSUES = 5


class Awaited(Reply):
    type: Kind
    id: str | None
    name: str


class Why(Reply):
    state: State
    # A code, such as `rate_limit`. `message` says it in words.
    reason: str
    message: str
    waiting_on: Awaited | None
    since: Timestamp
    # When the wait is expected to end, if that is known.
    until: Timestamp | None
    # What a person could do to move it.
    action: str | None
    # The run that is running or queued, with its agent and chain, and the escalation or hold that is in the way.
    run_id: UUID | None = None
    agent_id: UUID | None = None
    chain_id: UUID | None = None
    escalation_id: UUID | None = None
    hold_id: UUID | None = None
    # The budget that is in the way, and its incident if it has stopped the work.
    policy_id: UUID | None = None
    incident_id: UUID | None = None
    approval_id: UUID | None = None


class RunWhy(Causes):
    # What it waits on, while it is queued.
    wait: Why | None


def _answer(reason: str, since: str, facts: dict[str, Any], awaited: object = None, **more: Any) -> Why:
    words = WORDS[reason]
    on = words.waits_on and Awaited(words.waits_on, str(awaited) if awaited else None, words.name.format_map(facts))
    action = words.action and words.action.format_map(facts)
    return Why(words.state, reason, words.message.format_map(facts), on, since, more.pop("until", None), action, **more)


async def of_issue(db: Reader, host: store.Host, issue_id: UUID) -> Why:
    async with db.at_one_moment() as moment:
        return await _of_issue(moment, host, issue_id)


async def of_run(db: Reader, host: store.Host, run_id: UUID) -> RunWhy:
    async with db.at_one_moment() as moment:
        run = await moment.row(f"{_RUNS} WHERE r.id = $1 AND r.status = 'queued'", run_id)
        wait = await _of_run(moment, host, run) if run else None
        return RunWhy(**asdict(await chain_store.causes(moment, run_id)), wait=wait)


async def _of_issue(db: Reader, host: store.Host, issue_id: UUID) -> Why:
    issue = await issues.get(db, issue_id)
    (now,) = await db.rows(_STANDING, issue_id)
    facts = {"issue": issue.identifier, "agent": now["agent_name"], "status": issue.status.replace("_", " ")}
    facts["project"] = issue.project and issue.project["name"]
    if coming := await _of_coming_run(db, host, issue, facts):
        return coming
    reason, since = now["waits_for"], now["since"]
    if reason == "nothing":
        return await _of_closed(db, issue, since, facts)
    if issue.escalation_id and reason in ("escalation", "run"):
        return await _of_escalation(db, issue.escalation_id, facts)
    if reason in ("blockers", "subtasks") or (
        reason == "blocked" and issue.open_blockers and not issue.unblock_descriptor
    ):
        others = now["children"] if reason == "subtasks" else _in_the_way(issue, reason)
        more = " and others" if len(others) > _NAMED_ISSUES else ""
        facts["others"] = ", ".join(each["identifier"] for each in others[:_NAMED_ISSUES]) + more
        if reason == "subtasks" and (held := await db.row(_SPENT_BELOW, issue_id)):
            answer = _answer("chain_spent_below", held["since"], facts | dict(held), chain_id=held["chain_id"])
            # It has the same remedy as the subtask.
            return replace(answer, reason="chain_spent")
        return _answer("dead_blocker" if reason == "blocked" else reason, since, facts, others[0]["id"])
    approval_id = await approvals.awaited_by(db, issue_id) if reason == "approval" else None
    if reason == "tool_call":
        approval_id = await tool_calls.approval_awaited_by(db, issue_id)
    if approval_id:
        asked = await approvals.get(db, approval_id)
        return _answer("approval", asked.updated_at, facts | {"need": asked.title}, approval_id=approval_id)
    if reason == "review" and (state := state_of(issue)) and state.status == "pending":
        name = await review_store.name_of_person(db, issue.assignee_user_id if state.current_participant else None)
        name = "the board" if name == "Board" else name
        facts |= {"stage": state.current_stage_type, "asked": name or "a person", "who": name or "The board"}
        reason = "verdict"
    if reason == "blocked":
        facts["need"] = (issue.unblock_descriptor or {}).get("action", "Nothing blocks it any more.")
    if reason == "question":
        facts["need"] = await open_questions.awaited(db, issue_id)
    if reason in ("stalled", "run"):
        reason = "timer" if now["on_timer"] else "next_move" if now["takes_events"] else "takes_no_wakes"
    return _answer(reason, since, facts, now["agent_id"] if WORDS[reason].waits_on == "agent" else None)


def _in_the_way(issue: IssueDetail, reason: str) -> list[Any]:
    return [each for each in issue.open_blockers if reason == "blockers" or each["status"] in ("backlog", "cancelled")]


_STANDING = f"""
    SELECT {WAITS_FOR} AS waits_for, a.id AS agent_id, a.name AS agent_name, {TAKES_EVENTS} AS takes_events,
        a.timer_sec IS NOT NULL AND (NOT {TAKES_EVENTS} OR i.status = 'todo') AS on_timer,
        to_json(array(SELECT json_build_object('id', id, 'identifier', identifier) FROM {AWAITED_CHILDREN}
            ORDER BY issue_number LIMIT {_NAMED_ISSUES + 1})) AS children,
        coalesce((SELECT created_at FROM activity
            WHERE issue_id = i.id AND (details->'changes' ?| ARRAY['status', 'assigneeAgentId', 'assigneeUserId',
                'reviewerAgentId', 'blockedByIssueIds']
                OR i.status IN ('todo', 'in_progress') AND entity_type = 'heartbeat_run')
            ORDER BY seq DESC LIMIT 1), i.created_at) AS since
    FROM issues i LEFT JOIN agents a ON a.id = {WHOSE_MOVE} WHERE i.id = $1"""

_SPENT_BELOW = f"""
    SELECT r.chain_id, r.created_at AS since, i.identifier AS held, ch.runs,
        coalesce((SELECT identifier FROM issues WHERE id = ch.issue_id), 'a wake') AS origin
    FROM {HELD_BY_BREAKERS} AND breaker.kind = 'chain_spent' AND r.issue_id <> $1
        AND r.issue_id IN (SELECT id FROM ({issues.ISSUES.downward("$1::uuid")}) below)
    ORDER BY r.seq LIMIT 1"""

_WAITING_WAKE = f"""
    SELECT a.id AS agent_id, a.name, w.created_at, w.not_before, w.attempt, w.after_run_id,
        coalesce(CASE WHEN a.awaits_set_up IS NOT NULL AND a.standing = 'paused' THEN 'set_up' END,
            {stop_reason("$2")}, CASE
        WHEN (SELECT paused_at FROM instance) IS NOT NULL THEN 'instance_paused'
        WHEN (SELECT paused_at FROM projects WHERE id = i.project_id) IS NOT NULL THEN 'project_paused'
        WHEN NOT {TAKES_EVENTS} THEN 'timer'
        WHEN EXISTS (SELECT FROM runs WHERE id = w.after_run_id AND live) THEN 'earlier_run'
        WHEN w.attempt > 1 THEN 'retry' ELSE 'next_move' END) AS reason,
        (SELECT finished_at FROM runs WHERE id = w.retry_of_run_id) AS retried_at
    FROM wakes w JOIN agents a ON a.id = w.agent_id JOIN companies c ON c.id = w.company_id
    JOIN issues i ON i.id = w.issue_id
    WHERE w.issue_id = $1 AND w.run_id IS NULL AND a.id = {WHOSE_MOVE} ORDER BY w.seq LIMIT 1"""

_RUNS = f"""
    SELECT r.id, r.status, r.agent_id, a.name, a.escalation_id, a.rests_until, h.id AS hold_id, h.held_until,
        (SELECT id FROM chains WHERE id = r.chain_id) AS chain_id, {LAST_CONTACT} AS last_contact,
        r.issue_id, p.id AS project_id, p.name AS project,
        coalesce(r.finished_at, r.started_at, r.created_at) AS since
    FROM runs r JOIN agents a ON a.id = r.agent_id LEFT JOIN account_holds h ON h.account = {ACCOUNT}
    LEFT JOIN projects p ON p.id = (SELECT project_id FROM issues WHERE id = r.issue_id)"""

_CAP_ON_RUN = f"SELECT {incident_store.CAP_ON_RUN} FROM runs r WHERE id = $1"

_UNFINISHED_RUN = f"""
    {_RUNS} JOIN issues i ON i.id = $1
    WHERE r.id IN (
        SELECT id FROM runs WHERE issue_id = $1 AND (live OR status = 'queued')
        UNION SELECT run_id FROM issue_locks WHERE issue_id = $1)
        AND ({AWAITS_RUN} OR r.status = 'running')
    ORDER BY r.status = 'running' DESC, r.status = 'queued' DESC, r.mode = 'work' DESC NULLS LAST,
        a.id IS NOT DISTINCT FROM {WHOSE_MOVE} DESC, r.seq LIMIT 1"""


async def _of_coming_run(db: Reader, host: store.Host, issue: IssueDetail, facts: dict[str, Any]) -> Why | None:
    if run := await db.row(_UNFINISHED_RUN, issue.id):
        return await _of_run(db, host, run)
    if wake := await db.row(_WAITING_WAKE, issue.id, db.day):
        facts = facts | {"agent": wake["name"], "attempt": wake["attempt"]}
        words = WORDS[wake["reason"]]
        ids = {"agent": wake["agent_id"], "run": wake["after_run_id"], "project": issue.project_id}
        # A pause does not end when the wake falls due.
        until = wake["not_before"] if words.state == "queued" else None
        since = wake["retried_at"] or wake["created_at"]
        links = {"until": until, "agent_id": wake["agent_id"]}
        if wake["reason"] == "budget":
            links |= await _budget_links(db, facts, await _spent_over(db, wake["agent_id"]))
        return _answer(wake["reason"], since, facts, ids.get(words.waits_on or ""), **links)
    return None


async def _of_run(db: Reader, host: store.Host, run: Record) -> Why:
    facts = {"agent": run["name"], "project": run["project"], "need": ""}
    reason = "running" if run["status"] == "running" else "stopping"
    queued = None
    if run["status"] == "queued":
        queued = await store.in_queue(db, host, run["id"])
        reason = (queued and queued["held_by"]) or "starting"
    links = {"run_id": run["id"], "agent_id": run["agent_id"], "chain_id": run["chain_id"]}
    if reason == "awaits_pickup":
        heard = run["last_contact"] and f"{run['last_contact'][:10]} at {run['last_contact'][11:16]} UTC"
        facts["heard"] = f"It was last heard from on {heard}." if heard else "It has never connected."
    if reason == "run_cap":
        incident = await incident_store.get(db, await db.value(_CAP_ON_RUN, run["id"]))
        links |= await _budget_links(db, facts, await budgets.get(db, incident.policy_id, incident.run_id))
    if queued and reason in ("budget", "budget_spent", "budget_held"):
        links |= await _budget_links(db, facts, await budgets.get(db, queued["policy_id"]))
    if reason == "strategy":
        links["approval_id"] = await approvals.strategy_over(db, run["issue_id"])
    if reason == "agent_resting":
        links["until"] = run["rests_until"]
    if reason == "agent_failing" and run["escalation_id"]:
        links["escalation_id"] = run["escalation_id"]
        facts["need"] = (await escalation_store.get(db, run["escalation_id"])).detail
    if reason in ("rate_limit", "probing"):
        links |= {"hold_id": run["hold_id"], "until": run["held_until"] if reason == "rate_limit" else None}
    awaited = {"agent": run["agent_id"], "account": run["hold_id"], "project": run["project_id"]}
    if reason == "awaits_merge":
        awaited["issue"], facts["others"] = await execution_store.awaited_by(db, run["issue_id"])
    if reason in ("running", "stopping"):
        awaited["run"] = run["id"]
    return _answer(reason, run["since"], facts, awaited.get(WORDS[reason].waits_on or ""), **links)


async def _spent_over(db: Reader, agent_id: UUID) -> Budget:
    return next(
        each for each in await budgets.over(db, await budgets.scopes_of(db, agent_id, None), None) if each.is_spent
    )


async def _budget_links(db: Reader, facts: dict[str, Any], budget: Budget) -> dict[str, Any]:
    """It also names the budget in `facts`."""
    facts["budget"], facts["spent"] = budget.name, budget.shortfall or "is spent"
    incident = await incident_store.standing(db, budget) if budget.is_spent else None
    until = budget.bounds()[1] if budget.is_spent else None
    return {"policy_id": budget.policy_id, "incident_id": incident and incident.id, "until": until}


async def _of_escalation(db: Reader, escalation_id: UUID, facts: dict[str, Any]) -> Why:
    found = await escalation_store.get(db, escalation_id)
    facts = facts | {"need": found.detail, "asked": found.asked_agent_name}
    if found.with_board:
        return _answer(f"escalated_{found.kind}", found.asked_at, facts, escalation_id=found.id)
    return _answer("escalated", found.asked_at, facts, found.asked_agent_id, escalation_id=found.id)


async def _of_closed(db: Reader, issue: IssueDetail, since: str, facts: dict[str, Any]) -> Why:
    branch = await execution_store.of_issue(db, issue.id) if issue.execution_workspace_id else None
    if branch and (reason := f"merge_{branch.delivery}") in WORDS:
        return _answer(reason, since, facts | {"into": branch.merges_into, "need": branch.delivery_detail})
    return _answer("closed", since, facts)
