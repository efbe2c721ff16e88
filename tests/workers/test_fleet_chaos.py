"""Three servers behind a load balancer, two workers, Temporal and PostgreSQL, each killed again and again."""

import asyncio
import os
import random
import shutil
import signal
from collections import Counter
from contextlib import AsyncExitStack, suppress

import httpx
import pytest

from headcount.base.embedded.postgres import EmbeddedPostgres
from tests.cli.harness import Programs
from tests.server.test_chaos import AGENT, lines, processes_of
from tests.support.api import Api
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.waiting import until
from tests.support.workers import IN_POOL, Temporal, Worker

pytestmark = pytest.mark.skipif(not (shutil.which("flock") and shutil.which("curl")), reason="needs flock and curl")

TASKS = int(os.environ.get("HEADCOUNT_FLEET_TASKS", "60"))
# A worker that is dead for longer than three leases of a minute has its runs taken back.
PATIENCE_SEC = 240


async def start_balancer(servers, dice):
    """Each connection goes to any server that answers."""

    async def pour(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65_536):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def connect(reader, writer):
        for server in dice.sample(servers, len(servers)):
            with suppress(ConnectionError):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
                await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer))
                return
        writer.close()

    return await asyncio.start_server(connect, "127.0.0.1", 0)


@pytest.mark.slow
@pytest.mark.timeout(600 + 3 * TASKS)
async def test_every_task_is_done_by_one_process_at_a_time_and_charged_once(tmp_path):
    dice, record = random.Random(1), tmp_path / "record"
    record.mkdir()
    async with AsyncExitStack() as parts:
        temporal = parts.enter_context(Temporal().running())
        postgres = parts.enter_context(EmbeddedPostgres(tmp_path / "database"))
        servers = []
        for number in range(3):
            (folder := tmp_path / f"server-{number}").mkdir()
            server = Instance(folder, "--temporal", temporal.address, DATABASE_URL=postgres.url)
            server.home.create()
            for key in tmp_path.glob("server-0/*/master.key"):
                shutil.copy(key, server.home.path)
            servers.append(await parts.enter_async_context(server.running()))
        balancer = await start_balancer(servers, random.Random(2))
        parts.callback(balancer.close)
        url = f"http://127.0.0.1:{balancer.sockets[0].getsockname()[1]}"
        limits = httpx.Limits(max_keepalive_connections=0)
        http = await parts.enter_async_context(
            httpx.AsyncClient(base_url=url, limits=limits, trust_env=False, timeout=60)
        )
        board, programs = Api(http, servers[0].board.token), Programs(tmp_path)
        parts.push_async_callback(programs.stop_all)
        workers = [
            await Worker.create(board, programs, tmp_path, name, url, "--max-runs", 4) for name in ("One", "Two")
        ]
        await asyncio.gather(*(worker.start() for worker in workers))

        acme = await Company.create(board, tmp_path, budgetMonthlyCents=1_000_000)
        await board.post(f"{acme.path}/pause")
        settings = {"script": AGENT, "adapterConfig": {"env": {"CHAOS": str(record)}}, "runtimeConfig": IN_POOL}
        agents = [await acme.agent(f"Agent {number}", **settings) for number in range(4)]
        issues = [await acme.issue(f"Task {number}", to=dice.choice(agents)) for number in range(TASKS)]
        await board.post(f"{acme.path}/resume")

        async def kill_server():
            await (server := dice.choice(servers)).server.kill()
            await until(lambda: can_start(server), "a server to start again")

        async def can_start(server):
            """It does not while the database is down."""
            try:
                await server.start()
            except AssertionError:
                assert "database" in server.server.err.lower()
                return False
            return True

        async def kill_worker():
            await (worker := dice.choice(workers)).program.kill()
            worker.program = worker.launch()

        async def kill_temporal():
            temporal.kill()
            temporal.start()

        async def kill_postgres():
            killed = postgres.pid
            os.kill(killed, signal.SIGKILL)
            await until(lambda: postgres.pid != killed, "PostgreSQL to start again")

        faults, coming = Counter(), []
        # Faults come by progress and not by time, so that a fast machine has as many as a slow one.
        while (started := len(lines(record / "starts"))) < TASKS:
            wanted = min(started + dice.randint(1, max(10, TASKS // 25)), TASKS)
            await until(lambda n=wanted: len(lines(record / "starts")) >= n, "more runs to start", PATIENCE_SEC)
            coming = coming or dice.sample([kill_server, kill_worker, kill_temporal, kill_postgres], 4)
            await (fault := coming.pop())()
            faults[fault.__name__] += 1

        async def at_rest():
            with suppress(httpx.TransportError):
                reply = await board.send(
                    "GET", f"{acme.path}/issues", params={"status": "todo,in_progress", "limit": 1}
                )
                load = await board.send("GET", "/instance/workers")
                return reply.json() == [] and load.is_success and not any(each["liveRuns"] for each in load.json())

        async def every(path):
            rows = []
            while page := await board.get(f"{acme.path}/{path}", limit=500, offset=len(rows)):
                rows += page
            return rows

        await until(at_rest, "the runs to end", PATIENCE_SEC)
        runs = {run["id"]: run for run in await every("heartbeat-runs")}
        print(dict(faults), Counter(run["status"] for run in runs.values()))

        assert lines(record / "overlaps") == lines(record / "refusals") == []
        assert [issue["status"] for issue in await every("issues")] == ["done"] * TASKS
        starts = [line.split() for line in lines(record / "starts")]
        assert sorted(task for _, task in starts) == sorted(issue["id"] for issue in issues)
        for run_id, _ in starts:
            run = await board.get(f"/heartbeat-runs/{run_id}")
            assert (run["status"], run["stdoutExcerpt"], run["costMicros"]) == ("succeeded", "begun\nended\n", 10_000)
            assert (await board.get(f"/heartbeat-runs/{run_id}/log"))["content"].count("begun") == 1
        assert (await board.get(acme.path))["spentMonthlyMicros"] == TASKS * 10_000
        findings = (await board.get("/instance/doctor"))["findings"]
        print([each["check"] for each in findings if each["level"] == "warn"])
        assert [each for each in findings if each["level"] == "fail"] == []
    await until(lambda: not processes_of(record), "every agent's process to end")
    assert not [log.read_text() for log in tmp_path.glob("**/program-*.err") if "Traceback" in log.read_text()]
