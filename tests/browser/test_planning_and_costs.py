import re
from datetime import timedelta

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot

pytestmark = pytest.mark.slow


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


async def test_goals_form_a_tree_with_progress_and_cost_rolled_up(page, acme, board):
    agent = await acme.agent("Ada")
    page.allow_errors("status of (409|422)")
    await page.goto("/ACM/goals")
    await expect(page.get_by_text("There are no goals yet")).to_be_visible()
    await page.get_by_role("button", name="New goal").click()
    await page.get_by_label("Title").fill("Reach 1,000 customers")
    await page.get_by_role("button", name="Create goal").click()
    await page.get_by_role("button", name="Add a goal under Reach").click()
    await page.get_by_label("Title").fill("Launch the API")
    await page.get_by_label("Owner").select_option(label="Ada")
    await check_accessibility(page)
    await screenshot(page, "goal-dialog")
    await page.get_by_role("button", name="Create goal").click()
    await expect(row(page, "Launch the API")).to_contain_text("Team goal · Active · Ada")

    _, team = await board.get(f"{acme.path}/goals")
    await acme.issue()
    await acme.spend(230, agent=agent, issueId=(await acme.issue(goalId=team["id"], status="done"))["id"])
    await expect(row(page, "Reach 1,000")).to_contain_text("1 of 2 tasks$2.30")
    await expect(row(page, "Launch the API")).to_contain_text("1 of 1 task$2.30")
    await check_accessibility(page)
    await screenshot(page, "goals")

    await page.get_by_text("Reach 1,000 customers").click()
    await page.get_by_label("Description").fill("Kept after a refusal")
    await page.get_by_label("Part of").select_option(label="Launch the API")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("cycle")
    await expect(page.get_by_label("Description")).to_have_value("Kept after a refusal")


@phone_is_slow
async def test_a_project_is_created_followed_and_deleted(page, acme, board):
    agent, goal = await acme.agent("Ada"), await acme.goal("Launch the API")
    await acme.project("Unused")
    await page.goto("/ACM/projects")
    await page.get_by_role("button", name="New project").click()
    await page.get_by_label("Name").fill("Users service")
    await page.get_by_label("Goal").select_option(label="Launch the API")
    await page.get_by_label("Target date").fill("2031-06-01")
    await page.get_by_role("button", name="Create project").click()
    await expect(row(page, "Users service")).to_contain_text("Due Jun 1, 2031")

    _, project = await board.get(f"{acme.path}/projects")
    assert project["goalId"] == goal["id"]
    await acme.spend(75, agent=agent, issueId=(await acme.issue(projectId=project["id"]))["id"])
    await expect(row(page, "Users service")).to_contain_text("0 of 1 task$0.75")
    await check_accessibility(page)
    await screenshot(page, "projects")

    await page.get_by_text("Unused", exact=True).click()
    await page.get_by_role("button", name="Delete").click()
    await page.get_by_role("button", name="Delete project").click()
    await expect(row(page, "Unused")).to_have_count(0)
    await page.get_by_role("link", name="0 of 1 task").click()
    await expect(page).to_have_url(re.compile(f"/ACM/tasks\\?projectId={project['id']}"))


async def test_costs_drill_down_from_the_total_to_one_run(page, acme, clock):
    ada, grace = await acme.agent("Ada"), await acme.agent("Grace")
    project = await acme.project("Users service")
    await acme.issue("Add GET /users", to=ada, projectId=project["id"])
    run = await ada.next_run()
    await acme.spend(450, by=run, model="claude-sonnet-4-5", provider="anthropic", inputTokens=120_000)
    for days in range(1, 11):
        when = (clock() - timedelta(days=days * 2)).isoformat()
        await acme.spend(days * 10, agent=grace, model="small", occurredAt=when)
    await page.goto("/ACM/costs")
    await page.get_by_label("Period").select_option(label="Last 30 days")
    total = page.get_by_role("region", name="Total")
    await expect(total).to_contain_text("$10.00")
    await expect(total).to_contain_text("Highest: $4.50")
    await expect(row(page, "Grace")).to_contain_text("$5.50")
    await check_accessibility(page)
    await screenshot(page, "costs")
    for view, name in [("Project", "Users service"), ("Model", "claude-sonnet-4-5"), ("Agent", "Ada")]:
        await page.get_by_role("button", name=view, exact=True).click()
        await expect(row(page, name)).to_contain_text("$4.50")

    await row(page, "Ada").click()
    await row(page, "Add GET /users").click()
    await page.reload()
    await expect(page.get_by_role("button", name="Agent: Ada")).to_be_visible()
    await expect(total).not_to_contain_text("$10.00")
    await row(page, "Ada on ACM-1").click()
    await expect(page).to_have_url(re.compile(f"/ACM/runs/{run.id}"))


async def test_activity_is_told_in_sentences_filtered_and_live(page, acme, board):
    for number in range(100):
        await acme.goal(f"Goal {number}")
    agent = await acme.agent("Ada", budgetMonthlyCents=1000)
    issue = await acme.issue("Add GET /users", to=agent)
    run = await agent.next_run()
    await page.goto("/ACM/activity")
    await expect(row(page, "The board created ACM-1 “Add GET /users” for Ada")).to_be_visible()

    await acme.spend(850, by=run, model="sonnet")
    await run.update(issue, status="in_review", priority="high", title="Add the endpoint")
    await run.finish()
    await board.patch(agent.path, adapterConfig={"timeoutSec": 60})
    for sentence in (
        "Ada started a run on ACM-1 (assigned the task)",
        "Ada spent $8.50 on sonnet in a run",
        "The monthly budget of Ada warned at $8.50 of $10.00",
        "Ada moved ACM-1 to In review and gave it high priority and changed its title",
        "Ada's run on ACM-1 succeeded",
        "The board changed the runtime settings of Ada",
    ):
        await expect(row(page, sentence)).to_have_count(1)
    assert not re.search(r"[0-9a-f]{8}-|[a-z]_[a-z]|undefined", await page.get_by_role("main").inner_text())
    await check_accessibility(page)
    await screenshot(page, "activity")
    await page.get_by_role("button", name="Show earlier").click()
    await expect(row(page, "The board started the company Acme")).to_have_count(1)

    await page.get_by_label("Kind").select_option(label="Tasks")
    await page.get_by_label("Done by").select_option(label="By agents")
    await page.reload()
    await expect(page.get_by_role("listitem")).to_have_count(2)
