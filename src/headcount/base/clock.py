"""Time is injected, so that tests move it instead of waiting for it."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import lru_cache

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def month_of(moment: datetime) -> date:
    """The first day of the UTC month, which names a budget period."""
    return moment.astimezone(UTC).date().replace(day=1)


def month_bounds(month: date) -> tuple[datetime, datetime]:
    start = datetime(month.year, month.month, 1, tzinfo=UTC)
    return start, start.replace(year=month.year + month.month // 12, month=month.month % 12 + 1)


# One transaction writes its one time into many columns.
@lru_cache(maxsize=16)
def timestamp(moment: datetime) -> str:
    """The wire's form of a time: UTC with milliseconds."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
