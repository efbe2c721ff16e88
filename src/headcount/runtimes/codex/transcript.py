"""Reads the output of `codex exec --json`."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from headcount.runtimes.bridge import reports
from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.refusals import classify
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.protocol import Exit


class _Error(Struct):
    message: str = ""


class _Refusal(Struct):
    error: _Error


class _Item(Struct):
    id: Name
    type: Name
    status: str = ""
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    server: Name = ""
    tool: Name = ""
    arguments: object = None
    result: dict[str, Any] | None = None
    error: _Error | None = None
    changes: object = None
    query: object = None
    prompt: object = None


class _Totals(Struct):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0


class _Opened(Struct, tag="thread.started"):
    thread_id: Name


class _ItemStarted(Struct, tag="item.started"):
    item: _Item


class _ItemCompleted(Struct, tag="item.completed"):
    item: _Item


class _Trouble(_Error, tag="error"):
    """It may still recover."""


class _Completed(Struct, tag="turn.completed"):
    usage: _Totals


class _Failed(Struct, tag="turn.failed"):
    error: _Error


class CodexTranscript(StreamTranscript):
    line_type = _Opened | _ItemStarted | _ItemCompleted | _Trouble | _Completed | _Failed

    def __init__(self, notes: Notes) -> None:
        super().__init__(notes)
        self._thread = ""
        self._called: set[str] = set()
        self._before = _Totals()
        self._after: _Totals | None = None

    def translate(self, line: Any) -> Iterator[reports.Report]:
        match line:
            case _Opened(thread):
                self._thread, resumed = thread, self.notes.resumed
                if resumed and resumed.id == thread:
                    self._before = msgspec.convert(resumed.state.get("totals", {}), _Totals)
                yield self._session_with(self._before)
            case _ItemStarted(item) if call := _call(item):
                self._called.add(item.id)
                yield call
            case _ItemCompleted(item):
                yield from self._completed(item)
            case _Trouble(message):
                yield reports.Problem(message)
            case _Completed(totals):
                self._after = totals
                yield from (self._session_with(totals), reports.Result())
            case _Failed(error):
                yield reports.Result(error=_unwrapped(error.message), code=classify(None, error.message))

    def last_reports(self, ending: Exit) -> Iterable[reports.Report]:
        """A version that records no single calls is charged what the session's totals grew by."""
        if self._after and not self.has_charged:
            pairs = zip(msgspec.structs.astuple(self._after), msgspec.structs.astuple(self._before), strict=True)
            prompt, cached, output = (max(after - before, 0) for after, before in pairs)
            fresh = max(prompt - cached, 0)
            yield reports.Usage("totals", "openai", "", input=fresh, cache_read=cached, output=output, is_total=True)

    def _session_with(self, totals: _Totals) -> reports.Session:
        return reports.Session(self._thread, {"totals": msgspec.to_builtins(totals)})

    def _completed(self, item: _Item) -> Iterator[reports.Report]:
        if item.type == "agent_message":
            yield reports.Text(item.text)
        elif item.type == "error":
            yield reports.Problem(item.message)
        elif call := _call(item):
            if item.id not in self._called:
                yield call
            parts = (item.result or {}).get("content") or []
            said = "\n".join(str(part.get("text", "")) for part in parts if isinstance(part, dict))
            output = item.error.message if item.error else item.aggregated_output or said
            yield reports.ToolResult(item.id, output, item.status in ("failed", "declined"))


def _unwrapped(message: str) -> str:
    """For a 400 it gives the provider's whole reply."""
    try:
        return msgspec.json.decode(message, type=_Refusal).error.message or message
    except msgspec.DecodeError:
        return message


def _call(item: _Item) -> reports.ToolCall | None:
    uses = {
        "command_execution": ("Bash", {"command": item.command}),
        "mcp_tool_call": (f"mcp__{item.server}__{item.tool}", item.arguments),
        "file_change": ("Edit", {"changes": item.changes}),
        "web_search": ("WebSearch", {"query": item.query}),
        "collab_tool_call": (item.tool, {"prompt": item.prompt}),
    }
    return reports.ToolCall(item.id, *uses[item.type]) if item.type in uses else None
