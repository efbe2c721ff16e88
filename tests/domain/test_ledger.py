"""What an entry says of the bill and the list price, and how it is put right."""

SONNET = {"provider": "anthropic", "model": "claude-sonnet-4-5"}


def money(entry):
    return entry["costMicros"], entry["billedMicros"], entry["listMicros"], entry["costStatus"]


async def test_the_bill_and_the_list_price_are_kept_apart(acme, board):
    ada = await acme.agent("Ada")

    async def enter(cents=None, **fields):
        return money(await acme.spend(cents, agent=ada, **SONNET | {"inputTokens": 1000} | fields))

    assert await enter(1) == (10_000, 10_000, 10_000, "reported")
    assert await enter(1, listMicros=3000) == (10_000, 10_000, 3000, "reported")
    assert await enter() == (3000, None, 3000, "reported")
    assert await enter(billingType="metered_api") == (3000, 3000, 3000, "reported")
    assert await enter(billingType="subscription_included") == (0, 0, 3000, "reported")
    assert await enter(model="unheard-of") == (0, None, None, "unpriced")
    assert await enter(25, kind="other", model="A rented machine", inputTokens=0) == (250_000,) * 3 + ("reported",)
    summary = await board.get(f"{acme.path}/costs/summary")
    assert (summary["spendMicros"], summary["unpricedEvents"]) == (276_000, 1)


async def test_a_company_s_own_price_replaces_the_published_one_from_then_on(acme, rival, board):
    ada, bob = await acme.agent("Ada"), await rival.agent("Bob")
    call = SONNET | {"model": "claude-sonnet-4-5-20250929", "inputTokens": 1001, "cachedInputTokens": 1000}
    price = await board.post(f"{acme.path}/model-prices", model=SONNET["model"], inputMicros=500_000, outputMicros=0)
    assert (await acme.spend(None, agent=ada, **call))["listMicros"] == 1001
    assert (await rival.spend(None, agent=bob, **call))["listMicros"] == 3303
    await board.delete(f"{rival.path}/model-prices/{price['id']}", expect=404)
    await board.delete(f"{acme.path}/model-prices/{price['id']}")
    assert (await acme.spend(None, agent=ada, **call))["listMicros"] == 3303


async def test_a_subscription_bills_nothing_warns_by_list_price_and_trips_a_token_budget(acme, board):
    ada = await acme.agent("Ada", budgetMonthlyCents=100)
    run = await ada.start()
    use = SONNET | {"billingType": "subscription_included", "outputTokens": 100_000}
    await acme.spend(None, by=run, **use)
    (item,) = await acme.inbox()
    assert (item["kind"], item["title"]) == ("budget_warning", "Ada has used 150% of its monthly list-price budget")
    record = await ada.record()
    assert (record["status"], record["spentMonthlyMicros"]) == ("running", 0)

    await acme.budget("agent", ada.id, 1_000_000, metric="tokens")
    await acme.spend(None, by=run, **use | {"outputTokens": 900_000})
    assert "1,000,000 tokens" in (await run.ended())["error"]
    await acme.budget("agent", ada.id, 0, metric="tokens")
    resumed = await ada.next_run()
    await acme.budget("agent", ada.id, 100, metric="list_cents", hardStopEnabled=True)
    assert "list-price" in (await resumed.ended())["error"]


async def test_a_correction_is_a_new_entry_and_moves_totals_and_budgets(acme, board):
    ada = await acme.agent("Ada", budgetMonthlyCents=100)
    issue = await acme.issue(to=ada)
    wrong = await acme.spend(None, by=await ada.next_run(), listMicros=5_000_000, outputTokens=10)
    corrections = f"{acme.path}/cost-events/{wrong['id']}/corrections"
    assert (await ada.record())["pauseReason"] == "budget"

    entry = await board.post(corrections, note="The invoice says 30 cents.", billedMicros=300_000, outputTokens=4)
    assert (*money(entry)[:3], entry["outputTokens"]) == (-4_700_000, 300_000, None, -6)
    assert (entry["kind"], entry["issueId"], entry["occurredAt"]) == ("correction", issue["id"], wrong["occurredAt"])
    assert (await board.get(f"{acme.path}/cost-events"))[-1] == wrong
    assert ((await ada.record())["spentMonthlyMicros"], await acme.inbox()) == (300_000, [])
    assert (await ada.next_run()).issue_id == issue["id"]

    await board.post(corrections, note="Again", billedMicros=300_000, expect=422)
    await board.post(f"{acme.path}/cost-events/{entry['id']}/corrections", note="No", billedMicros=1, expect=422)
    unpriced = await acme.spend(None, agent=ada, inputTokens=5)
    await board.post(f"{acme.path}/cost-events/{unpriced['id']}/corrections", note="Priced", listMicros=7)
    summary = await board.get(f"{acme.path}/costs/summary")
    assert (summary["spendMicros"], summary["unpricedEvents"]) == (300_007, 0)
