from tests.support.company import run_ended
from tests.support.plugins import install, write_plugin

FOLLOWER = """
@plugin.on_event
def follow(host, event):
    tell(event.run_id)
"""


async def test_a_plugin_that_was_stopped_for_five_runs_gets_all_five_in_order(acme, rival, board):
    ada, stranger = await acme.agent("Ada", script="true"), await rival.agent("Stranger", script="true")

    async def finish_a_run(agent):
        return (await run_ended(board, (await agent.wake())["id"]))["id"]

    await finish_a_run(ada)
    plugin = await install(acme, FOLLOWER, 'events = ["heartbeat.succeeded"]', capabilities=["events"])
    first = await finish_a_run(ada)
    assert await plugin.told(1) == [first]
    await plugin.when(eventsWaiting=0)

    await plugin.do("stop")
    five = [await finish_a_run(ada) for _ in range(5)]
    await finish_a_run(stranger)
    await plugin.when(status="stopped", eventsWaiting=5)
    assert await plugin.told(1) == [first]
    await plugin.do("start")

    await plugin.when(status="running", eventsWaiting=0)
    assert await plugin.told(6) == [first, *five]


PICKY = """
from datetime import timedelta

@plugin.on_event
def follow(host, event):
    title = event.details["title"]
    if title == "Poison":
        raise ValueError("cannot stomach it")
    if title == "Crash" and not host.get_state("crashed", bool):
        host.set_state("crashed", True)
        os._exit(3)
    if title == "Wait" and not host.get_state("waited", bool):
        host.set_state("waited", True)
        raise RetryLater(timedelta(minutes=10), "Not yet.")
    tell(title)

@plugin.job
def tick(host):
    tell("tick")
"""
PICKY_MANIFEST = 'events = ["issue.created"]\njobs.tick.cron = "0 * * * *"'


async def install_picky(acme):
    return await install(acme, PICKY, PICKY_MANIFEST, capabilities=["events", "jobs", "state"])


async def test_an_event_that_always_fails_holds_back_the_rest_and_warns_until_it_is_skipped(acme, board, server):
    plugin = await install_picky(acme)
    await acme.issue("Poison")
    await acme.issue("Fine")
    for failures in (1, 2):
        await plugin.when(eventFailures=failures)
        plugin.pass_time(server, seconds=2 ** (failures - 1))
    stuck = await plugin.when(eventFailures=3, status="failing", eventsWaiting=2)
    assert stuck["eventError"] == "ValueError: cannot stomach it"
    health = await board.get("/health")
    assert (health["status"], plugin.id in health["warnings"][0]) == ("degraded", True)
    await plugin.do("jobs/tick/run")
    assert await plugin.told(1) == ["tick"]

    await plugin.do("skip-event", seq=stuck["nextEvent"]["seq"])
    await plugin.do("skip-event", seq=stuck["nextEvent"]["seq"], expect=409)

    assert await plugin.told(2) == ["tick", "Fine"]
    assert (await board.get("/health"))["status"] == "ok"


async def test_an_event_comes_again_after_a_crash_or_a_wait_and_keeps_its_place(acme, server):
    plugin = await install_picky(acme)
    for title in ("Crash", "Wait", "Last"):
        await acme.issue(title)
    await plugin.when(status="restarting", error="It exited with code 3.", eventsWaiting=3)
    plugin.pass_time(server, seconds=2)
    await plugin.when(lambda record: record["eventRetryAt"], eventsWaiting=2, eventFailures=0)
    plugin.pass_time(server, seconds=601)
    assert await plugin.told(3) == ["Crash", "Wait", "Last"]
    await plugin.when(failures=0, error=None)


async def test_a_job_fires_on_its_schedule_and_once_for_all_that_a_pause_made_it_miss(acme, board, server):
    plugin = await install_picky(acme)
    assert (await plugin.when(status="running"))["jobs"][0]["nextRunAt"] == "2031-03-14T10:00:00.000Z"
    plugin.pass_time(server, hours=1)
    assert await plugin.told(1) == ["tick"]

    await board.patch(acme.path, status="paused")
    await plugin.when(status="paused", runningSince=None)
    plugin.pass_time(server, hours=5)
    await board.patch(acme.path, status="active")
    await acme.issue("After")

    assert await plugin.told(3) == ["tick", "tick", "After"]
    assert (await plugin.record())["jobs"][0]["nextRunAt"] == "2031-03-14T16:00:00.000Z"
    await plugin.do("jobs/tock/run", expect=404)


async def test_an_upgrade_that_follows_more_events_gets_none_from_before_it(acme, board):
    code = "@plugin.on_event\ndef follow(host, event):\n    tell(event.details['title'])"
    plugin = await install(acme, code, 'events = ["goal.created"]', capabilities=["events"])
    await acme.issue("Before")
    await plugin.do(
        "upgrade", source=str(write_plugin(acme.folder, code, 'events = ["issue.created"]', capabilities=["events"]))
    )
    await acme.issue("After")
    assert await plugin.told(1) == ["After"]


async def test_an_event_that_kills_the_process_delays_no_restart_and_a_skip_clears_the_failures(acme, server):
    code = "@plugin.on_event\ndef follow(host, event):\n    os._exit(3)"
    plugin = await install(acme, code, 'events = ["issue.created"]', capabilities=["events"])
    await acme.issue("Poison")
    for failures in (1, 2):
        await plugin.when(eventFailures=failures)
        plugin.pass_time(server, seconds=2)
    record = await plugin.when(eventFailures=3, status="failing")
    assert [line for line in await plugin.log() if "started again" in line][-1].endswith("in 1 s.")

    await plugin.do("skip-event", seq=record["nextEvent"]["seq"])
    await plugin.when(status="running", failures=0)
