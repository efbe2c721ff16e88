import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.key_checker import KEY, key_checker

pytestmark = pytest.mark.slow


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def item(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


async def policies(acme):
    listed = (await acme.board.get(f"{acme.path}/budgets/overview"))["policies"]
    return {each["name"]: each for each in listed if each["amount"]}


async def save(page, label):
    await button(page.get_by_role("dialog").last, label).click()
    await expect(page.get_by_role("dialog")).to_have_count(0)


@phone_is_slow
async def test_budgets_are_added_made_to_stop_overridden_and_removed(page, acme):
    ada = await acme.agent("Ada", budgetMonthlyCents=4000)
    await acme.budget("company", acme.id, 500, windowKind="run")
    await acme.budget("project", (await acme.project("Shop"))["id"], 2000, metric="list_cents", hardStopEnabled=False)
    await acme.issue("Build the cart")
    await acme.spend(3420, agent=ada, inputTokens=1500)
    await page.goto("/ACM/budgets")
    await expect(item(page, "$34.20 of $40.00")).to_contain_text("$5.80 left")

    await button(page, "New budget").click()
    await page.get_by_label("Applies to").select_option("Task")
    await page.get_by_label("Dollars a month").fill("12.50")
    await button(page, "Add budget").click()
    await expect(page.get_by_role("alert")).to_have_text("Choose a task.")
    await button(page, "Choose a task").click()
    await page.get_by_role("option", name="Build the cart").click()
    await check_accessibility(page)
    await screenshot(page, "budget-new")
    await save(page, "Add budget")
    await button(page, "New budget").click()
    await page.get_by_label("Applies to").select_option("Team")
    await page.get_by_label("Manager", exact=True).select_option("Ada")
    await page.get_by_label("Measure").select_option("Tokens")
    await page.get_by_label("Window").select_option("Lifetime")
    await page.get_by_label("Tokens in all").fill("1000")
    await save(page, "Add budget")
    await expect(item(page, "1,500 of 1,000 tokens")).to_contain_text("Stopped")
    await button(page, "Keep paused").click()
    await expect(page.get_by_text("You kept it paused")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "budgets")

    await button(page, "Allow more once").click()
    await page.get_by_label("More tokens").fill("2000")
    await screenshot(page, "budget-override")
    await save(page, "Allow and resume")
    await expect(item(page, "1,500 of 3,500 tokens")).to_contain_text("2,000 tokens left")
    await button(page, "Make it stop").click()
    await expect(button(page, "Make it stop")).to_have_count(0)
    await page.get_by_role("button", name="$5.00 per run").click()
    await button(page, "Remove").click()
    await save(page, "Remove")
    assert {name: (each["amount"], each["hardStopEnabled"]) for name, each in (await policies(acme)).items()} == {
        "monthly budget of Ada": (4000, True),
        "monthly list-price budget of the project Shop": (2000, True),
        "monthly budget of ACM-1": (1250, True),
        "lifetime token budget of Ada's team": (1000, True),
    }

    await page.goto("/ACM/activity")
    for words in (
        "removed the per-run budget of Acme",
        "made the monthly list-price budget of the project Shop stop work",
        "allowed 2,000 tokens more, this once, under",
        "stopped work at 1,500 tokens of 1,000 tokens",
    ):
        await expect(page.get_by_text(words)).to_be_visible()


async def test_a_task_gets_a_code_and_a_cap_and_its_capped_run_is_allowed_again(page, acme):
    ada, boss = await acme.agent("Ada"), await acme.agent("Boss", role="ceo")
    await acme.issue("Plan the shop", to=boss)
    issue = await acme.issue("Build the cart", to=ada, by=await boss.next_run())
    run = await ada.next_run()
    await page.goto("/ACM/tasks/ACM-2")
    await expect(page.get_by_role("definition").filter(has_text="for another task")).to_contain_text("Boss")

    await button(page, "Billing code: None").click()
    await page.get_by_label("Code", exact=True).fill("client-42")
    await save(page, "Save")
    await button(page, "Add a budget").click()
    await page.get_by_label("Window").select_option("Each run")
    await page.get_by_label("Dollars per run").fill("2")
    await save(page, "Add budget")
    await expect(button(page, "$2.00 per run")).to_be_visible()
    await acme.budget("issue", issue["id"], 2500, windowKind="lifetime")
    await acme.spend(250, by=run)
    await expect(button(page, "Keep paused")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "task-capped")
    await button(page, "Allow one more run").click()

    await ada.next_run()
    assert (await acme.read(issue))["billingCode"] == "client-42"


@phone_is_slow
async def test_an_account_made_in_an_agents_settings_gives_it_a_ceiling(page, acme):
    ada = await acme.agent("Ada")
    await page.goto(f"/ACM{ada.path}?view=spend")
    await expect(page.get_by_text("No budget stops all of its work")).to_be_visible()
    await acme.budget("company", acme.id, 10_000)
    await expect(page.get_by_text("One run over.")).to_be_visible()

    with key_checker() as url:
        await page.get_by_role("link", name="give it a model account").click()
        await expect(page.get_by_label("Model account")).to_be_in_viewport()
        await button(page, "New account").click()
        dialog = page.get_by_role("dialog")
        await dialog.get_by_label("Name").fill("Lab")
        await dialog.get_by_label("Base URL").fill(url)
        await dialog.get_by_label("API key").fill(KEY)
        await check_accessibility(page)
        await screenshot(page, "account-new")
        await page.keyboard.press("Control+Enter")
        await expect(dialog).to_have_count(0)
        assert (await ada.record())["spendBound"] == "one_run"
        await page.get_by_label("Model account").scroll_into_view_if_needed()
        await screenshot(page, "account-picker")
        await button(page, "Save").click()
        await expect(page.get_by_text("Settings saved")).to_be_visible()
        await button(page, "Overview").click()
        await expect(page.get_by_text("A ceiling.")).to_be_visible()

        await page.goto("/ACM/models")
        await expect(item(page, url)).to_contain_text("Lab key1 agent")
        await button(page, "Test Lab").click()
        await expect(page.get_by_text("answered with its list of models")).to_be_visible()

    await button(page, "Set a price").click()
    await dialog.get_by_label("Model", exact=True).fill("qwen3-coder")
    await dialog.get_by_label("Input").fill("0.075")
    await dialog.get_by_label("Output").fill("1.2")
    await save(page, "Create price")
    await expect(item(page, "qwen3-coder")).to_contain_text("Input$0.075Output$1.20Cache read$0.075")
    await check_accessibility(page)
    await screenshot(page, "models")
    await page.get_by_role("button", name="qwen3-coder").click()
    await button(page, "Delete").click()
    await save(page, "Delete price")
    assert await acme.board.get(f"{acme.path}/model-prices") == []


async def test_goals_and_projects_show_their_budgets_and_take_new_ones(page, acme):
    await acme.goal("Sell anvils")
    await acme.project("Shop")
    for path, name, field, chip in (
        ("goals", "Sell anvils", "Dollars in all", "$0.00 of $75.00 in all"),
        ("projects", "Shop", "Dollars a month", "$0.00 of $75.00 a month"),
    ):
        await page.goto(f"/ACM/{path}")
        await button(page, f"Add a budget to {name}").click()
        await page.get_by_label(field).fill("75")
        await save(page, "Add budget")
        await expect(item(page, name)).to_contain_text(chip)
        await check_accessibility(page)
        await screenshot(page, f"{path}-budget")


async def test_a_budget_that_the_gateway_stops_below_its_limit_says_why(desktop_page, acme, board):
    page = desktop_page
    await board.post(f"{acme.path}/model-prices", model="dear", inputMicros=10**10, outputMicros=10**10)
    with key_checker() as url:
        account = await board.post(f"{acme.path}/model-accounts", name="Lab", provider="openai", baseUrl=url)
        ada = await acme.agent("Ada", budgetMonthlyCents=100, adapterConfig={"modelAccountId": account["id"]})
        await acme.spend(93, agent=ada)
        await acme.issue(to=ada)
        env = (await ada.next_run()).env
        reply = await page.request.post(
            f"{env['OPENAI_BASE_URL']}/chat/completions",
            headers={"Authorization": f"Bearer {env['OPENAI_API_KEY']}"},
            data={"model": "dear", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4000},
        )
        assert reply.status == 402

    await page.goto("/ACM/budgets")
    await expect(item(page, "$0.07 left")).to_contain_text("too little for the next model call")
    await button(page, "Raise budget").click()
    await expect(page.get_by_role("dialog")).to_contain_text("$0.93 of $1.00, which leaves too little")
    await save(page, "Raise and resume")
    await ada.next_run()
    assert (await ada.record())["budgetMonthlyCents"] == 200
