"""Reads a run whose output is one JSON object to a line: the program's own, reports of ours, or both."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from headcount.base import money
from headcount.runtimes import pricing
from headcount.runtimes.bridge import reports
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
from headcount.runtimes.refusals import classify
from headcount.runtimes.supervisor.protocol import FALLBACK_NOTE, SYSTEM, Exit, read_json, write_json
from headcount.runtimes.transcript import Transcript, outcome_of

LINGER_SEC = 5.0
NOTES = "notes.json"

_MAX_ERROR_CHARS = 1000
_STDERR_CHARS = 4000
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_COMPLAINT = re.compile(r"error:|unknown (argument|option)", re.IGNORECASE)
_LIMITS = ("rate_limited", "quota_exhausted")


class Notes(Struct):
    """What reading a run takes besides its output. They are kept in its folder, so they hold no secret."""

    resumed: Session | None = None
    model: str = ""
    billing: Billing = "unknown"
    # Added to an error about credentials.
    sign_in: str = ""
    # Added to the state of the session that the run leaves.
    session_state: dict[str, Any] = {}

    def save(self, run_dir: Path) -> None:
        write_json(run_dir / NOTES, msgspec.to_builtins(self))

    @classmethod
    def of(cls, run_dir: Path) -> "Notes":
        return msgspec.convert(read_json(run_dir / NOTES) or {}, cls)


@dataclass(frozen=True)
class _Failure:
    code: ErrorCode
    message: str
    resets: datetime | timedelta | None


class StreamTranscript(Transcript):
    """A subclass names its program's lines in `line_type`, and translates each into reports."""

    # A union of structs that are tagged by `type`. Lines of any other shape are passed over.
    line_type: ClassVar[Any] = None

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.now = datetime.now(UTC)
        self.has_charged = False
        self._stderr = ""
        self._failure: _Failure | None = None
        self._lines = JsonLines(_decoder(self.line_type))
        self._begin()

    def translate(self, line: Any) -> Iterable[reports.Report]:
        return ()

    def overhear(self, stderr: str) -> Iterable[reports.Report]:
        """For what the program says only on stderr."""
        return ()

    def last_reports(self, ending: Exit) -> Iterable[reports.Report]:
        return ()

    def reopen(self) -> None:
        """The program goes on after what looked like its result."""
        self._has_result, self._failure, self._is_hopeless = False, None, False

    def give_up(self, failure: reports.Result) -> reports.Result:
        """For a refusal that the program would retry for minutes. It is stopped at once."""
        self._is_hopeless = True
        return failure

    def read(self, output: Output) -> Iterator[Event]:
        self.now = datetime.fromisoformat(output.ts)
        if output.stream == "stdout":
            for line in self._lines.feed(output.chunk):
                yield from self._events([line] if isinstance(line, reports.Report) else self.translate(line))
        elif output.stream == "stderr":
            plain = _COLOURS.sub("", output.chunk)
            self._stderr = (self._stderr + plain)[-_STDERR_CHARS:]
            yield from self._events(self.overhear(plain))
        elif (output.stream, output.chunk) == (SYSTEM, FALLBACK_NOTE):
            why = self._failure.message if self._failure else self._last_words()
            # The first program may have died in the middle of a line.
            self._lines = JsonLines(_decoder(self.line_type))
            yield from self._events([reports.FreshStart(why)])

    def patience(self) -> float | None:
        return 0 if self._is_hopeless else LINGER_SEC if self._has_result else None

    def close(self, ending: Exit) -> list[Event]:
        return [*self._events(self.last_reports(ending)), self._outcome(ending)]

    def _begin(self) -> None:
        self._stderr = ""
        self._limit_ends: datetime | None = None
        self._session: Session | None = None
        self._final_text: str | None = None
        self.reopen()

    def _events(self, said: Iterable[reports.Report]) -> Iterator[Event]:
        for report in said:
            match report:
                case reports.Text(text) if text.strip():
                    self._final_text = clip(text)
                    yield Text(self._final_text)
                case reports.ToolCall():
                    # What it said on the way to a tool is not its last word.
                    self._final_text = None
                    yield ToolCall(report.id, report.name, clip_value(report.input))
                case reports.ToolResult():
                    yield ToolResult(report.id, clip(report.output), report.is_error)
                case reports.Usage() if report.counts().total() or report.dollars:
                    self.has_charged = True
                    yield self._charge(report)
                case reports.Session() if report.id:
                    session = Session(report.id, report.state | self.notes.session_state)
                    if session != self._session:
                        self._session = session
                        yield SessionChanged(session)
                case reports.FreshStart(why):
                    self._begin()
                    yield Problem(clip(f"The saved session could not be resumed, so this run starts a new one. {why}"))
                case reports.Problem(message):
                    yield Problem(clip(message))
                case reports.Limit():
                    self._limit_ends = datetime.fromtimestamp(report.resets_at, UTC)
                case reports.Result():
                    self._conclude(report)

    def _conclude(self, result: reports.Result) -> None:
        self._has_result, self._failure = True, None
        self._final_text = clip(result.text) if result.text else self._final_text
        if result.error is not None:
            code = result.code or classify(result.status, result.error)
            resets = None if result.resets_in_sec is None else timedelta(seconds=result.resets_in_sec)
            self._failure = _Failure(code, result.error[:_MAX_ERROR_CHARS] or "It failed and gave no reason.", resets)

    def _charge(self, usage: reports.Usage) -> Usage:
        model = usage.model or self.notes.model or "unknown"
        price = pricing.price_total if usage.is_total else pricing.price_call
        cost = price(usage.provider, model, usage.counts(), self.now)
        # Programs give a cost of zero for a model that they do not know.
        if (cost is None or not usage.counts().total()) and (reported := money.from_reported(usage.dollars)):
            cost = reported
        return Usage(
            key=usage.key,
            provider=usage.provider or "unknown",
            model=model,
            input_tokens=usage.input,
            cached_input_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            output_tokens=usage.output,
            cost_micros=0 if usage.is_paid_for else cost,
            billing_type=usage.billing or self.notes.billing,
        )

    def _outcome(self, ending: Exit) -> Outcome:
        by_exit, failure = outcome_of(ending), self._failure
        if ending.reason == "cancelled":
            return by_exit
        if self._has_result and not failure:
            said = replace(by_exit, final_text=self._final_text)
            # If we ended it after its result, the result stands. If it failed by itself, it does not.
            return said if ending.reason == "exited" else replace(said, status="succeeded", error_code=None, error=None)
        if ending.reason not in ("exited", "concluded"):
            return by_exit
        if failure is None:
            how = outcome_of(ending._replace(detail="")).error or "The program exited without a result."
            message = f"{how} {self._last_words()}".strip()
            failure = _Failure(classify(None, self._last_words()), message, None)
        advice = f" {self.notes.sign_in}" if failure.code == "auth_failed" else ""
        return replace(
            by_exit,
            status="timed_out" if failure.code == "timeout" else "failed",
            error_code=failure.code,
            error=_COLOURS.sub("", failure.message + advice).strip(),
            resets=failure.resets or (self._limit_ends if failure.code in _LIMITS else None),
        )

    def _last_words(self) -> str:
        """A complaint about the command line is followed by lines of advice."""
        lines = self._stderr.strip().splitlines() or [""]
        return next((line for line in reversed(lines) if _COMPLAINT.match(line)), lines[-1])[:_MAX_ERROR_CHARS]


@cache
def _decoder(line_type: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(reports.Report | line_type if line_type else reports.Report)
