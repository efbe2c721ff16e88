"""Through the gateway, a budget cannot be overspent."""

import asyncio
import random
from dataclasses import replace

import httpx
import pytest

from headcount.base.home import Home
from headcount.engine.lease import LEASES_UNTIL_LOST, RENEWALS_PER_LEASE, Lease
from headcount.server.serve import running_server
from tests.support.api import Api
from tests.support.clock import RunningClock
from tests.support.company import Company
from tests.support.gateway import CHAT, MESSAGES, WIRES, as_entered, as_served, caller, ledger, model_account
from tests.support.instance import Instance
from tests.support.model_script import MODEL, Hold, Say, Tokens
from tests.support.waiting import until

DOLLAR = 1_000_000


def of_random_sizes():
    sizes = random.Random(7)
    return lambda _: Say("Done.", Tokens(sizes.randrange(200), 400, sizes.randrange(200), sizes.randrange(1, 2000)))


async def twenty_callers(company, account):
    config = {"modelAccountId": account["id"]}
    agents = [await company.agent(f"Agent {number}", adapterConfig=config) for number in range(20)]
    return await asyncio.gather(*(agent.start() for agent in agents))


async def call_until_refused(run, url=None):
    env = run.env | ({"ANTHROPIC_BASE_URL": f"{url}/gateway"} if url else {})
    while True:
        try:
            reply = await run.api.http.send(MESSAGES.build(run.api.http, env, limit=2000))
        # Under uvloop, a connection that is reset just as it opens makes anyio raise the second.
        except (httpx.TransportError, AttributeError):
            await asyncio.sleep(0.05)
        else:
            if reply.status_code not in (200, 503):
                return reply.status_code


async def in_flight(server):
    return await server.database.reader().value("SELECT count(*) FROM gateway_calls")


@pytest.mark.parametrize("servers", [1, 2])
@pytest.mark.slow
async def test_twenty_agents_share_a_dollar(servers, acme, model, account, server, settings, clock, tmp_path):
    await acme.budget("company", acme.id, 100)
    model.script = of_random_sizes()
    runs = await twenty_callers(acme, account)
    if servers == 1:
        endings = await asyncio.gather(*map(call_until_refused, runs))
    else:
        key = settings.home.master_key_file.read_text()
        async with running_server(replace(settings, home=Home(tmp_path / "second"), master_key=key), clock) as second:
            urls = [server.url, second.url] * 10
            endings = await asyncio.gather(*map(call_until_refused, runs, urls))

    assert endings == [402] * 20
    assert 0.9 * DOLLAR <= model.cost_micros <= DOLLAR
    assert as_entered(await ledger(acme)) == as_served(model)
    assert {(await run.ended())["status"] for run in runs} == {"cancelled"}
    (incident,) = (await acme.board.get(f"{acme.path}/budgets/overview"))["activeIncidents"]
    assert (incident["thresholdType"], await in_flight(server)) == ("hard", 0)


@pytest.mark.slow
async def test_after_a_kill_the_ledger_is_between_what_was_served_and_the_budget(model, tmp_path):
    sized, held = of_random_sizes(), [Hold(Say("Lost.", Tokens(output=1500))) for _ in range(3)]
    model.script = lambda request: held.pop() if len(model.calls) > 15 and held else sized(request)
    waiting = list(held)
    async with Instance(tmp_path).running() as instance:
        acme = await Company.create(instance.board, tmp_path, budgetMonthlyCents=100)
        runs = await twenty_callers(acme, await model_account(acme, model))
        calling = asyncio.gather(*map(call_until_refused, runs))
        await until(lambda: all(hold.reached.is_set() for hold in waiting))
        instance.server.process.kill()
        instance.server.process.wait()
        for hold in waiting:
            hold.release()
        await instance.start()

        assert await calling == [402] * 20
        entries = await ledger(acme)
        assert model.cost_micros < sum(entry["costMicros"] for entry in entries) <= DOLLAR
        notes = [entry["note"] for entry in entries if entry["costStatus"] == "estimated"]
        assert len(notes) >= 3
        assert all(note.startswith("The server stopped") for note in notes)


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
@pytest.mark.slow
async def test_the_output_limit_is_lowered_to_what_is_left_and_then_the_budget_stops(wire, acme, model):
    agent = await acme.agent(
        "Ada", adapterConfig={"modelAccountId": (await model_account(acme, model, wire.provider))["id"]}
    )
    await acme.budget("agent", agent.id, 4)
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    model.script = lambda _: Say("And so on.", Tokens(output=10**6))

    assert (await wire.call(run, limit=None if wire is not MESSAGES else 64_000)).status_code == 200
    assert 30_000 < model.cost_micros <= 40_000
    refusal = await wire.call(run)
    assert (refusal.status_code, refusal.headers["x-should-retry"]) == (402, "false")
    assert "left, and the next model call could take $0.0" in refusal.json()["error"]["message"]
    assert ((await run.ended())["status"], (await agent.record())["pauseReason"]) == ("cancelled", "budget")

    (item,) = await acme.inbox()
    await acme.resolve(item["incidentId"], "override_once", amount=500)
    resumed = await agent.next_run()
    assert ((await resumed.record())["attempt"], resumed.issue_id) == (1, issue["id"])
    assert (await wire.call(resumed)).status_code == 200
    assert model.requests[-1].output_limit == 1000


async def test_a_call_waits_for_those_in_flight_but_not_for_other_runs_holds(acme, model, account, run, server):
    await acme.budget("company", acme.id, 10)
    await (await acme.agent("Idler")).start()
    (policy,) = (await acme.board.get(f"{acme.path}/budgets/overview"))["policies"]
    assert policy["heldAmount"] == 10
    replies = [hold := Hold(), Say("Second.")]
    model.script = lambda _: replies.pop(0)

    first = asyncio.create_task(MESSAGES.call(run, limit=5000))
    await until(hold.reached.is_set)
    second = asyncio.create_task(MESSAGES.call(run, limit=5000))
    await acme.engine_has_looked()
    assert (len(model.requests), await in_flight(server)) == (1, 1)
    hold.release()

    assert [(await call).status_code for call in (first, second)] == [200, 200]
    assert [request.output_limit for request in model.requests] == [5000, 5000]


@pytest.mark.parametrize("setting_overrides", [{"gateway_wait_sec": 0}])
async def test_when_the_wait_is_over_it_takes_what_room_there_is_or_tries_in_a_later_run(acme, model, account, run):
    await acme.budget("company", acme.id, 12)
    bob = await acme.agent("Bob", adapterConfig={"modelAccountId": account["id"]})
    await acme.issue(to=bob)
    other, hold = await bob.next_run(), Hold()
    model.script = lambda _: hold
    calls = []
    for thinking in (None, {"type": "enabled", "budget_tokens": 4000}):
        calls.append(asyncio.create_task(MESSAGES.call(run, limit=5000, thinking=thinking)))
        await until(lambda: len(model.requests) == len(calls))
    lowered = model.requests[1]
    assert 1024 <= lowered.body["thinking"]["budget_tokens"] < lowered.output_limit < 3000

    calls.append(asyncio.create_task(MESSAGES.call(run)))
    refusal = await MESSAGES.call(other)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (402, "budget_reserved")
    hold.release()
    assert [(await call).status_code for call in calls] == [200, 200, 200]
    assert (await MESSAGES.call(await bob.next_run())).status_code == 200
    assert await acme.inbox() == []


async def test_an_unpriced_model_is_refused_under_a_money_cap_and_counted_under_a_token_cap(acme, model):
    run = await caller(acme, await model_account(acme, model, "openai"))
    await acme.budget("agent", run.agent_id, 3000, metric="tokens", windowKind="run")
    assert (await CHAT.call(run, model="our-own", limit=9000)).status_code == 200
    assert model.requests[0].output_limit < 2000
    assert [(each["costStatus"], each["listMicros"], each["biller"]) for each in await ledger(acme)] == [
        ("unpriced", None, "127.0.0.1")
    ]

    await acme.budget("company", acme.id, 100)
    refusal = await CHAT.call(run, model="our-own")
    assert (refusal.status_code, refusal.json()["error"]["code"], len(model.requests)) == (400, "unpriced", 1)

    await acme.board.post(f"{acme.path}/model-prices", model="our-own", inputMicros=DOLLAR, outputMicros=2 * DOLLAR)
    assert (await CHAT.call(run, model="our-own")).status_code == 200
    assert (await ledger(acme))[-1]["costMicros"] == 540
    assert (await CHAT.call(run, "x" * 1000, model="our-own")).status_code == 402


async def test_a_call_is_charged_to_the_budgets_that_it_was_reserved_under(acme, model, run):
    issue, hold = await acme.issue(status="todo"), Hold()
    await acme.budget("issue", issue["id"], 5)
    model.script = lambda _: hold
    call = asyncio.create_task(MESSAGES.call(run))
    await until(hold.reached.is_set)
    await run.check_out(issue)
    hold.release()
    await call
    (policy,) = (await acme.board.get(f"{acme.path}/budgets/overview"))["policies"]
    assert (policy["observedMicros"], (await ledger(acme))[0]["issueId"]) == (0, None)


async def test_a_stop_that_came_of_a_wrong_price_ends_with_that_price(acme, account):
    await acme.budget("company", acme.id, 1000)
    prices = f"{acme.path}/model-prices"
    typo = await acme.board.post(prices, model=MODEL, inputMicros=10**11, outputMicros=1)
    ada = await acme.agent("Ada", adapterConfig={"modelAccountId": account["id"]})
    issue = await acme.issue(to=ada)
    assert (await MESSAGES.call(await ada.next_run())).status_code == 402
    assert "has $10.00 left, and the next model call could take $1" in (await acme.held_for(issue, "budget"))["message"]

    await acme.board.delete(f"{prices}/{typo['id']}")
    assert ((await MESSAGES.call(await ada.next_run())).status_code, await acme.inbox()) == (200, [])


class TestAServerThatSeemsDead:
    @pytest.fixture
    def clock(self):
        return RunningClock()

    async def test_its_call_is_estimated_and_put_right_when_it_ends(self, acme, model, run, server, settings):
        model.script = lambda _: hold
        hold = Hold()
        call = asyncio.create_task(MESSAGES.call(run))
        await until(hold.reached.is_set)
        db = server.database.reader()
        await db.value("UPDATE gateway_calls SET host_id = gen_random_uuid()")
        lease = Lease(server.database, replace(settings, tick_seconds=2), settings.home.host_id())
        for _ in range(LEASES_UNTIL_LOST * RENEWALS_PER_LEASE + 1):
            await lease.make()
        assert [entry["costStatus"] for entry in await ledger(acme)] == ["estimated"]

        hold.release()
        await call
        entries = await ledger(acme)
        assert [entry["kind"] for entry in entries] == ["usage", "correction"]
        assert sum(entry["costMicros"] for entry in entries) == model.cost_micros


async def test_a_server_that_stops_lets_its_calls_end(model, settings, clock, tmp_path):
    model.script = lambda _: hold
    hold = Hold()
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        async with running_server(settings, clock) as server:
            http.base_url = server.url
            acme = await Company.create(Api(http, settings.home.owner_token()), tmp_path)
            run = await caller(acme, await model_account(acme, model))
            call = asyncio.create_task(MESSAGES.call(run))
            await until(hold.reached.is_set)
            ending = asyncio.create_task(run.ended())
            ending.add_done_callback(lambda _: hold.release())
        assert ((await call).status_code, (await ending)["status"]) == (200, "interrupted")
        async with running_server(settings, clock) as server:
            http.base_url = server.url
            assert as_entered(await ledger(acme)) == as_served(model)
