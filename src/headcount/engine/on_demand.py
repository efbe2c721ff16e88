"""A person's, or an agent's own, say over runs: wake now, and cancel."""

from uuid import UUID

import msgspec

from headcount.base.database import Tx
from headcount.base.errors import Forbidden
from headcount.base.http.decoding import invalid
from headcount.base.references import require_known
from headcount.domain.activity.store import record
from headcount.domain.agents import store as agents
from headcount.domain.agents.checks import require_able_to_work
from headcount.domain.issues import escalation_store, escalations, progress
from headcount.domain.issues import store as issues
from headcount.domain.issues.change import change_issue
from headcount.domain.issues.statuses import ACTIVE
from headcount.domain.issues.update import park_issue
from headcount.domain.runs import store as runs
from headcount.domain.runs import wake_store, wakes
from headcount.domain.runs.lifecycle import end_run
from headcount.domain.runs.model import RunDetail, Skipped, WakeRequest
from headcount.domain.runs.reasons import Reason
from headcount.runtimes.external import EXTERNAL

MAX_PAYLOAD_BYTES = 8000

_CANCELLED = "Its run was cancelled. Unblock it, or wake the agent, to go on."


async def wake_agent(tx: Tx, agent_id: UUID, request: WakeRequest) -> RunDetail | Skipped:
    if tx.actor.agent_id not in (None, agent_id):
        raise Forbidden("An agent can wake only itself. To reach a colleague, mention it in a comment.")
    agent = await agents.settings(tx, agent_id)
    require_able_to_work(agent)
    issue_id = await _issue_named_in(tx, request)
    if not agent.runtime_config["heartbeat"]["wakeOnDemand"]:
        return Skipped("skipped", "wakeup_skipped", f"{agent.name} has wakeOnDemand turned off.", issue_id)
    key = request.idempotency_key
    if key and (run_id := await wake_store.unfinished_run_with_key(tx, agent_id, key)):
        return await runs.get(tx, run_id)
    if tx.actor.run_id and issue_id == tx.actor.run_issue_id:
        return Skipped("skipped", "wakeup_skipped", "A run cannot wake its own agent for the same work.", issue_id)

    details = {"name": agent.name, "reason": request.reason}
    record(tx, "agent.wake_requested", "agent", agent_id, details, issue_id=issue_id, agent_id=agent_id)
    if tx.actor.user_id:
        # A person's wake is a word from a person, and a way to try again.
        await escalations.release_agent(tx, agent)
        if issue_id:
            await progress.note(tx, issue_id)
    if run_id := await wakes.wake(tx, agent_id, issue_id, Reason.ON_DEMAND, request=request):
        return await runs.get(tx, run_id)
    if agent.adapter_type == EXTERNAL:
        message = f"{agent.name} runs elsewhere, so nothing here can start it. Assign it a task, which it will pick up."
        return Skipped("skipped", "wakeup_skipped", message, issue_id)
    return Skipped("skipped", "issue_execution_deferred", "It will be queued when your present run ends.", issue_id)


async def _issue_named_in(tx: Tx, request: WakeRequest) -> UUID | None:
    payload = request.payload or {}
    if len(msgspec.json.encode(payload)) > MAX_PAYLOAD_BYTES:
        raise invalid(["payload"], f"must be at most {MAX_PAYLOAD_BYTES} bytes of JSON", "too_big")
    try:
        issue_id: UUID | None = msgspec.convert(payload.get("issueId"), UUID | None)
    except msgspec.ValidationError:
        raise invalid(["payload", "issueId"], "must be an issue's id", "invalid_format") from None
    await require_known(tx, "payload.issueId", "issues", [issue_id])
    return issue_id


async def cancel_run(tx: Tx, run_id: UUID, action: str = _CANCELLED) -> RunDetail:
    """Stop a run and leave its work to the person who stopped it, so that nothing starts it again by itself."""
    run = await runs.get(tx, run_id)
    if run.finished_at:
        return run
    held = await end_run(tx, run_id, "cancelled", "cancelled", "Cancelled by the board.") or []
    for issue_id in {*held, *filter(None, [run.issue_id])}:
        await leave_to_board(tx, issue_id, run.agent_id, action)
    return await runs.get(tx, run_id)


async def leave_to_board(tx: Tx, issue_id: UUID, agent_id: UUID | None, action: str) -> None:
    """Whatever that agent, or any agent, was to do on the issue."""
    issue = await issues.get(tx, issue_id)
    asked = await escalation_store.asked_of(tx, agent_id, issue_id) if agent_id else []
    for escalation in asked:
        await escalations.go_up(tx, escalation.id, to_board=True)
    if issue.reviewer_agent_id and agent_id in (None, issue.reviewer_agent_id):
        await change_issue(tx, issue, {"reviewer_agent_id": None})
    elif issue.assignee_agent_id and agent_id in (None, issue.assignee_agent_id):
        if issue.status in ACTIVE and not issue.checkout_run_id:
            await park_issue(tx, issue, action)
        elif issue.escalation_id:
            await escalations.go_up(tx, issue.escalation_id, to_board=True)
