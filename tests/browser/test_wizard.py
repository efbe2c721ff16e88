import re
import shlex

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.claude import MADE_UP_KEY, claude_command, claude_env
from tests.support.model_script import Hold, Say, bash, steps
from tests.support.model_server import ModelServer
from tests.support.repositories import new_repository

pytestmark = pytest.mark.usefixtures("programs")


@pytest.fixture
def model(programs, tmp_path):
    """Installs the pinned Claude Code, signed out, with this model server as the only place to call."""
    with ModelServer(lambda request: Say("Nothing to do.")) as server:
        env = [f"{name}={value}" for name, value in claude_env(server, tmp_path).items() if value != MADE_UP_KEY]
        (programs / "claude").write_text(
            f'#!/bin/sh\nexec /usr/bin/env {shlex.join([*env, str(claude_command())])} "$@"\n'
        )
        (programs / "claude").chmod(0o755)
        yield server


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def name_the_company(page, name="Acme", goal="Sell anvils"):
    await page.get_by_label("Company name").fill(name)
    await page.get_by_label("Goal").fill(goal)
    await button(page, "Continue").click()


async def test_from_nothing_to_a_live_run(model, page, board):
    model.script = steps(bash("true", "Reading the goal."), Hold())
    await page.goto("/")
    await expect(page.get_by_label("Company name")).to_be_focused()
    await check_accessibility(page)
    await screenshot(page, "wizard-company")
    await name_the_company(page)

    await expect(page.get_by_role("radio", name=re.compile(r"Claude Code Found [\d.]+, not signed in"))).to_be_checked()
    await screenshot(page, "wizard-agent")
    await page.get_by_label("Model", exact=True).fill("claude-sonnet-4-5")
    await page.get_by_label("Monthly budget").fill("5")
    await button(page, "Test and continue").click()
    await expect(page.get_by_role("status", name="Runtime test")).to_contain_text("claude auth login")
    await check_accessibility(page)
    await screenshot(page, "wizard-not-ready")
    await button(page, "Add to environment variables").click()
    await page.get_by_label("Name 1").fill("ANTHROPIC_API_KEY")
    await page.get_by_label("Value 1").fill(MADE_UP_KEY)
    await button(page, "Test and continue").click()

    await page.get_by_role("textbox", name="Task").fill("Plan the launch")
    await check_accessibility(page)
    await button(page, "Start the task").click()
    await expect(page.get_by_role("region", name="Transcript")).to_contain_text("Reading the goal.")
    await expect(page.get_by_text("Running", exact=True)).to_be_visible()
    [company] = await board.get("/companies")
    [agent] = await board.get(f"/companies/{company['id']}/agents")
    assert (agent["adapterType"], agent["budgetMonthlyCents"]) == ("claude_local", 500)
    await board.post(f"/agents/{agent['id']}/pause")


async def test_going_back_a_reload_and_a_lost_reply_duplicate_nothing(desktop_page, board, tmp_path):
    page = desktop_page

    async def lose_the_reply(route):
        await route.fetch()
        await route.abort()

    await page.goto("/new-company")
    await name_the_company(page, "Acne", "Sell anvil")
    await expect(page.get_by_role("radio", name="Claude Code Not found on this machine")).to_be_visible()
    await page.reload()
    await expect(page.get_by_role("heading", name="Hire your first agent")).to_be_visible()
    await page.get_by_role("radio", name="Command").check()
    await expect(page.get_by_role("radio", name="Plugin One that a plugin adds")).to_be_visible()
    await page.get_by_role("textbox", name="Command").fill("/bin/echo hello")
    await expect(page.get_by_text("Arguments go under “Arguments”")).to_be_visible()
    await page.get_by_role("textbox", name="Command").fill("/bin/false")
    await expect(page.get_by_text("Arguments go under")).to_be_hidden()
    await button(page, "Test and continue").click()
    await expect(page.get_by_role("textbox", name="Task")).to_be_visible()
    await page.reload()
    await page.get_by_role("textbox", name="Task").fill("Say hello")

    await page.go_back()
    await button(page, "Back").click()
    await name_the_company(page)
    await expect(page.get_by_role("textbox", name="Command")).to_have_value("/bin/false")
    await page.get_by_role("textbox", name="Command").fill("/bin/pwd")
    await button(page, "Test and continue").click()
    page.allow_errors("ERR_FAILED|status of 400")
    await page.get_by_role("textbox", name="Code").fill(str(tmp_path / "shop"))
    await button(page, "Start the task").click()
    await expect(page.get_by_role("alert")).to_contain_text(f"Code: {tmp_path / 'shop'} is not a folder")
    new_repository(tmp_path / "shop")
    await page.route("**/issues", lose_the_reply, times=1)
    await button(page, "Start the task").click()
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    await button(page, "Start the task").click()
    await expect(page.get_by_text("Succeeded")).to_be_visible()

    [company] = await board.get("/companies")
    [goal], [agent], [project], [task] = [
        await board.get(f"/companies/{company['id']}/{kind}") for kind in ("goals", "agents", "projects", "issues")
    ]
    assert (company["name"], goal["title"], task["title"]) == ("Acme", "Sell anvils", "Say hello")
    assert agent["adapterConfig"] == {"command": "/bin/pwd"}
    assert (project["name"], project["id"]) == ("shop", task["projectId"])
    await button(page, "Changes").click()
    await expect(page.get_by_text("This run changed no file")).to_be_visible()


@phone_is_slow
async def test_one_click_runs_the_sample_company(page, board):
    await page.goto("/")
    await button(page, "Run the sample company").click()
    await expect(page.get_by_role("navigation", name="Company")).to_be_visible()
    [company] = await board.get("/companies")
    assert page.url.endswith(f"/{company['issuePrefix']}")
    await board.post(f"/companies/{company['id']}/archive")
