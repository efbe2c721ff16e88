from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page
from headcount.domain.issues import model, store, verdicts
from headcount.domain.issues.review_model import Review, Waiver

route = Router("Reviews")


@route("GET", "/issues/{issueId}/review", Who.MEMBER)
async def get_review(db: Reader, issue_id: UUID, query: Page) -> Review:
    """The policy and checks in force, the latest submission, and every verdict, check and waiver."""
    return await verdicts.review_of(db, await store.get(db, issue_id), query)


@route("POST", "/issues/{issueId}/waive", Who.BOARD)
async def waive(tx: Tx, issue_id: UUID, body: Waiver) -> model.IssueDetail:
    """Let the work as it is now pass without its checks, or without its remaining stages. The reason is recorded."""
    return await verdicts.waive(tx, issue_id, body)
