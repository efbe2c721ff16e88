"""Reads Claude Code's output as events."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from headcount.runtimes.claude import stream
from headcount.runtimes.claude.limits import Limits
from headcount.runtimes.claude.meter import Meter
from headcount.runtimes.contract import (
    Billing,
    ErrorCode,
    Event,
    Outcome,
    Output,
    Problem,
    Session,
    SessionChanged,
    Text,
    ToolCall,
    ToolResult,
    Usage,
)
from headcount.runtimes.json_lines import JsonLines, clip, clip_value
from headcount.runtimes.pricing import Counts
from headcount.runtimes.refusals import classify
from headcount.runtimes.stream import Notes
from headcount.runtimes.supervisor.protocol import FALLBACK_NOTE, SYSTEM, Exit
from headcount.runtimes.transcript import Transcript, outcome_of

LINGER_SEC = 5.0
# After its result the program waits for the commands that it left in the background, and then goes on.
_BACKGROUND_LINGER_SEC = 300.0
# Left alone it retries a refused key for three minutes. The first retries may be a login being refreshed.
_MAX_REFUSALS = 3
_MAX_ERROR_CHARS = 1000
_ERROR_KINDS: dict[str | None, ErrorCode] = {
    "authentication_failed": "auth_failed",
    "billing_error": "quota_exhausted",
    "rate_limit": "rate_limited",
    "server_error": "provider_unavailable",
    "model_not_found": "setup_failed",
}


class ClaudeTranscript(Transcript):
    def __init__(self, notes: Notes) -> None:
        self._sign_in = notes.sign_in
        self._lines = JsonLines(stream.decoder)
        self._meter = Meter(notes.resumed.state.get("accounted", {}) if notes.resumed else {})
        self._now = datetime.now(UTC)
        self._session_id = ""
        self._seen_calls: set[str] = set()
        # The call that is streaming, for the main agent (None) and each subagent: its id, model and counts so far.
        self._open_calls: dict[str | None, tuple[str, str, Counts]] = {}
        # Without an API key, whether a subscription pays shows only after the first call. Its charge waits for that.
        self._billing: Billing | None = None
        self._charges: list[Usage] = []
        self._result: stream.Result | None = None
        self._error_kind: str | None = None
        self._refusals = 0
        self._limits = Limits()
        self._has_background_tasks = False

    def read(self, output: Output) -> Iterator[Event]:
        self._now = datetime.fromisoformat(output.ts)
        if output.stream == "stdout":
            for line in self._lines.feed(output.chunk):
                yield from self._interpret(line)
                yield from self._release_charges()
        elif (output.stream, output.chunk) == (SYSTEM, FALLBACK_NOTE):
            why = f" {self._describe(self._result)}" if self._result else ""
            yield Problem(f"The saved session could not be resumed, so this run starts a new one.{why}")
            self._lines, self._meter, self._result = JsonLines(stream.decoder), Meter({}), None

    def patience(self) -> float | None:
        if self._refusals >= _MAX_REFUSALS or self._limits.is_too_long:
            return 0
        if self._result:
            return _BACKGROUND_LINGER_SEC if self._has_background_tasks else LINGER_SEC
        return None

    def close(self, ending: Exit) -> list[Event]:
        for agent in list(self._open_calls):
            self._end_call(agent)
        self._billing = self._billing or "unknown"
        return [*self._release_charges(), *self._session(), self._limits.explain(self._outcome(ending))]

    def _interpret(self, line: stream.Line) -> Iterable[Event]:
        match line:
            case stream.System():
                return self._system(line)
            case stream.Assistant():
                return self._assistant(line)
            case stream.User():
                return [_tool_result(block) for block in line.message.blocks() if block.type == "tool_result"]
            case stream.Result():
                return self._conclude(line)
            case stream.StreamEvent():
                self._stream_event(line)
            case stream.RateLimitEvent():
                self._billing = "metered_api" if self._billing == "metered_api" else "subscription_included"
                self._limits.note_allowance(line.rate_limit_info)
        return ()

    def _system(self, line: stream.System) -> Iterator[Event]:
        if line.subtype == "init":
            # It starts a further turn in this way when a background task ends.
            self._result = None
            if line.api_key_source != "none":
                self._billing = "metered_api"
            if line.session_id != self._session_id:
                self._session_id = line.session_id
                yield from self._session()
        elif line.subtype == "api_retry":
            self._refusals = self._refusals + 1 if line.error_status == 401 else 0
            self._limits.note_retry(line, self._now)
            why = f"HTTP {line.error_status}" if line.error_status else "no answer"
            yield Problem(f"A model request failed ({why}) and is being retried.")
        elif line.subtype == "background_tasks_changed":
            self._has_background_tasks = bool(line.tasks)

    def _assistant(self, line: stream.Assistant) -> Iterator[Event]:
        message, is_main = line.message, line.parent_tool_use_id is None
        if is_main:
            self._error_kind = line.error
        if line.error:
            return
        # A call that did not stream. Its output count may be only the opening one; the totals have the rest.
        if self._begin_call(message.id):
            self._charge(message.id, message.model, message.usage.counts())
        for block in message.blocks():
            if block.type == "text" and block.text and is_main:
                yield Text(clip(block.text))
            elif block.type == "tool_use":
                yield ToolCall(block.id, block.name, clip_value(block.input))

    def _stream_event(self, line: stream.StreamEvent) -> None:
        event, agent = line.event, line.parent_tool_use_id
        if event.type == "message_start" and event.message:
            self._end_call(agent)
            if self._begin_call(event.message.id):
                self._open_calls[agent] = event.message.id, event.message.model, event.message.usage.counts()
        elif event.type == "message_delta" and event.usage and agent in self._open_calls:
            message_id, model, counts = self._open_calls[agent]
            self._open_calls[agent] = message_id, model, counts | event.usage.counts()
        elif event.type == "message_stop":
            self._end_call(agent)

    def _begin_call(self, message_id: str) -> bool:
        """False for a call that is already known: each of its blocks comes on a line of its own."""
        if message_id in self._seen_calls:
            return False
        if self._seen_calls:
            self._billing = self._billing or "unknown"
        self._seen_calls.add(message_id)
        self._refusals = 0
        self._limits.note_answer()
        return True

    def _end_call(self, agent: str | None) -> None:
        if call := self._open_calls.pop(agent, None):
            self._charge(*call)

    def _charge(self, message_id: str, model: str, counts: Counts) -> None:
        if counts.total():
            self._charges.append(self._meter.call(message_id, model, counts, self._now))

    def _release_charges(self) -> list[Usage]:
        if not self._billing:
            return []
        charges, self._charges = self._charges, []
        return [replace(charge, billing_type=self._billing) for charge in charges]

    def _conclude(self, result: stream.Result) -> Iterator[Event]:
        self._result = result
        self._end_call(None)
        self._charges += self._meter.settle(result, self._now)
        if denied := sorted({denial.tool_name for denial in result.permission_denials}):
            yield Problem(clip(f"Claude Code's permissions refused a use of: {', '.join(denied)}."))

    def _session(self) -> Iterator[Event]:
        if self._session_id:
            accounted = {model: dict(counts) for model, counts in self._meter.accounted.items()}
            yield SessionChanged(Session(self._session_id, {"accounted": accounted}))

    def _outcome(self, ending: Exit) -> Outcome:
        by_exit, result = outcome_of(ending), self._result
        if ending.reason == "cancelled":
            return by_exit
        if result and not result.is_error:
            said = replace(by_exit, final_text=clip(result.result or "") or None)
            # If we ended it after its result, the result stands. If it failed by itself, it does not.
            return said if ending.reason == "exited" else replace(said, status="succeeded", error_code=None, error=None)
        failed = replace(by_exit, status="failed")
        if ending.reason == "concluded" and self._limits.was_too_long and not (result and result.api_error_status):
            return replace(failed, error_code="rate_limited", error="The provider's rate limit was reached (HTTP 429).")
        if result:
            code = self._error_code(result)
            advice = f" {self._sign_in}" if code == "auth_failed" else ""
            return replace(failed, error_code=code, error=self._describe(result) + advice)
        if self._refusals >= _MAX_REFUSALS:
            error = f"The provider refused the credentials. {self._sign_in}"
            return replace(failed, error_code="auth_failed", error=error)
        if by_exit.status == "succeeded":
            return replace(failed, error_code="adapter_failed", error="Claude Code exited without a result.")
        return by_exit

    def _error_code(self, result: stream.Result) -> ErrorCode:
        if result.subtype.startswith("error_max_"):
            return "limit_reached"
        # Without a status, the text may be the model's own.
        words = result.result if result.api_error_status else None
        return _ERROR_KINDS.get(self._error_kind) or classify(result.api_error_status, words or "")

    def _describe(self, result: stream.Result) -> str:
        return (result.result or " ".join(result.errors) or result.subtype)[:_MAX_ERROR_CHARS]


def _tool_result(block: stream.Block) -> ToolResult:
    parts = block.content if isinstance(block.content, list) else [block.content or ""]
    texts = (part.get("text", f"[{part.get('type')}]") if isinstance(part, dict) else part for part in parts)
    return ToolResult(block.tool_use_id, clip("\n".join(map(str, texts))), bool(block.is_error))
