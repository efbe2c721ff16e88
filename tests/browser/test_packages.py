import re
import shutil
import zipfile

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.repositories import commit, new_repository, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("programs")]

SETTINGS = """
agents:
  smith:
    paused: true
    adapter: {type: process, config: {command: /bin/echo, args: ["<b>hot</b>", "a\\u202eb"]}}
    inputs:
      env:
        FORGE_TOKEN: {kind: secret, requirement: required, description: Lights the forge}
        COAL_KEY: {kind: secret, requirement: required}
        REGION: {kind: plain, requirement: required}
projects:
  shop: {workspaces: {main: {setupCommand: make anvils}}}
tasks:
  sweep:
    status: backlog
    comments:
      - {body: Under the bench too, authorType: user, authorName: Grace, createdAt: "2020-03-04T05:06:07Z"}
"""
STUB = """---
name: tempering
description: How to temper
metadata:
  sources: [{kind: url, url: "https://example.invalid/tempering", usage: referenced}]
---
See the source.
"""
FORGE = {
    "COMPANY.md": "---\nname: Forge\n---\n",
    "agents/smith/AGENTS.md": "---\nname: Smith\n---\nMake anvils.\n",
    "projects/shop/PROJECT.md": "---\nname: Shop\n---\n",
    "tasks/sweep/TASK.md": "---\nname: Sweep\n---\n",
    "skills/tempering/SKILL.md": STUB,
    ".headcount.yaml": SETTINGS,
}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


async def look(page, name):
    await check_accessibility(page)
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    await screenshot(page, name)


async def finish(page):
    await button(page, "Set up and start").click()
    await expect(page.get_by_text("The company is set up")).to_be_visible()


async def test_a_starter_goes_straight_to_its_set_up(page, board):
    await page.goto("/")
    starters = region(page, "Or begin with a whole team").get_by_role("button")
    await expect(starters).to_have_count(3)
    await look(page, "starters")
    await starters.filter(has_text=re.compile("^Software", re.IGNORECASE)).click()
    await expect(page.get_by_role("radio", name="Claude Code Not found on this machine")).to_be_checked()
    await expect(region(page, "Each agent")).to_contain_text("$110.00 a month in all")
    await look(page, "set-up")
    await page.get_by_label("Monthly budget").fill("7")
    await expect(region(page, "Each agent")).to_contain_text("$21.00 a month in all")
    await page.get_by_label("without a workspace").check()
    await finish(page)

    [company] = await board.get("/companies")
    agents = await board.get(f"/companies/{company['id']}/agents")
    assert [(each["adapterType"], each["budgetMonthlyCents"]) for each in agents] == [("claude_local", 700)] * 3
    await board.post(f"/companies/{company['id']}/archive")


async def test_a_folder_is_previewed_imported_once_and_set_up(page, acme, board, tmp_path):
    write(tmp_path / "forge", FORGE | {".env": "PRIVATE=1"})
    code = new_repository(tmp_path / "code")
    coal = await board.post(f"{acme.path}/secrets", name="Coal", value="anthracite-only")
    await page.goto("/ACM/settings")
    await page.get_by_role("link", name="Import…").click()
    await page.get_by_label("Folder").set_input_files(tmp_path / "forge")
    await expect(page.get_by_text("headcount migrate")).to_be_visible()
    await look(page, "import")
    async with page.expect_request("**/import/preview") as sent:
        await button(page, "Preview").click()
    assert set((await sent.value).post_data_json["source"]["files"]) == set(FORGE)
    await expect(region(page, "What will change")).to_contain_text("Goes into Acme")
    await expect(region(page, "Values that the set-up will ask for")).to_contain_text("Lights the forge")
    await expect(region(page, "What could run")).to_contain_text(r"'<b>hot</b>' 'a\u{202e}b'")
    await look(page, "import-preview")
    await page.get_by_label("Fetch them").click()
    await expect(region(page, "Warnings")).to_contain_text("Only skills on GitHub can be fetched")
    await page.get_by_label("Fetch them").scroll_into_view_if_needed()
    await button(page, "Import").scroll_into_view_if_needed()
    await look(page, "import-preview-end")
    assert await board.get(f"{acme.path}/agents") == []

    async def lose_the_reply(route):
        await route.fetch()
        await route.abort()

    page.allow_errors("ERR_FAILED|status of (409|422)")
    await page.route("**/companies/import", lose_the_reply, times=1)
    await button(page, "Import").click()
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    await button(page, "Import").click()
    await expect(page).to_have_url(re.compile("/ACM/set-up$"))
    [smith] = await board.get(f"{acme.path}/agents")

    await page.goto("/ACM/inbox")
    await page.get_by_role("link", name="Set up", exact=True).click()
    await expect(page).to_have_url(re.compile("/ACM/set-up$"))
    await page.goto(f"/ACM/agents/{smith['id']}")
    await button(page, "Resume").click()
    await page.get_by_label("FORGE_TOKEN", exact=True).fill("bellows-and-sparks")
    await page.get_by_label("Stored secret for COAL_KEY").select_option(label="Coal")
    await page.get_by_label("REGION", exact=True).fill("north")
    await page.get_by_label("Folder for Shop").fill(str(tmp_path / "nowhere"))
    await page.get_by_role("radio", name="Accept them").check()
    await button(page, "Set up and start").click()
    await expect(page.get_by_role("alert")).to_contain_text("is not a folder")
    await look(page, "set-up-end")
    await page.get_by_label("Folder for Shop").fill(str(code))
    await finish(page)

    config = (await board.get(f"/agents/{smith['id']}"))["adapterConfig"]
    assert (config["command"], config["env"]["COAL_KEY"]["secretId"]) == ("/bin/echo", coal["id"])
    assert set(config["env"]) == {"FORGE_TOKEN", "COAL_KEY", "REGION"}
    await page.goto("/ACM/tasks/ACM-1")
    comment = page.get_by_role("article").filter(has_text="Under the bench too")
    await expect(comment).to_contain_text("Grace (imported)")
    await expect(comment).to_contain_text("Mar 4, 2020")
    await page.goto("/ACM/activity")
    await expect(page.get_by_text(re.compile(r"imported the package Forge, with .*1 agent"))).to_be_visible()
    await expect(page.get_by_text("set up what was imported")).to_be_visible()
    await expect(page.get_by_text("imported a comment on")).to_be_visible()


async def test_faults_are_placed_and_a_package_that_changed_is_refused(page, board, tmp_path):
    smith = "agents/smith/AGENTS.md"
    source = new_repository(tmp_path / "forge", FORGE | {smith: "---\nname: Smith\nreportsTo: ghost\n---\n"})
    await page.goto("/")
    await page.get_by_role("link", name="Import a package").click()
    await button(page, "Git repository").click()
    await page.get_by_label("Address").fill(str(source))
    await page.get_by_label("Branch, tag or commit").fill("main")
    await page.get_by_label("Company name").fill("Works")
    await button(page, "Preview").click()
    await expect(page.get_by_role("list", name="Errors")).to_contain_text(re.compile(rf"{smith}\D+3"))
    await look(page, "import-errors")
    commit(source, FORGE)
    await button(page, "Preview").click()
    await expect(page.get_by_text("Starts the company Works")).to_be_visible()
    commit(source, {".headcount.yaml": SETTINGS.replace("make anvils", "make trouble")})
    page.allow_errors("status of 409")
    await button(page, "Import").click()
    await expect(page.get_by_role("alert")).to_contain_text("changed since its preview")
    assert await board.get("/companies") == []
    await button(page, "Back").click()
    await button(page, "Preview").click()
    await expect(region(page, "What could run")).to_contain_text("make trouble")


async def test_one_of_170_agents_gets_its_own_choices_and_commands_are_dropped(page, board, tmp_path):
    files = {f"agents/a{n}/AGENTS.md": f"---\nname: Agent {n:03}\n---\nWork.\n" for n in range(170)}
    settings = "agents: {a0: {adapter: {type: claude_local, config: {command: /bin/false}}}}"
    write(tmp_path / "big", files | {"COMPANY.md": "---\nname: Big\n---\n", ".headcount.yaml": settings})
    await page.goto("/import-package")
    await button(page, "Zip").click()
    await page.get_by_label("Zip file").set_input_files(shutil.make_archive(tmp_path / "big", "zip", tmp_path / "big"))
    await button(page, "Preview").click()
    await expect(page.get_by_text("170 new")).to_be_visible()
    await button(page, "Import").click()
    await page.get_by_label("Model", exact=True).fill("sonnet")
    await page.get_by_label("Find an agent").fill("agent 123")
    await page.keyboard.press("Enter")
    own = page.get_by_role("group", name="Agent 123")
    await own.get_by_label("Runtime").select_option("codex_local")
    await own.get_by_label("Monthly budget").fill("2.5")
    await expect(region(page, "Each agent")).to_contain_text("$3,382.50 a month in all")
    await page.get_by_label("Find an agent").fill("agent 12")
    await own.scroll_into_view_if_needed()
    await look(page, "set-up-many")
    await page.get_by_role("radio", name="Drop them").check()
    await finish(page)

    [company] = await board.get("/companies")
    got = {
        each["name"]: (each["adapterType"], each["adapterConfig"].get("model"), each["budgetMonthlyCents"])
        for each in await board.get(f"/companies/{company['id']}/agents", limit=1000)
        if each["adapterConfig"].get("command") != "/bin/false"
    }
    assert got.pop("Agent 123") == ("codex_local", None, 250)
    assert list(got.values()) == [("claude_local", "sonnet", 2000)] * 169


async def test_an_export_says_what_it_leaves_out_and_replaces_on_the_way_back(page, acme, board):
    shop = await board.post(f"{acme.path}/projects", name="Shop")
    await acme.issue("Order coal")
    await page.goto("/ACM/settings")
    await button(page, "Export…").click()
    await expect(page.get_by_role("list", name="Left out")).to_contain_text("task")
    await look(page, "export")
    for with_tasks in (False, True):
        await page.get_by_label("With its tasks").set_checked(with_tasks)
        async with page.expect_download() as started:
            await page.get_by_role("link", name="Download the zip").click()
        download = await started.value
        with zipfile.ZipFile(await download.path()) as archive:
            assert any(name.endswith("TASK.md") for name in archive.namelist()) == with_tasks

    await board.patch(f"/projects/{shop['id']}", description="Changed since the export")
    await page.goto(f"/import-package?into={acme.id}")
    await button(page, "Zip").click()
    await page.get_by_label("Zip file").set_input_files(await download.path())
    await page.get_by_role("radio", name="Replace").check()
    await button(page, "Preview").click()
    await expect(page.get_by_text("Replaces the settings and budgets of Acme")).to_be_visible()
    await expect(page.get_by_role("list", name="Projects")).to_contain_text(re.compile("Shop.*Replaced"))
