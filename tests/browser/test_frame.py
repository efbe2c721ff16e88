"""What surrounds every page: signing in, the palette, switching companies, settings, themes and the connection."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot

pytestmark = pytest.mark.slow


async def open_menu(page):
    await page.get_by_role("button", name="More" if page.is_phone else "switch company").click()


async def test_a_link_signs_in_once_and_signing_out_ends_it(signed_out_page, acme, server, board):
    page = signed_out_page
    await page.goto("/ACM/tasks")
    await expect(page.get_by_text("headcount open")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "sign-in")

    link = await server.sign_in_link(board.token)
    await page.goto(link)
    await page.get_by_role("link", name="Settings").click()
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_role("heading", name="Sign in to Headcount")).to_be_visible()
    await page.goto(link)
    await expect(page.get_by_text("That link was already used")).to_be_visible()


async def test_settings_change_pause_and_archive_the_company(page, acme, board):
    await page.goto("/ACM/settings")
    await page.get_by_label("Name").fill("Acme Anvils")
    await page.get_by_label("Budget, in dollars").fill("120.5")
    await page.get_by_label("Most runs at once").fill("4")
    await page.get_by_label("Run allowance").fill("500")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text("Saved")).to_be_visible()
    company = await board.get(acme.path)
    assert (company["name"], company["budgetMonthlyCents"]) == ("Acme Anvils", 12050)
    assert (company["maxConcurrentRuns"], company["maxRunsWithoutProgress"], company["runAllowance"]) == (4, 6, 500)

    await page.get_by_role("button", name="Pause this company").click()
    await page.get_by_role("menuitem", name="Let running runs finish").click()
    await expect(page.get_by_text("This company is paused, so no runs start.")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "settings")
    await page.get_by_role("button", name="Archive").click()
    await page.get_by_role("button", name="Archive company").click()
    await page.get_by_role("button", name="Restore").click()
    await expect(page.get_by_role("button", name="Pause this company")).to_be_visible()
    assert (await board.get(acme.path))["status"] == "active"


@phone_is_slow
async def test_switching_company_shows_only_its_own_and_is_remembered(page, acme, rival):
    await acme.issue("Only at Acme", status="todo")
    await page.goto("/")
    await expect(page.get_by_text("Only at Acme")).to_be_visible()
    await open_menu(page)
    await check_accessibility(page)
    await screenshot(page, "menu")
    await page.get_by_role("menuitem", name="Rival").click()
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    await page.goto("/")
    await expect(page.get_by_role("heading", name="Rival")).to_be_visible()


async def test_the_palette_finds_a_task_and_sets_a_theme_that_lasts(page, acme):
    await acme.agent("Ada")
    await acme.issue("Polish the anvil")

    async def choose(text, option):
        if page.is_phone:
            await open_menu(page)
            await page.get_by_role("menuitem", name="Search").click()
        else:
            await page.keyboard.press("Control+k")
        await page.get_by_role("dialog").get_by_role("combobox").fill(text)
        await expect(page.get_by_role("option", name=option, selected=True)).to_be_visible()
        await check_accessibility(page)
        await screenshot(page, "palette")
        await page.keyboard.press("Enter")

    await page.goto("/")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    background = "getComputedStyle(document.body).backgroundColor"
    light = await page.evaluate(background)
    await choose("anvil", "ACM-1 Polish the anvil")
    await expect(page).to_have_url(re.compile("/ACM/tasks/ACM-1$"))
    await choose("dark", "Use the dark theme")
    await page.goto("/")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert await page.evaluate(background) != light
    await check_accessibility(page)


async def test_keys_go_to_pages_and_leave_typing_alone(desktop_page, acme):
    page = desktop_page
    await page.goto("/")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    for keys, heading in [("gc", "Costs"), ("gg", "Goals"), ("gs", "Settings")]:
        await page.keyboard.type(keys)
        await expect(page.get_by_role("heading", name=heading, level=1)).to_be_visible()
    await page.get_by_label("Description").press_sequentially("gi c")
    await expect(page.get_by_label("Description")).to_have_value(re.compile("gi c"))
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def test_a_lost_connection_is_shown_and_resumed_from_its_cursor(desktop_page, acme):
    page, sockets, online = desktop_page, [], True

    async def relay(socket):
        sockets.append(socket)
        if online:
            socket.connect_to_server()
        else:
            await socket.close()

    await page.route_web_socket(re.compile("/events/ws"), relay)
    await page.goto("/ACM/activity")
    await acme.goal("Before")
    await expect(page.get_by_text("Before")).to_be_visible()
    cursor = (await acme.activity())[-1]["seq"]

    online = False
    await sockets[0].close()
    await expect(page.get_by_text("Disconnected from the server")).to_be_visible()
    await screenshot(page, "disconnected")
    await acme.goal("Meanwhile")
    online = True

    await expect(page.get_by_text("Meanwhile")).to_have_count(1)
    await expect(page.get_by_text("Disconnected from the server")).to_have_count(0)
    assert int(sockets[-1].url.rpartition("after=")[2]) <= cursor


async def test_a_failed_load_says_why_and_can_be_retried_and_a_wrong_address_is_explained(desktop_page, acme):
    page = desktop_page
    page.allow_errors("status of 503")
    await page.route("**/goals?*", lambda route: route.fulfill(status=503, json={"error": "No database."}), times=1)
    await page.goto("/ACM/goals")
    await expect(page.get_by_role("alert")).to_contain_text("No database.")
    await page.get_by_role("button", name="Try again").click()
    await expect(page.get_by_text("There are no goals yet")).to_be_visible()

    for path in ("/NOPE", "/ACM/nope"):
        await page.goto(path)
        await expect(page.get_by_text("There is no such page")).to_be_visible()
