import tarfile

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.people import invite_in_browser

pytestmark = pytest.mark.slow


async def test_backups_are_made_downloaded_deleted_and_retained(page, acme, board):
    await page.goto("/ACM/settings")
    await expect(page.get_by_role("region", name="Master key")).to_contain_text("master.key")
    await page.get_by_role("button", name="Back up now").click()
    backups = page.get_by_role("list", name="Backups")
    async with page.expect_download() as started:
        await backups.get_by_role("link", name="Download").click()
    with tarfile.open(await (await started.value).path()) as archive:
        assert "manifest.json" in archive.getnames()

    await page.get_by_role("button", name="Change retention").click()
    await page.get_by_label("Daily backups to keep").fill("3")
    await page.get_by_label("Days to keep run logs").fill("")
    await page.get_by_role("dialog").get_by_role("button", name="Save").click()
    await expect(page.get_by_text("Keeps 3 daily backups. Run logs are kept for good.")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "backups")

    await backups.get_by_role("button", name="Delete").click()
    await page.get_by_role("button", name="Delete backup").click()
    await expect(backups).to_have_text("There is no backup yet.")
    assert await board.get("/instance/backups") == []


async def test_a_company_is_deleted_once_its_name_is_typed(page, acme, rival, board):
    await page.goto("/ACM/settings")
    await page.get_by_role("button", name="Delete…").click()
    await page.get_by_label("Type its name").fill("Acm")
    await expect(page.get_by_role("button", name="Delete company")).to_be_disabled()
    await check_accessibility(page)
    await screenshot(page, "delete-company")
    # The page follows the company to its end, and may ask about it once more.
    page.allow_errors(f"status of 404.*{acme.id}|WebSocket.*{acme.id}")
    await page.get_by_label("Type its name").fill("Acme")
    await page.keyboard.press("Enter")
    await page.wait_for_url("**/RIV")
    assert [each["name"] for each in await board.get("/companies")] == ["Rival"]


async def test_an_admin_can_export_and_no_more(open_page, acme):
    page = await open_page(signed_in=False)
    await invite_in_browser(await open_page(), page, "Admin")
    await page.goto("/ACM/settings")
    await expect(page.get_by_role("region", name="Data").locator("a, button")).to_have_text(["Export…"])
    await expect(page.get_by_role("region", name="Backups")).to_have_count(0)
    await page.goto("/ACM/set-up")
    await expect(page.get_by_text("An owner of the server does this")).to_be_visible()
