"""A project's workspace, a task's branch and its delivery, and reading and commenting on a diff."""

import re
import shlex
import sys

import pytest
from playwright.async_api import expect

from tests.support.browser import check_accessibility, phone_is_slow, screenshot
from tests.support.repositories import Code, commit, files_on, folder_of, git, new_repository, write

pytestmark = pytest.mark.slow

CART = '''"""A shopping cart."""

TAX = 0.2


def total(prices):
    # In cents
    return sum(prices)
'''
TAXED = CART.replace("sum(prices)", "round(sum(prices) * (1 + TAX))")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_a_workspace_is_set_changed_and_removed(desktop_page, acme, tmp_path):
    page, repository = desktop_page, new_repository(tmp_path / "shop")
    project, dev = await acme.project("Shop"), await acme.agent("Dev")
    page.allow_errors("status of (400|409|422)")
    await page.goto("/ACM/projects")
    await page.get_by_role("button", name="Add a folder or a repository").click()
    source, alert = page.get_by_label("Folder or git address"), page.get_by_role("alert")
    await source.fill("shop")
    await page.get_by_label("Files to copy").fill(".env\n../keys")
    await button(page, "Save").click()
    await expect(alert).to_contain_text("Files to copy: must be a path inside the folder")
    await page.get_by_label("Files to copy").fill(".env\n*.pem")
    await button(page, "Save").click()
    await expect(alert).to_have_text("Folder or git address: must be a full path")
    await expect(alert).to_be_in_viewport(ratio=1)
    await check_accessibility(page)
    await screenshot(page, "workspace-form")
    await source.fill(str(repository))
    await page.get_by_label("Set-up command").fill("echo Installing\nexit 3")
    await button(page, "Save").click()
    await expect(page.get_by_text("shop · merges into main")).to_be_visible()
    await screenshot(page, "workspace-projects")

    await acme.issue("Add tax", to=dev, projectId=project["id"])
    await page.goto(f"/ACM/runs/{(await dev.runs())[0]['id']}")
    await expect(region(page, "Log")).to_contain_text("The workspace's set-up command:Installing")
    await expect(page.get_by_role("list", name="Warnings")).to_contain_text(".env was not copied")
    await screenshot(page, "workspace-set-up-failed")
    await page.get_by_role("link", name="Workspace settings").click()
    await page.get_by_label("Set-up command").fill("")
    await acme.board.patch(f"/projects/{project['id']}/workspaces/{page.url.rpartition('=')[2]}", devCommand="serve")
    await button(page, "Save").click()
    await expect(page.get_by_role("dialog")).to_be_hidden()
    [saved] = await acme.board.get(f"/projects/{project['id']}/workspaces")
    assert (saved["setupCommand"], saved["devCommand"], saved["copyFiles"]) == (None, "serve", [".env", "*.pem"])

    async def remove():
        await button(page, "Remove").click()
        await button(page, "Remove workspace").click()

    await page.get_by_role("button", name="Workspace of Shop").click()
    await remove()
    await expect(alert).to_contain_text("Work is under way in shop: ACM-1")
    await button(page, "Worktrees").click()
    await expect(page.get_by_role("list", name="Worktrees")).to_contain_text("ACM-1 Add tax")
    await screenshot(page, "workspace-worktrees")
    await button(page, "Clean up").click()
    await button(page.get_by_role("dialog", name="Clean up the worktree"), "Clean up").click()
    await expect(page.get_by_text("There are no worktrees")).to_be_visible()
    await button(page, "Settings").click()
    await remove()
    await expect(page.get_by_text("Add a folder or a repository")).to_be_visible()


@phone_is_slow
async def test_a_reviewer_comments_on_a_line_and_merges_what_comes_back(page, acme, tmp_path):
    repository = new_repository(tmp_path / "shop", {"src/cart.py": CART, "notes.txt": "Remember the tax\n"})
    code = await Code.create(acme, cwd=str(repository))
    issue, first = await code.start("Add tax")
    git(folder_of(first), "mv", "notes.txt", "todo.txt")
    commit(folder_of(first), {"src/cart.py": TAXED, "logo.png": b"\x89PNG\0", "web.html": "<script>alert(1)</script>"})
    await first.update(issue, status="in_review", comment="Tax is added.")
    await first.finish()

    await page.goto("/ACM/inbox")
    await page.get_by_role("link", name="See changes").click()
    diff = region(page, "Diff")
    for text in ("<script>alert(1)</script>", "A binary file", "Renamed from notes.txt"):
        await expect(diff).to_contain_text(text)
    await expect(diff.locator(".text-accent", has_text="return")).to_have_count(2)
    if page.is_phone:
        await button(page, "List the files").click()
        await screenshot(page, "changes-files")
    await page.get_by_role("navigation", name="Changed files").get_by_text("cart.py").click()
    await diff.get_by_text("round").click()
    await page.get_by_role("textbox", name="Comment on line 8").fill("Use a Decimal")
    await diff.get_by_text("alert").click()
    await page.get_by_role("textbox", name="Comment on line 1").fill("Drop this")
    await expect(diff.get_by_role("group", name="Draft")).to_contain_text("Use a Decimal")
    await button(diff, "Edit").click()
    await expect(page.get_by_role("textbox", name="Comment on line 8")).to_have_value("Use a Decimal")
    await check_accessibility(page)
    await screenshot(page, "changes")
    await button(page, "Request changes").click()
    await expect(diff.get_by_role("article")).to_contain_text("Use a Decimal")
    second = await code.dev.next_run()
    said = (await acme.board.get(f"/issues/{issue['id']}/comments"))[0]
    line, head = "    return round(sum(prices) * (1 + TAX))", git(folder_of(first), "rev-parse", "HEAD")
    assert said["anchor"] == {"path": "src/cart.py", "line": 8, "side": "new", "text": line, "commit": head}
    assert said["body"] == "Use a Decimal\n\n> On ` web.html `, line 1: ` <script>alert(1)</script> `\n\nDrop this"
    assert (second.mode, len(await code.dev.runs())) == ("work", 2)
    await expect(diff.get_by_role("group", name="Draft")).to_have_count(0)
    await expect(page.get_by_text("Dev is working on your comment")).to_be_visible()
    await acme.comment(issue, "Will do", by=second)
    await expect(page.get_by_text("Dev has answered")).to_be_visible()

    await acme.board.post(f"{acme.path}/secrets", name="KEY", value="correct-horse-battery")
    write(folder_of(second), {"web.html": "correct-horse-battery"})
    head = commit(folder_of(second), {"src/cart.py": TAXED.replace("(1 + TAX)", "Decimal(1 + TAX)")})
    await code.close(issue, second)
    await expect(diff.get_by_role("article")).to_contain_text(
        re.compile("on a line that has since changed.*src/cart.py")
    )
    await expect(region(page, "Delivery")).to_contain_text(f"Commit {head[:7]} is ready to be merged into main")
    await expect(region(page, "Delivery")).to_contain_text("Its commits hold a secret, in web.html")
    await expect(page.get_by_role("alert")).to_contain_text("A secret is written in web.html")
    await screenshot(page, "changes-to-merge")
    async with page.expect_request("**/merge") as sent:
        await button(page, "Merge").click()
    assert (await sent.value).post_data_json == {"headCommit": head}
    await expect(region(page, "Delivery")).to_contain_text("Done, and merged into main")
    assert "Decimal" in (repository / "src/cart.py").read_text()

    await button(page, "Overview").click()
    timeline = region(page, "Timeline")
    await expect(timeline).to_contain_text(f"src/cart.py, line 8{line}Use a Decimal")
    await expect(timeline).to_contain_text("Headcount merged this task into main")
    await check_accessibility(page)
    await screenshot(page, "task-merged")

    await page.goto(f"/ACM/runs/{second.id}?view=changes")
    await expect(diff).to_contain_text("Decimal(1 + TAX)")
    await expect(diff).not_to_contain_text("logo.png")
    await screenshot(page, "changes-of-run")


async def test_a_huge_diff_is_drawn_in_part_and_read_by_keyboard(desktop_page, acme, tmp_path):
    page, calls = desktop_page, []
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")))
    issue, run = await code.start()
    files = {f"src/part{n:03}.py": "".join(f"value_{n}_{i} = {i}\n" for i in range(100)) for n in range(199)}
    write(folder_of(run), files | {"zoo.py": "animal = 1\n" * 2000})
    page.on("request", lambda request: "/api/" in request.url and calls.append(request.url))
    await page.goto("/ACM/tasks/ACM-1")
    await expect(region(page, "Workspace")).to_contain_text(str(folder_of(run)))
    await page.wait_for_load_state("networkidle")
    assert len(calls) <= 6
    assert not [call for call in calls if "diff" in call]

    await button(page, "Changes").click()
    diff = region(page, "Diff")
    await expect(page.get_by_text("200 files+21,900")).to_be_visible()
    await expect(diff).to_contain_text("value_0_0")
    assert await diff.get_by_role("button").count() < 100
    for key in ("]", "]", "j", "j", "Enter"):
        await page.keyboard.press(key)
    await page.keyboard.type("Why one?")
    await screenshot(page, "changes-huge")

    # What is being written outlives a scroll to the far end, and a new diff.
    await page.get_by_label("Find a file").fill("zoo")
    await page.get_by_role("navigation", name="Changed files").get_by_role("button").click()
    await button(page, "Load this file").click()
    await expect(diff.get_by_text("animal = 1").first).to_be_in_viewport()
    write(folder_of(run), {"README.md": "One\n"})
    await run.update(issue, comment="Tidied")
    await expect(page.get_by_text("201 files")).to_be_visible()
    await page.get_by_role("textbox", name="Comment on line 2").press("Control+Enter")
    await expect(diff.get_by_role("article")).to_contain_text("Why one?")
    await expect(button(page, "Comment on line 2").and_(page.locator(":focus"))).to_be_in_viewport()
    anchor = (await acme.board.get(f"/issues/{issue['id']}/comments"))[0]["anchor"]
    assert (anchor["path"], anchor["line"], anchor["text"]) == ("src/part002.py", 2, "value_2_1 = 1")

    await button(page, "Fold all files").click()
    await expect(diff).not_to_contain_text("value_")
    await button(page, "Overview").click()
    await page.get_by_role("link", name="src/part002.py, line 2").click()
    await expect(diff.get_by_role("article")).to_be_in_viewport()


async def test_merges_are_settled_in_the_inbox(desktop_page, acme, tmp_path):
    page, repository = desktop_page, new_repository(tmp_path / "shop")
    code = await Code.create(acme, cwd=str(repository))
    wanted = await code.done({"wanted.txt": "1"}, "Wanted")
    await code.delivered(await code.done({"unwanted.txt": "2"}, "Unwanted"), "awaiting_approval")
    await code.issue("Next", blocked_by=[wanted])
    await page.goto("/ACM/tasks/ACM-3")
    await expect(region(page, "Standing")).to_contain_text(re.compile("not been merged yet.*Open ACM-1"))

    write(repository, {"mine.txt": "Not committed"})
    await page.get_by_role("link", name="Inbox").click()
    rows = page.get_by_role("main").get_by_role("listitem")
    async with page.expect_request("**/merge") as sent:
        await button(rows.filter(has_text="ACM-1"), "Merge").click()
    assert len((await sent.value).post_data_json["headCommit"]) == 40
    await expect(rows.filter(has_text="ACM-1")).to_contain_text(re.compile("uncommitted.*Not delivered"))
    await expect(page.get_by_text("ACM-1 could not be delivered")).to_be_visible()
    await check_accessibility(page)
    await screenshot(page, "inbox-merges")
    await button(rows.filter(has_text="ACM-2"), "Decline").click()
    (repository / "mine.txt").unlink()
    await button(page, "Try again").click()
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    await expect(page.get_by_text("ACM-1 is merged into main")).to_be_visible()
    folder = folder_of(await code.dev.next_run())
    assert files_on(repository, "main") == {path.name for path in folder.glob("*.txt")}
    assert files_on(repository, "main") == {"wanted.txt"}


async def test_a_dev_server_is_previewed_and_a_cleaned_worktree_restored(desktop_page, acme, tmp_path):
    page, serve = (
        desktop_page,
        f"echo Compiling; exec {shlex.quote(sys.executable)} -m http.server --bind 127.0.0.1 $PORT",
    )
    code = await Code.create(acme, cwd=str(new_repository(tmp_path / "shop")), devCommand=serve)
    issue, run = await code.start("Draw the shop")
    write(folder := folder_of(run), {"index.html": "<h1>Anvils</h1>"})
    await run.update(issue, status="in_review")
    await run.finish()
    await page.goto("/ACM/tasks/ACM-1")
    await expect(region(page, "Review").get_by_role("link", name="See changes")).to_be_visible()
    server = region(page, "Dev server")
    await button(server, "Start").click()
    link = server.get_by_role("link", name="Preview")
    assert "//127.0.0.1:" in page.url
    await expect(link).to_have_attribute("href", f"http://localhost:{run.env['PORT']}/")
    assert "Anvils" in await (await page.request.get(await link.get_attribute("href"))).text()
    await screenshot(page, "task-workspace")
    await button(server, "Log").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Compiling")
    await page.keyboard.press("Escape")
    await button(server, "Stop").click()
    await expect(server.get_by_role("status")).to_have_text("Stopped")

    await acme.update(issue, status="cancelled")
    await button(page, "Clean up").click()
    await button(page.get_by_role("dialog"), "Clean up").click()
    await expect(region(page, "Workspace")).to_contain_text("It has no worktree now")
    assert not folder.exists()
    await button(page, "Snapshots").click()
    after_run = page.get_by_role("listitem").filter(has_text="After Dev's run")
    await expect(after_run).to_contain_text("and uncommitted work")
    await screenshot(page, "task-snapshots")
    await button(after_run, "Restore").click()
    await expect(region(page, "Workspace")).to_contain_text(str(folder))
    assert (folder / "index.html").read_text() == "<h1>Anvils</h1>"
