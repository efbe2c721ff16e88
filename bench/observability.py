"""Measures what each observability option adds to a request, and a scrape with a million runs behind it.

    .venv/bin/python bench/observability.py

It needs the extras, which `scripts/setup --dev` installs. The figure is the server's own CPU time, exporter included.
"""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import asyncpg
import psutil
from targets import HEADCOUNT, Instance

from headcount.base.embedded.postgres import EmbeddedPostgres

ROUNDS, REQUESTS = 7, 2000
OPTIONS = ("", "--log-format json", "--metrics", "--sentry", "--otel")
HISTORY = """
    INSERT INTO runs (id, company_id, agent_id, status, started_at, finished_at, created_at, updated_at)
    SELECT gen_random_uuid(), company_id, id, 'succeeded', now(), now(), now(), now()
    FROM (SELECT * FROM agents LIMIT 1) a, generate_series(1, 1000000);
    ANALYZE runs"""


class Sink(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def start(parts: ExitStack, folder: Path, options: str, env: dict[str, str]) -> tuple[Instance, psutil.Process]:
    instance = Instance(folder)
    command = [HEADCOUNT, "up", "--home", instance.home, "--port", str(instance.port), "--no-open", *options.split()]
    server = parts.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, env=env))
    parts.callback(server.terminate)
    if not (server.stdout and server.stdout.readline()):
        raise RuntimeError("The server did not start")
    return instance, psutil.Process(server.pid)


def microseconds_for_a_request(instance: Instance, server: psutil.Process, path: str) -> float:
    before = sum(server.cpu_times()[:2])
    for _ in range(REQUESTS):
        instance.call("GET", path)
    return (sum(server.cpu_times()[:2]) - before) / REQUESTS * 1e6


def milliseconds_for_a_scrape(instance: Instance) -> float:
    token = (instance.home / "metrics-token").read_text().strip()
    http, times = HTTPConnection("127.0.0.1", instance.port), []
    for _ in range(50):
        began = time.perf_counter()
        http.request("GET", "/metrics", headers={"Authorization": f"Bearer {token}"})
        if b"headcount_database_up 1" not in http.getresponse().read():
            raise RuntimeError("The scrape failed")
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000


async def add_history(url: str) -> None:
    connection = await asyncpg.connect(url)
    await connection.execute(HISTORY)
    await connection.close()


def main() -> None:
    sink = HTTPServer(("127.0.0.1", 0), Sink)
    Thread(target=sink.serve_forever, daemon=True).start()
    with ExitStack() as parts:
        folder = Path(parts.enter_context(tempfile.TemporaryDirectory()))
        database = parts.enter_context(EmbeddedPostgres(folder / "database", {"fsync": "off"}))
        env = {name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "SENTRY_"))}
        env |= {
            "DATABASE_URL": database.url,
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{sink.server_port}",
            "SENTRY_DSN": f"http://key@127.0.0.1:{sink.server_port}/1",
        }
        servers = {each: start(parts, folder / str(number), each, env) for number, each in enumerate(OPTIONS)}
        scraped = servers["--metrics"][0]
        company = scraped.call("POST", "/companies", name="Acme")["id"]
        agent = scraped.call("POST", f"/companies/{company}/agents", name="Ada", adapterType="external")["id"]
        # In turns, so that other load on the machine falls on all alike.
        rounds = [
            {each: microseconds_for_a_request(*server, f"/agents/{agent}") for each, server in servers.items()}
            for _ in range(ROUNDS)
        ]
        for each, (_, server) in servers.items():
            cpu, memory = statistics.median(figures[each] for figures in rounds), server.memory_info().rss / 2**20
            print(f"{each or 'all off':20}{cpu:6.0f} µs a request {memory:6.0f} MiB resident")
        print(f"A scrape with no runs: {milliseconds_for_a_scrape(scraped):.1f} ms")
        asyncio.run(add_history(database.url))
        print(f"A scrape with a million runs: {milliseconds_for_a_scrape(scraped):.1f} ms")


if __name__ == "__main__":
    main()
