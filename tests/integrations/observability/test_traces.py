from uuid import UUID

import pytest

from headcount.base.errors import Conflict
from headcount.base.spans import TraceContext
from headcount.domain.runs.reasons import Reason
from headcount.domain.runs.wakes import wake
from tests.support.company import run_ended
from tests.support.gateway import MESSAGES, caller, model_account
from tests.support.model_server import ModelServer
from tests.support.waiting import until

CREATE = "POST /api/companies/{companyId}/issues"
COMMENT = "POST /api/issues/{issueId}/comments"
TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@pytest.fixture
def setting_overrides(backends):
    return {"otel": True}


async def test_one_trace_goes_from_a_request_to_its_run_and_the_runs_that_this_causes(acme, backends):
    ada, bob = await acme.agent("Ada"), await acme.agent("Bob")
    issue = await acme.issue(to=ada)
    first = await ada.next_run()
    await acme.issue(to=bob, by=first)
    second = await bob.next_run()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = second.api.headers | {"Accept": "application/json, text/event-stream"}
    assert (await second.api.http.post("/mcp", json=call, headers=headers)).status_code == 200
    await second.finish(1)
    await first.update(issue, status="done")
    await first.finish()

    for name in ("prepare", "execute", "finish"):
        assert await backends.ancestry(await backends.span(name, first)) == [CREATE, "wake", "run", name]
    assert await backends.ancestry(await backends.span("queue", first)) == [CREATE, "wake", "queue"]
    assert await backends.ancestry(await backends.span("POST /mcp")) == [*[CREATE, "wake", "run"] * 2, "POST /mcp"]
    run, failed = await backends.span("run", first), await backends.span("run", second)
    assert first.env["TRACEPARENT"] == f"00-{run.trace}-{run.id}-01"
    assert run.attributes == {
        "headcount.company.id": acme.id,
        "headcount.agent.id": ada.id,
        "headcount.issue.id": issue["id"],
        "headcount.issue.identifier": "ACM-1",
        "headcount.run.id": first.id,
        "headcount.run.status": "succeeded",
        "headcount.run.adapter": "process",
        "headcount.run.mode": "work",
        "headcount.run.attempt": 1,
    }
    assert (run.is_error, failed.is_error, failed.attributes["error.type"]) == (False, True, "adapter_failed")
    assert run.start < failed.start < failed.end < run.end
    assert run.resource["service.name"] == "headcount"


async def test_a_retry_stays_in_the_trace(acme, backends, later):
    ada = await acme.agent("Ada")
    await acme.issue(to=ada)
    failed = await ada.next_run()
    await failed.finish(1)
    await later(seconds=900)
    retry = await ada.next_run()
    await retry.finish(1)
    first, second = await backends.span("run", failed), await backends.span("run", retry)
    assert (second.trace, second.attributes["headcount.run.attempt"]) == (first.trace, 2)


async def test_wakes_that_merge_are_links_and_a_run_dropped_from_the_queue_has_no_run_span(acme, board, backends):
    ada = await acme.agent("Ada", max_runs=1)
    busy = await ada.start()
    dropped, issue = await acme.issue(to=ada), await acme.issue(to=ada)
    await acme.comment(issue, "And one more thing")
    await acme.update(dropped, status="cancelled")
    await busy.finish()
    merged = await ada.next_run()
    await merged.finish()
    run = await backends.span("run", merged)
    assert await backends.ancestry(run) == [CREATE, "wake", "run"]
    (linked,) = [each for each in backends.spans() if each.id in run.links]
    assert await backends.ancestry(linked) == [COMMENT, "wake"]
    never = [each for each in backends.spans() if each.attributes.get("headcount.run.status") == "cancelled"]
    assert [(each.name, each.attributes["headcount.issue.id"]) for each in never] == [("queue", dropped["id"])]


async def test_an_incoming_traceparent_is_continued_with_its_sampling(acme, board, backends):
    ada = await acme.agent("Ada")
    for flags, trace in (("00", "1" * 32), ("01", TRACE)):
        traced = board.with_token(board.token, {"traceparent": f"00-{trace}-{CALLER}-{flags}"})
        await traced.post(f"{ada.path}/wakeup")
        run = await ada.next_run()
        assert run.env["TRACEPARENT"].split("-")[1::2] == [trace, flags]
        await run.api.with_token(run.api.token, {"traceparent": f"00-{'2' * 32}-{CALLER}-{flags}"}).get("/agents/me")
        await run.finish()
    span, own = await backends.span("run", run), await backends.span("GET /api/agents/me")
    request = await backends.span("POST /api/agents/{agentId}/wakeup")
    assert (request.trace, request.parent, span.trace) == (TRACE, CALLER, TRACE)
    assert (own.trace, own.links) == ("2" * 32, [span.id])
    assert "1" * 32 not in {each.trace for each in backends.spans()}


async def test_an_external_run_is_traced_from_its_checkout(acme, backends):
    ada = await acme.agent("Ada", adapterType="external")
    key, issue = await ada.key(), await acme.issue()
    await key.post(f"/issues/{issue['id']}/checkout", agentId=ada.id, expectedStatuses=["todo", "backlog"])
    await key.patch(f"/issues/{issue['id']}", status="done")
    names = await backends.ancestry(await backends.span("PATCH /api/issues/{issueId}"))
    assert names == ["POST /api/issues/{issueId}/checkout", "wake", "run", "PATCH /api/issues/{issueId}"]


async def test_an_http_agent_gets_the_header(acme, backends):
    hook = await acme.agent("Hook", adapterType="http", adapterConfig={"url": f"{backends.url}/hook"})
    await run_ended(acme.board, (await hook.wake())["id"])
    run = await backends.span("run")
    assert (await backends.next("hook")).headers["traceparent"] == f"00-{run.trace}-{run.id}-01"


async def test_a_model_call_joins_its_runs_trace(acme, backends):
    with ModelServer() as model:
        run = await caller(acme, await model_account(acme, model))
        await MESSAGES.call(run, stream=False)
        await run.finish()
    span = await backends.span("POST /gateway/{path:path}", run)
    assert (await backends.ancestry(span))[1:-1] == ["wake", "run"]


async def test_a_wake_that_is_rolled_back_leaves_no_span(acme, server, backends):
    ada = await acme.agent("Ada")

    async def wake_and_fail(tx):
        await wake(tx, UUID(ada.id), None, Reason.TIMER)
        raise Conflict("No.")

    with pytest.raises(Conflict):
        async with server.database.transaction(UUID(acme.id)) as tx:
            await wake_and_fail(tx)
    async with server.database.transaction(UUID(acme.id)) as tx:
        with pytest.raises(Conflict):
            async with tx.attempt():
                await wake_and_fail(tx)
    await acme.goal()
    await backends.span("POST /api/companies/{companyId}/goals")
    assert "wake" not in [each.name for each in backends.spans()]


async def test_a_collector_that_refuses_is_reported_until_it_is_back(board, backends):
    async def finding(level):
        found = next(each for each in (await board.get("/instance/doctor"))["findings"] if each["check"] == "telemetry")
        return found["message"] if found["level"] == level else None

    backends.replies["v1"] = (401, "", {})
    assert await until(lambda: finding("warn")) == f"{backends.url} is not taking spans."
    assert (await board.get("/health"))["status"] == "ok"
    del backends.replies["v1"]
    assert await until(lambda: finding("ok")) == f"Telemetry is on: traces to {backends.url}."


@pytest.mark.parametrize(
    ("header", "is_valid"),
    [
        (f"00-{TRACE}-{CALLER}-03", True),
        (f"cc-{TRACE}-{CALLER}-01-what-comes", True),
        (f"00-{TRACE}-{CALLER}-01-more", False),
        (f"ff-{TRACE}-{CALLER}-01", False),
        (f"00-{'0' * 32}-{CALLER}-01", False),
        (f"00-{TRACE}-{'0' * 16}-01", False),
        (f"00-{TRACE.upper()}-{CALLER}-01", False),
        ("nonsense", False),
    ],
)
def test_a_traceparent_is_read_by_the_w3c_rules(header, is_valid):
    parsed = TraceContext.parse(header)
    assert (parsed and parsed.traceparent) == (f"00-{TRACE}-{CALLER}-01" if is_valid else None)
