"""Who may change what an issue has delivered, and the log's entry for it."""

from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.domain.activity.store import record
from headcount.domain.issues import access, progress
from headcount.domain.issues import store as issues
from headcount.domain.issues.model import Issue
from headcount.domain.issues.review_model import state_of
from headcount.domain.issues.submissions import work_changed

_PROGRESS = ("issue.document_saved", "issue.work_product_added", "issue.attachment_added")


async def issue_to_deliver_on(db: Reader, issue_id: UUID) -> Issue:
    """Whoever may edit the issue, and its reviewer even while a run holds it."""
    issue = await issues.get(db, issue_id)
    if db.actor.agent_id and db.actor.agent_id == issue.reviewer_agent_id:
        access.require_may_comment(db)
    else:
        await access.require_may_edit(db, issue)
    return issue


def authorship(tx: Tx) -> dict[str, object]:
    actor = tx.actor
    return {
        "created_by_agent_id": actor.agent_id,
        "created_by_user_id": actor.user_id,
        "created_by_run_id": actor.run_id,
    }


async def announce(tx: Tx, action: str, issue: Issue, name: str, *, is_own: bool = True, **details: object) -> None:
    """`is_own` is false where it changes or removes what someone else had delivered."""
    await issues.update(tx, issue.id, {})
    if action in _PROGRESS:
        await progress.note(tx, issue.id)
    record(tx, action, "issue", issue.id, {"identifier": issue.identifier, "name": name, **details})
    # A reviewer's own notes are not the work, and a person may tidy what is done.
    state, actor = state_of(issue), tx.actor
    if state and (actor.agent_id or (actor.user_id and state.is_open)) and (actor.id in state.workers or not is_own):
        await work_changed(tx, issue.id, name, actor.run_id, actor.id if actor.agent_id else None)
