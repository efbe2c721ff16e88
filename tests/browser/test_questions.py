import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot


def options(*labels):
    return [{"id": label, "label": label} for label in labels]


@phone_is_slow
@pytest.mark.slow
async def test_each_kind_of_question_is_answered_in_the_inbox_and_stays_on_the_task(page, acme):
    ada = await acme.agent("Ada")
    issue = await acme.issue("Launch the shop", to=ada)
    run = await ada.next_run()
    plan = await run.api.put("/issues/ACM-1/documents/plan", body="Open on Monday.")
    target = {"type": "issue_document", "key": "plan", "revisionId": plan["latestRevisionId"]}
    pay = {"id": "pay", "prompt": "Who takes payments?", "selectionMode": "single", "options": options("Bank", "Till")}
    ship = {"id": "ship", "prompt": "Where do we ship?", "selectionMode": "multi", "options": options("Spain", "Peru")}
    tasks = [
        {"clientKey": "photos", "title": "Photograph the anvils", "description": "On white, from three sides."},
        {"clientKey": "crop", "title": "Crop the photographs", "parentClientKey": "photos"},
        {"clientKey": "terms", "title": "Write the terms of sale", "priority": "high"},
    ]
    for kind, payload in [
        ("request_confirmation", {"prompt": "Is the plan good?", "target": target, "rejectRequiresReason": True}),
        ("ask_user_questions", {"questions": [pay]}),
        ("suggest_tasks", {"tasks": tasks}),
        ("request_checkbox_confirmation", {"prompt": "Tell whom?", "options": options("Press"), "acceptLabel": "Tell"}),
        ("ask_user_questions", {"title": "Before the launch", "questions": [ship | {"required": True}]}),
    ]:
        await run.api.post(f"/issues/{issue['id']}/interactions", kind=kind, payload={"version": 1, **payload})
    await run.finish()

    async def press(name):
        await page.get_by_role("button", name=name, exact=True).first.click()

    await page.goto("/ACM/inbox")
    await expect(page.get_by_role("button", name="Send answer")).to_be_disabled()
    await check_accessibility(page)
    await screenshot(page, "questions-inbox")
    await press("Till")
    await expect(page.get_by_text("Who takes payments?")).to_have_count(0)
    await page.get_by_label("Photograph the anvils").uncheck()
    await press("Create 1 task")
    await page.get_by_label("Press").check()
    await press("Tell")
    await page.get_by_label("Peru").check()
    await press("Send answer")
    await expect(page.get_by_text("Before the launch")).to_have_count(0)

    await page.goto("/ACM/tasks/ACM-1")
    await press("Decline")
    await page.get_by_label("Why not?").fill("Monday is a holiday")
    await screenshot(page, "questions-task")
    await press("Decline")
    earlier = page.get_by_role("region", name="Earlier questions")
    for words in ("Monday is a holiday", "Till", "Created: ACM-2 Write the terms of sale", "Chosen: Press", "Peru"):
        await expect(earlier).to_contain_text(words)
    await check_accessibility(page)
