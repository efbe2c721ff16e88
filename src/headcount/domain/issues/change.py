"""The one way an existing issue changes: check, write, record, then draw the consequences."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast
from uuid import UUID

from msgspec.structs import replace

from headcount.base.database import Tx
from headcount.base.errors import Forbidden
from headcount.base.signals import RUNS
from headcount.domain.activity.model import Changes, describe_changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.approvals import store as approvals
from headcount.domain.issues import comments, consequences, escalations, hand_back, index_store, progress, rules, store
from headcount.domain.issues.model import Anchor, Comment, IssueDetail
from headcount.domain.issues.open_questions import awaited as awaited_question
from headcount.domain.issues.open_questions import follow_issue as end_questions
from headcount.domain.issues.statuses import ACTIVE, CLOSED
from headcount.domain.runs import chain_store
from headcount.domain.runs.reasons import Reason
from headcount.domain.workspaces.deliveries import follow_issue

# Reaching one of these is no progress.
_UNDER_WAY = ("backlog", *ACTIVE)


@dataclass(frozen=True)
class Changed:
    issue: IssueDetail
    changes: Changes
    comment: Comment | None


async def change_issue(
    tx: Tx,
    before: IssueDetail,
    values: Mapping[str, Any],
    *,
    action: str = "issue.updated",
    comment: str | None = None,
    anchor: Anchor | None = None,
    reason: Reason | None = None,
) -> Changed:
    """`values` are columns, `blocked_by_issue_ids` and `label_ids`. The caller has checked the actor's rights."""
    if "execution_state" not in values:
        values = await hand_back.following(tx, before, values)
    values = {**await _heir_for(tx, before, values), **values}
    reviewer = await _reviewer_for(tx, before, values)
    if reviewer and not await agents.may_see(tx, reviewer, values.get("project_id", before.project_id)):
        reviewer = None
    values = differing(before, values)
    changes = _described(before, values)
    after = await write_change(tx, before, values, action, reviewer) if values else before
    said = await comments.write(tx, after, comment, anchor) if comment else None
    await end_questions(tx, before, after, said)
    is_answer = said and await escalations.hear_comment(tx, after)
    if blocks_itself := values.get("unblock_descriptor") and tx.actor.id == str(after.assignee_agent_id):
        await escalations.escalate_blocked(tx, after)
    if is_answer or blocks_itself:
        after = await store.get(tx, after.id)
    if said:
        # A closing remark is not a question for the assignee.
        closes = after.status in CLOSED and after.status != before.status
        # Nor is one that hands the work in or passes it on.
        passes_on = "execution_state" in values and after.status == "in_review"
        # The request for review carries the comment.
        new_reviewer = after.reviewer_agent_id if after.reviewer_agent_id != before.reviewer_agent_id else None
        await comments.deliver(tx, after, said, to_assignee=not (closes or passes_on), told_anyway=new_reviewer)
    if values:
        await consequences.wake_those_concerned(tx, before, after, reason=reason, comment_id=said.id if said else None)
    return Changed(after, changes, said)


def _described(before: IssueDetail, values: Mapping[str, Any]) -> Changes:
    """A submission has a record of its own."""
    return describe_changes(before, {name: value for name, value in values.items() if name != "execution_state"})


async def _heir_for(tx: Tx, before: IssueDetail, values: Mapping[str, Any]) -> dict[str, UUID | None]:
    """A closed issue keeps an assignee who was terminated. Reopened, it goes where that agent's open work went."""
    person = before.assignee_user_id if before.status in CLOSED else None
    if person and values.get("status", before.status) not in CLOSED and not await store.person_can_work(tx, person):
        return {"assignee_user_id": None}
    if not (before.assignee_agent_id and before.status in CLOSED and values.get("status", before.status) not in CLOSED):
        return {}
    heir = await agents.first_employed_from(tx, before.assignee_agent_id, values.get("project_id", before.project_id))
    return {} if heir == before.assignee_agent_id or values.get("assignee_user_id") else {"assignee_agent_id": heir}


async def _reviewer_for(tx: Tx, before: IssueDetail, values: Mapping[str, Any]) -> UUID | None:
    if values.get("status", before.status) != "in_review":
        return None
    if "reviewer_agent_id" in values:
        return cast(UUID | None, values["reviewer_agent_id"])
    if differing(before, values).keys() & {"assignee_agent_id", "assignee_user_id"}:
        # Handing the issue over while asking for review names the reviewer.
        return cast(UUID | None, values.get("assignee_agent_id", before.assignee_agent_id))
    return before.reviewer_agent_id if before.status == "in_review" else await rules.choose_reviewer(tx, before)


async def _has_asked(tx: Tx, issue_id: UUID) -> bool:
    asked = await awaited_question(tx, issue_id) or await approvals.awaited_by(tx, issue_id)
    return bool(asked) or await store.awaits_tool_call(tx, issue_id)


async def write_change(
    tx: Tx, before: IssueDetail, values: Mapping[str, Any], action: str, reviewer: UUID | None = None
) -> IssueDetail:
    """The change without its wakes. `values` hold only what differs."""
    await _write(tx, before, values, action, reviewer)
    after = await store.get(tx, before.id)
    await _check_outcome(tx, after, values)
    if "title" in values or "description" in values:
        await index_store.remove(tx, after.id, after.id)
        index_store.add_issue(tx, after)
    return after


async def put_in_progress(tx: Tx, issue: IssueDetail, agent_id: UUID, also: Mapping[str, object] | None) -> None:
    """For a checkout, which changes so little that the issue need not be read again. `also` goes unrecorded."""
    values = differing(issue, {"status": "in_progress", "assignee_agent_id": agent_id})
    await _write(tx, issue, values, "issue.checked_out", None, also)
    await _check_outcome(tx, replace(issue, **values), values)
    if not values:
        await escalations.release_issue(tx, issue, take_up=False)


async def _check_outcome(tx: Tx, after: IssueDetail, values: Mapping[str, Any]) -> None:
    if "status" in values and not (after.status == "blocked" and await _has_asked(tx, after.id)):
        rules.check_new_status(after)
    if values.keys() & {"assignee_agent_id", "assignee_user_id", "project_id"}:
        await rules.check_assignee_sees(tx, after)


async def _write(
    tx: Tx,
    before: IssueDetail,
    values: Mapping[str, Any],
    action: str,
    reviewer: UUID | None,
    also: Mapping[str, object] | None = None,
) -> None:
    status = values.get("status", before.status)
    agent_id = values.get("assignee_agent_id", before.assignee_agent_id)
    moved, reassigned = "status" in values, "assignee_agent_id" in values or "assignee_user_id" in values
    user_id = values.get("assignee_user_id", before.assignee_user_id)
    rules.check_combination(status, agent_id, user_id, values.get("unblock_descriptor"))
    await rules.check_references(tx, before.id, values)
    starts = moved and before.status == "backlog" and status != "cancelled"
    if starts and tx.actor.agent_id and await approvals.is_under_dropped_strategy(tx, before.id):
        message = f"The strategy of {before.identifier} was not approved. A person, or a new strategy, must start it."
        raise Forbidden(message, code="awaits_approval")

    columns = dict(values) | (rules.status_stamps(tx, status, before) if moved else {})
    columns["reviewer_agent_id"] = reviewer
    changes_hands = moved or reassigned or reviewer != before.reviewer_agent_id
    columns |= progress.AFRESH if tx.actor.user_id else {"reminded": False} if changes_hands else {}
    if "blocked_by_issue_ids" in columns:
        await store.set_blockers(tx, before.id, columns.pop("blocked_by_issue_ids"))
    if "label_ids" in columns:
        await store.set_labels(tx, before.id, columns.pop("label_ids"))
    first_time = await progress.of_reaching(tx, before.id, status) if moved and status not in _UNDER_WAY else {}
    details = {"identifier": before.identifier, "title": before.title, "changes": _described(before, values)}
    if details["changes"]:
        record(tx, action, "issue", before.id, details)
    await store.update(tx, before.id, columns | first_time | dict(also or {}))
    if first_time and status == "done" and before.parent_id:
        await progress.note(tx, before.parent_id)
    if changes_hands or values.keys() & {"blocked_by_issue_ids", "unblock_descriptor"}:
        await escalations.release_issue(tx, before, take_up=False)
    if "run_allowance" in values:
        await chain_store.set_allowance_below(tx, before.id, store.ISSUES, values["run_allowance"])
    if tx.actor.user_id and (before.active_run or "run_allowance" in values):
        tx.notify(RUNS)
    if moved or reassigned:
        await consequences.take_from_holder(tx, before, reassigned=reassigned)
    if before.execution_workspace_id and (moved or values.keys() & {"project_id", "parent_id"}):
        leaves = {"leaves_project": "project_id" in values, "leaves_parent": "parent_id" in values}
        await follow_issue(tx, before.execution_workspace_id, status, **leaves)
