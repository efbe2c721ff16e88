"""Turns on what the server's options ask for. No variable in the environment does that by itself."""

import asyncio
import logging
import os
import re
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from headcount.base.errors import StartupError
from headcount.base.observing import Observers
from headcount.base.settings import Settings

if TYPE_CHECKING:
    from headcount.integrations.observability.metrics import Metrics
    from headcount.integrations.observability.otlp import Otlp
    from headcount.integrations.observability.sentry import Sentry

# How long a stop or a restart waits for the last spans and reports to be taken.
FLUSH_SEC = 2.0


@dataclass
class Telemetry:
    otlp: "Otlp | None" = None
    metrics: "Metrics | None" = None
    metrics_token: str = ""
    sentry: "Sentry | None" = None

    @property
    def observers(self) -> Observers:
        return Observers(self.otlp.tracer if self.otlp else None, self.metrics.count_run if self.metrics else None)


@asynccontextmanager
async def running_telemetry(settings: Settings) -> AsyncIterator[Telemetry]:
    telemetry = Telemetry()
    closers: list[Callable[[], None]] = []
    try:
        if settings.otel and os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() != "true":
            with _needing_extra("otel"):
                from headcount.integrations.observability.otlp import Otlp  # noqa: PLC0415
            telemetry.otlp = Otlp(str(settings.home.host_id()))
            closers.append(telemetry.otlp.close)
        if settings.sentry:
            with _needing_extra("sentry"):
                from headcount.integrations.observability.sentry import Sentry  # noqa: PLC0415
            telemetry.sentry = Sentry()
            logging.getLogger().addHandler(telemetry.sentry)
            closers.append(telemetry.sentry.send_what_is_left)
        if settings.metrics:
            from headcount.integrations.observability.metrics import Metrics  # noqa: PLC0415

            telemetry.metrics, telemetry.metrics_token = Metrics(), _metrics_token(settings)
        yield telemetry
    finally:
        if telemetry.sentry:
            logging.getLogger().removeHandler(telemetry.sentry)
        await _close(closers)


@contextmanager
def _needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise StartupError(
            f"--{name} needs the {name} extra. In the checkout: pip install '.[{name}]', or scripts/start --{name}."
        ) from error


def _metrics_token(settings: Settings) -> str:
    token = settings.metrics_token or settings.home.metrics_token()
    if not re.fullmatch(r"[!-~]{16,500}", token):
        where = "HEADCOUNT_METRICS_TOKEN" if settings.metrics_token else "The home's metrics-token"
        raise StartupError(f"{where} must have 16 to 500 ASCII characters and no spaces.")
    return token


async def _close(closers: list[Callable[[], None]]) -> None:
    """In threads that the process does not wait for, since a receiver that hangs would hold them for half a minute."""
    threads = [threading.Thread(target=close, daemon=True) for close in closers]
    deadline = time.monotonic() + FLUSH_SEC
    for thread in threads:
        thread.start()
    for thread in threads:
        await asyncio.to_thread(thread.join, max(deadline - time.monotonic(), 0))
