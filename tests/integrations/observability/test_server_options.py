"""With a real `headcount up`, since what is imported, printed and sent at the end belongs to a process."""

import json
import re
import sys

import asyncpg
import pytest

from headcount.base.errors import StartupError
from headcount.base.home import Home
from headcount.base.settings import Settings
from headcount.integrations.observability.telemetry import running_telemetry
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.telemetry import samples_in
from tests.support.waiting import until

ALL = ("--otel", "--metrics", "--sentry", "--log-format", "json")
PRIVATE = "the-words-of-a-private-comment"


async def work_and_fail(instance, database_url, tmp_path):
    """A run, one of whose requests fails with an exception that quotes its body."""
    acme = await Company.create(instance.board, tmp_path)
    secret = await acme.board.post(f"{acme.path}/secrets", name="Key", value="a-made-up-value")
    ada = await acme.agent("Ada", adapterConfig={"env": {"KEY": {"type": "secret_ref", "secretId": secret["id"]}}})
    issue = await acme.issue("A confidential title", to=ada)
    run = await ada.next_run()
    database = await asyncpg.connect(database_url)
    await database.execute("ALTER TABLE comments ADD CONSTRAINT broken CHECK (body NOT LIKE 'the-words%')")
    await database.execute("ALTER TABLE routine_triggers RENAME public_id TO broken")
    await database.close()
    failure = await run.api.send("POST", f"/issues/{issue['id']}/comments", {"body": PRIVATE})
    assert failure.status_code == 500
    await run.update(issue, status="done")
    await run.finish()
    return acme, issue, run, failure


async def test_a_default_server_loads_and_sends_nothing_whatever_the_shell_has_set(backends, database_url, tmp_path):
    env = {"DATABASE_URL": database_url, "PYTHONPROFILEIMPORTTIME": "1", "TRACEPARENT": f"00-{'1' * 32}-{'1' * 16}-01"}
    async with Instance(tmp_path, **env).running() as instance:
        _, _, run, failure = await work_and_fail(instance, database_url, tmp_path)
        state = await instance.board.get("/instance/observability")
    imported = set(re.findall(r"^import time:.*\| +(\w+)", instance.server.err, re.MULTILINE))
    assert "asyncpg" in imported
    assert imported & {"opentelemetry", "sentry_sdk", "prometheus_client", "google"} == set()
    assert backends.requests == []
    assert "Telemetry off" in instance.server.out
    assert (state["tracesTo"], state["sentryTo"], state["metrics"]) == (None, None, False)
    assert ("TRACEPARENT" in run.env, "headcount-request-id" in failure.headers) == (False, False)
    assert "CheckViolationError 23514 comments broken" in instance.server.err
    assert [text for text in (PRIVATE, "Run started") if text in instance.server.err] == []


async def test_with_all_of_it_on_each_names_the_run_and_none_quotes_anything(backends, database_url, tmp_path):
    env = {
        "DATABASE_URL": database_url,
        "OTEL_SERVICE_NAME": "staff",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-key=madeupheader",
    }
    env |= {"SENTRY_ENVIRONMENT": "trial", "PROMETHEUS_MULTIPROC_DIR": str(tmp_path / "of another program")}
    async with Instance(tmp_path, *ALL, "--trust-loopback", **env).running() as instance:
        acme, issue, run, failure = await work_and_fail(instance, database_url, tmp_path)
        webhook = "ab12" * 6
        await instance.board.post(f"/routine-triggers/public/{webhook}/fire", expect=500)
        token = (await instance.programs.start("token", "--metrics", "--home", instance.home.path).ended()).out.strip()
        metrics = (await instance.board.http.get("/metrics", headers={"Authorization": f"Bearer {token}"})).text
    out, err, url = instance.server.out, instance.server.err, backends.url
    assert f"Telemetry traces to {url}, metrics at /metrics, errors to Sentry at {url}, JSON logs" in out
    assert samples_in(metrics)["headcount_http_requests_total", "POST", "/api/issues/{issueId}/comments", "500"] == 1

    span = await backends.span("POST /api/issues/{issueId}/comments")
    assert (span.is_error, span.resource["service.name"]) == (True, "staff")
    assert backends.to("v1")[0].headers["x-key"] == "madeupheader"

    ids = {"company_id": acme.id, "agent_id": run.agent_id, "issue_id": issue["id"], "run_id": run.id}
    warning, started, error, ended, _ = (json.loads(line) for line in err.splitlines())
    assert [(line["level"], line["message"][:11]) for line in (warning, started, error, ended)] == [
        ("warning", "with --trus"),
        ("info", "Run started"),
        ("error", "POST '/api/"),
        ("info", "Run ended"),
    ]
    assert all(line.items() >= (ids | {"trace_id": span.trace}).items() for line in (started, error, ended))
    assert (ended["issue"], ended["status"], error["error_type"]) == ("ACM-1", "succeeded", "CheckViolationError")
    assert error["request_id"] == failure.headers["headcount-request-id"]

    event, _ = backends.sentry_events()
    assert event["tags"] == ids | {"request_id": error["request_id"], "route": "/api/issues/{issueId}/comments"}
    assert (event["environment"], event["contexts"]["trace"]["trace_id"]) == ("trial", span.trace)
    (exception,) = event["exception"]["values"]
    frames = exception["stacktrace"]["frames"]
    assert (exception["type"], frames[0]["filename"]) == ("CheckViolationError", "headcount/server/dispatch.py")
    assert not any("vars" in frame for frame in frames)

    told = out + err + metrics + backends.everything()
    hidden = (PRIVATE, "confidential", "a-made-up-value", webhook, "madeupdsnkey", "madeupheader", "/sign-in/")
    assert [each for each in (*hidden, token, run.api.token, instance.board.token) if each in told] == []


async def test_a_trace_outlives_the_server_that_began_it(backends, database_url, tmp_path):
    async with Instance(tmp_path, "--otel", DATABASE_URL=database_url).running() as instance:
        acme = await Company.create(instance.board, tmp_path)
        ada = await acme.agent("Ada", max_runs=1)
        live = await ada.start()
        issue = await acme.issue(to=ada)
        await backends.span("POST /api/companies/{companyId}/issues")
        await backends.span("prepare", live)
        await instance.server.kill()
        await instance.start()
        await live.finish()
        queued = await ada.next_run()
        await queued.update(issue, status="done")
        await queued.finish()
    for run, cause in ((live, "agents/{agentId}/wakeup"), (queued, "companies/{companyId}/issues")):
        for name in ("prepare", "execute", "finish"):
            assert await backends.ancestry(await backends.span(name, run)) == [
                f"POST /api/{cause}",
                "wake",
                "run",
                name,
            ]


@pytest.mark.slow
async def test_receivers_that_hang_hold_up_neither_work_nor_a_stop(backends, database_url, tmp_path):
    backends.replies = {"v1": backends.never, "api": backends.never}
    # Far longer than the test's patience.
    env = {"DATABASE_URL": database_url, "OTEL_EXPORTER_OTLP_TIMEOUT": "600"}
    env |= {"OTEL_BSP_MAX_QUEUE_SIZE": "4", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "2"}
    async with Instance(tmp_path, *ALL, "--log-level", "debug", **env).running() as instance:
        await work_and_fail(instance, database_url, tmp_path)
        await until(lambda: backends.to("v1") and backends.to("api"))
        instance.server.process.terminate()
        await until(lambda: instance.server.process.poll() == 0, "a clean stop", patience=15)
    lines = [json.loads(line) for line in instance.server.err.splitlines()]
    assert "/api/companies" in [line.get("route") for line in lines]
    assert any(PRIVATE in line.get("stack", "") for line in lines)


@pytest.mark.parametrize(
    ("option", "env", "sentence"),
    [
        ("otel", {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "sends OTLP as http/protobuf"),
        ("otel", {"OTEL_EXPORTER_OTLP_ENDPOINT": "127.0.0.1:4318"}, "ENDPOINT must be an address such as"),
        ("otel", {"OTEL_BSP_MAX_QUEUE_SIZE": "-1"}, "cannot use the OTEL_"),
        ("sentry", {"SENTRY_DSN": ""}, "needs the project's DSN"),
        ("sentry", {"SENTRY_DSN": "http://127.0.0.1/no-key"}, "SENTRY_DSN must be an address such as"),
    ],
)
async def test_a_bad_variable_is_one_sentence(backends, monkeypatch, tmp_path, option, env, sentence):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(StartupError, match=sentence):
        await running_telemetry(Settings(home=Home(tmp_path), **{option: True})).__aenter__()


@pytest.mark.parametrize(
    ("extra", "ours", "library"), [("otel", "otlp", "opentelemetry"), ("sentry", "sentry", "sentry_sdk")]
)
async def test_so_is_a_missing_extra(backends, monkeypatch, tmp_path, extra, ours, library):
    monkeypatch.delitem(sys.modules, f"headcount.integrations.observability.{ours}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(StartupError, match=rf"pip install '\.\[{extra}\]', or scripts/start --{extra}"):
        await running_telemetry(Settings(home=Home(tmp_path), **{extra: True})).__aenter__()


async def test_the_standard_variables_sample_and_disable(backends, monkeypatch, tmp_path):
    settings = Settings(home=Home(tmp_path), otel=True)
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.25")
    async with running_telemetry(settings) as telemetry:
        assert 300 < sum(telemetry.observers.tracer.child_of(None).sampled for _ in range(2000)) < 700
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    async with running_telemetry(settings) as telemetry:
        assert telemetry.observers.tracer is None
