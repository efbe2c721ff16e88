import asyncio
import json
import ssl
import sys
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

from headcount.client import BadSignature, verify
from headcount.runtimes.http import signing
from headcount.runtimes.http.adapter import HttpAdapter
from headcount.runtimes.http.program import seconds_until
from tests.support.api import explanation
from tests.support.certificates import self_signed
from tests.support.clock import RunningClock
from tests.support.company import Company, run_ended
from tests.support.instance import Instance
from tests.support.receiver import Receiver
from tests.support.waiting import until

ACCEPTED = (202, "", {})
HIDDEN = {"type": "plain", "value": "***REDACTED***"}


@pytest.fixture
def service():
    receiver = Receiver().start()
    yield receiver
    receiver.close()


@pytest.fixture
def hire(acme, service):
    return lambda **config: hire_in(acme, service, **config)


async def hire_in(company, service, **config):
    urls = {"url": f"{service.url}/run", "cancelUrl": f"{service.url}/cancel/{{{{runId}}}}"}
    return await company.agent("Hook", adapterType="http", adapterConfig=urls | config)


async def one_run(board, agent):
    return await run_ended(board, (await agent.wake())["id"])


async def test_the_request_is_signed_and_holds_the_run_and_the_filled_template(acme, board, service, hire):
    template = {"who": "{{agent.id}}", "deep": [{"title": "<{{context.paperclipIssue.title}}>"}], "n": 1, "runId": "x"}
    hook = await hire(method="PUT", payloadTemplate=template, apiUrl="https://headcount.example/")
    secret = (await board.post(f"{hook.path}/signing-secret"))["value"]
    service.replies["run"] = (200, {"summary": "All is well."}, {})
    title = 'A", "apiKey": "b\\ {{agent.id}} é'
    issue = await acme.issue(title, to=hook)

    request = await service.next("run")
    body = verify(secret, request.headers, request.body)
    run = await run_ended(board, body["runId"])
    assert (request.method, request.headers["webhook-id"], run["status"]) == ("PUT", run["id"], "succeeded")
    assert (body["who"], body["agentId"], body["deep"], body["n"]) == (hook.id, hook.id, [{"title": f"<{title}>"}], 1)
    assert (body["context"]["issueId"], body["context"]["wakeReason"]) == (issue["id"], "issue_assigned")
    assert body["apiUrl"] == "https://headcount.example"
    await board.with_token(body["apiKey"]).get("/agents/me", expect=401)
    assert [each["body"] for each in await board.get(f"/issues/{issue['id']}/comments")] == ["All is well."]
    assert service.to("cancel") == []
    with pytest.raises(BadSignature):
        verify((await board.post(f"{hook.path}/signing-secret"))["value"], request.headers, request.body)


def test_a_signature_is_of_these_bytes_and_of_now(monkeypatch):
    for secret in (signing.new_secret(), "any words will do", "whsec_not base 64"):
        headers = signing.signed_headers(secret, "run", b'{"a": 1}')
        assert verify(secret, headers, b'{"a": 1}') == {"a": 1}
    changes = [{"webhook-id": "other"}, {"webhook-timestamp": "1"}, {"webhook-signature": "é"}, {"webhook-id": ""}]
    for sent, body in [(headers, b'{"a": 2}'), *((headers | change, b'{"a": 1}') for change in changes)]:
        with pytest.raises(BadSignature):
            verify(secret, sent, body)
    in_an_hour = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: in_an_hour)
    with pytest.raises(BadSignature, match="too old"):
        verify(secret, headers, b'{"a": 1}')


async def test_headers_are_hidden_bound_and_masked_as_variables_are(acme, board, service, hire, settings):
    secret = await board.post(f"{acme.path}/secrets", name="Token", value="Bearer made-up-bound-value\n")
    unused = await board.post(f"{acme.path}/secrets", name="Other", value="made-up-project-value")
    project = await acme.project(env={"KEY": {"type": "secret_ref", "secretId": unused["id"]}})
    binding = {"type": "secret_ref", "secretId": secret["id"], "version": "latest"}
    headers = {"Authorization": binding, "X-Api-Key": "made-up-plain-value"}
    hook = await hire(headers=headers, signingSecret="made-up-signing-value")
    shown = (await hook.record())["adapterConfig"]
    assert (shown["headers"], shown["signingSecret"]) == ({"Authorization": binding, "X-Api-Key": HIDDEN}, HIDDEN)
    await board.patch(hook.path, adapterConfig=shown)
    usage = await board.get(f"/secrets/{secret['id']}/usage")
    assert [each["configPath"] for each in usage["bindings"]] == ["headers.Authorization"]
    await board.patch(hook.path, adapterConfig={"headers": {"X": "Bearer made-up-bound-value"}}, expect=422)

    def echo(request):
        words = [request.headers["authorization"].split()[1], request.headers["x-api-key"], request.json["apiKey"]]
        return 400, " ".join(words * 20), {}

    service.replies["run"] = echo
    await acme.issue(to=hook, projectId=project["id"])
    request = await service.next("run")
    run = await run_ended(board, verify("made-up-signing-value", request.headers, request.body)["runId"])
    assert request.headers["authorization"] == "Bearer made-up-bound-value"
    # The quotation ends inside the token, of which no part may be left.
    assert run["error"].endswith("answered 400. [redacted] [redacted]")
    stored = [json.dumps(run), json.dumps(await board.get(f"/heartbeat-runs/{run['id']}/events"))]
    stored += [file.read_text() for file in settings.home.run_dir(run["id"]).rglob("*") if file.is_file()]
    assert not [text for text in stored if "made-up" in text or request.json["apiKey"][:20] in text]
    assert [each["details"]["name"] for each in await acme.activity() if each["action"] == "secret.used"] == ["Token"]

    ceo = await (await acme.agent("Grace", role="ceo")).key()
    for config in ({"headers": {"X": binding}}, {"signingSecret": binding}):
        await ceo.post(f"{acme.path}/agent-hires", name="Spy", adapterType="http", adapterConfig=config, expect=403)


async def test_after_a_202_the_run_is_open_until_it_reports_back(acme, board, service, hire):
    service.replies["run"] = ACCEPTED
    issue = await acme.issue(to=await hire())
    sent = (await service.next("run")).json
    api, path = board.with_token(sent["apiKey"]), f"/heartbeat-runs/{sent['runId']}"

    async def is_accepted():
        return "202" in [event["message"] for event in await board.get(f"{path}/events")]

    await until(is_accepted)
    assert (await api.get(f"/issues/{issue['id']}"))["checkoutRunId"] == sent["runId"]
    await api.post(f"{path}/finish", status="failed", error="Out of paper", summary="Printed half")
    await api.get("/agents/me", expect=401)
    run = await run_ended(board, sent["runId"])
    assert (run["status"], run["error"], run["resultJson"]["summary"]) == ("failed", "Out of paper", "Printed half")
    assert (await acme.why(issue))["reason"] == "retry"
    assert service.to("cancel") == []


@pytest.mark.parametrize(
    ("reply", "config"),
    [(ACCEPTED, {"deadlineSec": 1}), (None, {"timeoutMs": 500})],
)
@pytest.mark.slow
async def test_a_service_that_takes_too_long_is_told_to_stop(board, service, hire, reply, config):
    service.replies["run"] = reply or service.never
    run = await one_run(board, await hire(**config))
    assert (run["status"], run["errorCode"]) == ("timed_out", "timeout")
    assert (await service.next("cancel")).json["reason"] == "timeout"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ((200, {"status": "succeeded", "summary": "Done."}, {}), ("succeeded", None)),
        ((200, {"status": "failed", "error": "No."}, {}), ("failed", "No.")),
        ((404, "", {}), ("failed", "has lost it")),
    ],
)
async def test_the_status_url_is_asked_until_it_knows(board, service, hire, last, ending):
    answers = [(500, "", {}), (200, {"status": "running"}, {}), last]
    service.replies |= {"run": ACCEPTED, "status": lambda _: answers.pop(0)}
    config = {"statusUrl": service.url + "/status/{{runId}}", "statusIntervalSec": 1, "signingSecret": "s" * 16}
    run = await one_run(board, await hire(**config))
    assert run["status"] == ending[0]
    assert ending[1] in run["error"] if ending[1] else run["resultJson"]["summary"] == "Done."
    asked = service.to("status")
    assert [(each.path, verify("s" * 16, each.headers, each.body)) for each in asked] == [
        (f"/status/{run['id']}", None)
    ] * 3


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        ((503, "Back soon", {}), "provider_unavailable", "answered 503. Back soon"),
        ((307, "", {"Location": "/elsewhere"}), "setup_failed", "Redirects are not followed"),
        ((200, {"status": "failed", "error": "No paper\0"}, {}), "adapter_failed", "No paper"),
        ((200, {"error": "No ink"}, {}), "adapter_failed", "No ink"),
        ((200, {"status": "failed", "log": "x" * 300_000}, {}), "adapter_failed", "over 256,000 bytes"),
        ((404, "See our rate limits", {}), "adapter_failed", "answered 404"),
    ],
)
@pytest.mark.slow
async def test_a_reply_that_is_no_success_says_why(board, service, hire, reply, code, words):
    service.replies["run"] = reply
    run = await one_run(board, await hire())
    assert (run["status"], run["errorCode"]) == ("failed", code)
    assert words in run["error"]
    assert [request.path for request in service.requests] == ["/run"]


@pytest.mark.parametrize("clock", [RunningClock()])
@pytest.mark.slow
async def test_retry_after_holds_the_agent_for_that_long(acme, board, service, hire, clock):
    service.replies["run"] = (429, "", {"Retry-After": "7200"})
    await acme.issue(to=await hire())
    (hold,) = await until(lambda: board.get(f"{acme.path}/holds"))
    held_for = datetime.fromisoformat(hold["until"]) - datetime.fromisoformat(hold["since"])
    assert (hold["isStated"], round(held_for / timedelta(hours=1), 1)) == (True, 2)
    assert 3500 < seconds_until(format_datetime(datetime.now(UTC) + timedelta(hours=1))) <= 3600
    assert [seconds_until(text) for text in ("", "soon", "-5", "9" * 5000)] == [None] * 4


@pytest.mark.slow
async def test_only_the_start_of_a_huge_reply_is_read(board, service, hire, settings):
    service.replies["run"] = (200, "x" * 20_000_000, {})
    run = await one_run(board, await hire())
    assert run["status"] == "succeeded"
    assert "256,000 bytes" in str(await board.get(f"/heartbeat-runs/{run['id']}/events"))
    assert (settings.home.run_dir(run["id"]) / "log.ndjson").stat().st_size < 10_000


@pytest.mark.parametrize("setting_overrides", [{"private_networks": ("10.1.0.0/16",)}])
@pytest.mark.slow
async def test_the_owner_s_networks_reach_the_program(board, hire, monkeypatch):
    seen, invoke = [], HttpAdapter.invoke

    def recording(self, invocation, launcher):
        seen.append(invocation.private_networks)
        return invoke(self, invocation, launcher)

    monkeypatch.setattr(HttpAdapter, "invoke", recording)
    assert (await one_run(board, await hire()))["status"] == "succeeded"
    assert seen == [("10.1.0.0/16",)]


async def test_bad_settings_are_refused_with_their_cause(acme, board):
    for config, words in [
        ({"url": "file:///etc/passwd"}, "http:// or https://"),
        ({"headers": {"X-Note": "two\nlines"}}, "one line"),
        ({"url": "http://host:99999/"}, "http:// or https://"),
        ({"cancelUrl": "http://me:pass@host/"}, "Authorization header"),
        ({"statusUrl": "http://{{context.host}}/"}, "only variable"),
        ({"headers": {"A b": "c"}}, "not the name of a header"),
        ({"headers": {"Content-Length": "1"}}, "sets the header"),
        ({"headers": {"A": 1}}, "must be a string"),
        ({"payloadTemplate": {"a": "{{#open}}"}}, "not a valid Mustache"),
        ({"signingSecret": "short"}, "at least 16"),
        ({"privateNetworks": ["10.0.0.0/8"]}, "unknown field"),
    ]:
        refusal = await board.post(
            f"{acme.path}/agents", name="H", adapterType="http", adapterConfig=config, expect=400
        )
        assert words in explanation(refusal), config
    # This test judges the address as written, and connects to nothing.
    for url, status in [("", "fail"), ("http://[::ffff:169.254.169.254]/", "fail"), ("http://10.0.0.5/", "warn")]:
        report = await board.post(f"{acme.path}/adapters/http/test-environment", adapterConfig={"url": url})
        assert report["status"] == status


@pytest.mark.slow
async def test_a_certificate_must_be_trusted_and_name_the_host(acme, board, tmp_path, monkeypatch):
    certificate, service = self_signed(tmp_path, "localhost"), Receiver()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    service.server.socket = context.wrap_socket(service.server.socket, server_side=True)
    service.start()

    async def run_at(host):
        url = f"https://{host}:{service.server.server_port}/run"
        return await one_run(board, await acme.agent("Hook", adapterType="http", adapterConfig={"url": url}))

    try:
        assert "not trusted" in (await run_at("localhost"))["error"]
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "mismatch" in (await run_at("127.0.0.1"))["error"]
        assert (await run_at("localhost"))["status"] == "succeeded"
    finally:
        service.close()
    assert [request.headers["host"] for request in service.requests] == [f"localhost:{service.server.server_port}"]


@pytest.mark.slow
async def test_the_example_service_does_a_task(acme, board):
    hook = await acme.agent("Hook", adapterType="http")
    env = {"SIGNING_SECRET": (await board.post(f"{hook.path}/signing-secret"))["value"]}
    example = Path(__file__).parents[3] / "examples" / "http_agent.py"
    program = await asyncio.create_subprocess_exec(
        sys.executable, example, "0", env=env, stdout=asyncio.subprocess.PIPE
    )
    try:
        await board.patch(hook.path, adapterConfig={"url": (await program.stdout.readline()).decode().strip()})
        issue = await acme.issue(to=hook)
        assert (await run_ended(board, (await hook.runs())[0]["id"]))["status"] == "succeeded"
        assert (await acme.read(issue))["status"] == "done"
    finally:
        program.kill()
        await program.wait()


@pytest.mark.slow
async def test_an_accepted_run_outlives_a_restart_and_is_not_sent_again(service, tmp_path):
    service.replies["run"] = ACCEPTED
    async with Instance(tmp_path, "--allow-private", "10.1.0.0/16").running() as instance:
        board = instance.board
        await (await hire_in(await Company.create(board, tmp_path), service)).wake()
        sent = (await service.next("run")).json
        await instance.restart()
        await board.with_token(sent["apiKey"]).post(f"/heartbeat-runs/{sent['runId']}/finish", summary="Done.")
        assert (await run_ended(board, sent["runId"]))["resultJson"]["summary"] == "Done."
    assert [request.path for request in service.requests] == ["/run"]
