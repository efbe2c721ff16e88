"""When a cron schedule fires."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from headcount.base.errors import Unprocessable

_FIELDS = "minute, hour, day of the month, month and day of the week"


def slots_after(expression: str, timezone: str, moment: datetime) -> Iterator[datetime]:
    """In UTC. It ends if fifty years pass without one."""
    while slot := next_slot(expression, timezone, moment):
        yield (moment := slot)


def next_slot(expression: str, timezone: str, moment: datetime) -> datetime | None:
    zone = ZoneInfo(timezone)

    def first_after(start: datetime) -> datetime | None:
        slots = (local.astimezone(UTC) for local in CronSim(expression, start.astimezone(zone)))
        # Started inside the hour that repeats, cronsim can give a time that is already past.
        return next((slot for slot in slots if slot > start), None)

    slot = first_after(moment)
    if slot and (slot - timedelta(days=1)).astimezone(zone).minute != slot.astimezone(zone).minute:
        # It steps by whole hours, and so passes over slots on a day when the clocks change by half of one.
        starts = (slot.replace(minute=29, second=59) - timedelta(minutes=30 * back) for back in range(50))
        slot = min([slot, *filter(None, (first_after(start) for start in starts if start > moment))])
    return slot


def upcoming(expression: str, timezone: str, moment: datetime) -> list[datetime]:
    return list(islice(slots_after(expression, timezone, moment), 5))


@lru_cache(1000)
def in_words(expression: str) -> str:
    return str(CronSim(expression, datetime.now(UTC)).explain())


def checked(expression: str, timezone: str, now: datetime) -> tuple[str, str]:
    """Both in their usual spelling. Raises Unprocessable for a schedule that is malformed or never fires."""
    if (zone := _zones().get(timezone.strip().lower())) is None:
        raise _refusal(f"timezone: {timezone!r} is not a time zone. Write one like Europe/Paris or UTC.")
    if len(fields := expression.split()) != 5:
        raise _refusal(f"cronExpression needs five fields ({_FIELDS}), and has {len(fields)}.")
    expression = " ".join(fields)
    try:
        # Apart from its month, to tell a day that is malformed from one that never comes.
        CronSim(" ".join([*fields[:3], "*", fields[4]]), now)
        CronSim(f"* * * {fields[3]} *", now)
    except (CronSimError, ValueError) as error:
        raise _refusal(f"cronExpression: {str(error).lower()} in {expression!r}. Its fields are {_FIELDS}.") from None
    try:
        fires = next_slot(expression, zone, now)
    except CronSimError:
        fires = None
    if not fires:
        raise _refusal(f"cronExpression: {expression!r} names a day that never comes, so it would never fire.")
    return expression, zone


def _refusal(message: str) -> Unprocessable:
    return Unprocessable(message, code="invalid_schedule")


@cache
def _zones() -> dict[str, str]:
    # `localtime` would mean something else on each server, and `Factory` is no place.
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
