"""Calls that wait for the board."""

import asyncio
import json
import os
from uuid import UUID

import pytest

from headcount.domain.tools import calls
from headcount.integrations.tools.runner import ToolRunner
from tests.support.tools import asked_approval, call, ended, over_mcp, plain, text_of
from tests.support.waiting import until

LETTER = {"to": "ann@example.com", "order": 9007199254740993, "cc": []}


@pytest.fixture
def setting_overrides():
    return {"tool_wait_sec": 0}


@pytest.fixture
async def gated(desk):
    await desk.grant("approval")
    return desk


@pytest.fixture
async def pending(acme, gated, run):
    return await call(acme, run, "desk__send", **LETTER)


def decide(acme, made, decision, **fields):
    return acme.board.post(f"/approvals/{made['approvalId']}/{decision}", **fields)


class TestWithinTheWait:
    @pytest.fixture
    def setting_overrides(self):
        return {}

    async def test_an_approval_answers_the_waiting_call_and_wakes_nobody(self, acme, ada, run, task, gated, tick):
        waiting = asyncio.ensure_future(call(acme, run, "desk__send", **LETTER))
        approval = await asked_approval(acme)
        assert (gated.calls, waiting.done()) == ([], False)

        await acme.board.post(f"/approvals/{approval['id']}/approve")

        assert json.loads(text_of(await waiting)) == LETTER
        await run.finish()
        await tick()
        assert len(await ada.runs()) == 1

    async def test_after_30_seconds_the_agent_is_told_that_it_is_pending(self, acme, run, gated, clock, server):
        waiting = asyncio.ensure_future(over_mcp(run.api, "tools/call", name="desk__send", arguments=LETTER))
        await asked_approval(acme)
        (made,) = await acme.board.get(f"{acme.path}/tool-calls")
        await until(lambda: UUID(made["id"]) in server.database.signals._listeners)
        clock.advance(seconds=28)
        await acme.engine_has_looked()
        assert not waiting.done()

        clock.advance(seconds=2)

        said = await waiting
        assert said["content"][0]["text"].startswith("Pending: this call needs the board's approval.")
        assert (said["isError"], gated.calls) == (False, [])


async def test_it_waits_without_a_loop_runs_once_and_wakes_the_agent(
    acme, ada, run, task, gated, pending, later, server, settings
):
    again = await call(acme, run, "desk__send", **dict(reversed(LETTER.items())))
    assert (again["id"], again["status"]) == (pending["id"], "awaiting_approval")
    (approval,) = await acme.board.get(f"{acme.path}/approvals")
    assert approval["payload"]["arguments"] == json.loads(approval["changes"][0]["after"]) == LETTER
    await run.finish()
    for _ in range(3):
        await later(hours=1)
    why = await acme.why(task)
    assert (why["reason"], why["approvalId"], len(await ada.runs())) == ("approval", approval["id"], 1)

    async with ToolRunner(server.database, settings).running(), ToolRunner(server.database, settings).running():
        await asyncio.gather(*(decide(acme, pending, "approve") for _ in range(3)))
        woken = await ada.next_run()

    (wake,) = woken.told["wakes"]
    assert (woken.reason, woken.mode, wake["payload"]["status"]) == ("tool_call_ended", "work", "succeeded")
    assert json.loads(wake["payload"]["result"]) == LETTER
    assert [json.loads(line) for line in gated.calls] == [["send", LETTER]]
    # The approval was for one call.
    assert (await call(acme, woken, "desk__send", **LETTER))["approvalId"] != approval["id"]


async def test_an_approval_is_for_its_arguments_only_and_a_repeat_fetches_the_result(
    acme, ada, run, gated, pending, tick
):
    other = await call(acme, run, "desk__send", **LETTER | {"to": "\u202ebob"})
    shown = await acme.board.get(f"/approvals/{other['approvalId']}")
    assert '"\\u202ebob"' in shown["changes"][0]["after"]
    to_a_colleague = await (await (await acme.agent("Bob")).key()).get(f"/approvals/{pending['approvalId']}")
    assert "ann@" not in str(to_a_colleague)
    await decide(acme, pending, "approve")
    await ended(acme, pending)

    fetched = await call(acme, run, "desk__send", **LETTER)

    assert (fetched["id"], fetched["status"], len(gated.calls)) == (pending["id"], "succeeded", 1)
    await run.finish()
    await tick()
    assert len(await ada.runs()) == 1


@pytest.mark.parametrize("ending", ["rejected", "expired"])
async def test_a_refusal_reaches_the_agent(acme, ada, run, gated, pending, later, ending):
    await run.finish()
    await decide(acme, pending, "request-revision", expect=409)
    await (later(days=8) if ending == "expired" else decide(acme, pending, "reject", decisionNote="Too much"))

    (wake,) = (await ada.next_run()).told["wakes"]

    assert (wake["payload"]["status"], gated.calls) == (ending, [])
    assert wake["payload"]["error"].endswith("Too much" if ending == "rejected" else "Nobody decided on it in time.")


async def test_a_call_does_not_outlive_its_cancelled_task(acme, run, gated, pending):
    await acme.update({"id": run.issue_id}, status="cancelled")
    assert (await acme.board.get(f"/approvals/{pending['approvalId']}"))["outOfDate"].count("task was cancelled") == 1
    await decide(acme, pending, "approve", expect=409)
    assert gated.calls == []


CHANGES = {
    "no longer has this tool": lambda desk: desk.grant("deny", "send"),
    "have changed": lambda desk: desk.change(args=plain("send")["args"]),
    "has been removed": lambda desk: desk.company.board.delete(desk.path),
}


@pytest.mark.parametrize("cause", CHANGES)
async def test_what_changed_meanwhile_stops_the_call(acme, run, gated, pending, cause, monkeypatch, tick):
    approved = await call(acme, run, "desk__send", to="bob")
    with monkeypatch.context() as patch:
        patch.setattr("headcount.integrations.tools.runner.CALLS_PER_HOST", 0)
        await decide(acme, approved, "approve")
        await CHANGES[cause](gated)
    await tick()

    assert cause in (await decide(acme, pending, "approve", expect=409))["error"]
    stopped = await ended(acme, approved)
    assert (stopped["status"], cause in stopped["error"], gated.calls) == ("cancelled", True, [])


async def test_a_call_whose_server_died_is_unknown_and_never_made_again(
    acme, ada, run, task, gated, pending, server, settings, monkeypatch, later, tick
):
    await run.finish()
    with monkeypatch.context() as patch:
        patch.setattr("headcount.integrations.tools.runner.CALLS_PER_HOST", 0)
        await decide(acme, pending, "approve")
        # All that a killed server leaves: the claim.
        async with server.database.transaction(UUID(acme.id)) as tx:
            assert await calls.claim(tx, settings, UUID(pending["id"]))
    await later(seconds=45)
    await tick()
    assert (await acme.why(task))["reason"] == "tool_call"

    await later(seconds=46)
    await tick()

    (wake,) = (await ada.next_run()).told["wakes"]
    assert (wake["payload"]["status"], gated.calls) == ("unknown", [])


async def test_a_slow_call_that_needs_no_approval_also_ends_in_a_wake(acme, ada, run, task, desk, tmp_path):
    os.mkfifo(pipe := tmp_path / "go")
    await desk.grant("allow")
    assert (await call(acme, run, "desk__wait", pipe=str(pipe)))["finishedAt"] is None
    await run.update(task, status="blocked")
    await run.finish()

    await asyncio.to_thread(pipe.write_text, "go")

    woken = await ada.next_run()
    assert (woken.mode, woken.told["wakes"][0]["payload"]["status"]) == ("work", "succeeded")


async def test_a_request_comes_only_from_a_call_and_ends_with_its_agent(acme, ada, run, pending):
    await run.api.post(f"{acme.path}/approvals", type="call_tool", payload={}, expect=422)
    await acme.board.post(f"{ada.path}/terminate")
    assert (await ended(acme, pending))["status"] == "cancelled"
