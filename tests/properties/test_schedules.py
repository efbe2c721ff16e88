from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example
from hypothesis import strategies as st

from headcount.base.errors import Unprocessable
from headcount.domain.routines import schedule
from headcount.integrations.portability.recurrence import trigger_of
from tests.properties.strategies import JSON, for_all, made_of

pytestmark = pytest.mark.slow

NOW = datetime(2031, 3, 14, 9, tzinfo=UTC)
ZONES = st.sampled_from(["UTC", "Europe/Paris", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu"])
MOMENTS = st.datetimes(datetime(2030, 1, 1), datetime(2033, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
FIELD = st.just("*") | made_of(*"*,-/#01259LW", "31", "mon", "feb", "²", "٣", at_most=3)


@for_all(st.lists(FIELD, min_size=5, max_size=5).map(" ".join), ZONES, examples=600)
def test_any_expression_is_refused_or_can_be_explained_and_fires_in_order(typed, zone):
    with suppress(Unprocessable):
        expression, zone = schedule.checked(typed, zone, NOW)
        assert schedule.in_words(expression)
        slots = schedule.upcoming(expression, zone, NOW)
        assert slots
        assert all(earlier < later for earlier, later in pairwise([NOW, *slots]))


@for_all(st.sets(st.integers(0, 59), min_size=1), st.sets(st.integers(4, 23), min_size=1), ZONES, MOMENTS)
def test_the_next_slot_is_the_first_minute_that_fits(minutes, hours, zone, moment):
    """Outside the small hours, which a change of the clocks skips or repeats."""
    expression = f"{','.join(map(str, minutes))} {','.join(map(str, hours))} * * *"
    each_minute = (moment.replace(second=0, microsecond=0) + timedelta(minutes=number) for number in range(1, 3000))
    local = (each.astimezone(ZoneInfo(zone)) for each in each_minute)
    first = next(each for each in local if each.minute in minutes and each.hour in hours)
    assert schedule.next_slot(expression, zone, moment) == first.astimezone(UTC)


@for_all(st.sampled_from(["daily", "weekly", "monthly", "yearly"]), ZONES, MOMENTS)
def test_a_recurrence_fires_when_it_starts_and_at_that_time_of_day_after(frequency, zone, moment):
    start = moment.astimezone(ZoneInfo(zone)).replace(hour=max(moment.hour, 4), second=0, microsecond=0)
    trigger = trigger_of({"recurrence": {"frequency": frequency}, "timezone": zone, "startsAt": start.isoformat()})
    slots = list(islice(schedule.slots_after(trigger.cron_expression, zone, start - timedelta(seconds=1)), 3))
    assert slots[0] == start
    assert {each.astimezone(start.tzinfo).time() for each in slots} == {start.time()}


@for_all(
    st.sampled_from(["hourly", "weekly", "monthly", "yearly"]),
    st.dictionaries(st.sampled_from(["interval", "weekdays", "monthDays", "months", "time"]), JSON, max_size=2),
    ZONES | made_of("..", "/", "Europe", "\0", "zone.tab", "x" * 300),
    st.none() | st.sampled_from(["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2031-03-14T09:00:00"]),
)
@example("hourly", {}, "UTC", "0001-01-01T00:00:00+23:59")
def test_any_recurrence_gives_five_fields_or_a_value_error(frequency, rule, zone, start):
    with suppress(ValueError):
        trigger = trigger_of({"recurrence": {"frequency": frequency, **rule}, "timezone": zone, "startsAt": start})
        assert len(trigger.cron_expression.split()) == 5
