"""From a cause to a queued run. Callers say what happened; `mode_for` alone decides whether it is worth a run."""

from collections import defaultdict
from uuid import UUID

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.domain.runs import store, wake_store
from headcount.domain.runs.lifecycle import announce, end_run
from headcount.domain.runs.model import EndStatus, WakeRequest
from headcount.domain.runs.reasons import Mode, Reason, Situation, mode_for


async def wake(
    tx: Tx,
    agent_id: UUID,
    issue_id: UUID | None,
    reason: Reason,
    *,
    comment_id: UUID | None = None,
    handing_over: bool = False,
    request: WakeRequest | None = None,
) -> UUID | None:
    """Leave a wake, and return the queued run that will serve it unless it has to wait or was dropped.

    A run that hands its issue on finishes before the next one starts; only a mention is answered meanwhile.
    `handing_over` says so for an issue that the run checked out but was not started for.
    """
    actor = tx.actor
    same_issue = issue_id == actor.run_issue_id
    own_action = actor.agent_id == agent_id and actor.run_id is not None
    if own_action and same_issue:
        return None
    after_this_run = own_action or ((same_issue or handing_over) and reason is not Reason.MENTIONED)
    request = request or WakeRequest(source=reason.source, trigger_detail="system")
    values = {
        "agent_id": agent_id,
        "issue_id": issue_id,
        "reason": reason.value,
        "weight": reason.weight,
        "comment_id": comment_id,
        "after_run_id": actor.run_id if after_this_run else None,
        "stated_reason": request.reason,
        "source": request.source,
        "trigger_detail": request.trigger_detail,
        "payload": request.payload,
        "fresh_session": request.force_fresh_session,
        "idempotency_key": request.idempotency_key,
    }
    queued = await queue_waiting(tx, id=await wake_store.insert(tx, values))
    return queued[0] if queued else None


async def queue_waiting(tx: Tx, **only: UUID) -> list[UUID]:
    """Give each wake that need wait no longer to the queued run of its agent and issue. `only` narrows by column."""
    wanted: dict[tuple[UUID, UUID | None], list[UUID]] = defaultdict(list)
    stale = []
    for situation in await wake_store.ready_to_queue(tx, only):
        if mode_for(situation):
            wanted[situation.agent_id, situation.issue_id].append(situation.wake_id)
        else:
            stale.append(situation.wake_id)
    await wake_store.delete(tx, stale)
    run_ids = []
    for (agent_id, issue_id), wake_ids in wanted.items():
        run_id, is_new = await store.queued_run_for(tx, agent_id, issue_id)
        await wake_store.attach(tx, wake_ids, run_id)
        if is_new:
            await announce(tx, run_id)
        run_ids.append(run_id)
    return run_ids


async def settle_mode(tx: Tx, run_id: UUID) -> Mode | None:
    """Decide what a queued run is for, as things stand now. One that has no reason left is dropped."""
    return await _settle(tx, run_id, await wake_store.of_run(tx, run_id))


async def drop_pointless_runs(tx: Tx, issue_id: UUID) -> None:
    by_run: dict[UUID, list[Situation]] = defaultdict(list)
    for situation in await wake_store.queued_on_issue(tx, issue_id):
        assert situation.run_id
        by_run[situation.run_id].append(situation)
    for run_id, situations in by_run.items():
        await _settle(tx, run_id, situations)


async def _settle(tx: Tx, run_id: UUID, situations: list[Situation]) -> Mode | None:
    modes = {situation.wake_id: mode_for(situation) for situation in situations}
    if not any(modes.values()):
        with tx.acting_as(SYSTEM):
            await end_run(tx, run_id, "cancelled", "no_longer_needed", "What it was woken for no longer holds.")
        return None
    await wake_store.delete(tx, [wake_id for wake_id, mode in modes.items() if mode is None])
    return "work" if "work" in modes.values() else "consult"


async def interrupt(tx: Tx, run_id: UUID, status: EndStatus, error_code: str, error: str) -> None:
    """End an unfinished run, and leave its wakes waiting again, so that the work goes on once the agent can."""
    run = await store.get(tx, run_id)
    if run.finished_at:
        return
    held = await end_run(tx, run_id, status, error_code, error)
    await wake_store.copy_as_waiting(tx, run_id)
    for issue_id in held:
        if (issue_id, "work") != (run.issue_id, run.mode):
            await wake(tx, run.agent_id, issue_id, Reason.CONTINUATION)


async def interrupt_all(tx: Tx, agent_id: UUID | None, error_code: str, error: str) -> None:
    """Interrupt the running and queued runs of one agent, or of the whole company."""
    for run_id in await store.unfinished_ids(tx, agent_id=agent_id):
        await interrupt(tx, run_id, "cancelled", error_code, error)
