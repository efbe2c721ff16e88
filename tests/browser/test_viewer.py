import pytest
from playwright.async_api import expect

from tests.support.browser import screenshot
from tests.support.people import invite_in_browser

pytestmark = pytest.mark.slow

CONTROLS = ":is(button, input, textarea, select):enabled:visible:not([readonly])"
VIEWS = {
    "overview": "Reports to",
    "spend": "Budgets that cover it",
    "instructions": "What it does",
    "skills": "Each run gets its own copy",
    "tools": "The company has no tool servers",
    "permissions": "May propose hires",
    "settings": "Reports to",
    "history": "changed it",
}
TABS = {view.title() for view in VIEWS} | {"Sessions", "Keys"}


async def test_a_viewer_is_offered_no_write_control_on_the_inbox_a_task_or_an_agent(open_page, acme, board):
    ada = await acme.agent("Ada")
    await board.patch(ada.path, title="Smith", budgetMonthlyCents=900)
    issue, coal = await acme.issue("Launch the shop", to=ada), await acme.issue("Order coal", status="todo")
    run = await ada.next_run()
    await run.api.put("/issues/ACM-1/documents/plan", body="Open on Monday.")
    asked = {"version": 1, "prompt": "Is it good?"}
    await run.api.post("/issues/ACM-1/interactions", kind="request_confirmation", payload=asked)
    await board.post("/issues/ACM-2/comments", body="Anthracite, please")
    await acme.update(coal, description="Two tons")
    await acme.issue("Sell anvils", blockedByIssueIds=[issue["id"]])
    plan = {"a": "Cliffs", "plan": "Dig.\n\n" * 40 + "Rest.", "summary": "A mine", "title": "Go underground"}
    await board.post(f"{acme.path}/approvals", type="request_board_approval", payload=plan)
    page = await open_page(signed_in=False)
    await invite_in_browser(await open_page(), page, "Viewer")
    main = page.get_by_role("main")

    async def offered(path, *words):
        await page.goto(path)
        for each in words:
            await expect(main.get_by_text(each).first).to_be_visible()
        await page.wait_for_load_state("networkidle")
        names = "all => all.map((each) => each.ariaLabel || each.innerText.split('\\n')[0] || each.outerHTML)"
        return set(await main.locator(CONTROLS).evaluate_all(names))

    assert await offered("/ACM/inbox", "Order coal", "A viewer cannot answer", "Show all") == {"Show all"}
    request = main.get_by_role("listitem").filter(has_text="Go underground")
    await expect(request).to_contain_text("Request·")
    await expect(request.locator("p.text-xs.font-medium")).to_have_text(["Summary", "Plan", "A"])
    await screenshot(page, "viewer-inbox")
    await expect(request.get_by_text("Rest.")).not_to_be_in_viewport()
    await request.get_by_role("button", name="Show all").click()
    await expect(request.get_by_role("button", name="Show less")).to_be_visible()

    assert await offered("/ACM/tasks/ACM-1", "A viewer cannot answer", "Revision 1") == {"plan"}
    await screenshot(page, "viewer-task")
    assert await offered("/ACM/tasks/ACM-2", "Anthracite", "Two tons") == set()
    assert await offered("/ACM/tasks/ACM-3", "Blocked by") == set()
    for view, words in VIEWS.items():
        assert await offered(f"/ACM{ada.path}?view={view}", words) - TABS == set(), view
    assert await board.get(f"{acme.path}/activity", action="request.refused") == []
