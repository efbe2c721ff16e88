import csv
from datetime import timedelta

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.clock import VirtualClock


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


async def spend_a_week(acme, clock):
    ada = await acme.agent("Ada")
    grace = await acme.agent("Grace", manager=ada)
    done = await acme.issue("Add GET /users", status="done", billingCode="007")
    used = {"provider": "anthropic", "model": "claude-sonnet-4-5", "inputTokens": 52_000, "outputTokens": 3100}
    for days, cents in enumerate((900, 400, 1200, 700, 300, 1000, 800), start=1):
        when = (clock() - timedelta(days=days, minutes=1)).isoformat()
        await acme.spend(cents, agent=ada, issueId=done["id"], occurredAt=when, **used)
    for cents in (20, 20, 20, 20, 20, 300):
        await acme.spend(cents, by=(run := await grace.start()), **used)
        await run.finish(1 if cents == 300 else 0)
    await acme.spend(None, agent=grace, model="local-llama", inputTokens=9000)
    await acme.spend(100, agent=grace, model="cut-off", costStatus="estimated", note="The stream broke.")
    await acme.budget("company", acme.id, 7000)


@pytest.fixture
def clock():
    """In the middle of a month, so that a week of history lies within it. The browser is set to the same time."""
    return VirtualClock()


@phone_is_slow
async def test_costs_are_forecast_explained_corrected_and_exported(page, acme, clock):
    await page.clock.set_system_time(clock())
    await spend_a_week(acme, clock)
    await page.goto("/ACM/costs?by=team")
    total = page.get_by_role("region", name="Total")
    await expect(total).to_contain_text("The budget runs out around")
    await expect(total).to_contain_text("$12.00 left of $70.00")
    await expect(row(page, "Ada")).to_contain_text("own $53.00")
    await expect(row(page, "Ada")).to_contain_text("$58.00")
    await expect(page.get_by_role("region", name="Outcomes")).to_contain_text("Per finished task$53.00")
    await check_accessibility(page)
    await screenshot(page, "costs-forecast")
    await page.get_by_role("button", name="Unusual runs").click()
    await expect(row(page, "Grace")).to_contain_text("the usual $0.20")
    await page.get_by_role("button", name="On failed runs").click()
    await expect(row(page, "Grace")).to_contain_text("failed15")
    await page.get_by_role("button", name="Failed runs", exact=True).click()
    await page.get_by_role("button", name="Model", exact=True).click()
    await expect(row(page, "local-llama")).to_contain_text("Unpriced")

    await page.get_by_role("button", name="Entries").click()
    await row(page, "The stream broke.").get_by_role("button", name="Correct").click()
    await page.get_by_label("Billed").fill("0.25")
    await page.get_by_label("Why").fill("From the invoice")
    await screenshot(page, "costs-correct")
    await page.get_by_role("button", name="Enter correction").click()
    await expect(row(page, "From the invoice")).to_contain_text("\N{MINUS SIGN}$0.75")
    await page.get_by_role("button", name="Add cost").click()
    for label, text in (("For what", "=Server"), ("Paid to", "Cloud"), ("Amount", "1.10")):
        await page.get_by_label(label).fill(text)
    await page.get_by_role("dialog").get_by_label("Agent").select_option(label="Ada")
    await screenshot(page, "costs-add")
    await page.get_by_role("dialog").get_by_role("button", name="Add cost").click()
    await expect(total).to_contain_text("$58.35")
    await row(page, "cut-off").last.scroll_into_view_if_needed()
    await screenshot(page, "costs-entries")

    await page.get_by_label("Which entries").select_option(label="Not for tokens")
    await expect(row(page, "cut-off")).to_have_count(0)
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Export CSV").click()
    (entry,) = csv.DictReader((await (await download.value).path()).read_text("utf-8-sig").splitlines())
    assert (entry["model"], entry["cost_usd"]) == ("'=Server", "1.100000")

    await page.get_by_label("Period").select_option(label="Other days")
    await page.get_by_label("Last day").fill("2031-03-07")
    await expect(total).to_contain_text("$8.00Billed")
