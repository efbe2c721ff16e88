from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Ok, Page
from headcount.domain.approvals import model, store
from headcount.domain.approvals.model import Approval, Decision
from headcount.domain.governance import approvals
from headcount.domain.issues import list_store
from headcount.domain.issues.model import ListedIssue

route = Router("Approvals")


@route("GET", "/companies/{companyId}/approvals", Who.MEMBER)
async def list_approvals(db: Reader, query: model.ApprovalFilter) -> list[Approval]:
    """Requests for the board's approval, newest first."""
    return [await approvals.shown(db, each) for each in await store.search(db, query)]


@route("POST", "/companies/{companyId}/approvals", Who.MEMBER, creates=approvals.read)
async def request_approval(tx: Tx, body: model.NewApproval) -> Approval:
    """Ask the board. The payload is checked now, and the asker is woken however it ends."""
    return await approvals.request(tx, body)


@route("GET", "/approvals/{approvalId}", Who.MEMBER)
async def get_approval(db: Reader, approval_id: UUID) -> Approval:
    """One request, with what approving it does as a before-and-after."""
    return await approvals.read(db, approval_id)


@route("POST", "/approvals/{approvalId}/approve", Who.BOARD)
async def approve(tx: Tx, approval_id: UUID, body: Decision) -> Approval:
    """Approve it, which does what it shows, once."""
    return await approvals.decide(tx, approval_id, "approved", body)


@route("POST", "/approvals/{approvalId}/reject", Who.BOARD)
async def reject(tx: Tx, approval_id: UUID, body: Decision) -> Approval:
    """Reject it. A proposed hire is terminated, and a strategy's work goes to the backlog."""
    return await approvals.decide(tx, approval_id, "rejected", body)


@route("POST", "/approvals/{approvalId}/request-revision", Who.BOARD)
async def request_revision(tx: Tx, approval_id: UUID, body: Decision) -> Approval:
    """Send it back to its asker, who can resubmit it."""
    return await approvals.decide(tx, approval_id, "revision_requested", body)


@route("POST", "/approvals/{approvalId}/resubmit", Who.MEMBER)
async def resubmit(tx: Tx, approval_id: UUID, body: model.Resubmission) -> Approval:
    """Ask again after a revision was requested."""
    return await approvals.resubmit(tx, approval_id, body)


@route("POST", "/approvals/{approvalId}/cancel", Who.MEMBER)
async def cancel_approval(tx: Tx, approval_id: UUID, body: Decision) -> Approval:
    """Take a request back."""
    return await approvals.cancel(tx, approval_id, body)


@route("GET", "/approvals/{approvalId}/comments", Who.MEMBER)
async def list_approval_comments(db: Reader, approval_id: UUID, query: Page) -> list[model.ApprovalComment]:
    """The discussion of a request, oldest first."""
    return await store.comments(db, approval_id, query)


@route("POST", "/approvals/{approvalId}/comments", Who.MEMBER, creates=store.get_comment)
async def comment_on_approval(tx: Tx, approval_id: UUID, body: model.NewApprovalComment) -> model.ApprovalComment:
    """Discuss a request. A person's comment on an open one wakes its asker."""
    return await approvals.comment(tx, approval_id, body.body)


@route("GET", "/approvals/{approvalId}/issues", Who.MEMBER)
async def list_approval_issues(db: Reader, approval_id: UUID) -> list[ListedIssue]:
    """The issues that a request is linked to."""
    return await list_store.by_ids(db, (await store.get(db, approval_id)).issue_ids)


@route("GET", "/issues/{issueId}/approvals", Who.MEMBER)
async def list_issue_approvals(db: Reader, issue_id: UUID, query: Page) -> list[Approval]:
    """The requests that an issue is linked to, newest first."""
    return [await approvals.shown(db, each) for each in await store.of_issue(db, issue_id, query)]


@route("POST", "/issues/{issueId}/approvals", Who.MEMBER, status=201)
async def link_approval(tx: Tx, issue_id: UUID, body: model.Link) -> list[Approval]:
    """Link a request to an issue. Under an undecided strategy, the issue then waits."""
    await approvals.link(tx, issue_id, body.approval_id)
    return await list_issue_approvals(tx, issue_id, Page())


@route("DELETE", "/issues/{issueId}/approvals/{approvalId}", Who.MEMBER)
async def unlink_approval(tx: Tx, issue_id: UUID, approval_id: UUID) -> Ok:
    """Remove that link."""
    await approvals.unlink(tx, issue_id, approval_id)
    return Ok()
