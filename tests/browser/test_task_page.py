"""One task: its properties, relations, timeline and composer, and steering the agent that works on it."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot

pytestmark = pytest.mark.slow

# Just after a click on this button: what a second click would land on.
SEE_WHAT_IS_UNDER_THE_POINTER = """() => addEventListener("click", ({ x, y }) => {
    window.underPointer = document.elementFromPoint(x, y).tagName;
}, { once: true })"""


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_a_task_is_edited_in_place(page, acme):
    ada = await acme.agent("Ada")
    mission = await acme.goal("Sell anvils", level="company")
    goal = await acme.goal("Open a forge", parentId=mission["id"])
    issue = await acme.issue("Cast an anvil", parent=await acme.issue("Fill the shelves", goalId=goal["id"]))
    await acme.issue("Buy iron")
    await page.goto(f"/ACM/tasks/{issue['id']}")
    chain = page.get_by_role("navigation", name="Goal chain").get_by_role("link")
    await expect(chain).to_have_text(["Sell anvils", "Open a forge", "ACM-1 Fill the shelves"])

    await page.get_by_label("Title").fill("Cast two anvils")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("ACM-2 Cast two anvils")
    await button(page, "Add a description").click()
    await page.get_by_label("Description").fill("Both **heavy**")
    await button(page, "Save").click()
    await expect(page.locator("strong")).to_have_text("heavy")

    await button(page, "Add blocker").click()
    await page.get_by_role("option", name="Buy iron").click()
    await expect(region(page, "Blocked by")).to_contain_text("Buy iron")
    await button(page, "Add subtask").click()
    await page.get_by_role("dialog", name="New subtask").get_by_label("Title").fill("Make a mould")
    await button(page, "Create task").click()
    await expect(region(page, "Subtasks")).to_contain_text("Make a mould")
    await acme.spend(100, agent=ada, issueId=issue["id"])
    await acme.spend(25, agent=ada, issueId=(await acme.board.get("/issues/ACM-4"))["id"])
    await expect(region(page, "Cost")).to_contain_text(re.compile(r"This task\$1\.00.*With subtasks\$1\.25"))
    await check_accessibility(page)
    await button(page, "Stop waiting for ACM-3").click()
    await expect(region(page, "Blocked by")).to_be_hidden()

    await page.keyboard.press("a")
    await page.get_by_role("option", name="Ada").click()
    assert (await ada.next_run()).issue_id == issue["id"]
    await expect(region(page, "Timeline")).to_contain_text("moved this task to To do and assigned it to Ada")


@phone_is_slow
async def test_a_comment_completes_a_mention_and_its_draft_is_kept(page, acme):
    await acme.agent("Ada Lovelace")
    grace = await acme.agent("Grace Hopper")
    await acme.issue()
    await page.goto("/ACM/tasks/ACM-1")
    box = page.get_by_role("textbox", name="Comment")
    await box.fill("**Look** please, @hop")
    await expect(page.get_by_role("option")).to_have_text([re.compile("Grace Hopper")])
    await check_accessibility(page)
    await page.keyboard.press("Enter")

    await page.reload()
    await expect(box).to_have_value("**Look** please, @Grace Hopper ")
    await button(page, "Preview").click()
    await expect(region(page, "Preview").locator("strong")).to_have_text("Look")
    await button(page, "Comment").click()

    await expect(page.get_by_role("article")).to_contain_text("Look please, @Grace Hopper")
    await expect(box).to_have_value("")
    assert (await grace.next_run()).reason == "issue_comment_mentioned"


@phone_is_slow
async def test_a_running_agent_is_steered_taken_over_and_handed_back(page, acme, tmp_path):
    ada = await acme.agent("Ada", adapterConfig={"cwd": str(tmp_path)})
    await acme.issue(to=ada)
    first = await ada.next_run()
    await page.goto("/ACM/tasks/ACM-1")

    await page.get_by_role("textbox", name="Comment").fill("Use bronze instead")
    await button(page, "Send now").click()
    assert (await first.ended())["errorCode"] == "operator_interrupted"
    second = await ada.next_run()
    assert "Use bronze instead" in second.env["PAPERCLIP_WAKE_PAYLOAD_JSON"]

    await button(page, "Take over").click()
    await expect(region(page, "Taken over")).to_contain_text(str(tmp_path))
    assert (await second.ended())["status"] == "cancelled"
    await page.reload()
    await expect(region(page, "Taken over")).to_contain_text("Ada has no session on this task that a terminal")
    await check_accessibility(page)
    await screenshot(page, "taken-over")

    await button(page, "Hand back").click()
    await (await ada.next_run()).finish(3)
    await expect(region(page, "Failure")).to_contain_text("Ada's run failed")
    await expect(region(page, "Standing")).to_contain_text(re.compile("attempt 2 is coming.*Since .*, until "))
    await screenshot(page, "task-retry")
    await button(page, "Wake now").click()
    await expect(region(page, "Standing")).to_contain_text("Ada is running")


@phone_is_slow
async def test_work_is_sent_back_approved_and_reopened(page, acme):
    ada = await acme.agent("Ada")
    issue = await acme.issue(to=ada)

    async def submit():
        run = await ada.next_run()
        await run.update(issue, status="in_review")
        await run.finish()
        return run

    await submit()
    await page.goto("/ACM/tasks/ACM-1")
    await button(page, "Send back").click()
    await page.get_by_label("What must change?").fill("Make it heavier")
    await button(page.get_by_role("dialog"), "Send back").click()
    await expect(page.get_by_role("article")).to_contain_text("Make it heavier")
    assert "Make it heavier" in (await submit()).env["PAPERCLIP_WAKE_PAYLOAD_JSON"]

    await button(page, "Accept").evaluate(SEE_WHAT_IS_UNDER_THE_POINTER)
    await button(page, "Accept").click()
    assert await page.evaluate("window.underPointer") == "DIV"
    await expect(button(page, "Status: Done")).to_be_visible()
    await button(page, "Reopen").click()
    assert (await ada.next_run()).mode == "work"


async def test_a_long_timeline_shows_its_earlier_part_on_request(desktop_page, acme):
    page = desktop_page
    issue = await acme.issue()
    for number in range(60):
        await acme.comment(issue, f"Remark {number}")
    await page.goto("/ACM/tasks/ACM-1")
    await expect(page.get_by_role("article").last).to_contain_text("Remark 59")
    await expect(page.get_by_text("created this task")).to_be_hidden()

    await button(page, "Show earlier").click()
    await expect(page.get_by_role("article").locator("p")).to_have_text([f"Remark {n}" for n in range(60)])
    await expect(page.get_by_text("created this task")).to_be_visible()
    await expect(button(page, "Show earlier")).to_be_hidden()


async def test_hostile_markdown_stays_text_and_loads_nothing(desktop_page, acme):
    page, visits = desktop_page, []

    def on_visit(_, writer):
        visits.append(writer)
        writer.close()

    async with await asyncio.start_server(on_visit, "127.0.0.1", 0) as elsewhere:
        remote = f"http://127.0.0.1:{elsewhere.sockets[0].getsockname()[1]}"
        hostile = "\n\n".join(
            [
                "<script>window.ran = true</script>",
                f'<img src="{remote}/raw.png" onerror="window.ran = true"><iframe src="{remote}"></iframe>',
                "[Click me](javascript:window.ran=true)",
                f"![Tracker]({remote}/pixel.png)",
            ]
        )
        await acme.comment(await acme.issue("<b>Bold</b>", description=hostile), hostile)
        await page.goto("/ACM/tasks/ACM-1", wait_until="networkidle")

        await expect(page.get_by_role("link", name="Image: Tracker")).to_have_count(2)
        await expect(page.get_by_role("article")).to_contain_text("<script>window.ran = true</script>")
        await expect(page.locator("main").locator("script, img, iframe, b, [href^=javascript]")).to_have_count(0)
        await page.get_by_role("article").get_by_text("Click me").click()
        assert (await page.evaluate("window.ran"), visits) == (None, [])


async def test_a_task_that_is_missing_or_another_companys_is_not_found(desktop_page, acme, rival):
    desktop_page.allow_errors("status of 404")
    for reference in ("ACM-9", (await rival.issue())["identifier"]):
        await desktop_page.goto(f"/ACM/tasks/{reference}")
        await expect(desktop_page.get_by_text("Not found")).to_be_visible()
