import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.plugins import write_plugin
from tests.support.secrets import store_secret

MANIFEST = """
description = "Greets each new task."
events = ["issue.created"]
jobs.tidy.cron = "0 3 1 1 *"
settings.greeting = {label = "Greeting", description = "What it says.", default = "Hello"}
settings.token = {type = "secret", required = true}
settings.helper = {type = "agent"}
settings.loud = {type = "boolean", default = false}
"""
CODE = """
@plugin.on_event
def greet(host, event):
    raise ValueError("<b>" + host.settings["greeting"] + "</b>")
@plugin.job
def tidy(host):
    print("Tidied")
"""


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


async def look_at(page, name):
    await check_accessibility(page)
    await screenshot(page, name)


@pytest.mark.slow
async def test_a_plugin_is_granted_set_up_watched_and_removed(page, acme, tmp_path):
    await store_secret(acme, "Greeter token", "made-up-value")
    source = write_plugin(tmp_path, CODE, MANIFEST, name="greeter", capabilities=["events", "jobs"])
    dialog, main = page.get_by_role("dialog"), page.get_by_role("main")
    await page.goto("/ACM/plugins")
    await button(page, "Install a plugin").click()
    await dialog.get_by_label("Source").fill(str(source))
    await button(dialog, "See what it asks for").click()
    await dialog.get_by_label("Follow the company's activity log").check()
    await dialog.get_by_label("Run on a schedule").check()
    await look_at(page, "plugin-grant")
    await button(dialog, "Install").click()

    await expect(main.get_by_text("Needs settings")).to_be_visible()
    await main.get_by_label("Greeting").fill("Howdy")
    await main.get_by_label("Token").select_option(label="Greeter token")
    await button(main, "Save settings").click()
    await expect(main.get_by_text("Running", exact=True)).to_be_visible()
    await acme.issue()
    await expect(page.get_by_role("log")).to_contain_text("ValueError: <b>Howdy</b>")
    await expect(button(main, "Skip this event")).to_be_visible()
    await look_at(page, "plugin")
    await button(main, "Skip this event").click()
    await button(dialog, "Skip").click()
    await expect(main.get_by_text("Up to date")).to_be_visible()

    await button(main, "Stop").click()
    await expect(main.get_by_text("Stopped", exact=True)).to_be_visible()
    await button(main, "More actions").click()
    await page.get_by_role("menuitem", name="Remove").click()
    # The page may hear of the removal before it has left.
    page.allow_errors("status of 404")
    await button(dialog, "Remove").click()
    await expect(main.get_by_text("There are no plugins yet")).to_be_visible()
    await page.goto("/ACM/activity")
    await expect(main.get_by_text("The plugin greeter is running")).to_be_visible()
