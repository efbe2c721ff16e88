"""The schedule against a slow reference, which looks at the wall clock once a minute as cron does."""

from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

import pytest

from headcount.base.errors import Unprocessable
from headcount.domain.routines import schedule

MINUTE = timedelta(minutes=1)


def allows(field, number, least=0):
    for part in field.split(","):
        span, _, step = part.partition("/")
        first, _, last = span.partition("-")
        low, high = (least, 99) if span == "*" else (int(first), int(last or first))
        if low <= number <= high and (number - low) % int(step or 1) == 0:
            return True
    return False


def matches(expression, wall):
    minute, hour, day, month, weekday = expression.split()
    days = allows(day, wall.day, 1), allows(weekday, wall.isoweekday() % 7)
    is_day = all(days) if "*" in (day[0], weekday[0]) else any(days)
    return is_day and allows(minute, wall.minute) and allows(hour, wall.hour) and allows(month, wall.month, 1)


def reference(expression, zone, start, end):
    """A fixed time fires once, when the wall clock first reaches it. One with a `*` fires whenever it is shown."""
    is_fixed = not any(field.startswith("*") for field in expression.split()[:2])
    now, slots = start, []
    reached = start.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    while (now := now + MINUTE) <= end:
        wall = now.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
        passed = [reached + MINUTE * step for step in range(1, (wall - reached) // MINUTE + 1)] if is_fixed else [wall]
        reached = max(reached, wall)
        if any(matches(expression, each) for each in passed):
            slots.append(now)
    return slots


EXPRESSIONS = (
    *("0 0 * * *", "30 1 * * *", "30 2 * * *", "0 2 * * *", "0 3 * * *", "15,45 1-3 * * *", "30 23 * * *"),
    *("0 * * * *", "*/20 * * * *", "*/30 2 * * *", "0 */2 * * *", "0 0 29 2 *", "0 9 * * 1-5", "0 0 1 * 0"),
)
DAYS = [
    ("America/New_York", "2031-03-09"),
    ("America/New_York", "2031-11-02"),
    ("Europe/Paris", "2031-03-30"),
    ("Europe/Paris", "2031-10-26"),
    # Its clocks change at midnight.
    ("America/Santiago", "2031-04-06"),
    ("America/Santiago", "2031-09-07"),
    # By half an hour.
    ("Australia/Lord_Howe", "2031-04-06"),
    ("Australia/Lord_Howe", "2031-10-05"),
    ("Asia/Kathmandu", "2032-02-29"),
    ("UTC", "2031-02-28"),
]


@pytest.mark.parametrize(("zone", "day"), DAYS)
@pytest.mark.slow
def test_midnight_a_leap_day_and_clock_changes_fire_as_the_reference_says(zone, day):
    start = datetime.fromisoformat(day).replace(tzinfo=UTC) - timedelta(days=1)
    end = start + timedelta(days=2, hours=12)
    for expression in EXPRESSIONS:
        expected = reference(expression, zone, start, end)
        assert list(takewhile(end.__ge__, schedule.slots_after(expression, zone, start))) == expected, expression
        # A server may start at any moment, such as inside the hour that repeats.
        for now in (start + timedelta(minutes=minutes, seconds=7) for minutes in range(0, 36 * 60, 10)):
            if following := next((slot for slot in expected if slot > now), None):
                assert schedule.next_slot(expression, zone, now) == following, (expression, now)


def test_a_leap_day_is_waited_for():
    times = schedule.upcoming("0 0 29 2 *", "UTC", datetime(2093, 1, 1, tzinfo=UTC))
    assert [each.year for each in times] == [2096, 2104, 2108, 2112, 2116]


@pytest.mark.parametrize(
    ("expression", "zone", "says"),
    [
        ("0 0 30 2 *", "UTC", "never fire"),
        ("0 0 31 4,6 *", "UTC", "never fire"),
        ("61 0 * * *", "UTC", "bad minute"),
        ("0 0 * 13 *", "UTC", "bad month"),
        ("*/0 0 * * *", "UTC", "bad minute"),
        ("² 0 * * *", "UTC", "cronExpression"),
        ("0 0 * *", "UTC", "has 4"),
        ("0 0 0 * * *", "UTC", "has 6"),
        ("0 0 * * *", "../../etc/passwd", "not a time zone"),
    ],
)
def test_a_schedule_that_is_wrong_or_never_fires_is_refused(expression, zone, says):
    with pytest.raises(Unprocessable, match=says):
        schedule.checked(expression, zone, datetime(2031, 1, 1, tzinfo=UTC))
