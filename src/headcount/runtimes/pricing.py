"""List prices of model calls."""

from collections import Counter
from datetime import datetime
from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Any, Literal

from headcount.base import money

# `input` is fresh input only. `cache_write_1h` is the part of `cache_write` that is kept for an hour.
Unit = Literal["input", "cache_read", "cache_write", "cache_write_1h", "output", "web_searches"]
Counts = Counter[Unit]
# What selects a faster or cheaper rate, such as {"service_tier": "priority"}.
Tier = dict[str, str]


@cache
def load() -> Any:
    """The price list. It takes 30 MB and up to a second, so it is loaded only for a run that needs it."""
    prices = import_module("genai_prices")
    # Part of the loading is put off until the first calculation.
    prices.calc_price(prices.Usage(input_tokens=1), "claude-sonnet-4-5", provider_id="anthropic")
    return prices


def is_loaded() -> bool:
    return bool(load.cache_info().currsize)


def price_call(provider: str, model: str, counts: Counts, at: datetime, tier: Tier | None = None) -> int | None:
    """Micro-dollars for one call, or None for a model that is not listed."""
    try:
        return money.from_dollars(Decimal(_priced(provider, model, counts, at, tier).total_price))
    except LookupError:
        return None


def context_window(provider: str, model: str, at: datetime) -> int | None:
    try:
        tokens: int | None = _priced(provider, model, Counter(), at).model.context_window
    except LookupError:
        return None
    return tokens


def price_total(provider: str, model: str, counts: Counts, at: datetime) -> int | None:
    """Micro-dollars for several calls added up, at base rates: their sum is not one long prompt."""
    counts = counts.copy()
    counts["cache_write"] = max(counts["cache_write"] - counts["cache_write_1h"], 0)
    try:
        each = (count * _priced(provider, model, Counter([unit]), at).total_price for unit, count in counts.items())
        return money.from_dollars(sum(each, Decimal(0)))
    except LookupError:
        return None


def _priced(provider: str, model: str, counts: Counts, at: datetime, tier: Tier | None = None) -> Any:
    prices = load()
    written = max(counts["cache_write"], counts["cache_write_1h"])
    usage = prices.Usage(
        input_tokens=counts["input"] + counts["cache_read"] + written,
        cache_read_tokens=counts["cache_read"],
        cache_write_tokens=written,
        cache_write_1h_tokens=counts["cache_write_1h"],
        output_tokens=counts["output"],
        web_searches=counts["web_searches"],
    )
    terms = {"genai_request_timestamp": at, "price_context": tier}
    try:
        return prices.calc_price(usage, model, provider_id=provider or None, **terms)
    except LookupError:
        # A proxy has a name of its own, and the model's name then says whose it is.
        return prices.calc_price(usage, model, **terms)
