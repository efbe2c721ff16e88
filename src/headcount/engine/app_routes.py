"""Reads that the web app needs together, each in one call, so that a page stays within its six."""

from uuid import UUID

from headcount.base.database import Reader
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Page, Reply, Timestamp
from headcount.base.settings import Settings
from headcount.domain.activity.model import ActivityPage
from headcount.domain.approvals.model import Approval
from headcount.domain.budgets import store as budgets
from headcount.domain.budgets.policy_model import Policy
from headcount.domain.dashboard import inbox_store
from headcount.domain.dashboard.model import InboxItem
from headcount.domain.governance import instance_store
from headcount.domain.governance.approval_routes import list_issue_approvals
from headcount.domain.issues import escalation_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.escalation_store import Escalation
from headcount.domain.issues.model import Moment
from headcount.domain.issues.review_model import Review
from headcount.domain.issues.timeline import timeline
from headcount.domain.issues.verdicts import review_of
from headcount.domain.people import store as people
from headcount.domain.people.model import PeopleFilter, Person
from headcount.domain.runs import accounts
from headcount.domain.runs.model import AccountHold
from headcount.engine import why
from headcount.engine.store import Host

route = Router("Dashboard")


class Attention(Reply):
    inbox: list[InboxItem]
    # The oldest open ones, as many as `limit`, when an item of the inbox names one.
    escalations: list[Escalation]
    holds: list[AccountHold]
    # Set while all of Headcount is paused.
    instance_paused_at: Timestamp | None
    # Any page may have to name one.
    people: list[Person]


class Standing(Reply):
    why: why.Why
    timeline: list[Moment]
    # Those set on the issue itself.
    budgets: list[Policy]
    review: Review
    approvals: list[Approval]


@route("GET", "/companies/{companyId}/attention", Who.BOARD)
async def get_attention(db: Reader, query: Page) -> Attention:
    """The inbox, with all else that holds the company's work up."""
    items = await inbox_store.items(db, query)
    escalated = any(item.escalation_id for item in items)
    escalations = await escalation_store.list_open(db, Page(limit=query.limit)) if escalated else []
    holds, instance = await accounts.of_company(db), await instance_store.get(db)
    everyone = await people.list_all(db, PeopleFilter(limit=1000, include_removed=True))
    return Attention(items, escalations, holds, instance.paused_at, everyone)


@route("GET", "/issues/{issueId}/standing", Who.MEMBER)
async def get_standing(db: Reader, settings: Settings, issue_id: UUID, query: ActivityPage) -> Standing:
    """An issue's `why`, with a page of its timeline, its budgets, its review and its approvals."""
    own = [budget.as_policy() for budget in await budgets.on_issue(db, issue_id)]
    review = await review_of(db, await issues.get(db, issue_id), Page(limit=query.limit))
    asked = await list_issue_approvals(db, issue_id, Page(limit=query.limit))
    answer = await why.of_issue(db, Host.of(settings), issue_id)
    return Standing(answer, await timeline(db, issue_id, query), own, review, asked)
