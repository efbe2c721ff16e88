import pytest
from playwright.async_api import expect

from headcount.runtimes.registry import ADAPTERS
from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.company import run_ended
from tests.support.parrot import parrot_adapter, parrot_config


@phone_is_slow
@pytest.mark.slow
async def test_an_added_adapter_has_a_form_and_its_session_is_reset(page, acme, board, tmp_path, monkeypatch):
    monkeypatch.setitem(ADAPTERS, "parrot", parrot_adapter())
    ada = await acme.agent("Ada", adapterType="parrot", adapterConfig=parrot_config(tmp_path))
    issue = await acme.issue("Temper the anvil")
    await run_ended(board, (await ada.wake(issue))["id"])

    await page.goto(f"/ACM{ada.path}?view=settings")
    await expect(page.get_by_role("radio", name="Parrot")).to_be_checked()
    await page.get_by_label("Loud").check()
    await page.get_by_label("Runs in a session").fill("5")
    await screenshot(page, "agent-runtimes")
    await page.get_by_role("button", name="Save", exact=True).click()
    await expect(page.get_by_text("Settings saved")).to_be_visible()
    saved = await ada.record()
    assert saved["adapterConfig"]["loud"] is True
    assert saved["runtimeConfig"]["heartbeat"]["sessionCompaction"]["maxSessionRuns"] == 5

    await page.goto(f"/ACM{ada.path}?view=sessions")
    await expect(page.get_by_role("main").get_by_role("listitem")).to_contain_text("1 run · 1,000 tokens")
    await check_accessibility(page)
    await screenshot(page, "agent-sessions")
    await page.get_by_role("button", name="Reset", exact=True).click()
    await page.get_by_role("button", name="Start afresh").click()
    await expect(page.get_by_text("No sessions")).to_be_visible()

    await page.goto(f"/ACM/runs/{(await ada.wake(issue))['id']}")
    await expect(page.get_by_role("list", name="Warnings")).to_contain_text("because the last one was reset")
