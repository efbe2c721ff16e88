"""Everything an agent needs to know why an issue matters, in one reply."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.domain.goals import store as goals
from headcount.domain.issues import comment_store, deliverable_store, store
from headcount.domain.issues.model import CommentCursor, HeartbeatContext
from headcount.domain.workspaces import execution_store


async def heartbeat_context(db: Reader, issue_id: UUID, wake_comment_id: UUID | None) -> HeartbeatContext:
    issue = await store.get(db, issue_id)
    goal_line = await goals.line_from(db, issue.goal_id)
    around = dict(await store.surroundings(db, issue_id))
    return HeartbeatContext(
        **deliverable_store.read(around),
        issue=issue,
        ancestors=issue.ancestors,
        children=around["children"],
        project=issue.project,
        goal=goal_line[0] if goal_line else None,
        goal_ancestors=goal_line[1:],
        mission=around["mission"],
        current_execution_workspace=await execution_store.of_issue(db, issue_id)
        if issue.execution_workspace_id
        else None,
        comment_cursor=CommentCursor(
            around["total_comments"], around["latest_comment_id"], around["latest_comment_at"]
        ),
        interaction_count=around["interaction_count"],
        # It may be on another issue: the comment that cancelled a blocker.
        wake_comment=await comment_store.get(db, wake_comment_id) if wake_comment_id else None,
    )
