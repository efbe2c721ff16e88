import asyncio
import logging
import re

import pytest

from headcount.domain.agents.model import STOP_REASONS
from headcount.domain.issues import waiting
from headcount.engine import store, timers
from headcount.engine.why_words import WORDS
from tests.support.waiting import between_passes, until


async def statuses(company):
    await company.engine_has_looked()
    return [run["status"] for run in await company.runs()]


@pytest.mark.parametrize("scope", ["project", "company", "instance"])
@pytest.mark.slow
async def test_a_pause_drains_or_stops_now_and_the_work_goes_on_after_it(acme, scope, later):
    ada, project = await acme.agent("Ada"), await acme.project()
    path = {"project": f"/projects/{project['id']}", "company": acme.path, "instance": "/instance"}[scope]
    first = await acme.issue(to=ada, projectId=project["id"])
    run = await ada.next_run()

    await acme.board.post(f"{path}/pause")
    second = await acme.issue(to=ada, projectId=project["id"])
    await run.check_out(second, expect=409)
    await later(seconds=1)
    assert ((await acme.why(first))["state"], (await acme.why(second))["reason"]) == ("running", f"{scope}_paused")

    await acme.board.post(f"{path}/pause", mode="stop")
    assert (await run.ended())["errorCode"] == f"{scope}_paused"
    assert (await acme.why(first))["reason"] == f"{scope}_paused"
    await acme.board.post(f"{path}/resume")
    assert {(await ada.next_run()).issue_id for _ in range(2)} == {first["id"], second["id"]}
    assert await statuses(acme) == ["cancelled", "running", "running"]


@pytest.mark.parametrize("setting_overrides", [{"runs_per_host": 4}])
@pytest.mark.slow
async def test_fifty_wakes_of_every_kind_at_once_never_pass_a_cap_and_are_all_served(
    acme, rival, server, later, tmp_path
):
    await acme.board.patch(acme.path, maxConcurrentRuns=3)
    timer = {"heartbeat": {"enabled": True, "intervalSec": 30, "wakeWhenIdle": True}}
    # Runs wait at a gate until the cap is reached, so that it is reached however quick they are.
    first, second = tmp_path / "first gate", tmp_path / "second gate"
    wait_at = 'until test -e "{}"; do sleep 0.05; done'.format
    fails_once = wait_at(first) + '; test -e "$1/failed" || { touch "$1/failed"; exit 1; }'
    retrying = [await acme.agent(f"R{n}", script=fails_once) for n in range(15)]
    await asyncio.gather(*(agent.wake() for agent in retrying))
    await until(lambda: count(acme, "running", 3))
    first.touch()
    await until(lambda: count(acme, "failed", 15))
    for number in range(15):
        await acme.agent(f"T{number}", script="true", runtimeConfig=timer)
    woken = [await (acme if n % 2 else rival).agent(f"W{n}", script=wait_at(second)) for n in range(20)]

    await asyncio.gather(later(minutes=11), *(agent.wake() for agent in woken))
    running = "SELECT count(*) >= 4 FROM runs WHERE status = 'running'"
    await until(lambda: server.database.reader().value(running))
    second.touch()

    await until(lambda: count(acme, "succeeded", 40))
    await until(lambda: count(rival, "succeeded", 10))
    sql = """
        SELECT max(here), max(ours) FROM (
            SELECT count(*) AS here, count(*) FILTER (WHERE other.company_id::text = $1) AS ours FROM runs r
            JOIN runs other ON other.started_at <= r.started_at AND r.started_at < other.finished_at GROUP BY r.id
        ) at_each_start"""
    assert tuple(await server.database.reader().row(sql, acme.id)) == (4, 3)


async def count(company, status, wanted):
    return len(await company.runs(status=status)) == wanted


async def test_a_row_that_always_throws_is_set_aside_and_named_while_the_rest_run(acme, server, later, caplog):
    ada = await acme.agent("Ada", max_runs=1)
    await acme.board.post(f"{ada.path}/pause")
    poisoned, healthy = await acme.issue(to=ada), await acme.issue(to=ada)
    async with server.database.transaction(None) as tx:
        await tx.execute(f"ALTER TABLE issue_locks ADD CONSTRAINT poison CHECK (issue_id <> '{poisoned['id']}')")

    await acme.board.post(f"{ada.path}/resume")
    run = await ada.next_run()

    health, why = await acme.board.get("/health"), await acme.why(poisoned)
    assert (run.issue_id, health["status"], why["reason"]) == (healthy["id"], "degraded", "set_aside")
    assert why["runId"] in health["warnings"][0]
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    caplog.clear()
    async with server.database.transaction(None) as tx:
        await tx.execute("ALTER TABLE issue_locks DROP CONSTRAINT poison")
    await run.update(healthy, status="done")
    await run.finish()
    await later(minutes=3)
    assert ((await ada.next_run()).issue_id, (await acme.board.get("/health"))["status"]) == (poisoned["id"], "ok")


async def test_health_reports_a_loop_that_is_stuck(acme, server, clock, monkeypatch):
    entered, released = asyncio.Event(), asyncio.Event()

    async def hang(_):
        entered.set()
        await released.wait()
        return []

    await between_passes(server)
    monkeypatch.setattr(timers, "due", hang)
    clock.advance(minutes=1)
    try:
        await acme.board.post("/instance/pause")
        await entered.wait()
        await acme.board.get("/health")
        clock.advance(minutes=2)
        assert "`rounds` has been stuck" in (await acme.board.get("/health", expect=503))["error"]
    finally:
        released.set()


def test_why_has_words_for_every_reason_that_the_queries_can_give():
    queries = store._QUEUE + waiting.WAITS_FOR
    reasons = set(re.findall(r"(?:THEN|ELSE) '(\w+)'", queries)) | set(STOP_REASONS)
    assert reasons - set(WORDS) == {"nothing", "run", "escalation", "stalled"}
