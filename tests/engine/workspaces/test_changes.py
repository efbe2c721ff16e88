import json
import os

from headcount.runtimes.workspaces.diffs import MAX_PATCH_LINES
from tests.support.repositories import commit, folder_of, git, write


def by_path(diff):
    return {file["path"]: file for file in diff["files"]}


async def test_a_task_s_diff_has_all_its_work_and_a_run_s_only_its_own(acme, code):
    await acme.board.post(f"{acme.path}/secrets", name="KEY", value="correct-horse-battery")
    issue, first = await code.start()
    folder = folder_of(first)
    commit(folder, {"old name.txt": "A line\n" * 20, "logo.png": b"\x89PNG\0", "kind": "a file\n"})
    write(folder, {"README.md": "One\n2\nThree\n"})
    await first.finish()
    second = await code.dev.start(issue)
    git(folder, "mv", "old name.txt", 'new\t"名".txt')
    (folder / "kind").unlink()
    (folder / "kind").symlink_to("README.md")
    write(folder, {"big.txt": "x\n" * (MAX_PATCH_LINES + 1), "z.py": "diff --git a b\nkey = 'correct-horse-battery'\n"})
    write(folder, {os.fsdecode(b"latin-\xe9"): b"caf\xe9\n", "a.min.js": "x" * 3_000_000, "token": second.api.token})

    live = await acme.board.get(f"/heartbeat-runs/{second.id}/diff")
    await second.finish()
    files = by_path(await acme.board.get(f"/heartbeat-runs/{second.id}/diff"))

    assert files == by_path(live)
    assert {path: file["change"] for path, file in files.items()} == {
        "a.min.js": "added",
        "big.txt": "added",
        "token": "added",
        "kind": "modified",
        "latin-\ufffd": "added",
        'new\t"名".txt': "renamed",
        "z.py": "added",
    }
    assert files["z.py"]["patch"] == "@@ -0,0 +1,2 @@\n+diff --git a b\n+key = '[redacted]'\n"
    assert {path for path, file in files.items() if file["hasSecret"]} == {"z.py", "token"}
    assert (files["a.min.js"]["patch"], "+[redacted]\n" in files["token"]["patch"]) == (None, True)
    assert (files["big.txt"]["patch"], files["big.txt"]["additions"]) == (None, MAX_PATCH_LINES + 1)
    (big,) = (await acme.board.get(f"/issues/{issue['id']}/diff", path="big.txt"))["files"]
    assert big["patch"].count("+x\n") == MAX_PATCH_LINES + 1
    whole = by_path(await acme.board.get(f"/issues/{issue['id']}/diff"))
    assert whole["README.md"]["patch"] == "@@ -1,3 +1,3 @@\n One\n-Two\n+2\n Three\n"
    assert (whole["logo.png"]["binary"], whole['new\t"名".txt']["change"]) == (True, "added")
    earlier = by_path(await acme.board.get(f"/heartbeat-runs/{first.id}/diff"))
    assert set(earlier) == {"old name.txt", "logo.png", "kind", "README.md"}


async def test_a_comment_on_a_line_reaches_the_agent_with_its_file_and_line(acme, code):
    issue, run = await code.start()
    await run.update(issue, status="in_review")
    await run.finish()
    anchor = {"path": "src/cart.py", "line": 12, "side": "new", "text": "total = 0", "commit": "a" * 40}

    comment = (await acme.update(issue, status="todo", comment="Use a Decimal.", anchor=anchor))["comment"]

    (told,) = json.loads((await code.dev.next_run()).env["PAPERCLIP_WAKE_PAYLOAD_JSON"])["comments"]
    assert comment["anchor"] == told["anchor"] == anchor
    assert "needs a comment" in (await acme.update(issue, anchor=anchor, expect=422))["error"]
