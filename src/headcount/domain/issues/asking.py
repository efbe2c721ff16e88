"""What callers do about escalations: an agent asks for help or passes a question up, and the board has another go."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.issues import access, comments, escalation_store, escalations, progress, store
from headcount.domain.issues.change import change_issue
from headcount.domain.issues.escalation_store import Escalation
from headcount.domain.issues.escalations import Trouble
from headcount.domain.issues.model import IssueDetail
from headcount.domain.issues.statuses import ACTIVE
from headcount.domain.runs import wakes
from headcount.domain.runs.reasons import Reason


async def ask_for_help(tx: Tx, issue_id: UUID, message: str) -> Escalation:
    """The message is a comment that wakes nobody but whoever is asked."""
    agent_id, issue = tx.actor.agent_id, await store.get(tx, issue_id)
    access.require_may_comment(tx)
    if agent_id and (asked := await escalation_store.asked_of(tx, agent_id, issue_id)):
        await comments.write(tx, issue, message)
        await escalations.go_up(tx, asked[0].id)
        return await escalation_store.get(tx, asked[0].id)
    if agent_id not in (None, issue.assignee_agent_id):
        raise Forbidden(
            f"Only its assignee, or whoever is asked about it, can escalate {issue.identifier}. Comment instead."
        )
    if issue.assignee_agent_id is None or issue.status not in (*ACTIVE, "blocked"):
        raise Conflict(f"{issue.identifier} is not being worked on by an agent, so there is nothing to help with.")
    await comments.write(tx, issue, message)
    trouble = Trouble("help", message, issue.assignee_agent_id, issue_id, tx.actor.run_id)
    return await escalation_store.get(tx, issue.escalation_id or await escalations.escalate(tx, trouble, [issue_id]))


async def retry(tx: Tx, escalation_id: UUID, comment: str | None) -> Escalation:
    """All that it holds up goes on, each with its attempts afresh, and each with the comment."""
    escalation = await escalation_store.get(tx, escalation_id)
    if escalation.resolved_at:
        raise Conflict("This escalation is over already.")
    details = {"name": escalation.agent_name, "identifier": escalation.issue_identifier, "kind": escalation.kind}
    record(tx, "escalation.retried", "escalation", escalation_id, details, issue_id=escalation.issue_id)
    held = await escalation_store.held_issue_ids(tx, escalation_id)
    # The issue where it is discussed goes last, or the question would move on to each of the others in turn.
    held.sort(key=lambda issue_id: issue_id == escalation.issue_id)
    for agent_id in escalation.held_agent_ids:
        await escalations.release_agent(tx, await agents.settings(tx, agent_id))
    for issue_id in held:
        issue = await store.get(tx, issue_id)
        said = await comments.write(tx, issue, comment) if comment else None
        if issue.escalation_id == escalation_id:
            await _let_go_on(tx, issue)
        if said:
            reviewer = issue.reviewer_agent_id
            await comments.deliver(tx, issue, said, to_assignee=not reviewer, told_anyway=reviewer)
            if reviewer:
                await wakes.wake(tx, reviewer, issue_id, Reason.REVIEW_REQUESTED, comment_id=said.id)
    return await escalation_store.get(tx, escalation_id)


async def _let_go_on(tx: Tx, issue: IssueDetail) -> None:
    await progress.note(tx, issue.id)
    await escalations.release_issue(tx, issue, take_up=True)
    if issue.status == "blocked":
        # A blocker that nobody is going to finish would only bring it back to the inbox.
        kept = [UUID(each["id"]) for each in issue.blocked_by if each["status"] not in ("backlog", "cancelled")]
        blockers = {"blocked_by_issue_ids": kept} if len(kept) < len(issue.blocked_by) else {}
        await change_issue(tx, issue, {"status": "todo", **blockers})
    elif issue.reviewer_agent_id:
        await wakes.wake(tx, issue.reviewer_agent_id, issue.id, Reason.REVIEW_REQUESTED)
    elif issue.assignee_agent_id:
        await wakes.wake(tx, issue.assignee_agent_id, issue.id, Reason.CONTINUATION)
