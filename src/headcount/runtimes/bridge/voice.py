"""What a program of ours uses to hear its order and to report. It needs only the standard library, to start fast."""

import json
import sys
from typing import Any, Literal

Kind = Literal[
    "text",
    "tool_call",
    "tool_result",
    "usage",
    "session",
    "fresh_start",
    "problem",
    "limit",
    "result",
    "pulse",
    "greeting",
]

PULSE = '{"type": "headcount.pulse"'


def read_order() -> Any:
    return json.load(sys.stdin.buffer)


def report(kind: Kind, **fields: object) -> None:
    """The fields of each kind are those of its class in `reports`."""
    sys.stdout.buffer.write(json.dumps({"type": f"headcount.{kind}", **fields}).encode() + b"\n")
    sys.stdout.buffer.flush()
