"""Reads the output of `gemini --output-format stream-json`, and the lines that our tap adds to it."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from headcount.runtimes.bridge import reports
from headcount.runtimes.contract import Billing, ErrorCode
from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.refusals import MAX_REFUSALS, MAX_RETRY_WAIT_SEC, classify, wait_in
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.protocol import Exit

_BILLING: dict[str, Billing] = {
    "oauth-personal": "subscription_included",
    "gemini-api-key": "metered_api",
    "vertex-ai": "metered_api",
}
_BY_EXIT: dict[int | None, ErrorCode] = {41: "auth_failed", 52: "setup_failed", 53: "limit_reached"}
# Google words a limit by the minute like one by the day.
_BRIEF_SEC = 300


class _Error(Struct):
    message: str = ""


class _Totals(Struct):
    total_tokens: Count = 0
    input_tokens: Count = 0
    cached: Count = 0


class _Stats(Struct):
    models: dict[Name, _Totals] = {}


class _Opened(Struct, tag="init"):
    session_id: Name


class _ToolUse(Struct, tag="tool_use"):
    tool_id: Name
    tool_name: Name
    parameters: object = None


class _ToolResult(Struct, tag="tool_result"):
    tool_id: Name
    output: str = ""
    error: _Error | None = None


class _Trouble(_Error, tag="error"):
    pass


class _Result(Struct, tag="result"):
    status: Name
    error: _Error | None = None
    stats: _Stats = field(default_factory=_Stats)


class _Answered(Struct, tag="answered"):
    model: Name = ""
    auth_type: Name = ""
    input_token_count: Count = 0
    cached_content_token_count: Count = 0
    tool_token_count: Count = 0
    output_token_count: Count = 0
    thoughts_token_count: Count = 0


class _Refused(Struct, tag="refused"):
    role: Name = ""
    status_code: int | str | None = None
    error: str = ""


class GeminiTranscript(StreamTranscript):
    line_type = _Opened | _ToolUse | _ToolResult | _Trouble | _Result | _Answered | _Refused

    def __init__(self, notes: Notes) -> None:
        super().__init__(notes)
        self._calls = self._limits_in_a_row = 0
        self._trouble = ""
        self._refusal: _Refused | None = None
        self._result: _Result | None = None
        self._has_given_up = False

    def translate(self, line: Any) -> Iterator[reports.Report]:
        match line:
            case _Opened(session):
                yield reports.Session(session)
            case _ToolUse():
                yield reports.ToolCall(line.tool_id, line.tool_name, line.parameters)
            case _ToolResult(tool, output, error):
                yield reports.ToolResult(tool, error.message if error else output, error is not None)
            case _Trouble(message):
                self._trouble = message
                yield reports.Problem(message)
            case _Answered():
                self._limits_in_a_row, self._refusal = 0, None
                yield self._usage(line)
            # It does without a side call, such as the one that picks a model.
            case _Refused() if not line.role.startswith("utility") and not self._has_given_up:
                yield from self._refused(line)
            case _Result() if not self._has_given_up:
                self._result = line
                yield self._verdict(line)

    def last_reports(self, ending: Exit) -> Iterable[reports.Report]:
        if self._result and not self.has_charged:
            # An administrator's settings can keep the telemetry from us.
            for model, totals in self._result.stats.models.items():
                prompt = totals.input_tokens
                fresh, output = max(prompt - totals.cached, 0), max(totals.total_tokens - prompt, 0)
                yield reports.Usage(model, "google", model, fresh, totals.cached, output=output, is_total=True)
        if self._result and not self._has_given_up:
            # The refusal behind it may have been read only since.
            yield self._verdict(self._result, _BY_EXIT.get(ending.code))
        elif ending.reason == "exited" and (code := _BY_EXIT.get(ending.code)):
            yield reports.Result(error=ending.detail, code=code)

    def _refused(self, refusal: _Refused) -> Iterator[reports.Report]:
        self._refusal = refusal
        if self._result:
            return
        self._limits_in_a_row += refusal.status_code == 429
        # Told to wait still longer, it moves on to another model or ends by itself.
        would_wait_long = MAX_RETRY_WAIT_SEC < (wait_in(refusal.error) or 0) <= _BRIEF_SEC
        if self._limits_in_a_row >= MAX_REFUSALS or would_wait_long:
            self._has_given_up = True
            yield self.give_up(self._failure_of(refusal.error))

    def _verdict(self, result: _Result, code: ErrorCode | None = None) -> reports.Result:
        if result.status == "success":
            return reports.Result()
        return self._failure_of(result.error.message if result.error else self._trouble, code)

    def _failure_of(self, message: str, code: ErrorCode | None = None) -> reports.Result:
        refusal = self._refusal or _Refused()
        wait = wait_in(f"{message} {refusal.error}")
        status = refusal.status_code if isinstance(refusal.status_code, int) else None
        is_brief = status == 429 and wait is not None and wait <= _BRIEF_SEC
        code = code or ("rate_limited" if is_brief else classify(status, message))
        return reports.Result(error=message, code=code, resets_in_sec=wait)

    def _usage(self, call: _Answered) -> reports.Usage:
        self._calls += 1
        return reports.Usage(
            f"call-{self._calls}",
            "google",
            call.model,
            input=max(call.input_token_count - call.cached_content_token_count, 0) + call.tool_token_count,
            cache_read=call.cached_content_token_count,
            output=call.output_token_count + call.thoughts_token_count,
            billing=_BILLING.get(call.auth_type),
        )
