"""Turns an adapter's events into the numbered transcript, and keeps what the end of the run will need."""

from dataclasses import asdict, dataclass

import msgspec

from headcount.base.http.shapes import JsonObject, camel
from headcount.base.money import format_dollars
from headcount.base.names import shorten
from headcount.domain.runs.event_store import NewEvent
from headcount.domain.runs.model import EventType, Level
from headcount.runtimes.contract import (
    Event,
    Outcome,
    Output,
    Problem,
    SessionChanged,
    Text,
    ToolCall,
    ToolResult,
    Usage,
)

# The raw log has whatever is cut here.
MAX_EVENT_CHARS = 16_000
EXCERPT_CHARS = 2000
# 1 and 2 are the start of the run and of its process.
FIRST_ADAPTER_SEQ = 3


@dataclass(frozen=True)
class Summary:
    """What the end of a run needs of a transcript that was read on another machine."""

    next_seq: int
    stdout: str
    stderr: str
    session_change: SessionChanged | None
    has_heard_model: bool


class Transcript:
    def __init__(self) -> None:
        self._next_seq = FIRST_ADAPTER_SEQ
        self.excerpts = {"stdout": "", "stderr": ""}
        self.session_change: SessionChanged | None = None
        self.outcome: Outcome | None = None
        self.has_heard_model = False

    @classmethod
    def resumed(cls, summary: Summary) -> "Transcript":
        transcript = cls()
        transcript._next_seq, transcript.session_change = summary.next_seq, summary.session_change
        transcript.excerpts = {"stdout": summary.stdout[-EXCERPT_CHARS:], "stderr": summary.stderr[-EXCERPT_CHARS:]}
        transcript.has_heard_model = summary.has_heard_model
        return transcript

    def summary(self) -> Summary:
        stdout, stderr = self.excerpts["stdout"], self.excerpts["stderr"]
        return Summary(self._next_seq, stdout, stderr, self.session_change, self.has_heard_model)

    def read(self, batch: list[Event]) -> list[NewEvent]:
        self.has_heard_model |= any(isinstance(event, Text | ToolCall | Usage) for event in batch)
        return [entry for event in batch if (entry := self._read(event))]

    def entry(
        self, event_type: EventType, message: str, payload: JsonObject | None = None, level: Level = "info"
    ) -> NewEvent:
        self._next_seq += 1
        return NewEvent(self._next_seq - 1, event_type, shorten(message, MAX_EVENT_CHARS), payload, level)

    def _read(self, event: Event) -> NewEvent | None:
        match event:
            case Output(stream=stream, chunk=chunk) if stream in self.excerpts:
                self.excerpts[stream] = (self.excerpts[stream] + chunk)[-EXCERPT_CHARS:]
            case Text(text=text):
                return self.entry("text", text)
            case ToolCall():
                as_text = msgspec.json.encode(event.input).decode()
                shown = event.input if len(as_text) <= MAX_EVENT_CHARS else shorten(as_text, MAX_EVENT_CHARS)
                return self.entry("tool.call", event.name, {"id": event.id, "input": shown})
            case ToolResult():
                level: Level = "warn" if event.is_error else "info"
                return self.entry("tool.result", event.output, {"id": event.id, "isError": event.is_error}, level)
            case Usage():
                price = "price unknown" if event.cost_micros is None else format_dollars(event.cost_micros)
                payload = {camel(name): value for name, value in asdict(event).items()}
                return self.entry("usage", f"{event.model}: {price}", payload)
            case SessionChanged(session=session):
                known = self.session_change.session if self.session_change else None
                self.session_change = event
                if session and (known is None or known.id != session.id):
                    return self.entry("session", f"Session {session.id}", {"sessionId": session.id})
            case Problem(message=message):
                return self.entry("error", message, level="warn")
            case Outcome():
                self.outcome = event
        return None
