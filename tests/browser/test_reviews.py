import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.people import join
from tests.support.repositories import Code, folder_of, new_repository, write
from tests.support.reviews import checked, hand_in, outcomes


@pytest.mark.slow
async def test_checks_and_stages_are_set_watched_decided_and_waived(page, acme, tmp_path):
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop", {"check.sh": "echo '<b>No'; exit 1"})))
    dialog, progress = (
        page.get_by_role("dialog"),
        page.get_by_role("main").get_by_role("list", name="Checks and stages"),
    )

    async def press(name, within=page):
        await within.get_by_role("button", name=name, exact=True).click()

    async def decide(name, comment, action=None):
        await press(name)
        await dialog.get_by_role("textbox").fill(comment)
        await press(action or name, dialog)
        await expect(dialog).to_have_count(0)

    # Two approvals take two people.
    await join(acme, "admin")
    await page.goto("/ACM/projects")
    await press("Shop must pass: No checks or stages")
    await press("Add a check")
    await dialog.get_by_role("textbox", name="Command").fill("sh check.sh")
    await press("Add a stage")
    await dialog.get_by_label("Who is asked").select_option(label="The board")
    await press("Add a stage")
    await dialog.get_by_role("group", name="stage 2").get_by_label("Kind").select_option("approval")
    await dialog.get_by_role("group", name="stage 2").get_by_label("Approvals needed").fill("2")
    await check_accessibility(page)
    await screenshot(page, "reviews-editor")
    await press("Save")
    await expect(page.get_by_text("1 check, 2 stages")).to_be_visible()

    issue, run = await code.start("Add a cart")
    await page.goto("/ACM/tasks/ACM-1")
    await hand_in(run, issue)
    await expect(progress.get_by_text("<b>No")).to_be_visible()
    await screenshot(page, "reviews-failed")
    run = await code.dev.next_run()
    write(folder_of(run), {"check.sh": "true"})
    await hand_in(run, issue)
    await expect(page.get_by_role("note")).to_contain_text("check.sh")
    await decide("Request changes", "Say why it changed")
    await hand_in(await code.dev.next_run(), issue)

    old = await acme.board.attach(issue, "old.txt")
    await checked(acme, issue)
    await page.reload()
    await press("Approve")
    await dialog.get_by_label("Comment").fill("Agreed")
    await acme.board.delete(f"/attachments/{old['id']}")
    await dialog.get_by_label("I have looked at revision").check()
    await expect(dialog.get_by_text("The board is asked")).to_be_visible()
    await screenshot(page, "reviews-approve")
    await press("Approve", dialog)
    await expect(dialog).to_have_count(0)

    await page.goto("/ACM/inbox")
    await expect(page.get_by_text("Ready for your approval.")).to_be_visible()
    await decide("Approve", "Ship it")
    await expect(page.get_by_text("Ready for your approval.")).to_have_count(0)

    await page.goto("/ACM/tasks/ACM-1")
    await expect(progress).to_contain_text("Approved by The board")
    await page.get_by_text("History", exact=True).click()
    await expect(page.get_by_role("list", name="Review history")).to_contain_text("Say why it changed")
    await check_accessibility(page)
    await screenshot(page, "reviews-task")
    await decide("Waive", "The launch is today", "Waive and close")
    await expect(progress.get_by_text("Waived")).to_be_visible()
    # No verdict but the request for changes has cost a run.
    assert ((await acme.read(issue))["status"], len(await code.dev.runs())) == ("done", 3)
    assert (await outcomes(acme, issue))[-4:] == ["check_passed", "approved", "approved", "stages_waived"]
