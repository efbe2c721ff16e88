"""The parts of Claude Code's `stream-json` output that we read."""

from collections import Counter
from decimal import Decimal
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.pricing import Counts


class _CacheCreation(Struct):
    ephemeral_1h_input_tokens: Count | None = None


class _ServerToolUse(Struct):
    web_search_requests: Count | None = None


class CallUsage(Struct):
    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_creation: _CacheCreation | None = None
    server_tool_use: _ServerToolUse | None = None

    def counts(self) -> Counts:
        return Counter(
            {
                "input": self.input_tokens or 0,
                "cache_read": self.cache_read_input_tokens or 0,
                "cache_write": self.cache_creation_input_tokens or 0,
                "cache_write_1h": (self.cache_creation or _CacheCreation()).ephemeral_1h_input_tokens or 0,
                "output": self.output_tokens or 0,
                "web_searches": (self.server_tool_use or _ServerToolUse()).web_search_requests or 0,
            }
        )


class ModelTotal(Struct, rename="camel"):
    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_write_1h: Count = field(default=0, name="cacheCreationEphemeral1hInputTokens")
    output_tokens: Count = 0
    web_search_requests: Count = 0
    cost: Decimal = field(default=Decimal(0), name="costUSD")
    # "unknown" when the cost is a guess.
    cost_basis: str = "unknown"

    def counts(self) -> Counts:
        return Counter(
            {
                "input": self.input_tokens,
                "cache_read": self.cache_read_input_tokens,
                "cache_write": self.cache_creation_input_tokens,
                "cache_write_1h": self.cache_write_1h,
                "output": self.output_tokens,
                "web_searches": self.web_search_requests,
            }
        )


class Block(Struct):
    type: str
    text: str = ""
    id: Name = ""
    name: Name = ""
    input: object = None
    tool_use_id: Name = ""
    content: object = ""
    is_error: bool | None = None


class Message(Struct):
    id: Name = ""
    model: Name = ""
    content: list[Block] | str = ""
    usage: CallUsage = field(default_factory=CallUsage)

    def blocks(self) -> list[Block]:
        return [] if isinstance(self.content, str) else self.content


class System(Struct, tag="system"):
    subtype: str
    session_id: Name = ""
    api_key_source: str = field(default="none", name="apiKeySource")
    error_status: int | None = None
    error: object = None
    attempt: Count = 1
    retry_delay_ms: Annotated[float, Meta(ge=0, le=10**12)] = 0
    tasks: list[object] = []


class Assistant(Struct, tag="assistant"):
    message: Message
    # Set on the lines of a subagent.
    parent_tool_use_id: str | None = None
    # Set when the message is the program's report of a failed request, not a model's answer.
    error: str | None = None


class User(Struct, tag="user"):
    message: Message


class _Event(Struct):
    type: str
    message: Message | None = None
    usage: CallUsage | None = None


class StreamEvent(Struct, tag="stream_event"):
    event: _Event
    parent_tool_use_id: str | None = None


class Allowance(Struct, rename="camel"):
    status: str = ""
    # In seconds since 1970.
    resets_at: float | None = None


class RateLimitEvent(Struct, tag="rate_limit_event"):
    """Printed only under a subscription."""

    rate_limit_info: Allowance = field(default_factory=Allowance)


class _Denial(Struct):
    tool_name: Name = ""


class Result(Struct, tag="result"):
    subtype: str
    is_error: bool
    result: str | None = None
    errors: list[str] = []
    api_error_status: int | None = None
    permission_denials: list[_Denial] = []
    session_totals: dict[Name, ModelTotal] = field(default_factory=dict, name="modelUsage")
    model_usage_since_last_result: dict[Name, ModelTotal] = {}


Line = System | Assistant | User | StreamEvent | RateLimitEvent | Result
decoder: msgspec.json.Decoder[Line] = msgspec.json.Decoder(Line)
