"""Gives each request an id, a span, a count and a line in the log. With all of that off, it is not in the way."""

import logging
import secrets
import time
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headcount.base.database import Database
from headcount.base.observing import Subject, about
from headcount.base.spans import Span, TraceContext
from headcount.domain.runs import observed
from headcount.integrations.observability.telemetry import Telemetry

log = logging.getLogger(__name__)

METRICS_PATH = "/metrics"

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
# The web app's files, and whatever matches no route.
_OTHER = "other"
# A trace of each poll would bury the rest.
_UNTRACED = frozenset({_OTHER, METRICS_PATH, "/api/health"})


@dataclass
class _Request:
    subject: Subject
    span: Span | None
    status: int = 500


_REQUEST: ContextVar[_Request | None] = ContextVar("request", default=None)


def route_of(scope: Scope) -> str:
    """The template. The path itself may hold a sign-in code or a webhook's address."""
    return str(getattr(scope.get("route"), "path", _OTHER))


def observing_requests(app: ASGIApp, database: Database, telemetry: Telemetry) -> ASGIApp:
    tracer, metrics = database.observers.tracer, telemetry.metrics

    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        began, request_id = time.perf_counter(), secrets.token_hex(8)
        request = _Request(Subject(request_id), None)
        if tracer:
            stated = [value.decode("latin-1") for name, value in scope["headers"] if name == b"traceparent"]
            parent = TraceContext.parse(stated[0]) if len(stated) == 1 else None
            request.span = Span("", tracer.child_of(parent), parent, database.clock(), "server")
            request.subject.trace = request.span.context

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                request.status = message["status"]
                headers = message.get("headers", ())
                message["headers"] = [*headers, (b"headcount-request-id", request_id.encode())]
            await send(message)

        token = _REQUEST.set(request)
        with about(request.subject):
            try:
                await app(scope, receive, send_with_id)
            finally:
                _REQUEST.reset(token)
                conclude(request, scope, time.perf_counter() - began)

    def conclude(request: _Request, scope: Scope, seconds: float) -> None:
        method, route = scope["method"] if scope["method"] in _METHODS else "_OTHER", route_of(scope)
        status, span = request.status, request.span
        if metrics:
            metrics.count_request(method, route, status, seconds)
        if tracer and span and route not in _UNTRACED:
            span.name, span.error = f"{method} {route}", str(status) if status >= 500 else None
            http = {"http.request.method": method, "http.route": route, "http.response.status_code": status}
            span.attributes = request.subject.attributes() | http
            tracer.send(span, database.clock())
        if log.isEnabledFor(logging.DEBUG):
            facts = {"method": method, "route": route, "status": status, "duration_sec": round(seconds, 6)}
            log.debug("Request answered", extra={"facts": facts})

    return observe


def note(**ids: UUID | None) -> None:
    """Say what the request at hand is about, by the names of `Subject`'s fields."""
    if request := _REQUEST.get():
        for name, value in ids.items():
            if value:
                setattr(request.subject, name, value)


async def note_run(database: Database, run_id: UUID | None) -> None:
    """The request comes from this run. It joins the run's trace, or links to it if it brought another of its own."""
    request, tracer = _REQUEST.get(), database.observers.tracer
    # An MCP call is authorized once for each request that it makes in process.
    if not (request and run_id) or request.subject.run_id == run_id:
        return
    request.subject.run_id = run_id
    if tracer and (span := request.span):
        run = await observed.context_of(database.reader(), tracer, run_id)
        if span.parent is None:
            span.parent = run
            span.context = request.subject.trace = tracer.child_of(run)
        elif span.parent.trace_id != run.trace_id:
            span.links.append(run)
