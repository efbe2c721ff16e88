import asyncio
import json

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.secrets import store_secret
from tests.support.tools import KEY, asked_approval, call, shop_over_http

pytestmark = pytest.mark.slow


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_a_server_is_added_granted_and_its_gated_call_approved(page, acme, board):
    await store_secret(acme, "Shop key", KEY)
    ada, journal = await acme.agent("Ada"), acme.folder / "refunds"
    async with shop_over_http(journal) as url:
        await page.goto("/ACM/tools")
        await button(page, "New server").click()
        await page.get_by_label("Name", exact=True).fill("shop")
        await page.get_by_label("URL").fill(url)
        await button(page, "Create tool server").click()
        await expect(page.get_by_text("It answered HTTP 401")).to_be_visible(timeout=20_000)
        await button(page, "Edit").click()
        await button(page, "Add to headers").click()
        await page.get_by_label("Name 1").fill("Authorization")
        await page.get_by_label("Source 1").select_option(label="Shop key")
        await screenshot(page, "tool-server-edit")
        await button(page, "Save").click()
        await page.get_by_label("Access to refund").select_option(label="Needs approval")
        await page.get_by_label("Grants for").select_option(label="Ada")
        await expect(page.get_by_text("Every agent: Needs approval")).to_be_visible()
        await page.get_by_label("Access to the whole server").select_option(label="Allowed")
        await page.get_by_label("Grants for").select_option(label="Every agent")
        await expect(page.get_by_text("Ada: Allowed")).to_be_visible()

        await acme.issue("Refund A-17", to=ada)
        arguments = {"order": "A-17", "cents": 9007199254740993}
        waiting = asyncio.ensure_future(call(acme, await ada.next_run(), "shop__refund", **arguments))
        await expect(page.get_by_text("Awaiting approval")).to_be_visible()
        await screenshot(page, "tool-server")
        await check_accessibility(page)
        await page.goto(f"/ACM/approvals/{(await asked_approval(acme))['id']}")
        await expect(page.locator("pre")).to_contain_text("9007199254740993")
        assert json.loads(await page.locator("pre").inner_text()) == arguments
        await expect(button(page, "Request revision")).to_have_count(0)
        await screenshot(page, "tool-approval")
        await button(page, "Approve").click()
        assert (await waiting)["status"] == "succeeded"

    assert journal.read_text() == "A-17 9007199254740993\n"
    await page.goto(f"/ACM/agents/{ada.id}?view=tools")
    await expect(page.get_by_role("region", name="shop")).to_contain_text("refundNeeds approvalstockAllowed")
    await screenshot(page, "agent-tools")
    await page.goto("/ACM/tools")
    await expect(page.get_by_text("3 tools")).to_be_visible()
    await screenshot(page, "tools")
    await check_accessibility(page)
    await page.get_by_role("button", name="shop__refund").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Refunded 9007199254740993 cents")
    await screenshot(page, "tool-call")
    await page.goto("/ACM/activity")
    await expect(page.get_by_text("set the access of Ada to all of shop to allow")).to_be_visible()
