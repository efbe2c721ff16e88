"""The list, the board and the dialog for a new task."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def rows(page):
    return page.get_by_role("list", name="Tasks").get_by_role("link")


def column(page, name):
    return page.get_by_role("region", name=name, exact=True)


def record_api_calls(page):
    calls = []
    page.on("request", lambda request: calls.append(request.url) if "/api/" in request.url else None)
    return calls


async def pick(page, button, option):
    await page.get_by_role("button", name=button).click()
    await page.get_by_role("option", name=option).click()


async def has_status(acme, issue, status):
    async def moved():
        return (await acme.read(issue))["status"] == status

    await until(moved, f"{issue['identifier']} to be {status}")


async def drag(page, card, target):
    """With the mouse, or on a phone with a finger that holds the card first."""
    start, end = await card.bounding_box(), await target.bounding_box()
    grip = {"x": start["x"] + 20, "y": start["y"] + 8}
    goal = {"x": end["x"] + 20, "y": end["y"] + 200}
    if not page.is_phone:
        await page.mouse.move(**grip)
        await page.mouse.down()
        await page.mouse.move(**goal, steps=4)
        await page.mouse.up()
        return
    screen = await page.context.new_cdp_session(page)
    await screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [grip]})
    await expect(page.locator("[inert]")).to_contain_text(await card.inner_text())
    for point in ({"x": grip["x"] + 30, "y": grip["y"] + 30}, goal):
        await screen.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    await screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


async def test_the_list_is_a_live_tree_with_its_filters_in_the_address(page, acme):
    ada = await acme.agent("Ada Lovelace")
    parent = await acme.issue("Cast an anvil", to=ada, status="backlog", priority="high")
    child = await acme.issue("Buy iron", parent=parent)
    await acme.issue("Sweep the forge", status="done")
    await acme.spend(125, agent=ada, issueId=parent["id"])
    await page.goto("/ACM/tasks")

    await expect(rows(page)).to_have_text(["ACM-3 Sweep the forge", "ACM-1 Cast an anvil", "ACM-2 Buy iron"])
    row = page.get_by_role("listitem").filter(has_text="Cast an anvil")
    await expect(row).to_contain_text(re.compile(r"\$1\.25.*Ada Lovelace"))
    await expect(row.get_by_role("img", name="High priority")).to_be_visible()
    await check_accessibility(page)
    await page.get_by_role("button", name="Subtasks of ACM-1").click()
    await expect(rows(page)).to_have_count(2)

    await pick(page, "Status", "Done")
    await expect(page).to_have_url(re.compile(r"\?status=done$"))
    await page.reload()
    await expect(rows(page)).to_have_text(["ACM-3 Sweep the forge"])
    await acme.update(child, status="done")
    await expect(rows(page)).to_have_text(["ACM-3 Sweep the forge", "ACM-2 Buy iron"])
    await acme.update(child, status="todo")
    await expect(rows(page)).to_have_count(1)

    await page.get_by_label("Search tasks").fill("anvil")
    await expect(page.get_by_text("No tasks match")).to_be_visible()
    await page.get_by_role("button", name="Show all").click()
    await expect(rows(page)).to_have_count(3)


async def test_the_list_and_the_board_work_by_keyboard(desktop_page, acme):
    page = desktop_page
    parent = await acme.issue("Cast an anvil")
    await acme.issue("Buy iron", parent=parent)
    await page.goto("/ACM/tasks")
    await expect(rows(page)).to_have_count(2)

    for key, count in (("j", 2), ("ArrowLeft", 1), ("ArrowRight", 2), ("ArrowDown", 2)):
        await page.keyboard.press(key)
        await expect(rows(page)).to_have_count(count)
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Title")).to_have_value("Buy iron")
    await page.go_back()
    await expect(rows(page).last).to_be_focused()

    await page.get_by_role("button", name="Board").click()
    await expect(column(page, "Backlog").get_by_role("link")).to_have_count(2)
    for key in ("j", "j", "Shift+ArrowRight"):
        await page.keyboard.press(key)
    await expect(column(page, "To do").get_by_role("link", name="Cast an anvil")).to_be_focused()
    await has_status(acme, parent, "todo")


async def test_cards_move_and_a_refused_move_is_undone(page, acme):
    page.allow_errors("status of 422")
    issue = await acme.issue("Cast an anvil")
    await page.goto("/ACM/tasks?view=board")
    card = page.get_by_role("link", name="Cast an anvil")
    await expect(card).to_be_visible()
    await check_accessibility(page)

    await drag(page, card, column(page, "To do"))
    await expect(column(page, "To do")).to_contain_text("Cast an anvil")
    await has_status(acme, issue, "todo")

    held = []
    await page.route(f"**/api/issues/{issue['id']}", lambda route: held.append(route), times=1)
    await page.get_by_role("button", name="Move ACM-1").click()
    await page.get_by_role("menuitem", name="In progress").click()
    await expect(column(page, "In progress")).to_contain_text("Cast an anvil")
    await (await until(lambda: held))[0].continue_()
    await expect(page.get_by_text("A task that is in progress needs an assignee.")).to_be_visible()
    await expect(column(page, "To do")).to_contain_text("Cast an anvil")

    await page.get_by_role("button", name="Move ACM-1").click()
    await page.get_by_role("menuitem", name="Blocked").click()
    await page.get_by_label("What does it wait for?").fill("The iron to arrive")
    await page.get_by_role("button", name="Block", exact=True).click()
    await expect(column(page, "Blocked")).to_contain_text("Cast an anvil")
    assert (await acme.read(issue))["unblockDescriptor"]["action"] == "The iron to arrive"


@phone_is_slow
async def test_a_new_task_survives_a_refusal_and_a_lost_reply(page, acme, board):
    page.allow_errors("status of 422|ERR_FAILED")
    ada = await acme.agent("Ada")
    project = await acme.project("Forge")
    await page.goto("/ACM/tasks")
    await page.get_by_role("button", name="Write the first one").click()
    dialog = page.get_by_role("dialog", name="New task")
    await dialog.get_by_label("Title").fill("Cast an anvil")
    await dialog.get_by_label("Description").fill("A **heavy** one")
    await pick(page, "Assignee: Unassigned", "Ada")
    await pick(page, "Project: No project", "Forge")
    await check_accessibility(page)
    await screenshot(page, "new-task")

    await board.delete(f"/projects/{project['id']}")
    await dialog.get_by_role("button", name="Create task").click()
    await expect(dialog.get_by_role("alert")).to_be_visible()
    await dialog.get_by_role("button", name="Project").click()
    await page.get_by_role("option", name="No project").click()

    async def lose_the_reply(route):
        await route.fetch()
        await route.abort()

    await page.route("**/issues", lose_the_reply, times=1)
    await dialog.get_by_role("button", name="Create task").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    await dialog.get_by_role("button", name="Create task").click()

    await expect(rows(page)).to_have_text(["ACM-1 Cast an anvil"])
    (issue,) = await board.get(f"{acme.path}/issues")
    assert issue["description"] == "A **heavy** one"
    assert (await ada.next_run()).issue_id == issue["id"]


async def test_ten_thousand_tasks_scroll_to_the_end_and_are_patched_by_row(desktop_page, acme, server):
    page = desktop_page
    await server.database.reader().value(
        """INSERT INTO issues (id, company_id, issue_number, identifier, title, status, priority, request_depth,
            created_at, updated_at)
        SELECT gen_random_uuid(), $1, n, 'ACM-' || n, 'Task number ' || n, 'backlog', 'medium', 0, now(), now()
        FROM generate_series(1, 10000) n""",
        acme.id,
    )
    calls = record_api_calls(page)
    await page.goto("/ACM/tasks")
    await expect(rows(page).first).to_have_text("ACM-10000 Task number 10000")
    assert len(calls) == 4

    async def at_the_end():
        await page.get_by_role("list", name="Tasks").evaluate("(list) => list.parentElement.scrollTo(0, 1e9)")
        return await page.get_by_role("link", name="ACM-1 Task number 1", exact=True).is_visible()

    await until(at_the_end, "the last task")
    await expect(page.get_by_text("10,000 tasks")).to_be_visible()
    assert await rows(page).count() < 50

    calls.clear()
    await acme.board.patch("/issues/ACM-1", title="Renamed")
    await expect(rows(page).last).to_have_text("ACM-1 Renamed")
    assert ["ids=" in url for url in calls if "/issues?" in url] == [True]

    await page.get_by_role("button", name="Board").click()
    await expect(column(page, "Backlog").get_by_role("heading")).to_contain_text("1,000+")
    assert await column(page, "Backlog").get_by_role("link").count() < 50


async def test_a_first_load_asks_only_for_what_it_shows(open_page, acme):
    project = await acme.project("Forge")
    await acme.issue("Cast an anvil", projectId=project["id"])
    budgets = {"tasks": 4, f"tasks?view=board&projectId={project['id']}": 6, "tasks/ACM-1": 6}
    for path, budget in budgets.items():
        page = await open_page()
        calls = record_api_calls(page)
        await page.goto(f"/ACM/{path}", wait_until="networkidle")
        await expect(page.get_by_text("Cast an anvil").first).to_be_visible()
        assert len(calls) <= budget, calls
