"""What a collector and Sentry would have received, read from a loopback `Receiver`."""

import gzip
import json
from dataclasses import dataclass

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.receiver import Receiver
from tests.support.waiting import until


@dataclass
class Span:
    name: str
    trace: str
    id: str
    parent: str
    links: list
    attributes: dict
    resource: dict
    start: int
    end: int
    is_error: bool


def _values(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


class Backends(Receiver):
    @property
    def env(self):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.url,
            "OTEL_BSP_SCHEDULE_DELAY": "20",
            "SENTRY_DSN": self.url.replace("//", "//madeupdsnkey@") + "/7",
        }

    def spans(self):
        return [
            Span(
                *(span.name, span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()),
                [link.span_id.hex() for link in span.links],
                *(_values(span.attributes), _values(batch.resource.attributes)),
                *(
                    span.start_time_unix_nano,
                    span.end_time_unix_nano,
                    span.status.code == span.status.STATUS_CODE_ERROR,
                ),
            )
            for request in self.to("v1")
            for batch in ExportTraceServiceRequest.FromString(request.body).resource_spans
            for scope in batch.scope_spans
            for span in scope.spans
        ]

    async def span(self, name, run=None):
        """The first with this name, once it has arrived."""

        def arrived():
            named = (each for each in self.spans() if each.name == name)
            return next((each for each in named if not run or each.attributes.get("headcount.run.id") == run.id), None)

        return await until(arrived, f"the span {name}")

    async def ancestry(self, span):
        """The names from the root of its trace down to it, once they have all arrived."""
        if not span.parent:
            return [span.name]
        found = await until(lambda: [each for each in self.spans() if each.id == span.parent], f"{span.name}'s parent")
        assert [each.trace for each in found] == [span.trace]
        return [*await self.ancestry(found[0]), span.name]

    def sentry_events(self):
        """An envelope is its header, an item's header and the item, a line each."""
        return [json.loads(gzip.decompress(request.body).splitlines()[2]) for request in self.to("api")]

    def everything(self):
        return "".join(repr(request.body) for request in self.to("v1")) + json.dumps(self.sentry_events())


def samples_in(text):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
