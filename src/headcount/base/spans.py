"""Spans as plain data, so that the code which makes them needs no OpenTelemetry.

A run outlives servers, so its span cannot be held open in memory. Its ids are derived from the run's, and whichever
server ends the run sends the span whole.
"""

import hashlib
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal
from uuid import UUID

# Versions after 00 may add fields, and ff is never valid.
_TRACEPARENT = re.compile(r"(?!ff)(?:00(?=.{53}$)|(?!00)[0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?")


@dataclass(frozen=True, slots=True)
class TraceContext:
    trace_id: int
    span_id: int
    sampled: bool

    @classmethod
    def parse(cls, traceparent: str | None) -> "TraceContext | None":
        """None for one that is malformed, which the W3C's rules say to ignore."""
        if not (match := _TRACEPARENT.fullmatch(traceparent or "")):
            return None
        trace_id, span_id, flags = (int(match[number], 16) for number in (1, 2, 3))
        return cls(trace_id, span_id, bool(flags & 1)) if trace_id and span_id else None

    @property
    def traceparent(self) -> str:
        return f"00-{self.trace_id:032x}-{self.span_id:016x}-{self.sampled:02x}"


@dataclass(slots=True)
class Span:
    """Only ids, numbers and words of our own go in one: never what a person, an agent or an exception said."""

    name: str
    context: TraceContext
    parent: TraceContext | None
    start: datetime
    kind: Literal["internal", "server", "producer", "consumer"] = "internal"
    # Those that are None are left out.
    attributes: dict[str, object] = field(default_factory=dict)
    links: list[TraceContext] = field(default_factory=list)
    # A code or an exception's type.
    error: str | None = None


@dataclass(frozen=True)
class Tracer:
    is_sampled: Callable[[TraceContext | None, int], bool]
    # Takes a span and its end, and never waits.
    send: Callable[[Span, datetime], None]

    def child_of(self, parent: TraceContext | None, *, derived_from: UUID | None = None) -> TraceContext:
        """With no parent, it starts a trace. With `derived_from`, every server arrives at the same ids."""
        bits = hashlib.sha256(derived_from.bytes).digest() if derived_from else secrets.token_bytes(24)
        trace_id = parent.trace_id if parent else int.from_bytes(bits[:16])
        return TraceContext(trace_id, int.from_bytes(bits[16:24]), self.is_sampled(parent, trace_id))
