"""An agent that runs elsewhere, with a key and no run id."""

import asyncio

import httpx
import pytest

from headcount.engine.rounds import Rounds
from headcount.server.serve import running_server
from tests.support.api import Api
from tests.support.company import Company, run_ended


class Visitor:
    @classmethod
    async def hire(cls, company, name="Eve", **fields):
        visitor = cls()
        visitor.agent = await company.agent(name, **{"adapterType": "external"} | fields)
        visitor.id, visitor.api = visitor.agent.id, await visitor.agent.key()
        return visitor

    async def take(self, issue, expect=None, api=None, **more):
        body = {"agentId": self.id, "expectedStatuses": ["todo", "backlog", "blocked"], **more}
        return await (api or self.api).post(f"/issues/{issue['id']}/checkout", expect=expect, **body)

    async def open(self, issue):
        return (await self.take(issue))["checkoutRunId"]

    def naming(self, run_id):
        return self.api.with_token(self.api.token, {"X-Paperclip-Run-Id": run_id})

    async def update(self, issue, expect=None, **change):
        return await self.api.patch(f"/issues/{issue['id']}", expect=expect, **change)

    async def statuses(self):
        return [run["status"] for run in await self.agent.runs()]


@pytest.fixture
async def eve(acme):
    return await Visitor.hire(acme)


async def test_a_run_opens_with_the_first_checkout_and_ends_with_the_last_issue(acme, board, eve):
    first, second = await acme.issue(to=eve), await acme.issue()
    dependant = await acme.issue(to=(ada := await acme.agent("Ada")), blocked_by=[second])
    run_id = await eve.open(first)
    assert await eve.open(second) == run_id
    assert (await acme.why(first))["reason"] == "running"
    for api in (eve.api, eve.naming(run_id)):
        assert (await api.post(f"/issues/{first['id']}/comments", body="On it"))["createdByRunId"] == run_id
    during = await acme.spend(5, by=eve)
    assert (during["heartbeatRunId"], during["issueId"]) == (run_id, second["id"])

    await eve.update(first, status="done")
    assert await eve.statuses() == ["running"]
    await eve.update(second, status="done")

    assert (await acme.spend(7, by=eve))["heartbeatRunId"] == run_id
    (run,) = await eve.agent.runs()
    assert (run["status"], run["live"], run["adapterType"], run["costCents"]) == ("succeeded", False, "external", 12)
    events = await board.get(f"/heartbeat-runs/{run_id}/events")
    assert [each["message"] for each in events] == ["Opened by a checkout with the agent's key", "Run succeeded"]
    assert (await ada.next_run()).issue_id == dependant["id"]
    await acme.comment(first, "One more thing", by=eve, expect=403)


@pytest.mark.parametrize("keys", ["one key", "a key each"])
async def test_of_processes_that_race_for_an_issue_exactly_one_gets_it(acme, eve, keys):
    issue = await acme.issue(to=eve)
    apis = [eve.api if keys == "one key" else await eve.agent.key() for _ in range(8)]
    bodies = [{"agentId": eve.id, "expectedStatuses": ["todo"], "idempotencyKey": str(n)} for n in range(8)]

    async def race():
        sent = (api.send("POST", f"/issues/{issue['id']}/checkout", bodies[n]) for n, api in enumerate(apis))
        return [response.status_code for response in await asyncio.gather(*sent)]

    statuses = await race()
    assert sorted(statuses) == [200] + [409] * 7
    assert await race() == statuses
    (run,) = await eve.agent.runs()
    assert (await eve.take(issue, expect=409))["code"] == "checkout_conflict"
    await eve.take(issue, api=eve.naming(run["id"]))


async def test_a_refusal_by_admission_names_its_reason_and_leaves_nothing_behind(acme, board):
    eve = await Visitor.hire(acme, max_runs=1)
    await eve.open(await acme.issue())
    issue, before = await acme.issue(), await acme.runs()
    refusal = await eve.take(issue, expect=409, api=await eve.agent.key())
    assert (refusal["code"], refusal["details"]) == ("not_admitted", {"reason": "agent_at_limit"})
    assert "Eve has as many runs as it may" in refusal["error"]
    await board.patch(acme.path, maxConcurrentRuns=1)
    other = await Visitor.hire(acme, "Zoe")
    assert (await other.take(issue, expect=409))["details"] == {"reason": "company_at_limit"}
    assert (await acme.runs(), (await acme.read(issue))["status"]) == (before, "backlog")


@pytest.mark.slow
async def test_an_issue_waits_for_the_run_that_gave_it_up_to_end(acme, eve):
    issue = await acme.issue(to=(ada := await acme.agent("Ada")))
    run = await ada.next_run()
    await run.api.post(f"/issues/{issue['id']}/release")
    assert (await eve.take(issue, expect=409))["details"] == {"reason": "issue_held"}
    await run.finish()
    await eve.open(issue)


@pytest.mark.parametrize("setting_overrides", [{"runs_per_host": 1}])
@pytest.mark.slow
async def test_the_key_of_any_agent_opens_a_run_whatever_is_wrong_on_this_host(acme):
    unready = await Visitor.hire(acme, adapterType="process", adapterConfig={"command": ""})
    issue = await acme.issue(to=unready)
    await acme.held_for(issue, "agent_failing")
    await (await acme.agent("Takes the only slot")).start()
    await unready.open(issue)
    await unready.update(issue, status="done")
    assert await unready.statuses() == ["failed", "succeeded"]

    config = {"heartbeat": {"wakeOnDemand": False}}
    asleep = await Visitor.hire(acme, "Asleep", adapterType="claude_local", runtimeConfig=config)
    await asleep.open(await acme.issue(to=asleep))


@pytest.mark.slow
async def test_a_cancel_parks_the_issue_until_a_person_moves_it(acme, board, eve):
    issue = await acme.issue(to=eve)
    run_id = await eve.open(issue)
    await board.post(f"/heartbeat-runs/{run_id}/cancel")
    await eve.update(issue, status="done", expect=403)
    await eve.naming(run_id).patch(f"/issues/{issue['id']}", status="done", expect=401)
    assert (await eve.take(issue, expect=409))["code"] == "held"
    assert (await run_ended(board, run_id))["status"] == "cancelled"
    await acme.update(issue, status="todo")
    assert await eve.open(issue) != run_id


@pytest.mark.parametrize("stop", ["paused", "budget"])
@pytest.mark.slow
async def test_a_pause_or_a_spent_budget_ends_the_run_and_the_work_goes_on_afterwards(acme, board, stop):
    eve = await Visitor.hire(acme, budgetMonthlyCents=100)
    issue = await acme.issue(to=eve)
    run_id = await eve.open(issue)
    await (board.post(f"{eve.agent.path}/pause") if stop == "paused" else acme.spend(100, by=eve))
    await eve.update(issue, status="done", expect=401)
    assert (await eve.take(issue, expect=409))["details"] == {"reason": stop}
    await run_ended(board, run_id)
    assert (await acme.why(issue))["reason"] == stop

    await board.patch(eve.agent.path, budgetMonthlyCents=500)
    await board.post(f"{eve.agent.path}/resume")
    await eve.open(issue)
    assert [(run["status"], run["free"]) for run in await eve.agent.runs()] == [("cancelled", False), ("running", True)]


async def test_silence_ends_a_run_and_three_such_ask_a_person(acme, eve, later):
    issue = await acme.issue(to=eve)
    run_id = await eve.open(issue)
    for sign_of_life in (lambda: acme.comment(issue, "Busy", by=eve), lambda: eve.naming(run_id).get("/agents/me")):
        await later(minutes=14)
        await sign_of_life()
    await later(minutes=14)
    # As a process that was restarted does.
    await eve.api.get("/agents/me/inbox-lite")
    assert await eve.statuses() == ["running"]
    await later(minutes=1)
    assert await eve.statuses() == ["timed_out"]
    assert (await acme.read(issue))["checkoutRunId"] is None

    for _ in range(2):
        await eve.open(issue)
        await later(minutes=15)
    (item,) = await acme.inbox()
    assert (item["kind"], item["detail"]) == (
        "run_failed",
        "Eve is out of attempts. The agent was silent for 15 minutes.",
    )


@pytest.mark.slow
async def test_a_run_outlives_the_server_and_its_absence_is_not_the_agent_s_silence(settings, clock, tmp_path):
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        async with running_server(settings, clock) as server:
            http.base_url = server.url
            acme = await Company.create(Api(http, settings.home.owner_token()), tmp_path)
            eve = await Visitor.hire(acme)
            issue = await acme.issue(to=eve)
            await eve.open(issue)
        clock.advance(hours=3)
        async with running_server(settings, clock) as server:
            http.base_url = server.url
            await Rounds(server.database, settings).make()
            await eve.update(issue, status="done")
            assert await eve.statuses() == ["succeeded"]


@pytest.mark.slow
async def test_revoking_the_key_ends_its_run(acme, board, eve):
    issue = await acme.issue(to=eve)
    run_id = await eve.open(issue)
    (key,) = await board.get(f"{eve.agent.path}/keys")
    assert key["lastUsedAt"]
    await board.delete(f"{eve.agent.path}/keys/{key['id']}")
    assert (await run_ended(board, run_id))["errorCode"] == "key_revoked"
    await acme.held_for(issue, "awaits_pickup")


@pytest.mark.slow
async def test_work_for_an_agent_that_stays_away_says_so_and_reaches_the_inbox(acme, board, eve, later):
    issue, _ = await acme.issue(to=eve), await acme.issue(to=eve)
    await acme.engine_has_looked()
    why = await acme.why(issue)
    assert (why["reason"], why["waitingOn"]["id"]) == ("awaits_pickup", eve.id)
    assert "never connected" in why["message"]
    assert await acme.inbox() == []

    await later(minutes=16)
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("stalled", issue["id"])]
    await eve.api.get("/agents/me/inbox-lite")
    assert "last heard from on 2031-03-14 at 09:16 UTC" in (await acme.why(issue))["message"]
    assert (await eve.agent.record())["lastContactAt"].startswith("2031-03-14T09:16")
    assert await acme.inbox() == []
    await eve.open(issue)
    await later(minutes=5)
    assert [each for each in (await board.get("/instance/doctor"))["findings"] if each["level"] == "fail"] == []


@pytest.mark.slow
async def test_an_external_agent_is_not_asked_what_it_could_never_answer(acme, eve):
    ada = await acme.agent("Ada", manager=eve)
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    await acme.comment(issue, "@Eve what now?", by=run)
    await run.update(issue, status="blocked", unblockDescriptor={"owner": "manager", "action": "Give me a password"})
    await run.finish()
    assert (await eve.agent.wake())["reason"] == "wakeup_skipped"
    assert await eve.statuses() == []
    assert [item["kind"] for item in await acme.inbox()] == ["blocked"]


@pytest.mark.slow
async def test_a_report_ends_the_run_as_any_other_ends(acme, board, eve, later):
    issue = await acme.issue(to=eve)
    path = f"/heartbeat-runs/{await eve.open(issue)}/finish"
    await (await eve.agent.key()).post(path, expect=403)
    await eve.api.post(path, error="But it succeeded", expect=400)
    run = await eve.api.post(path, summary="Half done")
    assert (run["status"], run["live"], run["resultJson"]["summary"]) == ("succeeded", False, "Half done")
    assert [each["body"] for each in await board.get(f"/issues/{issue['id']}/comments")] == ["Half done"]
    await board.post(path, expect=409)

    path = f"/heartbeat-runs/{await eve.open(issue)}/finish"
    await eve.api.post(path, status="failed", error="Slow down", retryAfterSec=3600)
    assert (await eve.take(issue, expect=409))["details"] == {"reason": "rate_limit"}
    await later(hours=1)
    await eve.open(issue)

    local = await (await acme.agent("Ada")).start()
    assert (await local.api.post(f"/heartbeat-runs/{local.id}/finish", expect=409))["code"] == "ends_by_itself"


@pytest.mark.slow
async def test_a_review_that_an_external_agent_is_not_there_for_goes_up(acme, eve, later):
    ada = await acme.agent("Ada")
    issue = await acme.issue(to=ada, by=eve)
    run = await ada.next_run()
    await run.update(issue, status="in_review", comment="Have a look")
    await run.finish()
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("review", issue["id"])]

    # One that names it as the reviewer goes up once the reminder has had no effect.
    await acme.update(issue, assigneeAgentId=eve.id)
    assert await acme.inbox() == []
    for _ in range(2):
        await later(minutes=11)
    assert [item["kind"] for item in await acme.inbox()] == ["review"]
