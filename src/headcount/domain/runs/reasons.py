"""Why an agent is woken, and the one rule that says whether a wake still holds and what kind of run it asks for."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal
from uuid import UUID

Mode = Literal["work", "consult"]
Source = Literal["timer", "assignment", "on_demand", "automation"]
TriggerDetail = Literal["manual", "ping", "callback", "system"]


class Reason(StrEnum):
    ASSIGNED = "issue_assigned"
    CHECKED_OUT = "issue_checked_out"
    STATUS_CHANGED = "issue_status_changed"
    REOPENED = "issue_reopened_via_comment"
    CONTINUATION = "issue_continuation_needed"
    BLOCKERS_RESOLVED = "issue_blockers_resolved"
    CHILDREN_COMPLETED = "issue_children_completed"
    COMMENTED = "issue_commented"
    MENTIONED = "issue_comment_mentioned"
    REVIEW_REQUESTED = "issue_review_requested"
    RELEASED = "issue_released"
    BLOCKER_CANCELLED = "issue_blocker_cancelled"
    MERGE_CONFLICT = "issue_merge_conflict"
    ESCALATED = "issue_escalated"
    APPROVAL_APPROVED = "approval_approved"
    APPROVAL_REJECTED = "approval_rejected"
    APPROVAL_REVISION_REQUESTED = "approval_revision_requested"
    APPROVAL_CANCELLED = "approval_cancelled"
    APPROVAL_EXPIRED = "approval_expired"
    APPROVAL_COMMENTED = "approval_commented"
    QUESTION_SETTLED = "issue_question_settled"
    TOOL_CALL_ENDED = "tool_call_ended"
    REMINDER = "missing_issue_comment"
    TIMER = "heartbeat_timer"
    ON_DEMAND = "on_demand"

    @property
    def source(self) -> Source:
        if self is Reason.TIMER:
            return "timer"
        return "assignment" if self in (Reason.ASSIGNED, Reason.CHECKED_OUT, Reason.REVIEW_REQUESTED) else "automation"

    @property
    def weight(self) -> int:
        """A run that serves several wakes is named for a call to work rather than for a message."""
        return _WEIGHTS.get(self, 2)


_WEIGHTS = {
    Reason.REMINDER: -1,
    Reason.CONTINUATION: 0,
    Reason.COMMENTED: 1,
    Reason.MENTIONED: 1,
    Reason.CHILDREN_COMPLETED: 3,
    Reason.TIMER: 4,
}


# These say only "this issue is yours to take".
CALLS_TO_TAKE = (
    Reason.ASSIGNED,
    Reason.CHECKED_OUT,
    Reason.STATUS_CHANGED,
    Reason.REOPENED,
    Reason.CONTINUATION,
    Reason.BLOCKERS_RESOLVED,
)


@dataclass(frozen=True, slots=True)
class Situation:
    """A wake, with how things stand now. The issue's fields are None or False for a wake that has no issue."""

    wake_id: UUID
    run_id: UUID | None
    agent_id: UUID
    issue_id: UUID | None
    reason: str
    superseded: bool
    waited_for_a_run: bool
    agent_takes_wakes: bool
    agent_is_external: bool
    status: str | None
    assignee_agent_id: UUID | None
    reviewer_agent_id: UUID | None
    has_open_blockers: bool
    has_cancelled_blockers: bool
    has_open_children: bool
    # Blocked until a person acts.
    parked: bool
    is_asked_for_help: bool
    # Its assignee has asked for help, or is out of attempts, and has had no answer.
    awaits_answer: bool
    # The woken agent has an open question for a person on the issue.
    has_asked: bool = False


def mode_for(now: Situation) -> Mode | None:
    """The kind of run that a wake asks for, or None when its reason no longer holds."""
    mode = _mode_asked_for(now)
    # A checkout is the only way in for an external agent, so any other run would wait for ever.
    return None if now.agent_is_external and not (mode == "work" and now.issue_id) else mode


def _mode_asked_for(now: Situation) -> Mode | None:
    if now.superseded or not now.agent_takes_wakes:
        return None
    if now.issue_id is None:
        return "work"
    if now.has_asked and now.reason in (Reason.CONTINUATION, Reason.REMINDER, Reason.TIMER):
        return None
    mine = now.assignee_agent_id == now.agent_id
    clear = mine and not now.has_open_blockers
    active = clear and now.status in ("todo", "in_progress")
    blocked = clear and now.status == "blocked"
    closed = now.status in ("done", "cancelled")

    match Reason(now.reason):
        case Reason.CHECKED_OUT | Reason.STATUS_CHANGED | Reason.REOPENED | Reason.CONTINUATION:
            return "work" if active else None
        case Reason.MERGE_CONFLICT:
            return "work" if active else None
        case Reason.ASSIGNED:
            return "work" if active or (blocked and not now.parked) else "consult" if blocked else None
        case Reason.BLOCKERS_RESOLVED:
            return "work" if active or (blocked and not now.parked) else None
        case Reason.CHILDREN_COMPLETED:
            return "work" if not now.has_open_children and (active or (blocked and not now.parked)) else None
        case Reason.ON_DEMAND:
            return "work" if active or blocked else "consult"
        case Reason.APPROVAL_APPROVED | Reason.APPROVAL_REJECTED | Reason.APPROVAL_REVISION_REQUESTED:
            return "work" if active or (blocked and not now.parked) else "consult"
        case Reason.APPROVAL_CANCELLED | Reason.APPROVAL_EXPIRED:
            return "work" if active or (blocked and not now.parked) else "consult"
        case Reason.APPROVAL_COMMENTED:
            return "consult"
        case Reason.COMMENTED:
            # A reviewer's remarks wait for its run to end. If it closed the issue, there is nothing to answer.
            if not mine or now.status == "backlog" or (closed and now.waited_for_a_run):
                return None
            return "work" if active and not now.awaits_answer else "consult"
        case Reason.MENTIONED:
            # To the assignee it is a comment like any other, but one that is still owed an answer after a hand-over.
            return "work" if active and not now.awaits_answer else "consult"
        case Reason.REVIEW_REQUESTED:
            return "consult" if now.reviewer_agent_id == now.agent_id else None
        case Reason.ESCALATED:
            return "consult" if now.is_asked_for_help else None
        case Reason.QUESTION_SETTLED | Reason.TOOL_CALL_ENDED:
            can_go_on = (active or (blocked and not now.parked)) and not now.awaits_answer
            return "work" if can_go_on else None if closed else "consult"
        case Reason.REMINDER:
            return "consult" if active else None
        case Reason.TIMER:
            return "work" if active else "consult" if now.reviewer_agent_id == now.agent_id else None
        case Reason.RELEASED:
            return "consult" if now.status == "todo" and now.assignee_agent_id is None else None
        case Reason.BLOCKER_CANCELLED:
            return "consult" if mine and now.has_cancelled_blockers and not closed else None
