import re

import pytest
from playwright.async_api import expect

from headcount.client import verify
from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.receiver import Receiver
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


async def test_an_agent_is_woken_paused_resumed_and_terminated(page, acme):
    grace = await acme.agent("Grace", role="cto")
    ada = await acme.agent("Ada", manager=grace, role="engineer", budgetMonthlyCents=1000, capabilities="Owns the API.")
    await acme.issue("Write the checkout endpoint", to=ada, status="todo")
    run = await ada.next_run()
    await acme.spend(420, by=run)
    await run.finish()
    await page.goto(f"/ACM{ada.path}")
    await expect(page.get_by_text("$4.20 of $10.00")).to_be_visible()
    await expect(page.get_by_role("link", name="Write the checkout endpoint")).to_contain_text("Succeeded")
    await check_accessibility(page)
    await screenshot(page, "agent")

    await button(page, "Wake").click()
    await expect(page).to_have_url(re.compile(f"/runs/{(await ada.next_run()).id}"))
    await page.go_back()
    await button(page, "Pause").click()
    await button(page, "Resume").click()
    await expect(button(page, "Pause")).to_be_visible()
    await button(page, "Assign a task").click()
    await page.get_by_label("Title").fill("Add refunds")
    await button(page, "Create task").click()
    await until(lambda: acme.board.get(f"{acme.path}/issues", q="Add refunds", assigneeAgentId=ada.id), "Ada's task")
    await page.goto(f"/ACM{ada.path}")

    await button(page, "Spend").click()
    await page.get_by_role("button", name="$10.00 a month").click()
    await page.get_by_label("Dollars a month").fill("4")
    await button(page, "Save").click()
    await expect(page.get_by_text("The monthly budget of Ada is spent")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "agent-spend")

    await button(page, "More actions").click()
    await page.get_by_role("menuitem", name="Terminate").click()
    await expect(page.get_by_role("dialog")).to_contain_text("pass to Grace")
    await button(page.get_by_role("dialog"), "Terminate").click()
    await expect(page.get_by_text("Terminated", exact=True).locator("visible=true")).to_be_visible()
    assert (await ada.record())["status"] == "terminated"


@phone_is_slow
async def test_hidden_values_survive_a_save(page, acme):
    env = {"KEPT": "first secret", "REPLACED": "second secret", "REMOVED": "third secret"}
    ada = await acme.agent("Ada", adapterConfig={"env": env, "timeoutSec": 500})
    names = list((await ada.record())["adapterConfig"]["env"])
    await page.goto(f"/ACM{ada.path}?view=settings")
    await page.get_by_label(f"Value {names.index('REPLACED') + 1}").fill("new secret")
    variables = page.get_by_role("group", name="Environment variables")
    await button(variables, f"Remove row {names.index('REMOVED') + 1}").click()
    await button(page, "Add to environment variables").click()
    await page.get_by_label("Name 3").fill("ADDED")
    await page.get_by_label("Value 3").fill("fourth secret")
    await page.get_by_label("Working folder").fill("/no/such/folder")
    await page.get_by_text("Advanced").click()
    await page.get_by_label("Time limit").fill("")
    await button(page, "Save and test runtime").click()
    await expect(page.get_by_role("status", name="Runtime test")).to_contain_text("/no/such/folder does not exist")
    await expect(page.get_by_placeholder("Hidden")).to_have_count(3)
    await check_accessibility(page)
    await screenshot(page, "agent-settings")

    await page.get_by_label("Working folder").fill("")
    await button(page, "Save and test runtime").click()
    await expect(page.get_by_role("status", name="Runtime test")).to_contain_text("Ready")
    assert "timeoutSec" not in (await ada.record())["adapterConfig"]
    seen = (await ada.start()).env
    assert [seen.get(name) for name in (*env, "ADDED")] == ["first secret", "new secret", None, "fourth secret"]


@phone_is_slow
async def test_a_proposed_hire_is_approved_instructed_and_given_a_key(page, acme, board):
    ceo = await (await acme.agent("Grace", role="ceo")).key()
    hire = await ceo.post(f"{acme.path}/agent-hires", name="Ada", adapterType="claude_local")
    await page.goto(f"/ACM/agents/{hire['id']}?view=instructions")
    await page.get_by_role("link", name="See the request").click()
    await button(page, "Approve").click()
    await expect(page.get_by_text("by the board")).to_be_visible()
    await page.go_back()
    await expect(button(page, "Wake")).to_be_visible()
    await page.get_by_label("Instructions", exact=True).fill("Keep the tests green.")
    await button(page, "Save").click()
    await expect(page.get_by_text("Instructions saved")).to_be_visible()
    assert (await board.get(f"/agents/{hire['id']}"))["adapterConfig"] == {"instructions": "Keep the tests green."}

    await button(page, "Keys").click()
    await button(page, "New key").click()
    await page.get_by_label("Name").fill("Laptop")
    await button(page, "Make key").click()
    token = await page.get_by_role("dialog").locator("code").inner_text()
    assert (await board.with_token(token).get("/agents/me"))["name"] == "Ada"
    await check_accessibility(page)
    await screenshot(page, "agent-key")
    await button(page, "Done").click()
    await expect(page.get_by_text(token)).to_have_count(0)
    await button(page, "Revoke").click()
    await button(page, "Revoke the key").click()
    await expect(page.get_by_role("listitem")).to_contain_text("Revoked")
    await board.with_token(token).get("/agents/me", expect=401)


async def test_settings_follow_changes_from_elsewhere_until_they_are_touched(desktop_page, acme, board):
    page, ada = desktop_page, await acme.agent("Ada")
    await page.goto(f"/ACM{ada.path}?view=settings")
    await expect(page.get_by_label("Title")).to_be_empty()
    await board.patch(ada.path, title="Architect")
    await expect(page.get_by_label("Title")).to_have_value("Architect")
    await page.get_by_label("Title").fill("Half typ")
    await board.patch(ada.path, name="Ada L")
    await expect(page.get_by_role("heading", name="Ada L")).to_be_visible()
    await expect(page.get_by_label("Title")).to_have_value("Half typ")


async def test_an_external_agent_s_page_makes_a_key_and_shows_its_last_contact(desktop_page, acme, board):
    page, eve = desktop_page, await acme.agent("Eve", adapterType="external")
    await page.goto(f"/ACM{eve.path}")
    await expect(page.get_by_text("Never", exact=True)).to_be_visible()
    await expect(button(page, "Wake")).to_have_count(0)
    await screenshot(page, "agent-external")
    await button(page, "New key").click()
    await page.get_by_label("Name").fill("Laptop")
    await button(page, "Make key").click()
    line = await page.get_by_text("export PAPERCLIP_API_URL").inner_text()
    key = board.with_token(line.rpartition("=")[2])
    assert (await key.get("/agents/me"))["name"] == "Eve"
    await button(page, "Done").click()
    await button(page, "Check contact").click()
    await expect(page.get_by_text("Never", exact=True)).to_have_count(0)
    await check_accessibility(page)

    await acme.issue(to=eve)
    taken = await key.post("/issues/ACM-1/checkout", agentId=eve.id, expectedStatuses=["todo"])
    await page.goto(f"/ACM/runs/{taken['checkoutRunId']}")
    await expect(page.get_by_text("Picked the task up with its key").first).to_be_visible()
    await screenshot(page, "run-external")


async def test_an_http_agent_is_set_up_in_the_form_and_given_a_signing_secret(desktop_page, acme, board):
    page, hook, service = desktop_page, await acme.agent("Hook"), Receiver().start()
    try:
        await board.post(f"{acme.path}/secrets", name="Token", value="Bearer made-up-value")
        await page.goto(f"/ACM{hook.path}?view=settings")
        await page.get_by_label("HTTP service").check()
        await expect(page.get_by_label("Working folder")).to_have_count(0)
        await page.get_by_label("URL", exact=True).fill(f"{service.url}/run")
        await page.get_by_label("Payload template").fill('{"who": {"name": "{{agent.name}}"}}')
        for number, name in enumerate(("Authorization", "X-Team"), start=1):
            await button(page, "Add to headers").click()
            await page.get_by_label(f"Name {number}").fill(name)
        await page.get_by_label("Source 1").select_option(label="Token")
        await page.get_by_label("Value 2").fill("Anvils")
        await button(page, "Save and test runtime").click()
        await expect(page.get_by_role("status", name="Runtime test")).to_contain_text("Ready")
        await page.get_by_text("Advanced").click()
        await check_accessibility(page)
        await screenshot(page, "agent-http")

        await button(page, "Overview").click()
        await button(page, "Make a secret").click()
        secret = await page.get_by_role("dialog").locator("code").inner_text()
        await button(page, "Done").click()
        await button(page, "Wake").click()
        request = await service.next("run")
        await expect(page.get_by_text("Succeeded").first).to_be_visible()
        await screenshot(page, "run-http")
    finally:
        service.close()
    assert verify(secret, request.headers, request.body)["who"] == {"name": "Hook"}
    assert (request.headers["authorization"], request.headers["x-team"]) == ("Bearer made-up-value", "Anvils")
