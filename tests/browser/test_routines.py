from contextlib import closing

import pytest
from playwright.async_api import expect

from headcount.client import verify
from tests.support.browser import check_accessibility, screenshot
from tests.support.receiver import Receiver

pytestmark = pytest.mark.slow


async def test_a_routine_is_scheduled_run_called_by_a_webhook_and_restored(page, acme):
    await acme.board.post(f"{(await acme.agent('Ada')).path}/pause")
    page.allow_errors("status of 422")
    dialog = page.get_by_role("dialog")
    await page.goto("/ACM/routines")
    await page.get_by_role("button", name="New routine").click()
    await dialog.get_by_label("Title").fill("Sweep the {{room}}")
    await dialog.get_by_label("Assignee", exact=True).select_option(label="Ada")
    await dialog.get_by_label("Cron expression").fill("0 0 30 2 *")
    await expect(dialog.get_by_role("status")).to_contain_text("never fire")
    await dialog.get_by_label("Cron expression").fill("30 6 * * 1")
    await dialog.get_by_label("Time zone").select_option("Europe/Paris")
    await expect(dialog.get_by_role("status")).to_contain_text("At 06:30 on Monday")
    await dialog.get_by_role("button", name="Create routine").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("a default for {{room}}")
    await check_accessibility(page)
    await screenshot(page, "routine-form")
    await dialog.get_by_label("Default").fill("hall")
    await dialog.get_by_role("button", name="Create routine").click()
    await expect(dialog).to_have_count(0)
    await expect(page.get_by_role("list", name="Next five times").get_by_text("06:30")).to_have_count(5)

    await page.get_by_role("button", name="Run now").click()
    await dialog.get_by_label("room").fill("forge")
    await dialog.get_by_role("button", name="Run", exact=True).click()
    firings = page.get_by_role("region", name="Firings")
    await expect(firings).to_contain_text("Sweep the forge")

    await page.get_by_role("button", name="Add trigger").click()
    await dialog.get_by_label("Kind").select_option("webhook")
    await dialog.get_by_role("button", name="Add trigger").click()
    await expect(dialog.locator("code")).to_have_count(2)
    url, secret = await dialog.locator("code").all_inner_texts()
    await dialog.get_by_role("button", name="Done").click()
    await acme.board.http.post(url, json={"room": "yard"}, headers={"Authorization": f"Bearer {secret}"})
    await expect(firings).to_contain_text("Sweep the yard")

    await page.get_by_text("Created", exact=True).click()
    await check_accessibility(page)
    await screenshot(page, "routine")
    await page.get_by_role("button", name="Restore revision 1").click()
    await expect(page.get_by_text("a default for {{room}}")).to_be_visible()
    await page.get_by_role("button", name="More actions").click()
    await page.get_by_role("menuitem", name="Pause").click()
    await page.goto("/ACM/routines")
    await expect(page.get_by_role("main").get_by_role("listitem")).to_contain_text("Paused")
    await screenshot(page, "routines")
    assert len(await acme.board.get(f"{acme.path}/routines")) == 1


async def test_a_channel_is_added_tested_and_retried(page, acme):
    with closing(Receiver().start()) as receiver:
        receiver.replies["hook"] = (500, "Not ready", {})
        dialog = page.get_by_role("dialog")
        await page.goto("/ACM/notifications")
        await page.get_by_role("button", name="New channel").click()
        await dialog.get_by_label("Send to").select_option("webhook")
        await dialog.get_by_label("Address").fill(f"{receiver.url}/hook")
        await dialog.get_by_label("Everything that comes").uncheck()
        await dialog.get_by_label("Proposed hire").check()
        await check_accessibility(page)
        await screenshot(page, "channel-form")
        await dialog.get_by_role("button", name="Add channel").click()
        secret = await dialog.locator("code").inner_text()
        await dialog.get_by_role("button", name="Done").click()
        await page.get_by_role("button", name="Test").click()
        history = page.get_by_role("list", name="History of Webhook")
        await expect(history).to_contain_text("It answered 500. Not ready")
        await check_accessibility(page)
        await screenshot(page, "channels")
        del receiver.replies["hook"]
        await page.get_by_role("button", name="Retry").click()
        await expect(history).to_contain_text("Delivered")
        assert verify(secret, receiver.requests[-1].headers, receiver.requests[-1].body)["type"] == "test"
    assert (await acme.board.get(f"{acme.path}/notification-channels"))[0]["needs"] == ["hire"]
