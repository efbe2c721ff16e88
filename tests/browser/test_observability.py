import pytest
from playwright.async_api import expect

from tests.support.browser import screenshot


@pytest.mark.slow
@pytest.mark.parametrize("setting_overrides", [{"metrics": True}])
@pytest.mark.parametrize("width", ["desktop", "phone"])
async def test_settings_show_the_owner_what_telemetry_is_on(acme, open_page, width):
    page = await open_page(width)
    await page.goto("/ACM/settings")
    await page.get_by_text("Served at /metrics").scroll_into_view_if_needed()
    await expect(page.get_by_text("Served at /metrics")).to_be_visible()
    await expect(page.get_by_text("Off. Start the server with --otel")).to_be_visible()
    await screenshot(page, "telemetry")
