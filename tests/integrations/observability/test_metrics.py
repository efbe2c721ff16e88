import json
import socket
import subprocess

import httpx
import pytest

from tests.support.conda import conda_program
from tests.support.telemetry import samples_in
from tests.support.waiting import until


@pytest.fixture
def setting_overrides():
    return {"metrics": True}


async def scrape(board, token):
    return await board.http.get("/metrics", headers={"Authorization": f"Bearer {token}"} if token else {})


async def test_the_scrapers_token_opens_metrics_and_nothing_else(board, settings):
    token = settings.home.metrics_token()
    assert [(await scrape(board, each)).status_code for each in (token, None, board.token)] == [200, 401, 401]
    await board.with_token(token).get("/companies", expect=401)


@pytest.mark.parametrize("setting_overrides", [{}])
async def test_metrics_that_are_off_say_how_to_turn_them_on(board):
    reply = await scrape(board, board.token)
    assert (reply.status_code, reply.json()["error"]) == (404, "Metrics are off. Start the server with --metrics.")


async def test_they_cover_requests_runs_the_queue_spend_loops_and_the_process(acme, board, settings):
    ada = await acme.agent("Ada", max_runs=1)
    await (await ada.start()).finish()
    await acme.issue(to=ada)
    await acme.spend(250, by=await ada.next_run())
    await acme.issue(to=ada)
    for number in range(3):
        await board.get(f"/issues/NONE-{number}", expect=404)
        await board.get(f"/nowhere-{number}", expect=404)
    await board.send("PURGE", "/health")
    text = (await scrape(board, settings.home.metrics_token())).text
    samples = samples_in(text)
    expected = {
        ("headcount_http_requests_total", "GET", "/api/issues/{issueId}", "404"): 3,
        ("headcount_http_requests_total", "GET", "other", "404"): 3,
        ("headcount_http_requests_total", "_OTHER", "/api/health", "405"): 1,
        ("headcount_http_request_duration_seconds_count", "POST", "/api/companies/{companyId}/issues"): 2,
        ("headcount_runs_started_total", "process"): 2,
        ("headcount_runs_ended_total", "process", "", "succeeded"): 1,
        ("headcount_run_duration_seconds_count", "process"): 1,
        ("headcount_run_wait_seconds_count",): 2,
        ("headcount_runs_queued",): 1,
        ("headcount_runs_live",): 1,
        ("headcount_month_spend_dollars", acme.id): 2.5,
        ("headcount_loop_failures", "engine"): 0,
        ("headcount_database_up",): 1,
    }
    assert {key: samples.get(key) for key in expected} == expected
    assert samples["headcount_loop_passes_total", "engine"] > 0
    assert samples["process_resident_memory_bytes",] > 10**7
    assert [word for word in ("NONE-", "nowhere", "PURGE", ada.id, "Acme") if word in text] == []


async def test_a_database_that_does_not_answer_leaves_the_rest(board, server, settings, monkeypatch):
    monkeypatch.setattr("headcount.integrations.observability.metrics._DATABASE_PATIENCE_SEC", 0.05)
    async with server.database.transaction(None) as tx:
        await tx.execute("LOCK monthly_spend")
        samples = samples_in((await scrape(board, settings.home.metrics_token())).text)
    assert samples["headcount_database_up",] == 0
    assert (("process_open_fds",) in samples, ("headcount_runs_live",) in samples) == (True, False)


@pytest.mark.slow
async def test_a_real_prometheus_scrapes_them(acme, server, settings, tmp_path):
    await acme.spend(125, agent=await acme.agent("Ada"))
    job = {
        "job_name": "headcount",
        "scrape_interval": "1s",
        "authorization": {"credentials_file": str(settings.home.path / "metrics-token")},
        "static_configs": [{"targets": [server.url.removeprefix("http://")]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [conda_program("prometheus", "prometheus"), f"--web.listen-address={address}"]
    prometheus = subprocess.Popen(command, cwd=tmp_path, env={}, stderr=subprocess.DEVNULL)  # noqa: ASYNC220
    try:
        async with httpx.AsyncClient(base_url=f"http://{address}", trust_env=False) as http:

            async def value_of(query):
                try:
                    reply = await http.get("/api/v1/query", params={"query": query})
                except httpx.ConnectError:
                    return None
                return reply.is_success and [float(each["value"][1]) for each in reply.json()["data"]["result"]]

            assert await until(lambda: value_of("up")) == [1]
            assert await value_of("sum(headcount_month_spend_dollars)") == [1.25]
            slowest = "histogram_quantile(0.99, sum by (le) (headcount_http_request_duration_seconds_bucket))"
            assert (await value_of(slowest))[0] > 0
    finally:
        prometheus.kill()
        prometheus.wait()
