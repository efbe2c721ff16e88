"""The lines that a program of ours prints."""

from collections import Counter
from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta, Struct

from headcount.runtimes.contract import Billing, ErrorCode
from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.pricing import Counts


class Text(Struct, tag="headcount.text"):
    text: str


class ToolCall(Struct, tag="headcount.tool_call"):
    id: Name
    name: Name
    input: object = None


class ToolResult(Struct, tag="headcount.tool_result"):
    id: Name
    output: str = ""
    is_error: bool = False


class Usage(Struct, tag="headcount.usage"):
    key: Name
    provider: Name
    model: Name
    # Fresh input only.
    input: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    # With the reasoning.
    output: Count = 0
    # The counts are the sum of several calls.
    is_total: bool = False
    # The runtime's own figure, for a model that the price list lacks.
    dollars: Decimal | None = None
    billing: Billing | None = None
    # The tokens' cost has been reported apart from them.
    is_paid_for: bool = False

    def counts(self) -> Counts:
        return Counter(
            {"input": self.input, "cache_read": self.cache_read, "cache_write": self.cache_write, "output": self.output}
        )


class Session(Struct, tag="headcount.session"):
    id: Name
    state: dict[str, Any] = {}


class FreshStart(Struct, tag="headcount.fresh_start"):
    """The saved session could not be resumed."""

    why: str = ""


class Problem(Struct, tag="headcount.problem"):
    message: str


class Limit(Struct, tag="headcount.limit"):
    """An allowance is used up. If the run then fails on a limit, this is when it ends, in seconds since 1970."""

    resets_at: Annotated[float, Meta(ge=0, le=10**10)]


class Result(Struct, tag="headcount.result"):
    """A success, unless it has an `error`. Without a `code`, that is classified by `status` or by its words."""

    text: str | None = None
    error: str | None = None
    code: ErrorCode | None = None
    status: int | None = None
    resets_in_sec: Annotated[float, Meta(ge=0, le=10**9)] | None = None


Report = Text | ToolCall | ToolResult | Usage | Session | FreshStart | Problem | Limit | Result
