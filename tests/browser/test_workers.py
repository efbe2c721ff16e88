import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, screenshot

pytestmark = pytest.mark.slow


async def test_a_worker_is_made_shown_with_its_load_and_revoked(page, acme, server):
    await page.goto("/ACM/settings")
    await page.get_by_role("button", name="New worker").click()
    dialog = page.get_by_role("dialog")
    await dialog.get_by_label("Name").fill("Attic")
    await dialog.get_by_label("Pool").fill("gpu")
    await dialog.get_by_role("button", name="Make token").click()
    await expect(dialog).to_contain_text("headcount worker --pool gpu --url")
    await dialog.get_by_role("button", name="Done").click()
    workers = page.get_by_role("list", name="Workers")
    await expect(workers).to_contain_text("Pool gpu · Never connected")

    db = server.database.reader()
    await db.value("UPDATE workers SET heard_at = $1, max_runs = 4, machine = 'attic.local'", db.now)
    await page.reload()
    await expect(workers).to_contain_text("Online · attic.local0 of 4 running")
    await check_accessibility(page)
    await screenshot(page, "workers")

    await page.get_by_role("button", name="Revoke Attic").click()
    await dialog.get_by_role("button", name="Revoke the worker").click()
    await expect(workers).to_contain_text("Revoked")
