"""An issue's changes, comments and runs as one list, in the order of the activity log."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.domain.activity import store as activity
from headcount.domain.activity.model import Activity, ActivityPage
from headcount.domain.issues import comment_store
from headcount.domain.issues.model import Moment
from headcount.domain.runs import store as runs


async def timeline(db: Reader, issue_id: UUID, page: ActivityPage) -> list[Moment]:
    entries = await activity.story_of_issue(db, issue_id, page)
    comment_ids = {entry.seq: UUID(entry.details["commentId"]) for entry in entries if "commentId" in entry.details}
    run_ids = {entry.seq: run_id for entry in entries if (run_id := _run_told_by(entry))}
    comments = {comment.id: comment for comment in await comment_store.by_ids(db, list(comment_ids.values()))}
    runs_by_id = {run.id: run for run in await runs.by_ids(db, list(run_ids.values()))}
    return [
        Moment(
            entry=entry,
            comment=comments[comment_ids[entry.seq]] if entry.seq in comment_ids else None,
            run=runs_by_id[run_ids[entry.seq]] if entry.seq in run_ids else None,
        )
        for entry in entries
    ]


def _run_told_by(entry: Activity) -> UUID | None:
    return {"heartbeat.queued": entry.entity_id, "issue.checked_out": entry.run_id}.get(entry.action)
