"""Keeps an agent from choosing which policy and checks its own work will face."""

from collections.abc import Mapping
from typing import Any

from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.domain.agents import store as agents
from headcount.domain.gates import rules as gates
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.review_model import gates_of


async def check_edit(tx: Tx, issue: IssueDetail, changed: Mapping[str, Any]) -> None:
    in_force = issue.execution_policy or (issue.project["executionPolicy"] if issue.project else None)
    await gates.check_change(tx, changed, in_force, issue.checks)
    is_gated = issue.project and (issue.project["executionPolicy"] or issue.project["checks"])
    if "project_id" in changed and is_gated and not tx.actor.has_role("admin"):
        message = f"Only the board can move {issue.identifier} away from its project's execution policy or checks."
        raise Forbidden(message, code="gates_are_set")
    if changed.get("status") == "cancelled" and gates_of(issue) and not await _may_call_off(tx, issue):
        message = f"{issue.identifier} has checks or stages, so only its creator, a manager or a person can cancel it."
        raise Forbidden(message, code="gates_are_set")


async def _may_call_off(tx: Tx, issue: IssueDetail) -> bool:
    if tx.actor.agent_id in (None, issue.created_by_agent_id):
        return True
    above = (await agents.ORG.line_from(tx, issue.assignee_agent_id))[1:] if issue.assignee_agent_id else []
    return tx.actor.agent_id in above


def check_placed(tx: Tx, issue: IssueDetail) -> None:
    """For an issue that has just come into its project. A refusal rolls that back."""
    if issue.execution_policy and issue.project and issue.project["executionPolicy"] and not tx.actor.has_role("admin"):
        message = f"Only the board can give an issue of {issue.project['name']} another policy than the project's."
        raise Forbidden(message, code="gates_are_set")


def check_new(tx: Tx, issue: IssueDetail) -> None:
    check_placed(tx, issue)
    if issue.status in ("done", "in_review") and gates_of(issue):
        raise Unprocessable(f"An issue with an execution policy or checks cannot start as {issue.status}. Hand it in.")
