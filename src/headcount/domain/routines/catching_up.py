"""Accounts for each slot of a schedule that has come due, on time or long ago."""

from datetime import datetime, timedelta
from itertools import chain, islice, takewhile
from uuid import UUID

from headcount.base.database import Tx
from headcount.base.errors import NotFound
from headcount.base.signals import ROUNDS
from headcount.domain.routines import firing, schedule, store, trigger_store

# A slot is missed once it is this late, or once the next is due.
GRACE = timedelta(minutes=10)
CATCH_UP_CAP = 25
# Earlier slots than these share a row.
LISTED_SLOTS = 100
# So that a year's absence does not hold the company's lock for long.
_SLOTS_AT_ONCE = 5000


async def fire_due_slots(tx: Tx, trigger_id: UUID) -> None:
    """It reads the trigger under the lock, so a second server finds nothing left to do."""
    try:
        trigger = await trigger_store.get(tx, trigger_id)
    except NotFound:
        return
    if (
        not (trigger.schedule and trigger.next_run_at)
        or (first := datetime.fromisoformat(trigger.next_run_at)) > tx.now
    ):
        return
    routine, rule = (
        await store.stored(tx, trigger.routine_id),
        (trigger.schedule.cron_expression, trigger.schedule.timezone),
    )
    slots = takewhile(lambda slot: slot <= tx.now, chain([first], schedule.slots_after(*rule, first)))
    due = list(islice(slots, _SLOTS_AT_ONCE))
    earlier, listed = due[:-LISTED_SLOTS], due[-LISTED_SLOTS:]

    def cause(slot: datetime, count: int = 1) -> firing.Cause:
        return firing.Cause("schedule", trigger_id, scheduled_for=slot, slot_count=count, timezone=rule[1])

    if routine.catch_up_policy == "skip_missed":
        to_fire, why_not = int(tx.now - due[-1] <= GRACE), "It was missed while Headcount was not running."
    else:
        to_fire, why_not = CATCH_UP_CAP, f"It was missed, and only the last {CATCH_UP_CAP} are made up for."
    if earlier:
        await firing.skip(tx, routine, cause(earlier[0], len(earlier)), why_not)
    if len(due) == _SLOTS_AT_ONCE:
        await trigger_store.update(tx, trigger_id, {"next_run_at": listed[0]})
        tx.notify(ROUNDS)
        return
    for position, slot in enumerate(listed):
        if position < len(listed) - to_fire:
            await firing.skip(tx, routine, cause(slot), why_not)
        else:
            await firing.fire_unattended(tx, routine, cause(slot))
    await trigger_store.update(tx, trigger_id, {"next_run_at": schedule.next_slot(*rule, due[-1])})
