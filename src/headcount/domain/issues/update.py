"""What callers ask of an existing issue: edit, comment, release, delete."""

from dataclasses import replace
from typing import Any
from uuid import UUID

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden, StatusOnly, Unprocessable
from headcount.base.references import unless_in_use
from headcount.domain.activity.model import Changes, differing
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.gates import rules as gates
from headcount.domain.identity.permissions import require_permission
from headcount.domain.issues import access, gate_changes, requests, store, verdicts
from headcount.domain.issues.change import Changed, change_issue
from headcount.domain.issues.consequences import stop_holder, wake_parent
from headcount.domain.issues.delegation import agent_for_role
from headcount.domain.issues.model import IssueDetail, IssuePatch
from headcount.domain.issues.statuses import CLOSED, check_agent_move
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import wake, withdraw

MAX_BLOCKERS = 100

_STATUS_FIELDS = {"status", "unblock_descriptor", "blocked_by_issue_ids"}


async def update_issue(tx: Tx, issue_id: UUID, patch: IssuePatch) -> Changed:
    issue = await store.get(tx, issue_id)
    values = _columns(patch)
    if patch.assignee_role:
        named = bool(patch.assignee_agent_id or patch.assignee_user_id)
        chosen = await agent_for_role(
            tx, patch.assignee_role, values.get("project_id", issue.project_id), also_names_assignee=named
        )
        values |= {"assignee_agent_id": chosen, "assignee_user_id": None}
    if tx.actor.status_only and differing(issue, values).keys() - _STATUS_FIELDS:
        raise StatusOnly
    reopens = (patch.reopen or patch.resume) and issue.status in CLOSED
    if reopens or (patch.resume and issue.status == "blocked"):
        values.setdefault("status", "todo")
    is_verdict = values.keys() == {"status"} and await verdicts.caller_may_decide(tx, issue)
    if values and not is_verdict:
        await access.require_may_edit(tx, issue)
    await gate_changes.check_edit(tx, issue, differing(issue, values))
    if issue.reviewer_agent_id == tx.actor.agent_id and values.get("status") == "done" and not issue.execution_state:
        await require_permission(tx, "canReview")
    # An agent that connects with a key has no run to review in.
    if not is_verdict:
        access.require_may_comment(tx)
    if tx.actor.agent_id and "status" in differing(issue, values):
        check_agent_move(issue.identifier, issue.status, values["status"], reopen=reopens)
    if patch.interrupt and tx.actor.agent_id:
        raise Forbidden("Only the board can interrupt a run.")
    if patch.interrupt and not patch.comment:
        raise Unprocessable("interrupt needs a comment, for the agent to read when it resumes.")
    if patch.anchor and not patch.comment:
        raise Unprocessable("anchor needs a comment to point from.")
    reason = Reason.REOPENED if reopens and patch.comment else None
    async with requests.staying_under_budgets(tx, issue, differing(issue, values)):
        if request := await requests.of_change(tx, issue, differing(issue, values)):
            await store.update(tx, issue_id, request)
        changed = await _change(tx, issue, values, patch, reason)
    if "project_id" in differing(issue, values):
        gate_changes.check_placed(tx, changed.issue)
    if not patch.interrupt:
        return changed
    await stop_holder(tx, changed.issue, "operator_interrupted", "Interrupted by a comment.")
    return replace(changed, issue=await store.get(tx, issue_id))


async def _change(
    tx: Tx, issue: IssueDetail, values: dict[str, Any], patch: IssuePatch, reason: Reason | None
) -> Changed:
    """The rest of an edit goes first where it may bring a policy or checks with it, or where those are in force."""
    moves = {name: value for name, value in differing(issue, values).items() if name in verdicts.STEERED}
    may_gain_gates = differing(issue, values).keys() & {"project_id", *gates.COLUMNS}
    earlier: Changes = {}
    if verdicts.is_steered(issue, moves) or (may_gain_gates and moves.get("status") in ("done", "in_review")):
        rest = await change_issue(
            tx, issue, {name: value for name, value in values.items() if name not in verdicts.STEERED}
        )
        issue, values, earlier = rest.issue, moves, rest.changes
    changed = await verdicts.steer(tx, issue, moves, patch) if verdicts.is_steered(issue, moves) else None
    changed = changed or await change_issue(
        tx, issue, values, comment=patch.comment, anchor=patch.anchor, reason=reason
    )
    return replace(changed, changes=earlier | changed.changes)


def _columns(patch: IssuePatch) -> dict[str, Any]:
    not_columns = ("comment", "anchor", "reopen", "resume", "interrupt", "work_mode", "assignee_role", "revision")
    values = gates.as_stored(patch.given(without=not_columns))
    if "goal_id" in values:
        values["own_goal_id"] = values.pop("goal_id")
    if "unblock_descriptor" in values:
        values["unblock_descriptor"] = msgspec.to_builtins(values["unblock_descriptor"])
    if "label_ids" in values:
        values["label_ids"] = sorted(set(values["label_ids"]))
    if "blocked_by_issue_ids" in values:
        values["blocked_by_issue_ids"] = sorted(set(values["blocked_by_issue_ids"]))
        if len(values["blocked_by_issue_ids"]) > MAX_BLOCKERS:
            raise Unprocessable(f"An issue can have at most {MAX_BLOCKERS} blockers.")
    return values


async def release_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    """Give the issue back: it returns to `todo` with no assignee, and whoever created it decides what is next."""
    issue = await store.get(tx, issue_id)
    await access.require_may_edit(tx, issue)
    if issue.status in CLOSED:
        raise Conflict(f"{issue.identifier} is {issue.status}, so there is nothing to release.")
    if not (issue.assignee_agent_id or issue.assignee_user_id):
        return issue
    values = {"status": "todo", "assignee_agent_id": None, "assignee_user_id": None}
    released = await change_issue(tx, issue, values, action="issue.released")
    if issue.created_by_agent_id not in (None, tx.actor.agent_id):
        await wake(tx, issue.created_by_agent_id, issue_id, Reason.RELEASED)
    return released.issue


async def park_issue(tx: Tx, issue: IssueDetail, action: str) -> None:
    """Block an issue until a person does `action`. Nothing from before that starts its agent on it again."""
    if issue.assignee_agent_id:
        await withdraw(tx, issue.assignee_agent_id, issue.id)
    descriptor = {"owner": "board", "action": action}
    await change_issue(tx, issue, {"status": "blocked", "unblock_descriptor": descriptor})


async def pass_review_up(tx: Tx, issue: IssueDetail) -> None:
    """A review that its agent will not or cannot give goes to that agent's manager, and in the end to the board."""
    assert issue.reviewer_agent_id
    above = (await agents.settings(tx, issue.reviewer_agent_id)).reports_to
    reviewer = await agents.first_able_from(tx, above, issue.assignee_agent_id, issue.id)
    await change_issue(tx, issue, {"reviewer_agent_id": reviewer})


async def delete_issue(tx: Tx, issue_id: UUID) -> IssueDetail:
    issue = await store.get(tx, issue_id)
    with unless_in_use(issue.identifier, "Cancel it instead."):
        await store.delete(tx, issue_id)
    record(tx, "issue.deleted", "issue", issue_id, {"identifier": issue.identifier, "title": issue.title})
    if issue.status not in CLOSED:
        await wake_parent(tx, issue.parent_id)
    return issue
