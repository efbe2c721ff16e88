"""From a cause to a queued run. Callers say what happened; `mode_for` alone decides whether it is worth a run."""

from collections import defaultdict
from uuid import UUID

from headcount.base.actor import SYSTEM
from headcount.base.database import Tx
from headcount.base.signals import RUNS
from headcount.domain.runs import store, wake_store
from headcount.domain.runs.lifecycle import announce, end_run
from headcount.domain.runs.model import EndStatus, Run, WakeRequest
from headcount.domain.runs.reasons import CALLS_TO_TAKE, Mode, Reason, Situation, mode_for
from headcount.domain.runs.wake_store import Again

AT_ONCE = Again()


async def wake(
    tx: Tx,
    agent_id: UUID,
    issue_id: UUID | None,
    reason: Reason,
    *,
    comment_id: UUID | None = None,
    request: WakeRequest | None = None,
    cause: UUID | None = None,
    again: Again = AT_ONCE,
) -> UUID | None:
    """Leave a wake, and return the queued run that will serve it unless it has to wait or was dropped.

    A run that hands its issue on finishes before the next one starts; only a mention is answered meanwhile.
    `cause` is the run that this follows from, where that is not the actor's.
    """
    actor = tx.actor
    after_this_run = False
    if actor.run_id:
        held = await store.has_held(tx, actor.run_id, issue_id)
        own_issue, own_action = held or issue_id == actor.run_issue_id, actor.agent_id == agent_id
        # A consult that clears the way for its agent's work has not done that work, so that wake stands.
        if own_action and own_issue and (held or reason not in CALLS_TO_TAKE):
            return None
        after_this_run = own_action or (own_issue and reason is not Reason.MENTIONED)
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
        "attempt": again.attempt,
        "free": bool(again.free),
        "not_before": again.not_before,
    }
    cause = cause or actor.run_id or actor.plugin_cause
    if actor.agent_id and not cause:
        # Using its own key in place of its run's token does not take an agent out of the run's chain.
        cause = await store.newest_running(tx, actor.agent_id)
    if issue_id and not (cause or actor.user_id):
        # Only a person starts afresh on an issue.
        cause = await store.behind_issue(tx, issue_id)
    queued = await queue_waiting(tx, by_timer=reason is Reason.TIMER, id=await wake_store.insert(tx, values, cause))
    return queued[0] if queued else None


async def queue_for_checkout(tx: Tx, agent_id: UUID, issue_id: UUID) -> UUID:
    """The queued run for an agent that has come for an issue by itself. It serves all that was to wake it for that."""
    waiting = await wake_store.waiting_ids(tx, agent_id, issue_id)
    values = {
        "agent_id": agent_id,
        "issue_id": issue_id,
        "reason": Reason.CHECKED_OUT.value,
        "weight": Reason.CHECKED_OUT.weight,
        "stated_reason": "external_checkout",
        "source": "on_demand",
        "trigger_detail": "callback",
        "fresh_session": False,
        # Where it was expected, the wakes that expected it say whether the run counts.
        "free": bool(waiting) or await store.is_queued(tx, agent_id, issue_id),
    }
    wake_id = await wake_store.insert(tx, values, await store.behind_issue(tx, issue_id))
    run_id, is_new = await wake_store.queue(tx, [*waiting, wake_id], agent_id, issue_id)
    if is_new:
        await announce(tx, run_id)
    return run_id


async def queue_waiting(tx: Tx, *, by_timer: bool = False, **only: UUID) -> list[UUID]:
    """Give each wake that need wait no longer to the queued run of its agent and issue. `only` narrows by column."""
    wanted: dict[tuple[UUID, UUID | None], list[UUID]] = defaultdict(list)
    stale = []
    for situation in await wake_store.ready_to_queue(tx, only, by_timer=by_timer):
        if mode_for(situation):
            wanted[situation.agent_id, situation.issue_id].append(situation.wake_id)
        else:
            stale.append(situation.wake_id)
    await wake_store.delete(tx, stale)
    run_ids = []
    for (agent_id, issue_id), wake_ids in wanted.items():
        run_id, is_new = await wake_store.queue(tx, wake_ids, agent_id, issue_id)
        if is_new:
            await announce(tx, run_id)
        # Also for one that was there: with a new chain it may no longer be held.
        tx.notify(RUNS)
        run_ids.append(run_id)
    return run_ids


async def settle_mode(tx: Tx, run_id: UUID, agent_id: UUID, issue_id: UUID | None) -> Mode | None:
    """Decide what a queued run is for, as things stand now. One that has no reason left is dropped."""
    return await _settle(tx, run_id, await wake_store.for_run(tx, run_id, agent_id, issue_id))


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
    stale = [wake_id for wake_id, mode in modes.items() if mode is None]
    joining = [each.wake_id for each in situations if each.run_id is None and modes[each.wake_id]]
    if stale or joining:
        await wake_store.delete(tx, stale)
        await wake_store.attach(tx, joining, run_id)
    return "work" if "work" in modes.values() else "consult"


async def interrupt(
    tx: Tx, run_id: UUID, status: EndStatus, error_code: str, error: str, *, replay: bool = True, free: bool = True
) -> None:
    """End an unfinished run so that its work goes on once the agent can, at no cost to its attempts.

    With `free`, it costs nothing of its chain's allowance either.
    """
    run = await store.get(tx, run_id)
    if run.finished_at:
        return
    held = await end_run(tx, run_id, status, error_code, error) or []
    await take_up_again(tx, run, held, Again(run.attempt, free=free if run.started_at else None), replay=replay)


async def take_up_again(tx: Tx, run: Run, held: list[UUID], again: Again, *, replay: bool = True) -> None:
    """Each issue that an ended run held gets a wake, and with `replay` so does all that it was woken for."""
    with tx.acting_as(SYSTEM):
        if replay:
            await wake_store.copy_as_waiting(tx, run.id, again)
            await queue_waiting(tx, retry_of_run_id=run.id)
        for issue_id in held:
            await wake(tx, run.agent_id, issue_id, Reason.CONTINUATION, cause=run.id, again=again)


async def withdraw(tx: Tx, agent_id: UUID, issue_id: UUID) -> None:
    """Take back whatever was going to start this agent on this issue."""
    await wake_store.supersede(tx, agent_id, issue_id, tuple(Reason))
    await drop_pointless_runs(tx, issue_id)


async def interrupt_all(tx: Tx, agent_id: UUID | None, error_code: str, error: str) -> None:
    """Interrupt the running and queued runs of one agent, or of the whole company."""
    for run_id in await store.unfinished_ids(tx, agent_id=agent_id):
        await interrupt(tx, run_id, "cancelled", error_code, error)
