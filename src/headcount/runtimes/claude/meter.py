"""Turns what Claude Code says of its usage into charges, so that each token is charged once.

It says it twice. Each call's usage streams by, but subagents' output and side calls are missing there. Each result
has complete totals, but a killed run prints none, and they cover the whole session.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from headcount.base import money
from headcount.runtimes import pricing
from headcount.runtimes.claude.stream import ModelTotal, Result
from headcount.runtimes.contract import Usage
from headcount.runtimes.pricing import Counts, Unit

PROVIDER = "anthropic"

Tally = defaultdict[str, Counts]


class Meter:
    def __init__(self, accounted: Mapping[str, Mapping[Unit, int]]) -> None:
        # By model, how much of the session's totals has been charged, by this run or an earlier one.
        self.accounted: Tally = defaultdict(Counter, {model: Counter(counts) for model, counts in accounted.items()})
        self._since_result: Tally = defaultdict(Counter)
        self._results = 0

    def call(self, message_id: str, model: str, counts: Counts, at: datetime) -> Usage:
        model = plain_name(model)
        self.accounted[model] += counts
        self._since_result[model] += counts
        return _usage(message_id, model, counts, pricing.price_call(PROVIDER, model, counts, at))

    def settle(self, result: Result, at: datetime) -> Iterator[Usage]:
        """Charge what the result's totals show and the stream did not."""
        totals, recent = _tally(result.session_totals), _tally(result.model_usage_since_last_result)
        if not totals:
            return
        self._results += 1
        # The totals also reveal what an earlier, cancelled run left unsaid. But they forget a run that was killed
        # outright, and then the recent figures are the higher ones.
        by_totals, by_recent = _excess(totals, self.accounted), _excess(recent, self._since_result)
        for model in totals:
            if counts := by_totals[model] | by_recent[model]:
                cost = pricing.price_total(PROVIDER, model, counts, at)
                yield _usage(f"rest:{self._results}:{model}", model, counts, cost)
        yield from self._unlisted(result, at)
        self.accounted, self._since_result = totals, defaultdict(Counter)

    def _unlisted(self, result: Result, at: datetime) -> Iterator[Usage]:
        """For a model that is newer than our price list, take the program's word."""
        reported = result.model_usage_since_last_result
        if not self._since_result.keys() <= set(map(plain_name, reported)):
            # Calls that streamed under another name may have been priced already.
            return
        for name, total in reported.items():
            model = plain_name(name)
            if total.cost_basis != "unknown" and pricing.price_call(PROVIDER, model, Counter(), at) is None:
                yield _usage(f"price:{self._results}:{name}", model, Counter(), money.from_reported(total.cost))


def plain_name(model: str) -> str:
    """One name for a model, with or without its date, its context size or a cloud's prefix."""
    match = re.search(r"(claude-[a-z0-9.-]+?)([-@]\d{8})?(-v\d+(:\d+)?)?(\[\w+])?$", model)
    return match[1] if match else model


def _tally(totals: Mapping[str, ModelTotal]) -> Tally:
    tally: Tally = defaultdict(Counter)
    for model, total in totals.items():
        tally[plain_name(model)] += total.counts()
    return tally


def _excess(reported: Tally, charged: Tally) -> Tally:
    """What is reported but not charged.

    A gateway may answer under another name than it was asked by, so the whole is bounded as well as each model.
    """
    left: Counts = sum(reported.values(), Counter()) - sum(charged.values(), Counter())
    gaps = {model: counts - charged.get(model, Counter()) for model, counts in reported.items()}
    excess: Tally = defaultdict(Counter)
    for model in sorted(gaps, key=lambda model: gaps[model].total()):
        excess[model] = gaps[model] & left
        left -= excess[model]
    return excess


def _usage(key: str, model: str, counts: Counts, cost_micros: int | None) -> Usage:
    return Usage(
        key=key,
        provider=PROVIDER,
        model=model,
        input_tokens=counts["input"],
        cached_input_tokens=counts["cache_read"],
        cache_write_tokens=counts["cache_write"],
        output_tokens=counts["output"],
        cost_micros=cost_micros,
    )
