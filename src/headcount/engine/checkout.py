"""Taking an issue. The company's lock makes the check and the take one step, so of any number of rivals one wins."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.domain.activity.model import differing
from headcount.domain.agents import checks
from headcount.domain.issues import access, escalations, progress, rules, store
from headcount.domain.issues.change import write_change
from headcount.domain.issues.model import Checkout, IssueDetail
from headcount.domain.issues.statuses import ACTIVE, CLOSED
from headcount.domain.runs import store as runs
from headcount.domain.runs import wake_store, wakes
from headcount.domain.runs.reasons import CALLS_TO_TAKE, Reason
from headcount.engine.store import is_left_to_a_person, needs_own_run, pause_over


async def check_out(tx: Tx, issue_id: UUID, request: Checkout) -> IssueDetail | Conflict:
    """An agent takes the issue for its run. The board hands it to an agent, whose next run takes it.

    A refusal that is returned, not raised, has left a wake that must be committed.
    """
    if tx.actor.agent_id not in (None, request.agent_id):
        raise Forbidden("An agent can check an issue out only for itself.")
    agent = await checks.named_in(tx, "agentId", request.agent_id)
    issue = await store.get(tx, issue_id)
    if tx.actor.run_id and issue.checkout_run_id == tx.actor.run_id:
        return issue
    checks.require_able_to_work(agent)
    if paused := await pause_over(tx, issue_id):
        raise Conflict(f"{issue.identifier} cannot be checked out: {paused} is paused. Do not retry.", code="paused")
    if tx.actor.agent_id:
        access.require_run(tx)
    if obstacle := _obstacle(issue, request):
        message = f"{issue.identifier} cannot be checked out: {obstacle}. Do not retry."
        raise Conflict(message, code="checkout_conflict", details=access.ownership(issue))
    rules.require_no_open_blockers(issue)

    if tx.actor.run_id and issue_id != tx.actor.run_issue_id:
        # Admission did not judge this issue, so what would have held its own run back is judged here.
        if await is_left_to_a_person(tx, issue_id, tx.actor.run_id):
            raise Conflict(f"{issue.identifier} is waiting for a person's word. Do not retry.", code="held")
        if await needs_own_run(tx, tx.actor.run_id, issue_id):
            return await _leave_for_own_run(tx, issue, agent.id)
        await progress.count_run(tx, issue_id)
    await take(tx, issue, agent.id)
    if tx.actor.run_id:
        await wake_store.supersede(tx, agent.id, issue_id, CALLS_TO_TAKE)
    else:
        await wakes.wake(tx, agent.id, issue_id, Reason.CHECKED_OUT)
    await wakes.drop_pointless_runs(tx, issue_id)
    return await store.get(tx, issue_id)


async def _leave_for_own_run(tx: Tx, issue: IssueDetail, agent_id: UUID) -> Conflict:
    status = issue.status if issue.status in ACTIVE else "todo"
    if values := differing(issue, {"status": status, "assignee_agent_id": agent_id}):
        issue = await write_change(tx, issue, values, "issue.updated")
    await wakes.wake(tx, agent_id, issue.id, Reason.ASSIGNED)
    message = (
        f"{issue.identifier} needs another workspace or other variables, so it gets a run of its own. Do not retry."
    )
    return Conflict(message, code="needs_own_run", details=access.ownership(issue))


def _obstacle(issue: IssueDetail, request: Checkout) -> str | None:
    if issue.checkout_run_id:
        return "another run holds it"
    if issue.assignee_user_id or issue.assignee_agent_id not in (None, request.agent_id):
        return "it is assigned to someone else"
    if issue.status in CLOSED:
        return f"it is {issue.status}"
    # What an earlier run of the same agent left in progress can always be picked up again.
    if issue.status not in (*request.expected_statuses, "in_progress"):
        return f"it is {issue.status}, which is not among expectedStatuses"
    return None


async def take(tx: Tx, issue: IssueDetail, agent_id: UUID) -> None:
    """Put the issue in progress with this agent, locked to the acting run if there is one."""
    if tx.actor.run_id:
        await runs.lock_issue(tx, issue.id, tx.actor.run_id)
    values = differing(issue, {"status": "in_progress", "assignee_agent_id": agent_id})
    await escalations.release_issue(tx, await write_change(tx, issue, values, "issue.checked_out"), take_up=False)
