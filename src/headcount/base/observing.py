"""What the current task is working on, and who is watching. By default nobody is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID

from headcount.base.spans import TraceContext, Tracer


@dataclass(slots=True)
class Subject:
    """The ids that go on each log line, error report and span. A request fills them in as it learns them."""

    request_id: str | None = None
    company_id: UUID | None = None
    agent_id: UUID | None = None
    issue_id: UUID | None = None
    run_id: UUID | None = None
    trace: TraceContext | None = None

    def ids(self) -> dict[str, str]:
        names = ("request_id", "company_id", "agent_id", "issue_id", "run_id")
        return {name: str(value) for name in names if (value := getattr(self, name))}

    def ids_with_trace(self) -> dict[str, str]:
        if not self.trace:
            return self.ids()
        return self.ids() | {"trace_id": f"{self.trace.trace_id:032x}", "span_id": f"{self.trace.span_id:016x}"}

    def attributes(self) -> dict[str, object]:
        return {f"headcount.{name.replace('_', '.')}": value for name, value in self.ids().items()}


SUBJECT: ContextVar[Subject | None] = ContextVar("subject", default=None)


@contextmanager
def about(subject: Subject) -> Iterator[Subject]:
    token = SUBJECT.set(subject)
    try:
        yield subject
    finally:
        SUBJECT.reset(token)


def current_trace() -> TraceContext | None:
    subject = SUBJECT.get()
    return subject.trace if subject else None


@dataclass(frozen=True)
class RunStep:
    """A run has started, or ended."""

    status: str
    adapter: str | None
    error_code: str | None
    # In the queue for one that has started, and running for one that has ended. None if it ended in the queue.
    seconds: float | None


@dataclass
class Observers:
    tracer: Tracer | None = None
    count_run: Callable[[RunStep], None] | None = None
