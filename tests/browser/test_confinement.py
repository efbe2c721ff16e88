from playwright.async_api import expect


async def test_settings_say_what_it_means_that_runs_are_not_confined(acme, open_page):
    page = await open_page("phone")
    await page.goto("/ACM/settings")
    await expect(page.get_by_text("Runs are not confined")).to_be_visible()
    await expect(page.get_by_text("The server was started with --confine off. Start it without")).to_be_visible()
