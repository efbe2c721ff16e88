from uuid import UUID

from msgspec.structs import asdict

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who, Write
from headcount.base.http.shapes import Page
from headcount.base.settings import Settings
from headcount.domain.activity.model import ActivityPage
from headcount.domain.budgets import report_store
from headcount.domain.budgets.report_model import IssueSpend, IssueSpendQuery
from headcount.domain.files.sweep import sweep
from headcount.domain.issues import comment_store, comments, context, create, list_store, model, store, update
from headcount.domain.issues.timeline import timeline

route = Router("Issues")


@route("GET", "/companies/{companyId}/issues", Who.MEMBER)
async def list_issues(db: Reader, query: model.IssueFilter) -> list[model.ListedIssue]:
    """The company's issues, by priority and then latest activity."""
    return await list_store.search(db, query)


@route("GET", "/agents/me/inbox-lite", Who.AGENT)
async def agent_inbox(db: Reader, query: Page) -> list[model.InboxIssue]:
    """The calling agent's open issues and the reviews asked of it, in the order to take them."""
    assert db.actor.agent_id
    return await list_store.inbox(db, db.actor.agent_id, query)


@route("POST", "/companies/{companyId}/issues", Who.MEMBER, creates=store.get)
async def create_issue(tx: Tx, body: model.NewIssue) -> model.IssueDetail:
    """Add an issue. Assigning it to an agent wakes that agent."""
    return await create.create_issue(tx, body)


@route("POST", "/issues/{issueId}/children", Who.MEMBER, creates=store.get)
async def create_child_issue(tx: Tx, issue_id: UUID, body: model.NewChild) -> model.IssueDetail:
    """Add a subtask. It takes its parent's project, goal and billing code unless it has its own."""
    return await create.create_child(tx, issue_id, body)


@route("GET", "/issues/{issueId}", Who.MEMBER)
async def get_issue(db: Reader, issue_id: UUID) -> model.FullIssue:
    """One issue, by id or by identifier, with its documents, attachments and work products."""
    return await store.get_full(db, issue_id)


@route("PATCH", "/issues/{issueId}", Who.MEMBER, status_only=True)
async def update_issue(tx: Tx, issue_id: UUID, body: model.IssuePatch) -> model.UpdatedIssue:
    """Change an issue, and optionally comment on it in the same step."""
    changed = await update.update_issue(tx, issue_id, body)
    return model.UpdatedIssue(**asdict(changed.issue), changes=changed.changes, comment=changed.comment)


@route("DELETE", "/issues/{issueId}", Who.BOARD)
async def delete_issue(db: Reader, write: Write, settings: Settings, issue_id: UUID) -> model.IssueDetail:
    """Delete an issue that has no subtasks, dependants, runs or costs."""
    issue = await write(lambda tx: update.delete_issue(tx, issue_id))
    await sweep(db, settings.home)
    return issue


@route("POST", "/issues/{issueId}/release", Who.MEMBER, status_only=True)
async def release_issue(tx: Tx, issue_id: UUID) -> model.IssueDetail:
    """Give an issue back: `todo`, with no assignee. Its creator is told."""
    return await update.release_issue(tx, issue_id)


@route("GET", "/issues/{issueId}/heartbeat-context", Who.MEMBER)
async def heartbeat_context(db: Reader, issue_id: UUID, query: model.ContextQuery) -> model.HeartbeatContext:
    """The issue with its parents, subtasks, deliverables, project, goals and the company's mission."""
    return await context.heartbeat_context(db, issue_id, query.wake_comment_id)


@route("GET", "/issues/{issueId}/timeline", Who.MEMBER)
async def issue_timeline(db: Reader, issue_id: UUID, query: ActivityPage) -> list[model.Moment]:
    """An issue's changes, comments and runs as one list, newest first."""
    return await timeline(db, issue_id, query)


@route("GET", "/issues/{issueId}/cost-summary", Who.MEMBER)
async def issue_cost(db: Reader, issue_id: UUID, query: IssueSpendQuery) -> IssueSpend:
    """What an issue has cost, with its subtasks."""
    return await report_store.for_issue(db, store.ISSUES, issue_id, query.include_descendants)


@route("POST", "/issues/{issueId}/comments", Who.MEMBER, creates=comment_store.get, status_only=True, reads_ahead=True)
async def add_comment(tx: Tx, issue_id: UUID, body: model.NewComment) -> model.Comment:
    """Comment on an issue. This wakes its assignee and any agent mentioned."""
    patch = model.IssuePatch(
        comment=body.body, anchor=body.anchor, reopen=body.reopen, resume=body.resume, interrupt=body.interrupt
    )
    changed = await update.update_issue(tx, issue_id, patch)
    assert changed.comment
    if body.attachment_ids:
        await comments.attach(tx, changed.comment, body.attachment_ids)
    return changed.comment


@route("GET", "/issues/{issueId}/comments", Who.MEMBER)
async def list_comments(db: Reader, issue_id: UUID, query: model.CommentPage) -> list[model.Comment]:
    """An issue's comments, newest first unless `order=asc`."""
    return await comment_store.list_for_issue(db, issue_id, query)


@route("GET", "/issues/{issueId}/comments/{commentId}", Who.MEMBER)
async def get_comment(db: Reader, issue_id: UUID, comment_id: UUID) -> model.Comment:
    """One comment."""
    return await comment_store.get(db, comment_id, issue_id)


@route("DELETE", "/issues/{issueId}/comments/{commentId}", Who.MEMBER)
async def delete_comment(tx: Tx, issue_id: UUID, comment_id: UUID) -> model.Comment:
    """Empty a comment. Its place in the thread stays."""
    return await comments.delete(tx, issue_id, comment_id)
