import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.waiting import until

pytestmark = pytest.mark.slow

CARD_WIDTH = 232
READABLE_ZOOM = 0.8


def card(page, name):
    return page.get_by_role("listitem").filter(has=page.get_by_role("link", name=name, exact=True))


async def zoom(page, name):
    return (await card(page, name).bounding_box())["width"] / CARD_WIDTH


async def test_the_chart_is_live_and_hires(page, acme, board):
    ada = await acme.agent("Ada", role="ceo", budgetMonthlyCents=5000)
    grace = await acme.agent("Grace", role="cto", manager=ada, budgetMonthlyCents=2000)
    mary = await acme.agent("Mary", role="cmo", manager=ada)
    linus = await acme.agent("Linus", role="engineer", manager=grace, budgetMonthlyCents=1000)
    await acme.agent("Margaret Hamilton-Smith", role="qa", manager=grace)
    await board.post(f"{mary.path}/pause")
    await page.goto("/ACM/org")
    await expect(card(page, "Linus")).to_contain_text("Idle")

    await acme.issue("Write the checkout endpoint", to=linus)
    await acme.spend(850, by=await linus.next_run())
    await expect(card(page, "Linus")).to_contain_text(re.compile(r"Running.*ACM-1Write the.*\$8.50 of \$10.00"))
    await check_accessibility(page)
    await screenshot(page, "org")
    await page.get_by_role("button", name="Grace's team").click()
    await expect(card(page, "Linus")).to_have_count(0)
    await expect(card(page, "Grace")).to_contain_text("1 running")

    await page.get_by_role("button", name="Hire").click()
    await page.get_by_label("Name", exact=True).fill("Ken")
    await page.get_by_label("Reports to").select_option(label="Grace")
    await page.get_by_label("Monthly budget").fill("12.5")
    await screenshot(page, "hire")
    await page.get_by_role("radio", name="Command").check()
    await page.get_by_role("textbox", name="Command").fill("/bin/echo")
    await page.get_by_role("button", name="Add to arguments").click()
    await page.keyboard.type("two words")
    await page.get_by_role("button", name="Test runtime").click()
    await expect(page.get_by_role("status", name="Runtime test")).to_contain_text("Found /bin/echo")
    await check_accessibility(page)
    await page.get_by_role("dialog").get_by_role("button", name="Hire").click()
    await expect(page.get_by_role("heading", name="Ken")).to_be_visible()
    ken = await board.get(f"/agents/{page.url.rsplit('/')[-1]}")
    assert (ken["reportsTo"], ken["budgetMonthlyCents"]) == (grace.id, 1250)
    assert ken["adapterConfig"] == {"command": "/bin/echo", "args": ["two words"]}


@phone_is_slow
async def test_170_agents_under_one_manager_stay_readable(page, acme):
    boss = await acme.agent("Boss", role="ceo")
    for number in range(1, 170):
        await acme.agent(f"Agent {number}", manager=boss, role="engineer", budgetMonthlyCents=1000)
    await page.goto("/ACM/org")
    await expect(card(page, "Boss")).to_be_in_viewport(ratio=1)
    await expect(card(page, "Agent 1")).to_be_in_viewport(ratio=1)
    await expect(card(page, "Agent 169")).not_to_be_in_viewport()
    assert await zoom(page, "Boss") > READABLE_ZOOM
    await screenshot(page, "org-170")

    await page.get_by_role("button", name="Fit to screen").click()
    assert await zoom(page, "Boss") < READABLE_ZOOM
    await page.get_by_role("button", name="Find an agent").click()
    await page.get_by_role("combobox").fill("agent 169")
    await page.keyboard.press("Enter")
    await expect(card(page, "Agent 169")).to_be_in_viewport(ratio=1)
    assert await zoom(page, "Agent 169") > READABLE_ZOOM
    await page.get_by_role("link", name="Agent 169").click()
    await expect(page.get_by_role("heading", name="Agent 169")).to_be_visible()


async def test_finding_an_agent_unfolds_its_team(desktop_page, acme):
    page = desktop_page
    for team in "ABC":
        lead = await acme.agent(f"Lead {team}")
        for number in range(11):
            await acme.agent(f"{team}{number}", manager=lead)
    await page.goto("/ACM/org")
    await expect(page.get_by_role("button", name="Lead C's team of 11")).to_have_attribute("aria-expanded", "false")
    await page.keyboard.press("f")
    await page.get_by_role("combobox").fill("C7")
    await page.keyboard.press("Enter")
    await expect(card(page, "C7")).to_be_in_viewport(ratio=1)
    await screenshot(page, "org-teams")


async def test_dragging_the_wheel_and_keys_move_the_chart(desktop_page, acme):
    page = desktop_page
    await acme.agent("Ada")
    await page.goto("/ACM/org")
    start = await card(page, "Ada").bounding_box()
    await page.mouse.move(start["x"] + 50, start["y"] + 20)
    await page.mouse.down()
    await page.mouse.move(start["x"] + 150, start["y"] + 120, steps=4)
    await page.mouse.up()
    await page.keyboard.press("ArrowRight")
    moved = await card(page, "Ada").bounding_box()
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == (100 - 80, 100)
    assert page.url.endswith("/org"), "a drag that starts on a card is not a click"

    await page.keyboard.press("+")
    assert await zoom(page, "Ada") == 1.25
    await page.keyboard.down("Control")
    await page.mouse.wheel(0, 100)
    await expect(page.locator("[style*='scale(0.9']")).to_be_attached()


async def test_a_pinch_zooms(open_page, acme):
    await acme.agent("Ada")
    page = await open_page("phone")
    await page.goto("/ACM/org")
    assert await zoom(page, "Ada") == 1
    device = await page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 40), ("touchMove", 50), ("touchMove", 60)):
        fingers = [{"x": 195 - reach, "y": 300}, {"x": 195 + reach, "y": 300}]
        await device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    await expect(page.locator("[style*='scale(1.5)']")).to_be_attached()


async def test_a_flick_carries_on_after_the_finger_lifts(open_page, acme):
    await acme.agent("Ada")
    page = await open_page("phone")
    await page.goto("/ACM/org")
    start = await card(page, "Ada").bounding_box()
    device = await page.context.new_cdp_session(page)
    for tick, (kind, y) in enumerate((("touchStart", 300), ("touchMove", 340), ("touchEnd", None))):
        fingers = [{"x": 195, "y": y}] if y else []
        touch = {"type": kind, "touchPoints": fingers, "timestamp": 2e9 + tick / 100}
        await device.send("Input.dispatchTouchEvent", touch)

    async def well_past_the_finger():
        return (await card(page, "Ada").bounding_box())["y"] > start["y"] + 100

    await until(well_past_the_finger, "the chart to glide")
