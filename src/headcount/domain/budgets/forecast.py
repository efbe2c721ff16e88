"""The month so far against the company's budget, carried on at the rate of the last days."""

from datetime import UTC, date, datetime, timedelta
from itertools import accumulate

from headcount.base.clock import month_bounds, month_of
from headcount.base.database import Reader
from headcount.domain.budgets import forecast_store, report_store
from headcount.domain.budgets.report_model import CostFilter, DayBalance, Forecast, Projection

DAY = timedelta(days=1)
# A whole week evens out weekends. One day alone could not show how much days differ.
MOST_DAYS = 7
FEWEST_DAYS = 2


async def of_month(reader: Reader) -> Forecast:
    async with reader.at_one_moment() as db:
        daily = await report_store.by_day(db, CostFilter())
        budget = await forecast_store.allowed_this_month(db)
        recent = await forecast_store.recent_usage(db, MOST_DAYS)
    cost_on = {row.day: row.cost_micros for row in daily}
    # An entry may be dated up to a day ahead.
    so_far = [db.month + DAY * index for index in range(max([db.day, *cost_on]).day)]
    days = list(map(DayBalance, so_far, accumulate(cost_on.get(day, 0) for day in so_far)))
    spent = days[-1].spent_micros
    return Forecast(
        first_day=db.month,
        last_day=(month_bounds(db.month)[1] - DAY).date(),
        budget_micros=budget,
        spent_micros=spent,
        unpriced_events=sum(row.unpriced_events for row in daily),
        days=days,
        ran_out_on=next((each.day for each in days if 0 < budget <= each.spent_micros), None),
        projection=_project(db.now, spent, budget, recent) if len(recent) >= FEWEST_DAYS else None,
    )


def _project(now: datetime, spent: int, budget: int, recent: list[int]) -> Projection:
    days_left = (month_bounds(month_of(now))[1] - now) / DAY
    rate = sum(recent) / len(recent)
    runs_out_on: date | None = None
    if 0 < budget - spent < rate * days_left:
        runs_out_on = (now + DAY * ((budget - spent) / rate)).astimezone(UTC).date()
    month_end, low, high = (spent + round(daily * days_left) for daily in (rate, min(recent), max(recent)))
    return Projection(len(recent), round(rate), month_end, low, high, runs_out_on)
