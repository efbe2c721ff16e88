"""Taking an issue. The company's lock makes the check and the take one step, so of any number of rivals one wins."""

from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import Conflict, Forbidden
from headcount.base.settings import Settings
from headcount.domain.activity.model import differing
from headcount.domain.agents import checks
from headcount.domain.approvals import store as approvals
from headcount.domain.budgets import holds
from headcount.domain.issues import access, progress, rules, store
from headcount.domain.issues.change import write_change
from headcount.domain.issues.model import Checkout, IssueDetail
from headcount.domain.issues.review_model import state_of
from headcount.domain.issues.statuses import ACTIVE, CLOSED
from headcount.domain.issues.verdicts import caller_may_decide
from headcount.domain.runs import external_store, wake_store, wakes
from headcount.domain.runs import store as runs
from headcount.domain.runs.reasons import CALLS_TO_TAKE, Reason
from headcount.engine import external
from headcount.engine.admit import take
from headcount.engine.store import is_left_to_a_person, needs_own_run, pause_over


async def check_out(tx: Tx, settings: Settings, issue_id: UUID, request: Checkout) -> IssueDetail | Conflict:
    """An agent takes the issue for its run, which a key opens by this. The board hands it to an agent's next run.

    A refusal that is returned, not raised, has left a wake that must be committed.
    """
    if tx.actor.agent_id not in (None, request.agent_id):
        raise Forbidden("An agent can check an issue out only for itself.")
    agent = await checks.named_in(tx, "agentId", request.agent_id)
    issue = await store.get(tx, issue_id)
    if tx.actor.run_id and issue.checkout_run_id == tx.actor.run_id:
        # Of two processes that share a key, only one may be told that the issue is its own.
        if tx.actor.run_is_implied and not await external_store.is_same_checkout(tx, issue_id, request.idempotency_key):
            message = (
                f"{issue.identifier} is already checked out with this key. "
                "If that was you, carry on, or repeat this with X-Paperclip-Run-Id. Otherwise do not retry."
            )
            raise Conflict(message, code="checkout_conflict", details=access.ownership(issue))
        return issue
    checks.require_able_to_work(agent)
    if (submission := state_of(issue)) and submission.is_open:
        # Paperclip's reviewers check out first. A verdict needs no lock, and taking one would make them workers.
        if tx.actor.agent_id and await caller_may_decide(tx, issue):
            return issue
        message = f"{issue.identifier} cannot be checked out: it has been handed in. Do not retry."
        raise Conflict(message, code="checkout_conflict", details=access.ownership(issue))
    if paused := await pause_over(tx, issue_id):
        raise Conflict(f"{issue.identifier} cannot be checked out: {paused} is paused. Do not retry.", code="paused")
    if await approvals.strategy_over(tx, issue_id):
        message = f"{issue.identifier} cannot start before the board has approved its strategy. Do not retry."
        raise Conflict(message, code="awaits_approval")
    if obstacle := _obstacle(issue, request):
        message = f"{issue.identifier} cannot be checked out: {obstacle}. Do not retry."
        raise Conflict(message, code="checkout_conflict", details=access.ownership(issue))
    rules.require_no_open_blockers(issue)

    if tx.actor.key_id and not tx.actor.run_id:
        await external.open_run(tx, settings, issue, agent.name)
        return await _taken(tx, issue_id, request)
    if tx.actor.run_id and issue_id != tx.actor.run_issue_id:
        # Admission did not judge this issue, so what would have held its own run back is judged here.
        if await is_left_to_a_person(tx, issue_id, tx.actor.run_id):
            raise Conflict(f"{issue.identifier} is waiting for a person's word. Do not retry.", code="held")
        if await needs_own_run(tx, tx.actor.run_id, issue_id):
            return await _leave_for_own_run(tx, issue, agent.id)
        if budget := await holds.in_the_way(tx, tx.actor.run_id, agent.id, issue_id):
            message = f"{issue.identifier} cannot be checked out: the {budget.name} has nothing left. Do not retry."
            raise Conflict(message, code="budget_spent")
        budgeted = await runs.add_scopes(tx, tx.actor.run_id, agent.id, issue_id, {})
        await holds.reserve(tx, tx.actor.run_id, agent.id, *budgeted)
        await progress.count_run(tx, issue_id)
    await take(tx, issue, agent.id)
    if tx.actor.run_id:
        await wake_store.supersede(tx, agent.id, issue_id, CALLS_TO_TAKE)
    else:
        await wakes.wake(tx, agent.id, issue_id, Reason.CHECKED_OUT)
    return await _taken(tx, issue_id, request)


async def _taken(tx: Tx, issue_id: UUID, request: Checkout) -> IssueDetail:
    if tx.actor.run_is_external and request.idempotency_key:
        await external_store.mark_checkout(tx, issue_id, request.idempotency_key)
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
