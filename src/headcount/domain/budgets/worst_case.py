"""The most that a model call can use, before it is made."""

from collections import Counter
from dataclasses import dataclass, field

from headcount.base.database import Reader
from headcount.domain.budgets.policy_model import Metric
from headcount.domain.budgets.prices import load_published, published_tariff, tariff
from headcount.runtimes import pricing

# For a model whose window is not listed.
LARGEST_CONTEXT = 1_100_000
_MILLION = 10**6


@dataclass(frozen=True, kw_only=True)
class Demand:
    """What a request asks for, whatever its provider."""

    model: str
    # At most.
    input_tokens: int
    # It also names input that we cannot see, such as a file, and that may fill the model's context.
    has_unseen_input: bool = False
    caches_for_an_hour: bool = False
    tier: pricing.Tier = field(default_factory=dict)
    # How many answers it wants. The limits below are for each.
    choices: int = 1
    # The limit that it states, or else the most that a model can write.
    output_limit: int
    # The highest limit that is worth waiting for, and the lowest that is of any use.
    wanted_limit: int
    least_limit: int


@dataclass(frozen=True)
class WorstCase:
    demand: Demand
    input_tokens: int
    # None for a model with no known price.
    input_micros: int | None
    micros_per_million_output: int

    def micros(self, limit: int) -> int | None:
        output = -(-limit * self.demand.choices * self.micros_per_million_output // _MILLION)
        return None if self.input_micros is None else self.input_micros + output

    def least(self, metric: Metric) -> int:
        limit = self.demand.least_limit
        return self.input_tokens + limit * self.demand.choices if metric == "tokens" else self.micros(limit) or 0

    def limit_within(self, metric: Metric, room: int) -> int:
        """The highest output limit, up to its own, with which it uses no more than `room`. 0 if there is none."""
        fixed, rate = self.input_tokens, _MILLION
        if metric != "tokens":
            assert self.input_micros is not None
            fixed, rate = self.input_micros, self.micros_per_million_output
        if room < fixed:
            return 0
        most = self.demand.output_limit
        return min(most, (room - fixed) * _MILLION // (rate * self.demand.choices)) if rate else most


async def worst_case(db: Reader, provider: str, demand: Demand, *, company_has_prices: bool) -> WorstCase:
    tokens = demand.input_tokens
    if demand.has_unseen_input:
        await load_published()
        tokens = max(tokens, pricing.context_window(provider, demand.model, db.now) or LARGEST_CONTEXT)
    price = await (tariff if company_has_prices else published_tariff)(db, provider, demand.model, tier=demand.tier)
    written: pricing.Counts = Counter({"cache_write": tokens, "cache_write_1h": tokens * demand.caches_for_an_hour})
    # In which way its input will be billed is up to the provider.
    others: list[pricing.Counts] = [Counter({"input": tokens})]
    if company_has_prices:
        others.append(Counter({"cache_read": tokens}))
    if (as_written := price(written)) is None:
        return WorstCase(demand, tokens, None, 0)
    # Beside the input, since a long one makes the output dearer too.
    with_output = price(written + Counter({"output": _MILLION})) or 0
    return WorstCase(demand, tokens, max(as_written, *(price(kind) or 0 for kind in others)), with_output - as_written)
