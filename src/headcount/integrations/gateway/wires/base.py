import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from headcount.domain.budgets.settlement import Served
from headcount.domain.budgets.worst_case import Demand
from headcount.integrations.gateway.refusal import bad_request
from headcount.runtimes.pricing import Counts, Tier

Json = dict[str, Any]

# No token is shorter than a byte, so a request's size bounds its text. These are for what that leaves out.
# The provider's own framing, and its instructions on using tools:
OVERHEAD_TOKENS = 1000
# The description of a tool that the provider defines:
TOKENS_PER_BUILT_IN_TOOL = 1500
TOKENS_PER_IMAGE = 12_000

MOST_OUTPUT = 128_000
# Given to a request that states no limit when the most does not fit. Few answers are longer.
ASSUMED_LIMIT = 32_000
LEAST_USEFUL_LIMIT = 512

_MODEL_NAME = re.compile(r"[!-~]{1,200}")
_MOST_TOKENS = 10**9


class Input:
    """Adds up the most tokens that a request's input can be."""

    def __init__(self, size: int) -> None:
        self.tokens = size + OVERHEAD_TOKENS
        self.has_unseen = False

    def add_image(self, data: object) -> None:
        """`data` is its bytes or its address, neither of which is read as text."""
        self.tokens += TOKENS_PER_IMAGE - (len(data) if isinstance(data, str) else 0)

    def add_built_in_tools(self, count: int) -> None:
        self.tokens += count * TOKENS_PER_BUILT_IN_TOOL


class Reading(ABC):
    """Follows one reply, event by event. A reply that is not streamed is one event."""

    def __init__(self, tier: Tier) -> None:
        self.tier = dict(tier)
        self.model: object = None
        self.counts: Counts = Counter()
        self.is_final = self.has_output = self.has_failed = False

    @abstractmethod
    def read(self, event: Json) -> None:
        """Raises ValueError for figures that make no sense."""

    def served(self, *, was_cut: bool) -> Served:
        # An error that comes before any output is a refusal, though it came with a 200.
        is_known = (self.is_final and self.counts.total()) or (self.has_failed and not self.has_output)
        doubt = "The reply broke off" if was_cut or self.has_failed else "The reply did not say what it used"
        model = self.model if isinstance(self.model, str) and _MODEL_NAME.fullmatch(self.model) else None
        return Served(self.counts, model, self.tier, None if is_known else doubt)


class Ask(ABC):
    """One request. Raises a Refusal if its cost cannot be bounded."""

    def __init__(self, raw: bytes, model_in_path: str | None = None) -> None:
        try:
            body = read_json(raw)
            # The provider is sent what we read, so a key that is there twice cannot mean something else to it.
            self._plain, self.is_changed = _as_json(body), False
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise bad_request("The body must be a JSON object in UTF-8, not compressed.")
        self.body: Json = body
        model = model_in_path or body.get("model")
        if not (isinstance(model, str) and _MODEL_NAME.fullmatch(model)):
            raise bad_request("`model` must name a model, in at most 200 characters.")
        self.model, self.input = model, Input(len(self._plain))
        self.demand = self.read()

    @abstractmethod
    def read(self) -> Demand: ...

    @abstractmethod
    def lower(self, limit: int, *, at_own_address: bool) -> None:
        """`at_own_address` is false for another server that speaks the provider's API."""

    @abstractmethod
    def reading(self) -> Reading: ...

    @property
    def hidden_event(self) -> re.Pattern[bytes] | None:
        """Finds an event that the caller did not ask for, and we did."""
        return None

    def has_key(self, key: str) -> bool:
        """Anywhere in the body. It is far quicker than a walk through a long conversation."""
        return f'"{key}":'.encode() in self._plain

    def encoded(self) -> bytes:
        return _as_json(self.body) if self.is_changed else self._plain

    def demanding(
        self,
        stated: int | None,
        *,
        choices: int | None = None,
        most: int = MOST_OUTPUT,
        assumed: int = ASSUMED_LIMIT,
        least: int = LEAST_USEFUL_LIMIT,
    ) -> Demand:
        if (choices or 1) > 128:
            raise bad_request("A call can ask for at most 128 answers.")
        return Demand(
            model=self.model,
            input_tokens=self.input.tokens,
            has_unseen_input=self.input.has_unseen,
            caches_for_an_hour=b'"ttl":"1h"' in self._plain,
            tier=tier_in(self.body),
            choices=choices or 1,
            output_limit=stated or most,
            wanted_limit=stated or assumed,
            least_limit=min(stated or least, least),
        )


def read_json(raw: bytes | bytearray) -> Any:
    try:
        return msgspec.json.decode(raw)
    except (ValueError, msgspec.DecodeError):
        # Text may end in half a character, which only the slower parser takes.
        return json.loads(raw.decode())


def _as_json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, separators=(",", ":")).encode()


def stated_number(holder: Json, key: str) -> int | None:
    number = holder.get(key)
    if number is not None and not (type(number) is int and 1 <= number <= _MOST_TOKENS):
        raise bad_request(f"`{key}` must be a whole number from 1 to {_MOST_TOKENS:,}.")
    return number


def tokens_in(holder: Json, key: str) -> int:
    number = holder.get(key) or 0
    if not (isinstance(number, int | float) and 0 <= number <= _MOST_TOKENS):
        raise ValueError(f"{key} is not a number of tokens")
    return int(number)


def tier_in(holder: Json) -> Tier:
    return {key: holder[key] for key in ("service_tier", "speed") if isinstance(holder.get(key), str)}


def part(holder: Json, key: str) -> Json:
    found = holder.get(key)
    return found if isinstance(found, dict) else {}


def parts(holder: Json, key: str) -> list[Json]:
    found = holder.get(key)
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)]


def nested(holders: Iterable[Json], *keys: str) -> Iterator[Json]:
    """The holders, and all that is below them under these keys."""
    waiting = list(holders)
    while waiting:
        yield (holder := waiting.pop())
        for key in keys:
            if key in holder:
                waiting += parts(holder, key)
