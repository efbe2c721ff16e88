"""Reads the output of `pi --mode json`, and the lines that our extension adds to it."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from msgspec import Struct, field

from headcount.runtimes.bridge import reports
from headcount.runtimes.contract import Billing
from headcount.runtimes.json_lines import Count, Name
from headcount.runtimes.refusals import MAX_RETRY_WAIT_SEC, wait_in
from headcount.runtimes.stream import Notes, StreamTranscript
from headcount.runtimes.supervisor.protocol import Exit


class _Block(Struct):
    text: str = ""


class _Cost(Struct):
    total: Decimal | None = None


class _Usage(Struct, rename="camel"):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cost: _Cost = field(default_factory=_Cost)


class _Content(Struct, rename="camel"):
    content: list[_Block] | str = ""

    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(block.text for block in self.content if block.text)


class _Message(_Content):
    role: Name = ""
    provider: Name = ""
    model: Name = ""
    usage: _Usage = field(default_factory=_Usage)
    stop_reason: Name = ""
    error_message: str = ""


class _Opened(Struct, tag="session"):
    id: Name


class _Said(Struct, tag="message_end"):
    message: _Message


class _ToolStarted(Struct, tag="tool_execution_start", rename="camel"):
    tool_call_id: Name
    tool_name: Name
    args: object = None


class _ToolEnded(Struct, tag="tool_execution_end", rename="camel"):
    tool_call_id: Name
    result: _Content
    is_error: bool = False


class _TurnStarted(Struct, tag="turn_start"):
    pass


class _Retrying(Struct, tag="auto_retry_start", rename="camel"):
    error_message: str = ""


class _Compacting(Struct, tag="compaction_start"):
    pass


class _Login(Struct, tag="login"):
    provider: Name
    oauth: bool


class _Limited(Struct, tag="limited"):
    body: str
    wait: float


class _SideCall(Struct, tag="side_call"):
    message: _Message


_PiLine = _Opened | _Said | _ToolStarted | _ToolEnded | _TurnStarted | _Retrying | _Compacting


class PiTranscript(StreamTranscript):
    line_type = _PiLine | _Login | _Limited | _SideCall

    def __init__(self, notes: Notes) -> None:
        super().__init__(notes)
        self._calls = 0
        self._billing: dict[str, Billing] = {}
        # Pi exits with 0 after an error too, so its last message is what counts.
        self._result: reports.Result | None = None
        self._has_given_up = False

    def translate(self, line: Any) -> Iterator[reports.Report]:
        match line:
            case _Opened(session):
                yield reports.Session(session)
            case _Login(provider, oauth):
                # Anthropic bills a subscriber by the token for any program but its own.
                is_included = oauth and provider != "anthropic"
                self._billing[provider] = "subscription_included" if is_included else "metered_api"
            case _SideCall(message):
                yield self._usage(message)
            case _Said(message) if message.role == "assistant":
                yield from (reports.Text(message.text()), self._usage(message))
                self._result = _result_of(message)
                if self._result and not self._has_given_up:
                    yield self._result
            case _ToolStarted():
                yield reports.ToolCall(line.tool_call_id, line.tool_name, line.args)
            case _ToolEnded():
                yield reports.ToolResult(line.tool_call_id, line.result.text(), line.is_error)
            case _ if self._has_given_up:
                pass
            case _Limited(body, wait) if wait > MAX_RETRY_WAIT_SEC:
                self._has_given_up = True
                yield self.give_up(reports.Result(error=f"429 {body}", resets_in_sec=min(wait, 10**8)))
            case _Retrying(message):
                self.reopen()
                yield reports.Problem(f"Trying again after: {message}")
            case _TurnStarted() | _Compacting():
                self.reopen()

    def overhear(self, stderr: str) -> Iterable[reports.Report]:
        # Its last words are only where to read more.
        if not self._result and (found := re.search(r"No API key found.*|No models available.*", stderr)):
            self._result = reports.Result(error=found[0], code="auth_failed")
        return ()

    def last_reports(self, ending: Exit) -> Iterable[reports.Report]:
        """It does not say when a summary that follows its last message is done."""
        return [self._result] if self._result and ending.reason == "exited" and not self._has_given_up else ()

    def _usage(self, message: _Message) -> reports.Usage:
        self._calls += 1
        usage = message.usage
        return reports.Usage(
            f"call-{self._calls}",
            message.provider,
            message.model,
            input=usage.input,
            cache_read=usage.cache_read,
            cache_write=usage.cache_write,
            output=usage.output,
            dollars=usage.cost.total,
            billing=self._billing.get(message.provider),
        )


def _result_of(message: _Message) -> reports.Result | None:
    if message.stop_reason in ("error", "aborted"):
        return reports.Result(error=message.error_message, resets_in_sec=wait_in(message.error_message))
    return None if message.stop_reason == "toolUse" else reports.Result()
