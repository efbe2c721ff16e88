import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.waiting import until


def item(page, title):
    return page.get_by_role("listitem").filter(has_text=title)


async def worked_on(acme, agent, title, exit_code=0, **change):
    issue = await acme.issue(title, to=agent)
    run = await agent.next_run()
    await run.update(issue, **change)
    await run.finish(exit_code)
    return issue


@pytest.mark.slow
async def test_home_says_what_needs_me_what_runs_and_what_it_costs_and_keeps_up(page, acme, board):
    await board.patch(acme.path, budgetMonthlyCents=5000)
    ada, grace = await acme.agent("Ada", budgetMonthlyCents=2000), await acme.agent("Grace Hopper")
    await page.goto("/")
    for empty in ("Nothing needs you", "Nothing is running", "0% of the $50.00 budget"):
        await expect(page.get_by_text(empty)).to_be_visible()

    await worked_on(acme, grace, "Draft the pricing page", status="in_review")
    await acme.issue("Add GET /users", to=ada)
    await acme.spend(1250, by=await ada.next_run(), costStatus="simulated")

    await expect(page.get_by_role("region", name="Needs you")).to_contain_text("Draft the pricing page")
    await expect(page.get_by_role("region", name="Running now")).to_contain_text("Add GET /users")
    spend = page.get_by_role("region", name="This month")
    for words in ("25% of the $50.00 budget", "$12.50 of this is simulated", "$12.50 of $20.00"):
        await expect(spend).to_contain_text(words)
    await check_accessibility(page)
    await screenshot(page, "home")
    await page.get_by_role("button", name="Accept").click()
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()


@pytest.mark.parametrize("setting_overrides", [{"retry_after_sec": ()}])
@pytest.mark.slow
async def test_every_kind_of_task_in_the_inbox_is_resolved_in_place(page, acme):
    agent = await acme.agent("Ada")
    logo = {"owner": "board", "action": "Send me the logo as an SVG."}
    await worked_on(acme, agent, "Write the launch post", status="in_review")
    await worked_on(acme, agent, "Design the header", status="blocked", unblockDescriptor=logo)
    await worked_on(acme, agent, "Migrate the database", 7)
    await acme.issue("Pick a queue", to=agent)
    run = await agent.next_run()
    await run.api.post(f"/issues/{run.issue_id}/escalate", message="Redis or PostgreSQL?")
    await run.finish()
    await acme.issue("Sign the hosting contract", assigneeUserId="local-board")
    await acme.issue("Translate the docs", status="todo")
    await page.goto("/ACM/inbox")
    await expect(page.get_by_role("listitem")).to_have_count(6)
    await check_accessibility(page)
    await screenshot(page, "inbox")

    replies = [("launch post", "Send back", "Shorter"), ("header", "Unblock", "In /brand"), ("queue", "Answer", "Ours")]
    for title, button, comment in replies:
        await item(page, title).get_by_role("button", name=button).click()
        await page.get_by_role("textbox").fill(comment)
        await check_accessibility(page)
        await page.get_by_role("dialog").get_by_role("button", name=button).click()
        assert comment in (await agent.next_run()).env["PAPERCLIP_WAKE_PAYLOAD_JSON"]
    for title, button in [("Migrate", "Retry"), ("contract", "Mark done")]:
        await item(page, title).get_by_role("button", name=button).click()
        await expect(item(page, title)).to_have_count(0)
    await item(page, "Translate").get_by_role("button", name="Assign").click()
    await page.get_by_role("option", name="Ada").click()

    await expect(page.get_by_text("Nothing needs you")).to_be_visible()

    async def five_are_running():
        return len(await acme.runs(status="running")) == 5

    await until(five_are_running)


@phone_is_slow
@pytest.mark.slow
async def test_a_spent_budget_is_raised_and_a_hire_is_decided_in_place(page, acme, board):
    ceo, spender = await acme.agent("CEO", role="ceo"), await acme.agent("Ada", budgetMonthlyCents=100)
    config = {"command": "review.sh", "args": ["--strict"]}
    hire = await (await ceo.key()).post(f"{acme.path}/agent-hires", name="Quinn", role="qa", adapterConfig=config)
    await acme.spend(120, agent=spender)
    await acme.issue(to=spender)
    await page.goto("/ACM/inbox")

    await page.get_by_role("button", name="Raise budget").click()
    await page.get_by_label("Dollars a month").fill("5.50")
    await page.get_by_role("button", name="Raise and resume").click()
    await spender.next_run()
    assert (await spender.record())["budgetMonthlyCents"] == 550

    await expect(page.get_by_role("listitem").filter(has_text="Hire Quinn")).to_contain_text("--strict")
    await check_accessibility(page)
    await screenshot(page, "hire")
    await page.get_by_role("button", name="Approve").click()
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert (await board.get(f"/agents/{hire['id']}"))["status"] == "idle"


@pytest.mark.parametrize("blocker_status", ["cancelled", "backlog"])
@pytest.mark.slow
async def test_unblocking_drops_a_blocker_that_will_never_finish(desktop_page, acme, blocker_status):
    agent = await acme.agent("Ada")
    issue = await acme.issue(to=agent, blocked_by=[await acme.issue(status=blocker_status)])
    await desktop_page.goto("/ACM/inbox")
    await desktop_page.get_by_role("button", name="Unblock").click()
    await expect(desktop_page.get_by_role("dialog").get_by_role("textbox")).to_be_focused()
    await desktop_page.keyboard.press("Control+Enter")
    assert (await agent.next_run()).issue_id == issue["id"]
