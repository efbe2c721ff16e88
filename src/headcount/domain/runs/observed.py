"""What traces, metrics and the server's log are told of wakes and runs, once the change has been committed."""

import logging
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from uuid import UUID

from headcount.base.database import Reader, Tx
from headcount.base.observing import SUBJECT, Observers, RunStep, Subject, about, current_trace
from headcount.base.spans import Span, TraceContext, Tracer
from headcount.domain.runs.model import Run

log = logging.getLogger(__name__)

MAX_LINKS = 128


async def trace_wake(tx: Tx, wake: Mapping[str, object], cause: UUID | None) -> str | None:
    """The context to store with a new wake: below the request or run at hand, or else the run that it follows from."""
    if not (tracer := tx.observers.tracer):
        return None
    parent = current_trace() or (await context_of(tx, tracer, cause) if cause else None)
    attributes = {
        "headcount.company.id": tx.company_id,
        "headcount.agent.id": wake["agent_id"],
        "headcount.issue.id": wake["issue_id"],
        "headcount.wake.reason": wake["reason"],
    }
    span = Span("wake", tracer.child_of(parent), parent, tx.now, "producer", attributes)
    tx.after_commit(partial(tracer.send, span, tx.now))
    return span.context.traceparent


async def context_of(db: Reader, tracer: Tracer, run_id: UUID) -> TraceContext:
    """That of the run's span. It is fixed from admission on, since no wake joins a run after that."""
    parent, _ = await _wakes_of(db, run_id)
    return tracer.child_of(parent, derived_from=run_id)


async def _wakes_of(db: Reader, run_id: UUID) -> tuple[TraceContext | None, list[TraceContext]]:
    """The wake whose trace the run continues, which is the oldest of those that are sampled, and the others."""
    sql = """
        SELECT traceparent FROM wakes WHERE run_id = $1 AND traceparent IS NOT NULL
        ORDER BY traceparent LIKE '%1' DESC, seq LIMIT $2"""
    found = [*filter(None, map(TraceContext.parse, await db.column(sql, run_id, MAX_LINKS + 1)))]
    return (found[0] if found else None), found[1:]


def subject_of(run: Run) -> Subject:
    return Subject(None, run.company_id, run.agent_id, run.issue_id, run.id)


async def report(tx: Tx, run: Run) -> None:
    """The run has reached its present status."""
    observers = tx.observers
    if run.status == "queued" or not (observers.tracer or observers.count_run or log.isEnabledFor(logging.INFO)):
        return
    subject = subject_of(run)
    if tracer := observers.tracer:
        parent, links = await _wakes_of(tx, run.id)
        subject.trace = tracer.child_of(parent, derived_from=run.id)
        tx.after_commit(partial(tracer.send, _span_of(tracer, run, subject.trace, parent, links), tx.now))
    if current := SUBJECT.get():
        subject.request_id = current.request_id
    tx.after_commit(partial(_count_and_log, observers, run, subject, tx.now))


def _span_of(
    tracer: Tracer, run: Run, context: TraceContext, parent: TraceContext | None, links: list[TraceContext]
) -> Span:
    """The span that this step ends: the time in the queue, or the run."""
    attributes = subject_of(run).attributes() | {"headcount.issue.identifier": run.issue_identifier}
    if run.finished_at:
        attributes |= {"headcount.run.status": run.status, "headcount.run.error_code": run.error_code}
    if run.finished_at and run.started_at:
        attributes |= {
            "headcount.run.adapter": run.adapter_type,
            "headcount.run.mode": run.mode,
            "headcount.run.attempt": run.attempt,
        }
        error = (run.error_code or run.status) if run.status in ("failed", "timed_out") else None
        return Span(
            "run", context, parent, datetime.fromisoformat(run.started_at), "consumer", attributes, links, error
        )
    # A run whose wakes came with tracing off is the root of its trace.
    above = parent or context if run.started_at else parent
    queued_at = datetime.fromisoformat(run.created_at)
    return Span("queue", tracer.child_of(above), above, queued_at, attributes=attributes, links=links)


def _count_and_log(observers: Observers, run: Run, subject: Subject, now: datetime) -> None:
    since = run.started_at if run.finished_at else run.created_at
    seconds = max((now - datetime.fromisoformat(since)).total_seconds(), 0) if since else None
    if observers.count_run:
        observers.count_run(RunStep(run.status, run.adapter_type, run.error_code, seconds))
    facts = {"issue": run.issue_identifier, "adapter": run.adapter_type, "attempt": run.attempt}
    with about(subject):
        if run.finished_at:
            facts |= {"status": run.status, "error_code": run.error_code}
            log.info("Run ended", extra={"facts": {**facts, "duration_sec": seconds}})
        else:
            log.info("Run started", extra={"facts": {**facts, "mode": run.mode, "queued_sec": seconds}})
