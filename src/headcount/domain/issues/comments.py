"""Writing and deleting comments. A comment alone never changes a status."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Forbidden, Unprocessable
from headcount.base.signals import RUNS
from headcount.domain.activity.store import record
from headcount.domain.agents.store import roster
from headcount.domain.issues import access, comment_store, deliverable_store, index_store, store
from headcount.domain.issues.mentions import find_mentions, may_mention
from headcount.domain.issues.model import Anchor, Comment, Issue
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import wake


async def write(tx: Tx, issue: Issue, body: str, anchor: Anchor | None = None) -> Comment:
    author_name = await comment_store.name_of_actor(tx)
    await tx.make_room_to_defer(issue.id)
    comment = comment_store.defer_insert(tx, issue.id, author_name, body, anchor)
    store.defer_update(tx, issue.id, afresh=bool(tx.actor.user_id))
    if tx.actor.user_id and issue.active_run:
        tx.notify(RUNS)
    index_store.add(tx, issue.id, "comment", comment.id, "", body)
    # No excerpt: the log is append-only, and a deleted comment must really be gone.
    record(tx, "issue.comment_added", "issue", issue.id, {"identifier": issue.identifier, "commentId": comment.id})
    return comment


async def attach(tx: Tx, comment: Comment, attachment_ids: list[UUID]) -> None:
    linked = await deliverable_store.link_to_comment(tx, comment.issue_id, comment.id, attachment_ids)
    if missing := set(attachment_ids).difference(linked):
        raise Unprocessable(
            f"attachmentIds: {min(missing)} is not an attachment of this issue, or another comment has it already.",
            code="unknown_reference",
        )


async def deliver(tx: Tx, issue: Issue, comment: Comment, *, to_assignee: bool, told_anyway: UUID | None) -> None:
    """Wake the assignee and whoever is mentioned, but never the author."""
    reasons = {issue.assignee_agent_id: Reason.COMMENTED} if issue.assignee_agent_id and to_assignee else {}
    if may_mention(comment.body):
        mentioned = find_mentions(comment.body, [(row[0], row[1], row[2]) for row in await roster(tx)])
        reasons |= dict.fromkeys(mentioned, Reason.MENTIONED)
    for agent_id, reason in reasons.items():
        if agent_id not in (tx.actor.agent_id, told_anyway):
            await wake(tx, agent_id, issue.id, reason, comment_id=comment.id)


async def delete(tx: Tx, issue_id: UUID, comment_id: UUID) -> Comment:
    comment = await comment_store.get(tx, comment_id, issue_id)
    access.require_may_comment(tx)
    if tx.actor.agent_id not in (None, comment.author_agent_id):
        raise Forbidden("An agent can delete only its own comments.")
    if tx.actor.user_id not in (None, comment.author_user_id) and not tx.actor.has_role("admin"):
        raise Forbidden("Only an admin can delete someone else's comment.", code="role_required")
    if comment.deleted_at:
        return comment
    await comment_store.erase(tx, comment_id)
    await index_store.remove(tx, issue_id, comment_id)
    issue = await store.get(tx, issue_id)
    record(tx, "issue.comment_deleted", "issue", issue_id, {"identifier": issue.identifier, "commentId": comment_id})
    return await comment_store.get(tx, comment_id)
