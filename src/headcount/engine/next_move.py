"""Keeps promise 4. When nothing else is going to move an open issue, this does."""

from datetime import timedelta
from uuid import UUID

from asyncpg import Record

from headcount.base.actor import Actor
from headcount.base.database import Reader, Tx
from headcount.base.settings import Settings
from headcount.domain.agents.store import TAKES_EVENTS
from headcount.domain.issues import comments, escalations, progress
from headcount.domain.issues import store as issues
from headcount.domain.issues.update import pass_review_up
from headcount.domain.issues.waiting import WAITS_FOR, WHOSE_MOVE
from headcount.domain.runs import wake_store, wakes
from headcount.domain.runs.model import Run
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wake_store import Again

SWEPT_AT_ONCE = 500

# An agent with a timer takes up by itself what it has not started, and one that takes no events takes up everything.
_IS_OURS_TO_MOVE = f"""{TAKES_EVENTS} AND (a.timer_sec IS NULL OR i.status <> 'todo') AND {WAITS_FOR} = 'stalled'"""
_ISSUES = f"issues i LEFT JOIN agents a ON a.id = {WHOSE_MOVE}"


async def after_run(tx: Tx, settings: Settings, run: Run, final_text: str | None, issue_ids: list[UUID]) -> bool:
    """`final_text` is None unless it succeeded. Says whether the company has escalations that may be due."""
    sql = f"""
        SELECT i.id, i.status, i.reminded, a.id AS agent_id, coalesce({_IS_OURS_TO_MOVE}, false) AS is_stalled,
            EXISTS (SELECT FROM comments WHERE created_by_run_id = $2 AND issue_id = i.id) AS has_spoken,
            EXISTS (SELECT FROM escalations WHERE company_id = i.company_id AND resolved_at IS NULL) AS escalating
        FROM {_ISSUES} WHERE i.id = ANY($1)"""
    rows = await tx.rows(sql, issue_ids, run.id)
    for row in rows:
        silent = not row["has_spoken"]
        if silent and final_text and row["id"] == run.issue_id:
            silent = False
            if await _speak_for(tx, run, row["id"], final_text):
                continue
        if row["is_stalled"]:
            await _move(tx, settings, row, owes_a_word=silent and row["agent_id"] == run.agent_id)
    return any(row["escalating"] for row in rows)


async def _speak_for(tx: Tx, run: Run, issue_id: UUID, text: str) -> bool:
    """It wakes nobody whom it names. As the answer to a question, it wakes the assignee. Says whether it did."""
    issue = await issues.get(tx, issue_id)
    with tx.acting_as(Actor(agent_id=run.agent_id, company_id=run.company_id, run_id=run.id, run_issue_id=issue_id)):
        comment = await comments.write(tx, issue, text)
        was_asked = {Reason.MENTIONED, Reason.ESCALATED}.intersection(await wake_store.reasons_of(tx, run.id))
        if not was_asked or issue.assignee_agent_id is None or issue.assignee_agent_id == run.agent_id:
            return False
        await escalations.hear_comment(tx, issue)
        return bool(await wakes.wake(tx, issue.assignee_agent_id, issue_id, Reason.COMMENTED, comment_id=comment.id))


async def stalled(db: Reader) -> list[Record]:
    """What was left with nothing coming by something other than the end of a run, such as a subtask being shelved."""
    sql = f"""
        SELECT i.id, i.company_id FROM {_ISSUES}
        WHERE i.status IN ('todo', 'in_progress', 'in_review') AND {_IS_OURS_TO_MOVE} LIMIT {SWEPT_AT_ONCE}"""
    return await db.rows(sql)


async def move_if_stalled(tx: Tx, settings: Settings, issue_id: UUID) -> None:
    sql = f"SELECT i.id, i.status, i.reminded, a.id AS agent_id FROM {_ISSUES} WHERE i.id = $1 AND {_IS_OURS_TO_MOVE}"
    if row := await tx.row(sql, issue_id):
        await _move(tx, settings, row, owes_a_word=False)


async def _move(tx: Tx, settings: Settings, issue: Record, *, owes_a_word: bool) -> None:
    in_review = issue["status"] == "in_review"
    # After a pause, in which any other cause for a run takes this one along.
    soon = Again(not_before=tx.now + timedelta(seconds=settings.continue_after_sec))
    if (owes_a_word or in_review) and not issue["reminded"]:
        await progress.note_reminder(tx, issue["id"])
        # A verdict is work, so it is not for the cheap lane.
        reason = Reason.REVIEW_REQUESTED if in_review else Reason.REMINDER
        await wakes.wake(tx, issue["agent_id"], issue["id"], reason, again=soon)
    elif in_review:
        await pass_review_up(tx, await issues.get(tx, issue["id"]))
    else:
        await wakes.wake(tx, issue["agent_id"], issue["id"], Reason.CONTINUATION, again=soon)
