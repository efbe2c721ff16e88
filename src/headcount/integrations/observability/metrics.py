"""Prometheus metrics. Counters are this process's own. Gauges of the queue and of spend are read at each scrape."""

import asyncio
import time
from collections.abc import Iterable, Iterator

import prometheus_client
import psutil
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from headcount import __version__
from headcount.base.database import DATABASE_AWAY, Database, Reader
from headcount.base.observing import RunStep

_DATABASE_PATIENCE_SEC = 3

_REQUEST_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_WAIT_BUCKETS = (0.05, 0.25, 1, 5, 15, 60, 300, 1800, 7200)
_RUN_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400)

# Each part reads a partial index or a small table, so history costs nothing.
STANDING = """
    SELECT count(*) FILTER (WHERE status = 'queued') AS queued, count(*) FILTER (WHERE live) AS live,
        coalesce(extract(epoch FROM $1 - min(created_at) FILTER (WHERE status = 'queued')), 0) AS oldest,
        (SELECT count(*) FROM wakes WHERE run_id IS NULL) AS waiting,
        (SELECT count(*) FROM escalations WHERE resolved_at IS NULL) AS escalations,
        (SELECT count(*) FROM set_aside WHERE retry_at > $1) AS set_aside
    FROM runs WHERE live OR status = 'queued'"""
SPEND = """
    SELECT c.id, coalesce(s.micros, 0) FROM companies c LEFT JOIN monthly_spend s ON s.scope_id = c.id AND s.month = $1
    WHERE c.status <> 'archived'"""


class Metrics:
    def __init__(self) -> None:
        # A PROMETHEUS_MULTIPROC_DIR that is meant for another program would have them kept in its files.
        values.ValueClass = values.MutexValue
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "headcount_http_requests", "Requests answered.", ("method", "route", "status"), registry=registry
        )
        self._request_seconds = Histogram(
            "headcount_http_request_duration_seconds",
            "From a request to the end of its reply.",
            ("method", "route"),
            buckets=_REQUEST_BUCKETS,
            registry=registry,
        )
        self._started = Counter("headcount_runs_started", "Runs started.", ("adapter",), registry=registry)
        self._ended = Counter(
            "headcount_runs_ended", "Runs ended.", ("adapter", "status", "error_code"), registry=registry
        )
        self._wait_seconds = Histogram(
            "headcount_run_wait_seconds", "Time in the queue.", buckets=_WAIT_BUCKETS, registry=registry
        )
        self._run_seconds = Histogram(
            "headcount_run_duration_seconds", "Time running.", ("adapter",), buckets=_RUN_BUCKETS, registry=registry
        )

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._request_seconds.labels(method, route).observe(seconds)

    def count_run(self, step: RunStep) -> None:
        adapter = step.adapter or ""
        if step.status == "running":
            self._started.labels(adapter).inc()
            self._wait_seconds.observe(step.seconds or 0)
            return
        self._ended.labels(adapter, step.status, step.error_code or "").inc()
        if step.seconds is not None:
            self._run_seconds.labels(adapter).observe(step.seconds)

    async def scrape(self, database: Database) -> bytes:
        try:
            async with asyncio.timeout(_DATABASE_PATIENCE_SEC):
                stored = await _of_database(database.reader())
        except (TimeoutError, *DATABASE_AWAY):
            stored = []
        is_up = GaugeMetricFamily("headcount_database_up", "Whether the database answered.", bool(stored))
        return generate_latest(
            _Families([*self._registry.collect(), is_up, *stored, *_of_loops(database), *_of_process()])
        )


class _Families(Collector):
    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families


async def _of_database(db: Reader) -> list[Metric]:
    (now,) = await db.rows(STANDING, db.now)
    spend = GaugeMetricFamily("headcount_month_spend_dollars", "Spent in this UTC month.", labels=["company_id"])
    for company_id, micros in await db.rows(SPEND, db.month):
        spend.add_metric([str(company_id)], micros / 1e6)
    return [
        GaugeMetricFamily("headcount_runs_queued", "Runs waiting to start.", now["queued"]),
        GaugeMetricFamily("headcount_runs_live", "Runs under way.", now["live"]),
        GaugeMetricFamily("headcount_queue_oldest_seconds", "The age of the oldest queued run.", float(now["oldest"])),
        GaugeMetricFamily("headcount_wakes_waiting", "Wakes that have no run yet.", now["waiting"]),
        GaugeMetricFamily("headcount_escalations_open", "Escalations that await an answer.", now["escalations"]),
        GaugeMetricFamily("headcount_rows_set_aside", "Rows that a background loop failed on.", now["set_aside"]),
        spend,
    ]


def _of_loops(database: Database) -> list[Metric]:
    passes = CounterMetricFamily("headcount_loop_passes", "Passes of a background loop.", labels=["loop"])
    busy = GaugeMetricFamily("headcount_loop_busy_seconds", "How long the pass under way has taken.", labels=["loop"])
    failures = GaugeMetricFamily("headcount_loop_failures", "Passes that have failed in a row.", labels=["loop"])
    now = database.clock()
    for name, pulse in database.pulses.items():
        passes.add_metric([name], pulse.passes)
        busy.add_metric([name], (now - (pulse.busy_since or now)).total_seconds())
        failures.add_metric([name], pulse.failures_in_a_row)
    return [passes, busy, failures]


def _of_process() -> Iterator[Metric]:
    """The library's own collector needs Linux."""
    process = psutil.Process()
    build = GaugeMetricFamily("headcount_build_info", "The version that is running.", labels=["version"])
    build.add_metric([__version__], 1)
    yield build
    yield CounterMetricFamily("process_cpu_seconds", "User and system CPU time.", time.process_time())
    yield GaugeMetricFamily("process_resident_memory_bytes", "Resident memory.", process.memory_info().rss)
    yield GaugeMetricFamily("process_open_fds", "Open file descriptors.", process.num_fds())
    yield GaugeMetricFamily("process_start_time_seconds", "When it started, in Unix time.", process.create_time())
