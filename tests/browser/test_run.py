import json
import os
import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.claude import claude_command, claude_env
from tests.support.company import run_ended
from tests.support.model_script import MODEL, Hold, Say, bash, steps
from tests.support.model_server import ModelServer
from tests.support.waiting import until

pytestmark = pytest.mark.slow

ROWS_ON_SCREEN_AT_MOST = 200


async def show_details(page):
    if page.is_phone:
        await page.get_by_role("button", name="Details").click()
    return page.get_by_role("complementary", name="Details")


@pytest.fixture
def model():
    with ModelServer(lambda request: Say("Nothing to do.")) as server:
        yield server


@pytest.fixture
def start_claude(acme, model, tmp_path):
    async def start(*replies):
        model.script = steps(*replies)
        config = {"command": str(claude_command()), "model": MODEL, "env": claude_env(model, tmp_path)}
        ada = await acme.agent("Ada", adapterType="claude_local", adapterConfig=config)
        await acme.issue("Fix the failing checkout test", to=ada)
        return (await ada.runs())[0]["id"]

    return start


async def test_claude_codes_transcript_is_live(page, start_claude):
    ending = Hold(Say("## Fixed\n\nThe total was **rounded twice**.\n\n- Removed the second `round()`\n- Added a test"))
    run_id = await start_claude(
        bash("echo $((6 * 7)) passed", "I will run the tests first."), bash("cat missing.py"), ending
    )
    await page.goto(f"/ACM/runs/{run_id}")
    transcript = page.get_by_role("region", name="Transcript")
    await expect(transcript.get_by_role("button", name="cat missing.py")).to_contain_text("Failed")
    await expect(transcript).not_to_contain_text("42 passed")
    await transcript.get_by_role("button", name="echo").click()
    await expect(transcript).to_contain_text("42 passed")

    ending.release()
    await expect(transcript.locator("strong")).to_have_text("rounded twice")
    await expect(page.get_by_text("Succeeded")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "run")
    await page.get_by_role("button", name="Raw log").click()
    await expect(page.get_by_role("region", name="Log")).to_contain_text('"type":"result"')
    details = await show_details(page)
    await expect(details).to_contain_text(re.compile(r"ACM-1.*Assigned the task.*\$0.00\d\d.*Input300 tokens"))
    await screenshot(page, "run-details")


async def test_events_that_the_socket_missed_are_fetched(desktop_page, start_claude, board):
    page, sockets, dropped = desktop_page, [], []

    def lose_some_frames(socket):
        def forward(message):
            frame = json.loads(message)
            said = frame["payload"]["message"] if frame["type"] == "heartbeat.run.event" else ""
            if said == "Second." or "Last." in dropped or said == "Last.":
                dropped.append(said)
            else:
                socket.send(message)

        sockets.append(socket)
        socket.connect_to_server().on_message(forward)

    await page.route_web_socket(re.compile("/events/ws"), lose_some_frames)
    second, last = Hold(bash("true", "Second.")), Hold(Say("Last."))
    run_id = await start_claude(bash("true", "First."), second, last)
    await page.goto(f"/ACM/runs/{run_id}")
    messages = page.get_by_role("region", name="Transcript").locator(".prose")
    await expect(messages).to_have_text(["First."])
    second.release()
    await expect(messages).to_have_text(["First.", "Second."])

    last.release()
    await run_ended(board, run_id)
    await until(lambda: any(said.startswith("Run succeeded") for said in dropped), "the last event to be lost")
    dropped.clear()
    await sockets[0].close()
    await expect(messages).to_have_text(["First.", "Second.", "Last."])


async def test_output_is_followed_until_one_scrolls_up_and_the_run_can_be_cancelled(page, acme, tmp_path):
    os.mkfifo(pipe := tmp_path / "speech")
    with os.fdopen(os.open(pipe, os.O_RDWR), "wb", buffering=0) as speech:
        ada = await acme.agent("Ada", adapterConfig={"command": "/bin/cat", "args": [str(pipe)]})
        run = await ada.wake()
        await page.goto(f"/ACM/runs/{run['id']}")
        await expect(page.get_by_text("No output yet")).to_be_visible()
        log = page.get_by_role("region", name="Log")
        speech.write(b"".join(b"\x1b[32mstep %d\x1b[0m\n" % number for number in range(300)))
        await expect(log.get_by_text("step 299", exact=True)).to_be_in_viewport()
        await check_accessibility(page)

        await log.evaluate("log => log.scrollTo(0, 0)")
        await expect(log.get_by_text("step 0", exact=True)).to_be_in_viewport()
        height = await log.evaluate("log => log.scrollHeight")
        speech.write(b"the latest\n")
        await expect(log).not_to_have_js_property("scrollHeight", height)
        await expect(log.get_by_text("step 0", exact=True)).to_be_in_viewport()
        await page.get_by_role("button", name="Jump to the end").click()
        await expect(log.get_by_text("the latest")).to_be_in_viewport()

        await page.get_by_role("button", name="Cancel").click()
        await page.get_by_role("button", name="Cancel the run").click()
        await expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()


@phone_is_slow
async def test_a_failure_says_why_and_the_details_lead_to_its_cause(page, acme, board):
    grace = await acme.agent("Grace")
    cause = await grace.start()
    ada = await acme.agent("Ada", script="echo Connecting; echo 'No database' >&2; exit 3")
    await acme.issue("Migrate the orders table", to=ada, by=cause)
    await cause.finish()
    run = await run_ended(board, (await until(ada.runs))[0]["id"])
    await acme.spend(12, agent=ada, heartbeatRunId=run["id"], costStatus="simulated")
    await page.goto(f"/ACM/runs/{run['id']}")
    await expect(page.get_by_role("region", name="Failure")).to_contain_text("Exited with code 3: No database")
    await expect(page.get_by_role("region", name="Log")).to_contain_text("Connecting")
    await check_accessibility(page)
    await screenshot(page, "run-failed")
    details = await show_details(page)
    await expect(details).to_contain_text("$0.12 of this is simulated")
    await details.get_by_role("button", name="Show the chain of causes").click()
    await expect(details).to_contain_text("Started by the board")
    await screenshot(page, "run-causes")
    await details.get_by_role("list", name="Chain of causes").get_by_role("link", name="Grace").click()
    await expect(page).to_have_url(re.compile(cause.id))


async def test_a_log_of_50_mb_keeps_the_page_small(desktop_page, acme, board):
    page = desktop_page
    # Two million rows are taller than a browser lets an element be, and one line is a megabyte long.
    script = "echo the start; head -c 1000000 /dev/zero | tr '\\0' x; seq -f 'line %019.0f' 2000000; echo the end"
    run = await run_ended(board, (await (await acme.agent("Ada", script=script)).wake())["id"])
    await page.goto(f"/ACM/runs/{run['id']}")
    log = page.get_by_role("region", name="Log")
    await expect(log.get_by_text("the end")).to_be_in_viewport()

    for share, text in ((0, "the start"), (0.5, r"line 0+99\d{4}$"), (1, "the end")):
        await log.evaluate("(log, share) => log.scrollTo(0, log.scrollHeight * share)", share)
        await expect(log.get_by_text(re.compile(text)).first).to_be_attached()
        assert await log.locator("div").count() < ROWS_ON_SCREEN_AT_MOST
        assert await log.evaluate("log => log.scrollWidth <= log.clientWidth")
    await expect(log.get_by_text("the end")).to_be_in_viewport(ratio=1)
