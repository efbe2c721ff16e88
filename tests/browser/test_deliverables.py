"""Documents, files, links, labels and search in the app."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.waiting import until

pytestmark = pytest.mark.slow

PLAN = "# Anvils\n\nCast **one** heavy anvil from iron.\n\n## Steps\n\n- Melt\n- ~~Pour~~\n"
SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="120" height="60"><rect width="120" height="60" fill="teal"/>
<script>document.documentElement.setAttribute("data-ran", "yes")</script></svg>"""
# Its one address is the test's own server.
PROBE = b"""<h1>Report</h1><p id="out"></p><a href="/elsewhere">Away</a> <a href="#out">Up</a><script>
const tried = (use) => { try { use(); return "open"; } catch { return "shut"; } };
const seen = [origin, ...[() => parent.document, () => document.cookie, () => localStorage].map(tried)];
fetch("/api/companies", { mode: "no-cors" }).then(() => "open", () => "shut")
    .then((api) => out.textContent = [...seen, api].join(" "));
</script>"""
DROP = """([type, name]) => {
    const data = new DataTransfer();
    data.items.add(new File(["def anvil():\\n    return 1\\n"], name));
    const init = { bubbles: true, dataTransfer: data, clipboardData: data };
    document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, init));
}"""
HAS_INK = (
    """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, 400).data.some((value) => value < 99)"""
)


def pdf(*pages):
    """In a Japanese font that is not embedded, which takes one of the reader's character maps."""
    font = "/Type /Font /BaseFont /HeiseiMin-W3"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{4 + 2 * n} 0 R' for n in range(len(pages)))}] >>",
        f"""<< {font} /Subtype /Type0 /Encoding /UniJIS-UCS2-H /DescendantFonts [<< {font} /Subtype /CIDFontType0
            /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
            /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >> >>] >>""",
    ]
    for text in pages:
        drawing = f"BT /F 24 Tf 40 360 Td <{text.encode('utf-16-be').hex()}> Tj ET"
        resources = f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 400] {resources} >>")
        objects.append(f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream")
    file, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, start=1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF".encode()
    )


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


@phone_is_slow
async def test_what_a_run_delivered_is_previewed_on_its_task_and_on_its_run(page, acme, server):
    ada = await acme.agent("Ada")
    issue = await acme.issue("Cast an anvil", to=ada)
    run = await ada.next_run()
    await run.api.put("/issues/ACM-1/documents/plan", title="The plan", body=PLAN)
    link = {"type": "pull_request", "provider": "github", "url": "https://example.com/pull/7"}
    await run.api.post("/issues/ACM-1/work-products", title="Add anvils", status="ready_for_review", **link)
    odd = '<img src=x> "logo".svg'
    files = {odd: SVG, "a.csv": b"name;kg\nAnvil;<b>1,5</b>", "a.pdf": pdf("Invoice", "Total 合計"), "a.html": PROBE}
    attached = {name: await run.api.attach(issue, name, content) for name, content in files.items()}
    await acme.comment(issue, "The numbers", by=run, attachmentIds=[attached["a.csv"]["id"]])
    await page.goto("/ACM/tasks/ACM-1")
    listed, dialog = page.get_by_role("region", name="Deliverables"), page.get_by_role("dialog")
    await expect(listed.get_by_role("link", name="Add anvils")).to_have_attribute("href", link["url"])
    await screenshot(page, "deliverables")

    await button(page, "a.csv").click()
    await expect(dialog.get_by_role("cell")).to_have_text(["Anvil", "<b>1,5</b>"])
    await check_accessibility(page)
    await screenshot(page, "preview-csv")
    await page.keyboard.press("Escape")

    await listed.get_by_role("button", name="a.pdf").click()
    await button(dialog, "Next page").click()
    await expect(dialog).to_contain_text(re.compile(r"Total\s*合計"))
    assert await dialog.locator("canvas").evaluate(HAS_INK)
    await screenshot(page, "preview-pdf")
    await page.keyboard.press("Escape")

    page.allow_errors("api/companies")
    await listed.get_by_role("button", name="a.html").click()
    await expect(dialog.frame_locator("iframe").locator("#out")).to_have_text("null shut shut shut shut")
    for name in ("Away", "Up"):
        await dialog.frame_locator("iframe").get_by_role("link", name=name).click()
    await expect(dialog.frame_locator("iframe").locator("#out:target")).to_be_visible()
    await screenshot(page, "preview-html")
    # Nor can it leave for another origin, here the same server under its other name.
    page.allow_errors("frame-src")
    async with page.expect_console_message(lambda message: "frame-src" in message.text):
        await page.frames[1].evaluate("(url) => { location = url }", server.url.replace("127.0.0.1", "localhost"))

    await page.goto(f"/ACM/runs/{run.id}")
    await button(page, "Deliverables (6)").click()
    await screenshot(page, "run-deliverables")
    await page.get_by_role("button", name=odd).click()
    await expect(dialog.get_by_role("img", name=odd)).to_have_js_property("naturalWidth", 120)
    await page.keyboard.press("Escape")
    await page.get_by_role("button", name="The plan").click()
    await expect(dialog.locator("strong")).to_have_text("one")

    if not page.is_phone:
        page.allow_errors("sandboxed|Sandbox")
        await page.goto(attached[odd]["openPath"])
        assert await page.evaluate("[origin, document.documentElement.dataset.ran]") == ["null", None]


async def test_a_document_is_written_compared_and_restored_and_a_conflict_loses_nothing(desktop_page, acme, board):
    page, path = desktop_page, "/issues/ACM-1/documents/plan"
    await acme.issue()
    await page.goto("/ACM/tasks/ACM-1")
    dialog = page.get_by_role("dialog")
    await button(page, "New document").click()
    await dialog.get_by_label("Title").fill("Plan")
    await dialog.get_by_label("Text").fill(PLAN)
    await button(dialog, "Close").click()
    await button(page, "Keep it").click()
    await button(dialog, "Create document").click()
    await page.get_by_role("button", name="Plan Revision 1").click()
    await button(dialog, "Edit").click()
    await dialog.get_by_label("Text").fill("Never mind")
    await button(dialog, "Cancel").click()
    await button(page, "Discard").click()
    await button(dialog, "Edit").click()
    await dialog.get_by_label("Text").fill(PLAN.replace("iron", "steel"))
    await board.put(path, body=PLAN + "- Cool\n", baseRevisionId=(await board.get(path))["latestRevisionId"])

    page.allow_errors("status of 409")
    await button(dialog, "Save").click()
    await expect(dialog.get_by_role("alert").locator("ins")).to_have_text("- Cool")
    for shown in (dialog.get_by_role("alert"), button(dialog, "Save")):
        await expect(shown).to_be_in_viewport(ratio=1)
    await screenshot(page, "document-conflict")
    await dialog.get_by_label("Save mine after it").check()
    await button(dialog, "Save").click()
    await expect(dialog.get_by_text("anvil from steel")).to_be_visible()
    await button(dialog, "History").click()
    await expect(dialog.locator("del")).to_have_text([re.compile("from iron"), "- Cool"])
    await check_accessibility(page)
    await screenshot(page, "document-history")
    await dialog.get_by_label("Revision").select_option("2")
    await button(dialog, "Restore revision 2").click()
    await expect(dialog.get_by_role("listitem")).to_have_text(["Melt", "Pour", "Cool"])
    await screenshot(page, "document")
    await page.keyboard.press("Escape")

    for how in ("drop", "paste"):
        await page.evaluate(DROP, [how, f"{how}.py"])
    await expect(page.get_by_role("button", name="drop.py")).to_be_visible()
    await page.get_by_role("button", name="paste.py").click()
    await expect(dialog.locator(".text-accent")).to_have_text(["def", "return"])
    await screenshot(page, "preview-code")
    await button(dialog, "Delete file").click()
    await button(page, "Delete").click()
    await expect(page.get_by_role("button", name="paste.py")).to_have_count(0)
    await button(page, "Add link").click()
    await dialog.get_by_label("Title").fill("Demo")
    await dialog.get_by_label("Address").fill("https://example.com/demo")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("link", name="Demo")).to_be_visible()


async def test_tasks_are_labelled_filtered_and_marked_while_they_wait(desktop_page, acme, board):
    page = desktop_page
    bug = await board.post(f"{acme.path}/labels", name="Bug", color="#e5484d")
    blocker = await acme.issue("Buy iron", status="todo")
    issue = await acme.issue("Cast an anvil", status="todo", blocked_by=[blocker])
    for status in ("backlog", "in_progress", "in_review", "done"):
        await acme.issue("Sweep the floor of the forge", status=status, assigneeUserId="local-board")
    await page.goto("/ACM/tasks/ACM-2")
    await button(page, "Labels: No labels").click()
    await page.get_by_role("option", name="Bug").click()
    await page.get_by_role("combobox", name="Labels").fill("Forge")
    await page.get_by_role("option", name="Create “Forge”").click()

    async def has_both():
        return len((await acme.read(issue))["labels"]) == 2

    await until(has_both)
    await screenshot(page, "label-picker")
    await page.goto("/ACM/tasks?view=board")
    await expect(page.get_by_role("region", name="Done")).to_be_in_viewport(ratio=1)
    await screenshot(page, "board-labels")
    await button(page, "List").click()
    await button(page, "Label").click()
    await page.get_by_role("option", name="Bug").click()
    rows = page.get_by_role("list", name="Tasks").get_by_role("listitem")
    await expect(rows).to_have_text([re.compile("Waits for ACM-1BugForge")])
    assert f"labelId={bug['id']}" in page.url
    await screenshot(page, "list-labels")
    await acme.update(blocker, status="done")
    await board.patch(f"/labels/{bug['id']}", name="Defect")
    await expect(rows).to_have_text([re.compile("anvilDefectForge")])

    await page.get_by_role("link", name="Settings").click()
    await button(page, "Edit Forge").click()
    await page.get_by_role("dialog").get_by_label("Name").fill("Smithy")
    await page.keyboard.press("Enter")
    await button(page, "Delete Defect").click()
    await button(page, "Delete label").click()
    await expect(page.get_by_role("region", name="Labels").get_by_role("link")).to_have_text(["Smithy"])
    await screenshot(page, "label-settings")


@phone_is_slow
async def test_search_leads_from_the_palette_to_the_page_and_on_to_the_document(page, acme, board):
    await acme.comment(await acme.issue("Cast an anvil", description="No crème"), "🚀 Serve the Crème cold")
    await board.put("/issues/ACM-1/documents/menu", title="Menu", body="Then **creme** brûlée")
    await page.goto("/ACM/search")
    await expect(page.get_by_text("Search everything written")).to_be_visible()
    await page.keyboard.press("Control+k")
    await page.get_by_role("dialog").get_by_role("combobox").fill("creme")
    await expect(page.get_by_role("option", name="Serve the")).to_be_visible()
    await screenshot(page, "palette-search")
    await page.get_by_role("option", name="Show all results").click()
    await expect(page.get_by_role("list", name="Results").locator("mark")).to_have_text(["creme", "crème", "Crème"])
    await check_accessibility(page)
    await screenshot(page, "search")
    await page.get_by_role("link", name="Menu").click()
    await expect(page.get_by_role("dialog", name="Menu").locator("strong")).to_have_text("creme")
