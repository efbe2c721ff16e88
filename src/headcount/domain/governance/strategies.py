"""A strategy and the work proposed under it, which admission holds back until the board has decided."""

from collections.abc import Collection
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Forbidden
from headcount.base.http.shapes import JsonObject
from headcount.domain.activity.model import Difference
from headcount.domain.agents import store as agents
from headcount.domain.approvals import store
from headcount.domain.approvals.model import Approval, Draft
from headcount.domain.companies import store as companies
from headcount.domain.issues import list_store
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.issues.model import ListedIssue
from headcount.domain.issues.statuses import CLOSED
from headcount.domain.runs import wakes

_TITLES = ("title", "summary", "strategy", "plan", "request", "question", "reason")


def title_in(payload: JsonObject, otherwise: str) -> str:
    said = (payload.get(key) for key in _TITLES)
    return next((text.strip().splitlines()[0] for text in said if isinstance(text, str) and text.strip()), otherwise)


async def draft(tx: Tx, payload: JsonObject, _earlier: Approval | None) -> Draft:
    is_required = (await companies.get(tx, tx.company_id)).require_board_approval_for_strategy
    return Draft(title_in(payload, "A strategy"), payload, needs_board=is_required or not tx.actor.agent_id)


async def made_so_far(db: Reader, asker_id: UUID, origin_issue_id: UUID | None) -> list[UUID]:
    """What the asker has just planned belongs under its strategy, whether or not it says so."""
    return await issues.planned_by(db, asker_id, origin_issue_id, db.actor.run_id)


async def require_may_hold(db: Reader, issue_ids: Collection[UUID]) -> None:
    """Or any agent could stop any work."""
    for issue_id in issue_ids if db.actor.agent_id else ():
        issue = await issues.get(db, issue_id)
        above = await agents.ORG.line_from(db, issue.assignee_agent_id) if issue.assignee_agent_id else []
        if db.actor.agent_id not in (issue.created_by_agent_id, *above) and (above or issue.assignee_user_id):
            raise Forbidden(f"Only its creator, assignee or a manager can put {issue.identifier} under a strategy.")


async def stop_work_under(tx: Tx, approval: Approval) -> None:
    for run_id in await store.runs_held_by(tx, approval.id):
        if run_id != tx.actor.run_id:
            await wakes.interrupt(tx, run_id, "cancelled", "cancelled", "Its strategy awaits the board's approval.")


async def _proposed(db: Reader, approval: Approval) -> list[ListedIssue]:
    linked = await list_store.by_ids(db, [each for each in approval.issue_ids if each != approval.origin_issue_id])
    return [issue for issue in linked if issue.status not in CLOSED]


def _starts(issue: ListedIssue) -> bool:
    return issue.status == "backlog" and bool(issue.assignee_agent_id or issue.assignee_user_id)


async def refresh(db: Reader, approval: Approval) -> None:
    approval.changes = [
        Difference(f"{issue.identifier} {issue.title}", "backlog" if _starts(issue) else "held", "starts")
        for issue in await _proposed(db, approval)
        if issue.status != "backlog" or _starts(issue)
    ]


async def carry_out(tx: Tx, approval: Approval, _command: JsonObject) -> None:
    for issue in filter(_starts, await _proposed(tx, approval)):
        await change_issue(tx, await issues.get(tx, issue.id), {"status": "todo"})


async def drop(tx: Tx, approval: Approval) -> None:
    """Its work must not start just because nothing holds it any more."""
    for proposed in await _proposed(tx, approval):
        for issue_id in await issues.waiting_for_work_below(tx, proposed.id):
            await change_issue(tx, await issues.get(tx, issue_id), {"status": "backlog"})
