"""What a person finds after a night away, and the buttons that set work going again."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.mark.parametrize("setting_overrides", [{"continue_after_sec": 0}])
@phone_is_slow
async def test_loops_faults_and_limits_are_settled_from_home_and_on_the_task(page, acme, later):
    await acme.board.patch(acme.path, maxRunsWithoutProgress=2)
    mute = await acme.agent("Mute", script="true")
    broken = await acme.agent("Broken", adapterConfig={"command": "no-such-program"})
    limited = await acme.agent("Limited", script="echo 'Retry-After: 3600' >&2; exit 75")
    await acme.held_for(circling := await acme.issue("Tidy up", to=mute), "no_progress")
    await acme.held_for(await acme.issue("Grow", to=mute, runAllowance=1), "chain_spent")
    for title in ("Build", "Ship"):
        await acme.held_for(await acme.issue(title, to=broken), "agent_failing")
    await acme.held_for(await acme.issue("Research", to=limited), "rate_limit")

    await page.goto("/ACM")
    rows = region(page, "Needs you").get_by_role("listitem")
    await expect(rows.filter(has_text="Not set up")).to_contain_text("Holds upACM-3ACM-4")
    await expect(
        rows.filter(has_text="Broken could not run").get_by_role("link", name="Agent settings")
    ).to_be_visible()
    await expect(region(page, "Running now")).to_contain_text("Nothing is running")
    await expect(region(page, "Waiting to start")).to_contain_text("ResearchLimited · Retry of an earlier run")
    await expect(region(page, "On hold")).to_contain_text(re.compile(r"Limited has met its rate limit.*Resets: .*\d:"))
    await rows.filter(has_text="Tidy up").get_by_text("Latest runs").click()
    await expect(page.get_by_role("list", name="Latest runs")).to_contain_text("Mute on ACM-1 · Reminded to report")
    await check_accessibility(page)
    await screenshot(page, "home-unattended")

    await button(rows.filter(has_text="Allowance used"), "Stop").click()
    await button(page, "Stop the chain").click()
    await expect(rows.filter(has_text="Grow")).to_have_count(0)
    await button(page, "Lift the hold").click()
    await until(lambda: acme.activity(action="account.released"))

    await page.get_by_role("link", name="Tidy up").first.click()
    standing = region(page, "Standing")
    await expect(standing).to_contain_text("its runs are making no progress")
    await check_accessibility(page)
    await screenshot(page, "task-held")
    await button(standing, "Continue").click()
    await expect(region(page, "Timeline")).to_contain_text("The board let this task go on")
    await acme.held_for(circling, "no_progress")
    await later()
    await expect(region(page, "Timeline")).to_contain_text(re.compile("go on.*Headcount held this task"))
    await button(standing, "Stop").click()
    await expect(standing).to_contain_text("It is parked in the backlog")

    await page.goto(f"/ACM{broken.path}")
    await expect(region(page, "Held")).to_contain_text("cannot run as it is set up")
    await screenshot(page, "agent-held")
    await button(page, "Retry").click()
    await until(lambda: acme.activity(action="escalation.retried"))
    await page.goto("/ACM/activity")
    await expect(page.get_by_role("main")).to_contain_text("The board had Broken try again on ACM-3")
    await expect(page.get_by_role("main")).not_to_contain_text(re.compile("recorded “|undefined|null"))


async def test_a_grouped_item_names_the_task_that_it_cancels_and_unblocks_all_the_rest(desktop_page, acme):
    page, ada = desktop_page, await acme.agent("Ada")
    for _ in range(3):
        issue, run = await acme.issue(to=ada), await ada.next_run()
        await run.update(issue, status="blocked", unblockDescriptor={"owner": "board", "action": "I need the logo"})
        await run.finish()
    await page.goto("/ACM/inbox")

    await button(page, "Cancel ACM-1").click()
    await expect(button(page, "Cancel ACM-2")).to_be_visible()
    await screenshot(page, "inbox-grouped")
    await button(page, "Unblock all 2 tasks").click()
    await page.get_by_role("textbox").fill("In /brand")
    await button(page.get_by_role("dialog"), "Unblock all 2 tasks").click()

    assert [(await ada.next_run()).told["comments"][-1]["body"] for _ in range(2)] == ["In /brand"] * 2
    assert (await acme.read({"id": "ACM-1"}))["status"] == "cancelled"


async def test_a_role_is_assigned_and_a_project_and_the_instance_are_paused(desktop_page, acme):
    page, ada, project = desktop_page, await acme.agent("Ada", role="engineer"), await acme.project("Shop")
    await page.goto("/ACM/projects")
    await button(page, "Add a task to Shop").click()
    await page.get_by_label("Title").fill("Add tax")
    await button(page, "Assignee: Unassigned").click()
    await page.get_by_role("option", name="Any engineer").click()
    await page.get_by_label("Run allowance").fill("900")
    await screenshot(page, "new-task-role")
    await button(page, "Create task").click()
    await expect(button(page, "Run allowance: 900 runs")).to_be_visible()
    run = await ada.next_run()

    async def stop_now(place, name):
        await page.get_by_role("navigation").get_by_role("link", name=place).click()
        await button(page, f"Pause {name}").click()
        await page.get_by_role("menuitem", name="Stop running runs now").click()
        await expect(button(page, f"Resume {name}")).to_be_visible()
        await screenshot(page, f"paused-{place.lower()}")
        return (await run.ended())["errorCode"]

    assert await stop_now("Projects", project["name"]) == "project_paused"
    await page.goto("/ACM/tasks/ACM-1")
    await button(region(page, "Standing"), "Resume Shop").click()
    run = await ada.next_run()
    assert await stop_now("Settings", "all companies") == "instance_paused"
    await page.goto(f"/ACM/runs/{run.id}")
    await expect(page.get_by_text("goes on, in another run, when Headcount is resumed")).to_be_visible()
    await button(page.get_by_role("status"), "Resume all of Headcount").click()
    assert (await (await ada.next_run()).record())["free"]


async def test_a_timer_is_set_and_its_agent_says_why_ticks_are_skipped(open_page, acme):
    page, cheap = await open_page("phone"), {"cheap": {"adapterConfig": {"timeoutSec": 60}}}
    ada = await acme.agent("Ada", runtimeConfig={"modelProfiles": cheap})
    await page.goto(f"/ACM{ada.path}?view=settings")
    await expect(button(page, "Settings")).to_be_in_viewport(ratio=0.99)
    await page.get_by_label("Wakes on a timer").check()
    await page.get_by_label("Seconds between ticks").fill("600")
    await page.get_by_label("Context", exact=True).select_option("Thin")
    await page.get_by_label("Cheap model").fill("small")
    await page.get_by_label("Account", exact=True).fill("Team plan")
    await screenshot(page, "agent-timer-settings")
    await button(page, "Save").click()
    await expect(page.get_by_text("Settings saved")).to_be_visible()

    config = (await ada.record())["runtimeConfig"]
    assert (config["contextMode"], config["account"]) == ("thin", "Team plan")
    assert config["modelProfiles"]["cheap"] == {"enabled": True, "model": "small", "adapterConfig": {"timeoutSec": 60}}
    await button(page, "Overview").click()
    await expect(page.get_by_role("main")).to_contain_text(re.compile("Every 10 minutes.*Ada has nothing to do"))
    await screenshot(page, "agent-timer")
