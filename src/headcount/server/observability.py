"""`/metrics`, and what the owner is told of the options that are on."""

import hmac
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from headcount.base.errors import NotFound, Unauthorized
from headcount.base.http.routing import Router, Who
from headcount.base.http.shapes import Reply
from headcount.base.settings import Settings
from headcount.engine.doctor.model import Finding
from headcount.integrations.observability.telemetry import Telemetry
from headcount.server.compression import compress_if_worthwhile
from headcount.server.dispatch import Exchange, Services

route = Router("Server")


class Observability(Reply):
    # The scheme, host and port that spans go to. Null when off.
    traces_to: str | None
    # The last batch was not taken.
    traces_failing: bool
    metrics: bool
    sentry_to: str | None
    log_format: Literal["text", "json"]
    log_level: Literal["debug", "info", "warning", "error"]

    @classmethod
    def of(cls, telemetry: Telemetry, settings: Settings) -> "Observability":
        otlp, sentry = telemetry.otlp, telemetry.sentry
        return cls(
            otlp.destination if otlp else None,
            bool(otlp and otlp.is_failing),
            bool(telemetry.metrics),
            sentry.destination if sentry else None,
            settings.log_format,
            settings.log_level,
        )

    def turned_on(self) -> list[str]:
        parts = {
            f"traces to {self.traces_to}": self.traces_to,
            "metrics at /metrics": self.metrics,
            f"errors to Sentry at {self.sentry_to}": self.sentry_to,
            "JSON logs": self.log_format == "json",
        }
        return [words for words, is_on in parts.items() if is_on]

    def finding(self) -> Finding:
        if self.traces_failing:
            fix = "Check that the collector is up, and OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS."
            return Finding("telemetry", "warn", f"{self.traces_to} is not taking spans.", self.turned_on(), fix)
        on = ", ".join(self.turned_on())
        return Finding("telemetry", "ok", f"Telemetry is on: {on}." if on else "Telemetry is off, and none is sent.")


@route("GET", "/instance/observability", Who.BOARD)
async def get_observability(settings: Settings, exchange: Exchange) -> Observability:
    """Which of traces, metrics, Sentry and JSON logs the answering server was started with."""
    return Observability.of(exchange.services.telemetry, settings)


async def scrape(services: Services, request: Request) -> Response:
    telemetry = services.telemetry
    if not telemetry.metrics:
        raise NotFound("Metrics are off. Start the server with --metrics.")
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode(), telemetry.metrics_token.encode()):
        raise Unauthorized(
            "Send `Authorization: Bearer <token>`, with the one that `headcount token --metrics` prints."
        )
    text = await telemetry.metrics.scrape(services.database)
    response = Response(text, headers={"Cache-Control": "no-store"}, media_type="text/plain; version=0.0.4")
    await compress_if_worthwhile(request, response)
    return response
