"""Nothing that a person typed is lost, and nothing that they did not mean is changed."""

import pytest
from playwright.async_api import expect

from tests.support.company import Company

pytestmark = pytest.mark.slow


async def test_saving_settings_keeps_what_was_changed_elsewhere_meanwhile(desktop_page, acme, board):
    page, agent = desktop_page, await acme.agent("Ada")
    await page.goto(f"/ACM/agents/{agent.id}?view=settings")
    await page.get_by_label("Most runs at once").fill("3")
    await board.patch(agent.path, name="Grace", adapterConfig={"timeoutSec": 77})
    await expect(page.get_by_role("heading", name="Grace")).to_be_visible()
    await page.get_by_role("button", name="Save", exact=True).click()
    await expect(page.get_by_label("Name", exact=True)).to_have_value("Grace")
    saved = await agent.record()
    runs_at_once = saved["runtimeConfig"]["heartbeat"]["maxConcurrentRuns"]
    assert (saved["name"], saved["adapterConfig"]["timeoutSec"], runs_at_once) == ("Grace", 77, 3)

    await page.get_by_role("link", name="Settings").click()
    await page.get_by_label("Description").fill("Typed here")
    await board.patch(acme.path, budgetMonthlyCents=700, name="Renamed")
    await expect(page.get_by_role("button", name="Renamed: switch company")).to_be_visible()
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_label("Budget, in dollars")).to_have_value("7")
    assert (await board.get(acme.path))["description"] == "Typed here"


async def test_leaving_a_form_or_a_dialog_with_unsaved_text_asks_first(desktop_page, acme):
    page, agent = desktop_page, await acme.agent("Ada")
    await page.goto(f"/ACM/agents/{agent.id}?view=instructions")
    await page.get_by_label("What it does").fill("Half a thought")
    await page.get_by_role("button", name="Keys").click()
    await page.get_by_role("button", name="Keep it").click()
    await expect(page.get_by_label("What it does")).to_have_value("Half a thought")
    await page.get_by_role("link", name="Home").click()
    await page.get_by_role("button", name="Discard and leave").click()

    await page.get_by_role("main").get_by_role("button", name="New task").click()
    await page.get_by_label("Title").fill("Another")
    await page.keyboard.press("Escape")
    await expect(page.get_by_text("Press Escape again")).to_be_visible()
    await expect(page.get_by_label("Title")).to_have_value("Another")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def test_a_double_click_resolves_one_inbox_item_and_the_next_gets_the_focus(desktop_page, acme):
    page = desktop_page
    _, second = [await acme.issue(title, status="in_review") for title in ("First", "Second")]
    await page.goto("/ACM/inbox")
    await page.get_by_role("button", name="Accept").first.click()
    await expect(page.get_by_role("link", name="Second")).to_be_focused()
    patches = []
    page.on("request", lambda request: patches.append(request.url) if request.method == "PATCH" else None)

    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)

    await page.evaluate("fetch('/api/health')")
    assert (patches, (await acme.read(second))["status"]) == ([], "in_review")


async def test_a_task_says_when_its_agent_cannot_work(desktop_page, acme, board):
    page, agent = desktop_page, await acme.agent("Ada", budgetMonthlyCents=10)
    await acme.spend(10, agent=agent)
    await acme.issue(to=agent)
    await page.goto("/ACM/tasks/ACM-1")
    await expect(page.get_by_text("The monthly budget of Ada is spent.")).to_be_visible()
    await expect(page.get_by_text("A comment wakes")).to_have_count(0)

    await board.post(f"{agent.path}/pause")
    await board.patch(agent.path, budgetMonthlyCents=100)
    await page.get_by_role("button", name="Resume Ada").click()
    await agent.next_run()


async def test_a_company_whose_prefix_spells_one_of_our_paths_has_a_home(desktop_page, board, tmp_path):
    for name in ("Newton", "Apiary"):
        await Company.create(board, tmp_path, name)
        await desktop_page.goto(f"/{name[:3].upper()}")
        await expect(desktop_page.get_by_role("heading", name=name)).to_be_visible()
