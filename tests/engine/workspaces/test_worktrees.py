import shutil

import pytest

from tests.support.api import explanation
from tests.support.repositories import Code, commit, files_on, folder_of, git, new_repository, write
from tests.support.waiting import until


async def test_a_new_worktree_is_set_up_once_and_has_the_ignored_files(acme, repository):
    write(repository, {".env": "KEY=1", "built/deep/cache": "x", "stray.txt": "not ignored"})
    command = 'echo "set up on $PORT" | tee -a built/log'
    wanted = [".env", "built", "stray.txt", "absent"]
    code = await Code.create(acme, cwd=str(repository), setupCommand=command, copyFiles=wanted)

    issue, run = await code.start()
    folder = folder_of(run)
    await run.finish()
    await (await code.dev.start(issue)).finish()

    assert [(folder / name).read_text() for name in (".env", "built/deep/cache")] == ["KEY=1", "x"]
    assert (folder / "built/log").read_text() == f"set up on {run.env['PORT']}\n"
    assert '"stream":"setup"' in (await acme.board.get(f"/heartbeat-runs/{run.id}/log"))["content"]
    warnings = (await acme.board.get(f"/heartbeat-runs/{run.id}/events"))[0]["payload"]["warnings"]
    assert [warning.partition(" was not copied")[0] for warning in warnings] == ["stray.txt", "absent"]
    assert not (folder / "stray.txt").exists()

    await acme.board.patch(code.workspace_path, setupCommand="echo No such package; exit 3")
    await code.dev.wake(issue)
    (failed,) = await until(lambda: acme.runs(status="failed"))
    assert (failed["errorCode"], failed["error"]) == (
        "setup_failed",
        "The workspace's set-up command exited with code 3: No such package",
    )


@pytest.mark.slow
async def test_a_cancelled_issue_s_edits_come_back_after_a_clean_up(acme, code, repository):
    issue, run = await code.start()
    folder, path = folder_of(run), await code.path(issue)
    commit(folder, {"committed.py": "1"})
    write(folder, {"draft.py": "first"})
    await run.finish()
    run = await code.dev.start(issue)
    write(folder, {"draft.py": "second"})
    (folder / "README.md").unlink()
    assert "A run is using" in (await acme.board.post(f"{path}/clean-up", expect=409))["error"]
    await acme.update(issue, status="cancelled")
    await run.ended()
    write(folder, {"by hand.txt": "After the last run"})

    cleaned = await acme.board.post(f"{path}/clean-up")
    git(repository, "branch", "-D", cleaned["branchName"])
    git(repository, "-c", "gc.reflogExpire=now", "gc", "--quiet", "--prune=now")

    assert (cleaned["cwd"], cleaned["port"], folder.exists()) == (None, None, False)
    assert len(git(repository, "worktree", "list").splitlines()) == 1
    await acme.board.post(f"{path}/restore")
    assert git(folder, "status", "--porcelain").splitlines() == ["D README.md", '?? "by hand.txt"', "?? draft.py"]
    assert ((folder / "draft.py").read_text(), files_on(folder, "HEAD")) == ("second", {"committed.py"})

    oldest = (await acme.board.get(f"{path}/snapshots"))[-1]
    await acme.board.post(f"{path}/restore", snapshotId=oldest["id"])
    assert (git(folder, "status", "--porcelain"), (folder / "draft.py").read_text()) == ("?? draft.py", "first")
    replaced = (await acme.board.get(f"{path}/snapshots"))[0]
    assert git(repository, "show", f"{replaced['filesCommit']}:draft.py") == "second"


@pytest.mark.slow
async def test_a_worktree_that_someone_deleted_is_made_again_with_its_uncommitted_work(code):
    issue, run = await code.start()
    write(folder_of(run), {"draft.py": "Mine"})
    await run.finish()
    shutil.rmtree(folder_of(run))

    assert (folder_of(await code.dev.start(issue)) / "draft.py").read_text() == "Mine"


async def test_only_what_we_made_is_deleted(acme, code, repository, tmp_path):
    issue, run = await code.start()
    folder, path = folder_of(run), await code.path(issue)
    await run.finish()

    new_repository(folder / "inner")
    assert "a repository of its own" in (await acme.board.post(f"{path}/clean-up", expect=409))["error"]

    shutil.rmtree(folder)
    new_repository(folder, {"theirs.txt": "Someone's"})
    assert "left alone" in (await acme.board.post(f"{path}/clean-up", expect=409))["error"]
    assert (folder / "theirs.txt").exists()

    folder.rename(tmp_path / "theirs")
    await acme.board.post(f"{path}/restore")
    (folder / "link").symlink_to(tmp_path / "theirs")
    git(repository, "worktree", "add", "--detach", tmp_path / "on a drive that is unplugged")
    shutil.rmtree(tmp_path / "on a drive that is unplugged")
    await acme.board.post(f"{path}/clean-up")
    assert (folder.exists(), (tmp_path / "theirs/theirs.txt").exists()) == (False, True)
    assert "unplugged" in git(repository, "worktree", "list")


@pytest.mark.slow
async def test_worktrees_of_closed_issues_go_after_three_days_with_merged_branches(acme, code, repository, clock):
    merged, waiting = await code.done({"a": "1"}), await code.done({"b": "2"})
    await code.delivered(waiting, "awaiting_approval")
    await code.delivered(merged, "awaiting_approval")
    await code.merge(merged)

    clock.advance(days=3, seconds=1)
    await (await code.start("Nudges the engine"))[1].finish()

    async def is_cleaned():
        return (await code.workspace(merged))["cwd"] is None

    await until(is_cleaned)
    assert (await code.workspace(waiting))["cwd"]
    assert git(repository, "branch", "--list", "headcount/ACM-1-*") == ""
    await acme.update(merged, reopen=True)
    assert files_on(folder_of(await code.dev.next_run()), "HEAD") == {"a"}


async def test_a_plain_folder_takes_one_run_at_a_time_and_is_never_cleaned(acme, tmp_path):
    (folder := tmp_path / "papers").mkdir()
    code = await Code.create(acme, cwd=str(folder))
    other = await acme.agent("Other")
    issue, first = await code.start()
    await code.issue(to=other)

    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs()] == ["running", "queued"]
    await first.finish()
    assert folder_of(await other.next_run()) == folder_of(first) == folder
    assert "leaves it alone" in (await acme.board.post(f"{await code.path(issue)}/clean-up", expect=409))["error"]
    assert await acme.board.get(f"/issues/{issue['id']}/diff") is None


async def test_a_run_cannot_take_an_issue_that_needs_another_folder(acme, code):
    elsewhere = await code.dev.start()
    issue = await code.issue(to=None)

    refusal = await elsewhere.check_out(issue, expect=409)
    await elsewhere.finish()

    own = await code.dev.next_run()
    assert (refusal["code"], own.issue_id, own.mode) == ("needs_own_run", issue["id"], "work")
    assert (await acme.board.post(f"/issues/{issue['id']}/take-over"))["folder"] == str(folder_of(own))


async def test_a_folder_inside_a_repository_is_where_runs_start(acme, repository):
    commit(repository, {"apps/web/index.js": "1"})
    git(repository, "branch", "headcount/ACM-1-a-task")
    code = await Code.create(acme, cwd=str(repository / "apps/web"))

    _, run = await code.start()

    assert (folder_of(run) / "index.js").exists()
    assert run.env["PAPERCLIP_WORKSPACE_BRANCH"].startswith("headcount/ACM-1-a-task-")


@pytest.mark.slow
async def test_a_workspace_that_cannot_be_used_is_refused_with_the_cause(acme, code, repository, tmp_path):
    project = await acme.project("Other")
    git(tmp_path, "init", "empty")
    (tmp_path / "plain").mkdir()
    refusals = {
        "give a folder": {},
        "full path": {"cwd": "relative"},
        "not a folder": {"cwd": str(tmp_path / "absent")},
        "no commit yet": {"cwd": str(tmp_path / "empty")},
        "no branch nope": {"cwd": str(repository), "repoRef": "nope"},
        "has no branch --all": {"repoUrl": str(repository), "repoRef": "--all"},
        "Cannot read": {"repoUrl": f"file://{tmp_path}/absent"},
        "must be an https": {"repoUrl": "ext::sh -c true"},
        "user name or password": {"repoUrl": "https://me:hunter2@localhost/a.git"},
        "inside the folder": {"cwd": str(repository), "copyFiles": ["../.ssh/id"]},
        "only to a repository": {"cwd": str(tmp_path / "plain"), "finish": "pull_request"},
    }
    for cause, body in refusals.items():
        response = await acme.board.send("POST", f"/projects/{project['id']}/workspaces", body)
        assert (response.status_code in (400, 422), cause in explanation(response.json())) == (True, True), body

    issue, run = await code.start()
    await run.api.post(f"{acme.path}/projects", name="Mine", workspace={"cwd": "/"}, expect=403)
    assert "ACM-1" in (await acme.board.patch(code.workspace_path, cwd=str(tmp_path / "plain"), expect=409))["error"]
    await code.close(issue, run)
    await code.delivered(issue, "unchanged")
    assert (await acme.board.patch(code.workspace_path, cwd=str(tmp_path / "plain")))["kind"] == "folder"
