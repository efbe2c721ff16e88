import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot

PDF = "---\nname: pdf\ndescription: Fill in PDF forms.\n---\n# Forms\n\nRun `scripts/fill.sh`. <b>Not bold</b>\n"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


async def look_at(page, name):
    await check_accessibility(page)
    await screenshot(page, name)


@phone_is_slow
@pytest.mark.slow
async def test_a_folder_is_imported_edited_against_someone_else_and_attached(page, acme, board, tmp_path):
    ada = await acme.agent("Ada")
    (tmp_path / "kit/pdf/scripts").mkdir(parents=True)
    (tmp_path / "kit/pdf/SKILL.md").write_text(PDF)
    (tmp_path / "kit/pdf/scripts/fill.sh").write_text("#!/bin/sh\n")
    await page.goto("/ACM/skills")
    await expect(page.get_by_text("no skills of your own")).to_be_visible()
    await look_at(page, "skills")

    dialog = page.get_by_role("dialog")
    await button(page, "Import").click()
    await screenshot(page, "skill-import")
    await button(dialog, "Folder on this computer").click()
    await dialog.get_by_label("Folder", exact=True).set_input_files(tmp_path / "kit")
    await button(dialog, "Import").click()
    await expect(dialog.get_by_role("listitem")).to_have_text("pdfHas scriptsAdded")
    await screenshot(page, "skill-report")
    await dialog.get_by_role("link", name="pdf").click()
    await expect(page.get_by_text("<b>Not bold</b>")).to_be_visible()
    await look_at(page, "skill")

    await button(page, "Edit").click()
    await page.get_by_label("Text of SKILL.md").fill(PDF + "Mine.")
    files = f"{acme.path}/skills/{page.url.rpartition('/')[2]}/files"
    theirs = {"path": "SKILL.md", "content": PDF + "Theirs.", "baseDigest": (await board.get(files))["digest"]}
    await board.patch(files, files=[theirs])
    page.allow_errors("status of 409")
    await button(page, "Save").click()
    await expect(page.get_by_label("Their version")).to_have_value(PDF + "Theirs.")
    await screenshot(page, "skill-conflict")
    await button(page, "Save mine instead").click()
    await expect(page.get_by_role("paragraph").filter(has_text="Mine.")).to_be_visible()

    await button(page, "Choose agents").click()
    await page.get_by_role("option", name="Ada").click()
    await page.keyboard.press("Escape")
    await page.get_by_role("main").get_by_role("link", name="Ada").click()
    await expect(button(page, "Detach pdf")).to_be_visible()
    await look_at(page, "agent-skills")
    await button(page, "Detach pdf").click()
    await expect(page.get_by_text("Ada has no skills")).to_be_visible()
    assert (await board.get(f"{ada.path}/skills"))["desiredSkills"] == []


async def test_a_skill_is_written_given_a_file_and_deleted(desktop_page, acme, board):
    page, dialog = desktop_page, desktop_page.get_by_role("dialog")
    await page.goto("/ACM/skills")
    await button(page, "New skill").click()
    await dialog.get_by_label("Name").fill("Release notes")
    await dialog.get_by_label("When to use it").fill("Before a release.")
    await button(dialog, "Create skill").click()
    await button(page, "New file").click()
    await dialog.get_by_label("Path").fill("notes/tone.md")
    await button(dialog, "Add file").click()
    await expect(page.get_by_text("This file is empty.")).to_be_visible()
    await button(page, "File actions").click()
    await page.get_by_role("menuitem", name="Rename").click()
    await dialog.get_by_label("Path").fill("style.md")
    await button(dialog, "Rename").click()
    await expect(page.get_by_role("region", name="Files").get_by_role("listitem")).to_have_text(
        ["SKILL.md", "style.md"]
    )

    page.allow_errors("status of 404")
    await button(page, "More actions").click()
    await page.get_by_role("menuitem", name="Delete skill").click()
    await button(dialog, "Delete skill").click()
    await expect(page.get_by_text("no skills of your own")).to_be_visible()
