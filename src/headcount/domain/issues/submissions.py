"""Moves a submission on: to its checks, through its stages, back to the worker, or to done."""

from typing import Any
from uuid import UUID, uuid4

import msgspec

from headcount.base.actor import SYSTEM
from headcount.base.clock import timestamp
from headcount.base.database import Reader, Tx
from headcount.base.signals import WORKSPACES
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.gates.model import Participant, Stage
from headcount.domain.gates.rules import PERMISSION_FOR
from headcount.domain.issues import escalations, hand_back, review_store, rules, store
from headcount.domain.issues.change import Changed, change_issue
from headcount.domain.issues.escalations import Trouble
from headcount.domain.issues.model import Anchor, IssueDetail
from headcount.domain.issues.review_model import (
    ROUNDS_BEFORE_ESCALATION,
    ExecutionState,
    Gates,
    Outcome,
    state_of,
)
from headcount.domain.runs import wakes
from headcount.domain.runs.reasons import Reason


def participant(agent_id: UUID | None, user_id: str | None) -> Participant | None:
    return Participant("agent", agent_id) if agent_id else Participant("user", user_id=user_id) if user_id else None


def informal_stage(reviewer: Participant | None) -> Stage:
    return Stage("review", [reviewer] if reviewer else [], id=str(uuid4()))


async def begin(
    tx: Tx, issue: IssueDetail, gates: Gates, *, wants_review: bool, named: Participant | None
) -> ExecutionState:
    """From here on, a change to the policy or the checks is for the next submission."""
    earlier, worker = state_of(issue), participant(issue.assignee_agent_id, issue.assignee_user_id)
    if earlier and earlier.status == "completed":
        # Its assignee is whoever passed it last.
        worker = earlier.return_assignee
    stages = gates.policy.stages if gates.policy else []
    if is_informal := wants_review and not stages:
        stages = [informal_stage(named or participant(await rules.choose_reviewer(tx, issue), None))]
    workers = [*(earlier.workers if earlier else []), *await review_store.agents_that_held(tx, issue.id)]
    state = ExecutionState(
        status="checking",
        revision=earlier.revision + 1 if earlier else 1,
        stages=stages,
        checks=gates.checks,
        comment_required=bool(gates.policy and gates.policy.comment_required),
        is_informal=is_informal,
        checks_status="running" if gates.checks else "none",
        workers=sorted({*workers, *([worker.who] if worker else [])}),
        return_assignee=worker,
        changes_requested_count=earlier.changes_requested_count if earlier else 0,
    )
    await note(tx, issue, state, "submitted")
    return state


async def note(tx: Tx, issue: IssueDetail, state: ExecutionState, outcome: Outcome, body: str | None = None) -> UUID:
    step_id = await review_store.add_step(tx, issue.id, state, outcome, body)
    details = {"identifier": issue.identifier, "title": issue.title, "stepId": step_id, "revision": state.revision}
    record(tx, f"issue.review_{outcome}", "issue", issue.id, details | {"stageType": state.current_stage_type})
    return step_id


async def may_decide(db: Reader, issue: IssueDetail, state: ExecutionState, who: Participant) -> bool:
    """Nobody who did the work, and nobody twice in one stage."""
    stage = state.stage
    if stage is None or who.who in (*state.workers, *state.approved_by):
        return False
    is_named = any(each.who == who.who for each in stage.participants)
    if who.agent_id is None:
        is_open_to_them = is_named or state.is_informal or state.current_participant is None
        return is_open_to_them and await store.person_can_work(db, who.who)
    agent = await agents.settings(db, who.agent_id)
    is_able = agent.standing != "terminated" and agent.permissions[PERMISSION_FOR[stage.type]]
    return is_named and is_able and await agents.may_see(db, who.agent_id, issue.project_id)


async def _next_to_ask(db: Reader, issue: IssueDetail, state: ExecutionState, stage: Stage) -> Participant | None:
    for each in stage.participants:
        if each.who not in state.passed_over and await may_decide(db, issue, state, each):
            return each
    return None


async def advance(
    tx: Tx,
    issue: IssueDetail,
    state: ExecutionState,
    comment: str | None = None,
    anchor: Anchor | None = None,
    *,
    ask: Participant | None = None,
) -> Changed:
    stage = None if state.checks_status == "running" else state.stage
    asked = (ask or await _next_to_ask(tx, issue, state, stage)) if stage else None
    state.status = "checking" if state.checks_status == "running" else "pending" if stage else "completed"
    state.current_participant = asked
    state.current_stage_id, state.current_stage_type = (stage.id, stage.type) if stage else (None, None)
    state.current_stage_index = state.stages.index(stage) if stage else None
    values: dict[str, Any] = {"status": "done"}
    if state.is_open:
        values = {"status": "in_review", "reviewer_agent_id": asked and asked.agent_id}
        values |= (
            {"assignee_agent_id": asked.agent_id, "assignee_user_id": asked.user_id}
            if asked
            else await hand_back.to_worker(tx, issue, state)
        )
    changed = await _write(tx, issue, state, values, comment, anchor)
    if asked and asked.agent_id and asked.agent_id == issue.reviewer_agent_id:
        await wakes.wake(tx, asked.agent_id, issue.id, Reason.REVIEW_REQUESTED)
    return changed


async def pass_over(tx: Tx, issue: IssueDetail, who: UUID | str) -> bool:
    """If `who` is being asked in a stage, the stage's next participant is asked instead, and in the end any person."""
    state = state_of(issue)
    if not (state and state.is_open and state.current_participant and state.current_participant.who == str(who)):
        return False
    state.passed_over.append(str(who))
    await advance(tx, issue, state)
    return True


async def send_back(
    tx: Tx, issue: IssueDetail, state: ExecutionState, status: str, comment: str | None, anchor: Anchor | None = None
) -> Changed:
    state.status, state.current_participant = "changes_requested", None
    state.changes_requested_count += 1
    values = await hand_back.to_worker(tx, issue, state)
    worker_id, rounds = values["assignee_agent_id"], state.changes_requested_count
    if rounds % ROUNDS_BEFORE_ESCALATION:
        can_start = any(values.values()) and not issue.open_blockers
        return await _write(tx, issue, state, values | {"status": status if can_start else "todo"}, comment, anchor)
    need = f"The work has been sent back {rounds} times. Settle what is wanted, waive it, or give it to someone else."
    values |= {"status": "blocked", "unblock_descriptor": {"owner": "board", "action": need}}
    changed = await _write(tx, issue, state, values, comment, anchor)
    if worker_id:
        await wakes.withdraw(tx, worker_id, issue.id)
        await escalations.escalate(tx, Trouble("blocked", need, worker_id, issue.id, None), [issue.id], board=True)
    return Changed(await store.get(tx, issue.id), changed.changes, changed.comment)


async def _write(
    tx: Tx,
    issue: IssueDetail,
    state: ExecutionState,
    values: dict[str, Any],
    comment: str | None,
    anchor: Anchor | None,
) -> Changed:
    # Checks start, or those of an earlier revision stop.
    tx.notify(WORKSPACES)
    values |= {"execution_state": msgspec.to_builtins(state)}
    return await change_issue(tx, issue, values, comment=comment, anchor=anchor)


async def work_changed(tx: Tx, issue_id: UUID, what: str, run_id: UUID | None, by: str | None = None) -> None:
    """Whatever had passed an earlier revision lapses, even if the issue was done. `by` then counts as a worker."""
    if not await review_store.is_submitted(tx, issue_id):
        return
    issue = await store.get(tx, issue_id)
    state = state_of(issue)
    assert state
    had_passed = state.approved_by or state.completed_stage_ids or state.checks_status in ("passed", "waived")
    state.revision += 1
    state.revised_at, state.revised_by_run_id = timestamp(tx.now), run_id
    state.approved_by, state.completed_stage_ids, state.changed_check_files = [], [], []
    state.checks_status = "running" if state.checks else "none"
    state.workers = sorted({*state.workers, *filter(None, [by])})
    asked = state.current_participant
    keeps_its_turn = asked and not had_passed and await may_decide(tx, issue, state, asked)
    with tx.acting_as(SYSTEM):
        if had_passed:
            await note(tx, issue, state, "lapsed", f"{what} changed.")
        await advance(tx, issue, state, ask=asked if keeps_its_turn else None)
