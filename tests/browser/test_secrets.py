import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.secrets import bound_to, store_secret


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@phone_is_slow
@pytest.mark.slow
async def test_a_secret_is_stored_bound_rotated_and_deleted(page, acme, board):
    agent = await acme.agent("Ada", adapterConfig={"env": {"REGION": "eu"}})
    await page.goto("/ACM/secrets")
    await expect(page.get_by_text("There are no secrets yet")).to_be_visible()
    await button(page, "New secret").click()
    await page.get_by_label("Name").fill("GitHub token")
    await page.get_by_label("Value").fill(" made-up-first-value\n")
    await screenshot(page, "secret-new")
    await button(page, "Store secret").click()
    await button(page, "Rotate GitHub token").click()
    await page.get_by_label("New value").fill("made-up-second-value")
    await button(page, "Rotate").click()
    await expect(page.get_by_text("Version 2 · Not bound")).to_be_visible()
    await screenshot(page, "secrets")

    await page.goto(f"/ACM/agents/{agent.id}?view=settings")
    await button(page, "Add to environment variables").click()
    await page.get_by_label("Name 2").fill("GITHUB_TOKEN")
    await page.get_by_label("Source 2").select_option(label="GitHub token")
    await page.get_by_label("Version 2").select_option(label="Version 1")
    await screenshot(page, "secret-binding")
    await button(page, "Save").click()
    await expect(page.get_by_text("Settings saved")).to_be_visible()
    env = (await agent.start()).env
    assert (env["GITHUB_TOKEN"], env["REGION"]) == ("made-up-first-value", "eu")

    await page.goto("/ACM/secrets")
    await page.get_by_text("Version 2 · 1 variable").click()
    await expect(page.get_by_label("Bindings")).to_contain_text("GITHUB_TOKENof the agent AdaVersion 1")
    await check_accessibility(page)
    await screenshot(page, "secret-edit")
    await button(page, "Delete").click()
    await button(page, "Delete it anyway").click()
    await expect(page.get_by_text("There are no secrets yet")).to_be_visible()


@pytest.mark.slow
async def test_a_project_binds_a_secret_of_the_instance_whose_master_key_is_replaced(desktop_page, acme, board):
    page, own = desktop_page, await store_secret(acme, "Own", "made-up-own-value")
    shared = await board.post("/instance/secrets", name="Shared", value="made-up-shared-value")
    project = await acme.project("Site", env={"KEY": bound_to(own)})
    await board.patch(f"/secrets/{own['id']}", status="disabled")
    await acme.issue(to=await acme.agent("Ada"), projectId=project["id"])
    await page.goto("/ACM/tasks/ACM-1")
    await expect(link := page.get_by_role("link", name="Project settings")).to_have_attribute(
        "href", f"/ACM/projects?edit={project['id']}"
    )
    await link.click()
    await page.get_by_label("Source 1").select_option(label="Shared")
    await check_accessibility(page)
    await screenshot(page, "secret-project")
    await button(page, "Save").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert (await board.get(f"/projects/{project['id']}"))["env"] == {"KEY": bound_to(shared)}

    await page.goto("/ACM/secrets?view=instance")
    await button(page, "Replace key").click()
    await button(page, "Replace the key").click()
    await expect(page.get_by_text("The board replaced the master key")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "secrets-instance")
