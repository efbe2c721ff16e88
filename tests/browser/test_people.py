import pytest
from playwright.async_api import expect

from tests.browser.test_page_weight import PAGES
from tests.server.world import World
from tests.support.browser import check_accessibility, screenshot
from tests.support.people import PASSWORD, invite_in_browser


@pytest.mark.slow
async def test_the_owner_invites_a_person_who_signs_in_on_a_phone_approves_a_hire_and_is_given_work(open_page, acme):
    owner, phone = await open_page(), await open_page("phone", signed_in=False)
    phone.allow_errors("status of 401")
    await acme.issue("Order coal", status="todo")
    ceo = await (await acme.agent("Boss", role="ceo")).key()
    hires = f"{acme.path}/agent-hires"
    quinn = await ceo.post(hires, name="Quinn", role="qa", adapterType="claude_local", budgetMonthlyCents=2500)
    await ceo.post(hires, name="Shelly", adapterConfig={"command": "deploy.sh"})
    email = await invite_in_browser(owner, phone)
    await expect(owner.get_by_label("Role of Grace Hopper")).to_have_value("admin")
    await screenshot(owner, "people")

    await phone.goto("/ACM/account")
    await expect(phone.get_by_text("This browser")).to_be_visible()
    await screenshot(phone, "account")
    await phone.get_by_role("button", name="Sign out").click()
    await phone.get_by_label("Email").fill(email)
    await phone.get_by_label("Password").fill("not the password")
    await phone.get_by_role("button", name="Sign in").click()
    await expect(phone.get_by_role("alert").filter(has_text="password is wrong")).to_be_visible()
    await check_accessibility(phone)
    await screenshot(phone, "sign-in")
    await phone.get_by_label("Password").fill(PASSWORD)
    await phone.get_by_role("button", name="Sign in").click()
    await phone.get_by_role("link", name="Inbox").first.click()

    plain, with_command = (phone.get_by_role("listitem").filter(has_text=name) for name in ("Quinn", "Shelly"))
    await expect(with_command).to_contain_text("deploy.sh")
    await expect(with_command).to_contain_text("only an instance owner can approve it")
    await expect(with_command.get_by_role("button", name="Approve")).to_have_count(0)
    await expect(plain).to_contain_text("Monthly budget$25.00")
    await plain.get_by_label("Note").fill("Welcome aboard")
    await screenshot(phone, "inbox-hires")
    await plain.get_by_role("button", name="Approve").tap()
    await expect(plain).to_have_count(0)
    decided = await acme.board.get(f"/approvals/{quinn['approval']['id']}")
    assert (decided["decidedByName"], decided["decisionNote"]) == ("Grace Hopper", "Welcome aboard")
    hired = await acme.board.get(f"/agents/{quinn['id']}")
    assert (hired["status"], hired["role"], hired["budgetMonthlyCents"]) == ("idle", "qa", 2500)

    await owner.goto("/ACM/tasks/ACM-1")
    await owner.get_by_role("button", name="Assignee: Unassigned").click()
    await owner.get_by_role("option", name="Grace Hopper").click()
    await expect(owner.get_by_text("assigned this task to Grace Hopper")).to_be_visible()
    await expect(phone.get_by_text("Assigned to you")).to_be_visible()
    await phone.goto("/ACM/people")
    await expect(phone.get_by_text(email)).to_be_visible()
    await screenshot(phone, "people")

    await owner.goto("/ACM/activity?entityType=person")
    await owner.get_by_role("button", name="Export").click()
    async with owner.expect_download() as download:
        await owner.get_by_role("menuitem", name="CSV", exact=True).click()
    assert "export?entityType=person&format=csv" in (await download.value).url


@pytest.mark.slow
async def test_a_viewer_can_open_every_page_without_being_refused_anything(open_page, acme):
    world = await World.build(acme, ["Approvals", "Artefacts", "Secrets", "Skills"])
    page = await open_page(signed_in=False)
    await invite_in_browser(await open_page(), page, "Viewer")
    own = {
        "/ACM/secrets": "for admins",
        "/ACM/agents/{agentId}?view=keys": "for admins",
        "/ACM/agents/{agentId}?view=settings": "Name",
        "/ACM/agents/{agentId}?view=permissions": "May propose hires",
        "/ACM/agents/{agentId}?view=history": "change",
        "/ACM/settings": "Theme",
    }
    for path, words in (PAGES | own).items():
        await page.goto(path.format(**world.ids))
        await expect(page.get_by_role("main").get_by_text(words).filter(visible=True).first).to_be_visible()
        await page.wait_for_load_state("networkidle")
        await expect(page.get_by_role("button", name="New task (C)")).to_have_count(0)
    assert await acme.board.get(f"{acme.path}/activity", action="request.refused") == []
