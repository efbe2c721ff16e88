"""Sends spans with OpenTelemetry's SDK, from its thread and its bounded queue.

No global provider is installed, so that no library adds spans of its own, with attributes that we have not chosen.
"""

import logging
import os
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from headcount import __version__
from headcount.base.errors import StartupError
from headcount.base.spans import Span, TraceContext, Tracer
from headcount.integrations.observability.destinations import origin_of

log = logging.getLogger(__name__)

_SCOPE = InstrumentationScope("headcount", __version__)


class _Exporter(OTLPSpanExporter):
    is_failing = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        try:
            result = super().export(spans)
        except Exception:
            result = SpanExportResult.FAILURE
        was_failing, self.is_failing = self.is_failing, result is not SpanExportResult.SUCCESS
        if self.is_failing and not was_failing:
            log.warning("The collector is not taking spans, so they are being dropped.")
        elif was_failing and not self.is_failing:
            log.warning("The collector is taking spans again.")
        return result


class Otlp:
    def __init__(self, instance_id: str) -> None:
        protocol = _setting("PROTOCOL") or "http/protobuf"
        if protocol != "http/protobuf":
            raise StartupError(
                f"--otel sends OTLP as http/protobuf, usually to port 4318, but OTEL_EXPORTER_OTLP_PROTOCOL asks for "
                f"{protocol[:40]!r}."
            )
        endpoint = _setting("ENDPOINT") or "http://localhost:4318"
        self.destination = origin_of(endpoint, "OTEL_EXPORTER_OTLP_ENDPOINT", "http://localhost:4318")
        if urlsplit(endpoint).username:
            raise StartupError("Put the collector's credentials in OTEL_EXPORTER_OTLP_HEADERS, and not in its address.")
        # They log each retry and each dropped span, and quote a header that is malformed.
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
        logging.getLogger("urllib3").setLevel(logging.CRITICAL)
        ours = {"service.name": "headcount", "service.version": __version__, "service.instance.id": instance_id}
        try:
            self._resource = Resource.create(ours).merge(OTELResourceDetector().detect())
            self._sampler = TracerProvider(resource=self._resource, shutdown_on_exit=False).sampler
            self._exporter = _Exporter()
            self._processor = BatchSpanProcessor(self._exporter)
        except (ValueError, OSError, RuntimeError) as error:
            raise StartupError(f"--otel cannot use the OTEL_* variables as they are set: {error}") from error
        self.tracer = Tracer(self._is_sampled, self._send)

    @property
    def is_failing(self) -> bool:
        return self._exporter.is_failing

    def close(self) -> None:
        """Sends what is left, and so may block."""
        self._processor.shutdown()  # type: ignore[no-untyped-call]

    def _is_sampled(self, parent: TraceContext | None, trace_id: int) -> bool:
        above = trace.NonRecordingSpan(_context(parent)) if parent else trace.INVALID_SPAN
        result = self._sampler.should_sample(trace.set_span_in_context(above), trace_id, "")
        return result.decision is Decision.RECORD_AND_SAMPLE

    def _send(self, span: Span, end: datetime) -> None:
        if not span.context.sampled:
            return
        attributes = {
            name: value if isinstance(value, int | float) else str(value)
            for name, value in (span.attributes | {"error.type": span.error}).items()
            if value is not None
        }
        finished = ReadableSpan(
            span.name,
            _context(span.context),
            _context(span.parent) if span.parent else None,
            self._resource,
            attributes,
            links=[trace.Link(_context(each)) for each in span.links],
            kind=trace.SpanKind[span.kind.upper()],
            status=trace.Status(trace.StatusCode.ERROR if span.error else trace.StatusCode.UNSET),
            start_time=_nanoseconds(span.start),
            # The start may be by another server's clock.
            end_time=_nanoseconds(max(span.start, end)),
            instrumentation_scope=_SCOPE,
        )
        self._processor.on_end(finished)


def _setting(name: str) -> str | None:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")


def _context(ours: TraceContext) -> trace.SpanContext:
    return trace.SpanContext(ours.trace_id, ours.span_id, False, trace.TraceFlags(ours.sampled))


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6) * 1000
