import pytest
from playwright.async_api import expect

from tests.browser.test_agent import button
from tests.support.browser import check_accessibility, phone_is_slow, screenshot


@phone_is_slow
@pytest.mark.slow
async def test_a_strategy_is_sent_back_and_only_the_version_that_was_read_is_approved(page, acme, board):
    boss, ada = await (await acme.agent("Boss", role="ceo")).key(), await acme.agent("Ada")
    work = await boss.post(f"{acme.path}/issues", title="Print catalogues", assigneeAgentId=ada.id, status="backlog")
    plan = {"title": "Sell to coyotes", "plan": "By **mail** <b>first</b>", "risks": ["Cliffs", "Refunds"]}
    asked = await boss.post(f"{acme.path}/approvals", type="approve_ceo_strategy", payload=plan, issueIds=[work["id"]])
    path = f"/approvals/{asked['id']}"
    await acme.update(work, status="todo")
    await page.goto("/ACM/tasks/ACM-1")
    await expect(page.get_by_role("region", name="Approvals")).to_contain_text("Sell to coyotes")
    await page.get_by_role("link", name="See the request").click()
    await expect(page.get_by_role("main").locator("strong")).to_have_text("mail")
    await expect(page.get_by_text("<b>first</b>")).to_be_visible()

    await page.get_by_label("Comment").fill("Which coyotes?")
    await button(page, "Comment").click()
    await expect(page.get_by_role("listitem").filter(has_text="Which coyotes?")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "approval")
    await page.get_by_label("Note").fill("Use rail")
    await button(page, "Request revision").click()
    await expect(page.get_by_text("Revision requested")).to_be_visible()
    assert (await boss.get(path))["decisionNote"] == "Use rail"

    await boss.post(f"{path}/resubmit", payload=plan | {"plan": "By **rail**"})
    await expect(page.get_by_role("main").locator("strong")).to_have_text("rail")
    await expect(button(page, "Approve")).to_have_count(0)
    await button(page, "I have read it").click()

    async def grow_on_the_way(route):
        await board.post(f"/issues/{(await acme.issue('Lay track'))['id']}/approvals", approvalId=asked["id"])
        await route.continue_()

    page.allow_errors("status of 409")
    await page.route("**/approve", grow_on_the_way, times=1)
    await button(page, "Approve").click()
    await expect(page.get_by_text("so nothing was decided")).to_be_visible()
    await button(page, "I have read it").click()
    await button(page, "Approve").click()
    assert (await ada.next_run()).issue_id == work["id"]

    await board.post(f"{acme.path}/approvals", type="request_board_approval", payload={"title": "Buy a forge"})
    await page.get_by_role("main").get_by_role("link", name="Approvals").click()
    await expect(page.get_by_role("region", name="Open")).to_contain_text("Buy a forge")
    await expect(page.get_by_role("region", name="Earlier")).to_contain_text("Sell to coyotes")
    await screenshot(page, "approvals")


@pytest.mark.slow
async def test_a_request_of_ones_own_is_resubmitted_and_cancelled_and_another_is_rejected_from_home(page, acme, board):
    # The decision must not wake her, since a run that failed would need the board too.
    config, asleep = {"instructions": "Be brief.\nBe kind."}, {"heartbeat": {"wakeOnDemand": False}}
    ada = await acme.agent("Ada", adapterType="claude_local", adapterConfig=config, runtimeConfig=asleep)
    changes = {"budgetMonthlyCents": 900, "adapterConfig": {"instructions": "Be long.\nBe kind."}}
    more = await (await ada.key()).post(f"{acme.path}/approvals", type="change_agent", payload={"changes": changes})
    await page.goto("/ACM")
    await button(page, "See the request").click()
    await expect(page.get_by_text("No limit$9.00")).to_be_visible()
    await expect(page.locator("ins")).to_have_text("Be long.")
    await screenshot(page, "home-approval")
    await button(page, "Reject").click()
    await button(page, "Reject it").click()
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert (await board.get(f"/approvals/{more['id']}"))["status"] == "rejected"

    own = await board.post(f"{acme.path}/approvals", type="request_board_approval", payload={"title": "Buy a forge"})
    await board.post(f"/approvals/{own['id']}/request-revision", decisionNote="Smaller")
    await page.goto("/ACM/approvals")
    await page.get_by_label("Status").select_option(label="Revision requested")
    await expect(page.get_by_text("Change Ada")).to_have_count(0)
    await page.get_by_role("link", name="Buy a forge").click()
    await button(page, "Resubmit").click()
    await page.get_by_label("Title").fill("Buy a kiln")
    await button(page.get_by_role("dialog"), "Resubmit").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Buy a kiln")
    await button(page, "Cancel request").click()
    await button(page, "Cancel it").click()
    await expect(page.get_by_role("main").get_by_text("Cancelled")).to_be_visible()

    await page.goto("/ACM/settings")
    await page.get_by_label("Strategies need approval").uncheck()
    await page.get_by_label("Days until a request expires").fill("3")
    await screenshot(page, "approval-settings")
    await button(page, "Update approvals").click()
    await expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    company = await board.get(acme.path)
    assert (company["requireBoardApprovalForStrategy"], company["approvalExpiryDays"]) == (False, 3)
    await page.goto("/ACM/activity?entityType=approval")
    await expect(page.get_by_text("The board rejected “Change Ada”")).to_be_visible()
    await expect(page.get_by_text("recorded “")).to_have_count(0)


@phone_is_slow
async def test_permissions_are_changed_and_rolled_back(page, acme, board):
    ada, forge, _ = await acme.agent("Ada"), await acme.project("Forge"), await acme.project("Vault")
    at_first = (await ada.record())["permissions"]
    await board.patch(ada.path, title="Smith")
    await page.goto(f"/ACM{ada.path}?view=permissions")
    await page.get_by_label("May merge the work of others").check()
    await page.get_by_label("Limit it to some projects").check()
    await page.get_by_label("Forge").check()
    await check_accessibility(page)
    await screenshot(page, "permissions")
    await button(page, "Save").click()
    await expect(page.get_by_text("Permissions saved")).to_be_visible()
    assert (await ada.record())["permissions"] == at_first | {"canMerge": True, "projectIds": [forge["id"]]}

    await button(page, "History").click()
    await expect(page.get_by_role("list", name="Revisions")).to_contain_text("ProjectsAllForge")
    await screenshot(page, "history")
    await button(page, "Restore this version").click()
    await expect(page.get_by_role("dialog")).to_contain_text("ProjectsForgeAll")
    await screenshot(page, "rollback")
    await button(page, "Roll back").click()
    await expect(page.get_by_text("rolled it back")).to_be_visible()
    rolled_back = await ada.record()
    assert (rolled_back["permissions"], rolled_back["title"]) == (at_first, "Smith")
    await button(page, "Undo this and later changes").last.click()
    await button(page, "Roll back").click()
    await expect(page.get_by_text("rolled it back")).to_have_count(2)
    assert (await ada.record())["title"] is None
