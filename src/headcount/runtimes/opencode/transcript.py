"""Reads the output of `opencode run --format json`, and the lines that our plugin adds to it."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from msgspec import Struct, field

from headcount.runtimes.bridge import reports
from headcount.runtimes.contract import ErrorCode
from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.refusals import MAX_REFUSALS, MAX_RETRY_WAIT_SEC, classify, wait_in
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.protocol import Exit

# Its own waits are no longer than this. A longer one is the provider's.
_OWN_WAIT_SEC = 45


class _Cache(Struct):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = field(default_factory=_Cache)


class _ToolState(Struct):
    status: Name = ""
    input: object = None
    output: str = ""
    error: str = ""


class _Part(Struct, rename={"message_id": "messageID", "call_id": "callID"}):
    id: Name
    message_id: Name = ""
    text: str = ""
    tool: Name = ""
    call_id: Name = ""
    state: _ToolState = field(default_factory=_ToolState)
    tokens: _Tokens = field(default_factory=_Tokens)
    cost: Decimal | None = None


class _Cause(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None


class _Error(Struct):
    name: str = ""
    data: _Cause = field(default_factory=_Cause)


class _Line(Struct, kw_only=True):
    session: Name = field(default="", name="sessionID")


class _Text(_Line, tag="text"):
    part: _Part


class _Tool(_Line, tag="tool_use"):
    part: _Part


class _StepFinished(_Line, tag="step_finish"):
    part: _Part


class _Failed(_Line, tag="error"):
    error: _Error


class _Call(_Line, tag="call"):
    id: Name
    provider: Name
    model: Name


class _Retry(_Line, tag="retry"):
    attempt: int
    wait: float
    message: str
    status: int | None = None
    body: str = ""


class OpenCodeTranscript(StreamTranscript):
    """Much is printed twice, by the plugin and by OpenCode. The latter alone is enough for a run without plugins."""

    line_type = _Text | _Tool | _StepFinished | _Failed | _Call | _Retry

    def __init__(self, notes: Notes) -> None:
        super().__init__(notes)
        self._is_open = False
        self._seen: set[str] = set()
        self._models: dict[str, tuple[str, str]] = {}
        self._error: reports.Result | None = None
        self._has_given_up = False
        self._complaint = ""

    def translate(self, line: Any) -> Iterator[reports.Report]:
        if line.session and not self._is_open:
            self._is_open = True
            yield reports.Session(line.session)
        match line:
            case _Call():
                self._models[line.id] = line.provider, line.model
            case _Text(part) if self._is_new(part):
                yield reports.Text(part.text)
            case _Tool(part):
                if self._is_new(part):
                    yield reports.ToolCall(part.call_id, part.tool, part.state.input)
                if (state := part.state).status != "running":
                    yield reports.ToolResult(part.call_id, state.output or state.error, state.status == "error")
            case _StepFinished(part) if self._is_new(part):
                yield self._usage(part)
            case _Failed(error) if not self._error:
                message = error.data.message or error.name
                self._error = reports.Result(None, message, _code_of(error), error.data.status_code, wait_in(message))
            case _Retry() if not self._has_given_up:
                yield self._retry(line)

    def overhear(self, stderr: str) -> Iterable[reports.Report]:
        """An error of its own runs over many lines, of which the last says least."""
        if self._complaint or "Error: " in stderr:
            self._complaint = (self._complaint + stderr).rpartition("Error: ")[2][:2000]
        return ()

    def last_reports(self, ending: Exit) -> Iterable[reports.Report]:
        """It prints no result, and may go on after an error."""
        if ending.reason == "exited" and not self._has_given_up:
            if self._error:
                yield self._error
            elif self._seen and ending.code == 0:
                yield reports.Result()
            elif ending.code and self._complaint.strip():
                yield reports.Result(error=" ".join(self._complaint.split()))

    def _is_new(self, part: _Part) -> bool:
        is_new = part.id not in self._seen
        self._seen.add(part.id)
        return is_new

    def _retry(self, retry: _Retry) -> reports.Report:
        code = classify(retry.status, f"{retry.message} {retry.body}")
        is_limit = code in ("rate_limited", "quota_exhausted")
        is_too_long = retry.wait > (MAX_RETRY_WAIT_SEC if is_limit else _OWN_WAIT_SEC)
        if not (is_too_long or (is_limit and retry.attempt >= MAX_REFUSALS)):
            return reports.Problem(f"Trying again after: {retry.message}")
        self._has_given_up = True
        resets = min(retry.wait, 10**8) if is_too_long else wait_in(retry.body)
        return self.give_up(reports.Result(error=retry.message, code=code, resets_in_sec=resets))

    def _usage(self, part: _Part) -> reports.Usage:
        provider, _, model = self.notes.model.partition("/")
        tokens = part.tokens
        return reports.Usage(
            part.id,
            *self._models.get(part.message_id, (provider, model)),
            input=tokens.input,
            cache_read=tokens.cache.read,
            cache_write=tokens.cache.write,
            output=tokens.output + tokens.reasoning,
            dollars=part.cost,
        )


def _code_of(error: _Error) -> ErrorCode | None:
    """It does not tell an unknown model from one whose provider has no credentials."""
    if "Model not found" in error.data.message:
        return "setup_failed"
    return "auth_failed" if error.name == "ProviderAuthError" else None
