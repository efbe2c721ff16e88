"""What a change of status means under an execution policy or checks: handing in, a verdict, or taking back."""

from typing import Any
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Conflict, Forbidden, Unprocessable
from headcount.base.http.shapes import Page
from headcount.domain.agents.checks import employee_named_in
from headcount.domain.gates.model import Participant
from headcount.domain.issues import progress, review_store, store, submissions
from headcount.domain.issues.change import Changed
from headcount.domain.issues.model import IssueDetail, IssuePatch
from headcount.domain.issues.review_model import ExecutionState, Review, Waiver, gates_of, state_of
from headcount.domain.issues.statuses import ACTIVE, CLOSED
from headcount.domain.runs import store as runs

# The columns that a submission decides.
STEERED = ("status", "assignee_agent_id", "assignee_user_id")


class NotYourVerdict(Unprocessable):
    default_code = "not_a_participant"
    is_audited = True


async def caller_may_decide(db: Reader, issue: IssueDetail) -> bool:
    state, caller = state_of(issue), submissions.participant(db.actor.agent_id, db.actor.user_id)
    if not (state and state.status == "pending" and caller) or (db.actor.user_id and not db.actor.has_role("member")):
        return False
    return await submissions.may_decide(db, issue, state, caller)


def is_steered(issue: IssueDetail, moves: dict[str, Any]) -> bool:
    """`moves` are those of STEERED that would change."""
    state, status = state_of(issue), moves.get("status")
    if state and state.is_open:
        return bool(moves) and status in (None, "done", *ACTIVE)
    return status in ("done", "in_review") and bool(gates_of(issue))


async def steer(tx: Tx, issue: IssueDetail, moves: dict[str, Any], patch: IssuePatch) -> Changed | None:
    """None if it turns out to be an ordinary change, which takes the submission back."""
    state, status = state_of(issue), moves.get("status")
    named = submissions.participant(moves.get("assignee_agent_id"), moves.get("assignee_user_id"))
    if not (state and state.is_open):
        return await _hand_in(tx, issue, status == "in_review", named, patch)
    if status is None:
        if not (named and state.status == "pending" and await submissions.may_decide(tx, issue, state, named)):
            raise NotYourVerdict(
                f"While {issue.identifier} is in review, it can go only to a participant of its stage."
            )
        return await submissions.advance(tx, issue, state, patch.comment, patch.anchor, ask=named)
    can_decide = await caller_may_decide(tx, issue)
    is_overruling = tx.actor.user_id and tx.actor.id not in state.workers
    if status == "done" and not can_decide:
        raise _refusal(tx, issue, state)
    is_for_another = named and named.who != (state.return_assignee and state.return_assignee.who)
    if status != "done" and (is_for_another or not (can_decide or is_overruling)):
        return None
    if state.comment_required and can_decide and not patch.comment:
        raise Unprocessable("A verdict needs a `comment` that says why.", code="comment_required")
    if status == "done":
        await _require_seen(tx, issue, state, patch.revision)
    # Rounds have a limit of their own.
    await progress.note(tx, issue.id)
    state.last_decision_outcome = "approved" if status == "done" else "changes_requested"
    state.last_decision_id = await submissions.note(tx, issue, state, state.last_decision_outcome, patch.comment)
    if status != "done":
        return await submissions.send_back(tx, issue, state, status, patch.comment, patch.anchor)
    stage = state.stage
    assert stage
    state.approved_by.append(tx.actor.id)
    if len(state.approved_by) >= stage.approvals_needed:
        state.completed_stage_ids, state.approved_by = [*state.completed_stage_ids, stage.id or ""], []
    return await submissions.advance(tx, issue, state, patch.comment, patch.anchor)


async def _hand_in(
    tx: Tx, issue: IssueDetail, wants_review: bool, named: Participant | None, patch: IssuePatch
) -> Changed:
    gates = gates_of(issue)
    if named and (gates.policy or not wants_review):
        tx.warnings.append("the assignee is ignored: the execution policy and the checks decide who has it next")
    if named and named.agent_id:
        await employee_named_in(tx, "assigneeAgentId", named.agent_id)
    state = await submissions.begin(tx, issue, gates, wants_review=wants_review, named=named)
    return await submissions.advance(tx, issue, state, patch.comment, patch.anchor)


def _refusal(tx: Tx, issue: IssueDetail, state: ExecutionState) -> Exception:
    instead = " The board can waive that, with a reason." if tx.actor.user_id else ""
    if state.status == "checking":
        message = f"{issue.identifier} moves on by itself when its checks have passed.{instead}"
        return NotYourVerdict(message, code="checks_running")
    if tx.actor.id in state.workers:
        return Forbidden(f"Nobody who did the work on {issue.identifier} can pass it.{instead}", code="own_work")
    if tx.actor.id in state.approved_by:
        return NotYourVerdict(f"You have approved {issue.identifier} already. This stage needs someone else too.")
    return NotYourVerdict(
        f"Only a participant of its {state.current_stage_type} stage can pass {issue.identifier}.{instead}"
    )


async def _require_seen(tx: Tx, issue: IssueDetail, state: ExecutionState, stated: int | None) -> None:
    """A run that names no revision is taken to have seen the work as it was when that run began."""
    is_stale = stated not in (None, state.revision)
    if stated is None and state.revised_at and tx.actor.run_id not in (None, state.revised_by_run_id):
        assert tx.actor.run_id
        is_stale = ((await runs.get(tx, tx.actor.run_id)).started_at or "") < state.revised_at
    if is_stale:
        message = f"{issue.identifier} has changed since you looked. Look again, and send `revision`: {state.revision}."
        raise Conflict(message, code="stale_revision", details={"revision": state.revision})


async def waive(tx: Tx, issue_id: UUID, waiver: Waiver) -> IssueDetail:
    """For the work as it is now. If that is back with its worker, this hands it in again."""
    issue = await store.get(tx, issue_id)
    state, gates = state_of(issue), gates_of(issue)
    if issue.status in CLOSED:
        raise Conflict(f"{issue.identifier} is {issue.status}, so there is nothing to waive.")
    if state and state.is_open:
        await _require_seen(tx, issue, state, waiver.revision)
    else:
        state = await submissions.begin(tx, issue, gates, wants_review=False, named=None)
    waives_checks, waives_stages = waiver.checks and state.checks_status == "running", waiver.stages and state.stage
    if not (waives_checks or waives_stages):
        raise Conflict(f"{issue.identifier} has no such check or stage still to pass.", code="nothing_to_waive")
    if waives_checks:
        state.checks_status = "waived"
        await submissions.note(tx, issue, state, "checks_waived", waiver.reason)
    if waives_stages:
        state.completed_stage_ids = [stage.id or "" for stage in state.stages]
        await submissions.note(tx, issue, state, "stages_waived", waiver.reason)
    return (await submissions.advance(tx, issue, state)).issue


async def review_of(db: Reader, issue: IssueDetail, page: Page) -> Review:
    gates, state = gates_of(issue), state_of(issue)
    steps = await review_store.steps(db, issue.id, page) if state else []
    return Review(gates.policy, gates.checks, state, await caller_may_decide(db, issue), steps)
