"""The spans below a run's: prepare, execute and finish."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from headcount.base.database import DATABASE_AWAY, Database
from headcount.base.observing import SUBJECT, about
from headcount.base.spans import Span
from headcount.domain.runs import observed
from headcount.domain.runs.model import Run


async def attend(database: Database, run: Run) -> str | None:
    """Make the run the subject of all that is left of this task. Gives the `traceparent` of its span, if it has one."""
    subject = observed.subject_of(run)
    SUBJECT.set(subject)
    if tracer := database.observers.tracer:
        subject.trace = await observed.context_of(database.lookup(), tracer, run.id)
    return subject.trace.traceparent if subject.trace else None


@contextmanager
def phase(database: Database, name: str, since: str | None = None) -> Iterator[None]:
    """One that a restart or an outage cuts short is not sent. Whoever picks the run up sends it, with `since`."""
    tracer, subject = database.observers.tracer, SUBJECT.get()
    if not (tracer and subject):
        yield
        return
    start = datetime.fromisoformat(since) if since else database.clock()
    span = Span(name, tracer.child_of(subject.trace), subject.trace, start, attributes=subject.attributes())
    try:
        with about(replace(subject, trace=span.context)):
            yield
    except DATABASE_AWAY:
        raise
    except Exception as error:
        span.error = type(error).__name__
        tracer.send(span, database.clock())
        raise
    tracer.send(span, database.clock())
