"""List prices: a company's own where it has set one, and otherwise the published ones."""

import asyncio
from collections.abc import Callable
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.errors import Unprocessable
from headcount.domain.activity.store import record
from headcount.domain.budgets import price_store
from headcount.domain.budgets.enforce import reconsider_refusals
from headcount.domain.budgets.model import ModelPrice, PriceChange
from headcount.runtimes import pricing

MAX_PRICES = 1000


# Micro-dollars for one call, or None if nobody knows.
Tariff = Callable[[pricing.Counts], int | None]


async def tariff(db: Reader, provider: str, *names: str, tier: pricing.Tier | None = None) -> Tariff:
    """`names` are those of one model, the most exact first."""
    for name in dict.fromkeys(names):
        if own := await price_store.find(db, provider, name):
            return own.of
    return await published_tariff(db, provider, *names, tier=tier)


async def published_tariff(db: Reader, provider: str, *names: str, tier: pricing.Tier | None = None) -> Tariff:
    await load_published()

    def published(counts: pricing.Counts) -> int | None:
        each = (pricing.price_call(provider, name, counts, db.now, tier) for name in names)
        return next((price for price in each if price is not None), None)

    return published


async def load_published() -> None:
    if not pricing.is_loaded():
        await asyncio.to_thread(pricing.load)


async def set_price(tx: Tx, change: PriceChange) -> ModelPrice:
    """It holds from now on. Earlier entries change only by a correction."""
    cached = {"cache_read_micros": change.cache_read_micros, "cache_write_micros": change.cache_write_micros}
    values = change.given() | {name: change.input_micros if rate is None else rate for name, rate in cached.items()}
    price = await price_store.upsert(tx, values)
    if await price_store.count(tx) > MAX_PRICES:
        raise Unprocessable(f"A company can have at most {MAX_PRICES:,} prices of its own.")
    rates = {"inputMicros": price.input_micros, "outputMicros": price.output_micros}
    record(tx, "price.set", "model_price", price.id, {"name": price.model, "provider": price.provider} | rates)
    await reconsider_refusals(tx)
    return price


async def remove_price(tx: Tx, price_id: UUID) -> ModelPrice:
    price = await price_store.delete(tx, price_id)
    record(tx, "price.removed", "model_price", price.id, {"name": price.model, "provider": price.provider})
    await reconsider_refusals(tx)
    return price
