"""The `schedule` of older packages, as a trigger."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from headcount.base.http.shapes import JsonObject
from headcount.integrations.portability.package import Trigger

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


class _Time(Struct):
    hour: int | None = None
    minute: int = 0


class _Recurrence(Struct, rename="camel"):
    frequency: Literal["hourly", "daily", "weekly", "monthly", "yearly"]
    interval: Annotated[int, Meta(ge=1)] = 1
    weekdays: list[str] = []
    month_days: list[int] = []
    months: list[int] = []
    time: _Time | None = None
    until: object = None
    count: object = None
    ordinal_weekdays: object = None


class _Schedule(Struct, rename="camel"):
    recurrence: _Recurrence
    timezone: str = "UTC"
    starts_at: datetime | None = None


def trigger_of(fields: JsonObject) -> Trigger:
    """Raises ValueError for what cron cannot say."""
    try:
        schedule = msgspec.convert(fields, _Schedule, strict=False)
        zone = ZoneInfo(schedule.timezone)
    except (msgspec.ValidationError, KeyError, OSError) as error:
        raise ValueError(str(error)) from None
    rule, start = schedule.recurrence, schedule.starts_at or datetime(2001, 1, 1, 9, tzinfo=zone)
    if not 1 < start.year < 9999:
        raise ValueError("the year of its start is out of range")
    start = start.astimezone(zone) if start.tzinfo else start
    cycle = {"hourly": 24, "monthly": 12}.get(rule.frequency, 1)
    if rule.until or rule.count or rule.ordinal_weekdays or cycle % rule.interval:
        raise ValueError("cron has no end, no count, no nth weekday and no uneven interval")
    time = rule.time or _Time(start.hour, start.minute)
    hour = start.hour if time.hour is None else time.hour
    weekdays = [_DAYS.index(day[:3].lower()) for day in rule.weekdays if day[:3].lower() in _DAYS]
    if len(weekdays) < len(rule.weekdays):
        raise ValueError("weekdays are named like monday")
    by_date = rule.frequency in ("monthly", "yearly")
    every_few_months = range((start.month - 1) % rule.interval + 1, 13, rule.interval)
    columns = (
        [time.minute],
        [hour]
        if rule.frequency != "hourly"
        else range(hour % rule.interval, 24, rule.interval)
        if rule.interval > 1
        else [],
        rule.month_days or [start.day] * by_date,
        rule.months
        or ([start.month] if rule.frequency == "yearly" else every_few_months if by_date and rule.interval > 1 else []),
        weekdays or [start.isoweekday() % 7] * (rule.frequency == "weekly"),
    )
    expression = " ".join(",".join(map(str, column)) or "*" for column in columns)
    return Trigger(cron_expression=expression, timezone=schedule.timezone)
