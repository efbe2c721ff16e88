from collections import Counter

from headcount.domain.budgets.worst_case import Demand
from headcount.integrations.gateway.wires.base import (
    LEAST_USEFUL_LIMIT,
    Ask,
    Json,
    Reading,
    nested,
    part,
    parts,
    stated_number,
    tier_in,
    tokens_in,
)
from headcount.runtimes.pricing import Counts, Tier

_LEAST_THINKING = 1024


class Messages(Ask):
    def read(self) -> Demand:
        for block in nested(parts(self.body, "messages") if self.has_key("source") else [], "content", "source"):
            kind, source = block.get("type"), part(block, "source")
            if kind == "image":
                self.input.add_image(source.get("data"))
            elif kind == "document" and source.get("type") not in ("text", "content"):
                self.input.has_unseen = True
        self.input.add_built_in_tools(
            sum(tool.get("type") not in (None, "custom") for tool in parts(self.body, "tools"))
        )
        thinking = _LEAST_THINKING if self._thinking_budget() else 0
        return self.demanding(stated_number(self.body, "max_tokens"), least=LEAST_USEFUL_LIMIT + thinking)

    def lower(self, limit: int, *, at_own_address: bool) -> None:
        self.body["max_tokens"] = limit
        # Thinking is part of the output, and a budget for it that is not below the limit is refused.
        if budget := self._thinking_budget():
            self.body["thinking"]["budget_tokens"] = min(budget, limit - LEAST_USEFUL_LIMIT)

    def reading(self) -> Reading:
        return _Reading(self.demand.tier)

    def _thinking_budget(self) -> int | None:
        thinking = part(self.body, "thinking")
        return stated_number(thinking, "budget_tokens") if thinking.get("type") == "enabled" else None


class _Reading(Reading):
    def __init__(self, tier: Tier) -> None:
        super().__init__(tier)
        self._usage: Json = {}

    def read(self, event: Json) -> None:
        kind = event.get("type", "message")
        self.has_output |= kind in ("content_block_start", "content_block_delta")
        self.has_failed |= kind == "error"
        message = part(event, "message") or event
        self.model = message.get("model") or self.model
        if usage := part(message, "usage"):
            # Each report is a running total, and may leave out what has not changed.
            self._usage |= {key: value for key, value in usage.items() if value is not None}
            self.tier |= tier_in(usage)
            # The total leaves out the steps in which the provider summarised the conversation.
            steps = sum(map(_counts, parts(self._usage, "iterations")), Counter())
            self.counts = _counts(self._usage) | steps
            self.is_final = kind in ("message", "message_delta")


def _counts(usage: Json) -> Counts:
    return Counter(
        {
            "input": tokens_in(usage, "input_tokens"),
            "cache_read": tokens_in(usage, "cache_read_input_tokens"),
            "cache_write": tokens_in(usage, "cache_creation_input_tokens"),
            "cache_write_1h": tokens_in(part(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
            "output": tokens_in(usage, "output_tokens"),
            "web_searches": tokens_in(part(usage, "server_tool_use"), "web_search_requests"),
        }
    )
