"""Reads the output of `agent --print --output-format stream-json`."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from headcount.runtimes.bridge import reports
from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.refusals import wait_in
from headcount.runtimes.stream import StreamTranscript


class _Block(Struct):
    text: str = ""


class _Message(Struct):
    content: list[_Block] = []


class _Totals(Struct, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0


class _Opened(Struct, tag="system"):
    session_id: Name = ""
    model: Name = ""


class _Said(Struct, tag="assistant"):
    message: _Message


class _Tool(Struct, tag="tool_call"):
    subtype: Name
    call_id: Name
    tool_call: dict[Name, Any]


class _Result(Struct, tag="result"):
    is_error: bool = False
    # After a success it is all the messages run together, so the last message makes the better summary.
    result: str = ""
    usage: _Totals = field(default_factory=_Totals)


class CursorTranscript(StreamTranscript):
    line_type = _Opened | _Said | _Tool | _Result
    # A name for display, so it counts only when the agent names no model.
    _shown_model = ""

    def translate(self, line: Any) -> Iterator[reports.Report]:
        match line:
            case _Opened(session, model):
                self._shown_model = model or self._shown_model
                yield reports.Session(session)
            case _Said(message):
                yield reports.Text("".join(block.text for block in message.content))
            case _Tool():
                yield from _tool_reports(line)
            case _Result(is_error, text, usage):
                yield reports.Usage(
                    "totals",
                    "cursor",
                    self.notes.model or self._shown_model,
                    input=usage.input_tokens,
                    cache_read=usage.cache_read_tokens,
                    cache_write=usage.cache_write_tokens,
                    output=usage.output_tokens,
                    is_total=True,
                )
                yield reports.Result(error=text, resets_in_sec=wait_in(text)) if is_error else reports.Result()


def _tool_reports(line: _Tool) -> Iterator[reports.Report]:
    """The one key that names the tool holds its arguments, and later a result whose key says how it went."""
    for kind, call in line.tool_call.items():
        if not (kind == "function" or kind.endswith("ToolCall")) or not isinstance(call, dict):
            continue
        if line.subtype == "started":
            name = str(call.get("name") or kind.removesuffix("ToolCall"))[:500]
            yield reports.ToolCall(line.call_id, name, call.get("args", call.get("arguments")))
        elif line.subtype == "completed":
            result = call.get("result") or {}
            has_failed = isinstance(result, dict) and bool(result) and "success" not in result
            yield reports.ToolResult(line.call_id, json.dumps(result, ensure_ascii=False), has_failed)
