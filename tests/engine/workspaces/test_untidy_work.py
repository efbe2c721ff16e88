"""Accepted work is never lost or swapped in silence, and whoever can repair a mess is woken to."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.repositories import Code, commit, files_on, folder_of, git, new_repository, write

FROM_A_FOLDER = ("-c", "protocol.file.allow=always")


async def last_comment(code, issue):
    return (await code.board.get(f"/issues/{issue['id']}/comments"))[0]["body"]


async def sent_back(code, issue, run, saying):
    await code.close(issue, run)
    again = await code.dev.next_run()
    assert (again.reason, saying in await last_comment(code, issue)) == ("issue_merge_conflict", True)
    return again


async def warnings_of(code, run):
    return " ".join((await code.board.get(f"/heartbeat-runs/{run.id}/events"))[0]["payload"]["warnings"])


@pytest.mark.slow
async def test_a_repository_inside_the_worktree_stops_no_run_and_is_never_delivered_empty(acme, code, repository):
    issue, run = await code.start()
    folder, path = folder_of(run), await code.path(issue)
    write(folder, {"app/index.js": "1", "outer.py": "2"})
    git(folder / "app", "init")
    run = await sent_back(code, issue, run, "app/")
    assert files_on(repository, (await acme.board.get(f"{path}/snapshots"))[0]["filesCommit"]) == {"outer.py"}

    commit(folder / "app", {})
    commit(folder, {})
    shutil.rmtree(folder / "app/.git")
    run = await sent_back(code, issue, run, "git rm --cached")
    git(folder, "rm", "--cached", "app")
    git(folder, "switch", "--create", "aside")
    commit(folder, {})
    git(folder, "switch", "-")
    write(folder, {"app/index.js": "1"})
    git(folder, "rm", "--cached", "app")
    await code.close(issue, run)

    assert "`aside`" in (await code.delivered(issue, "awaiting_approval"))["deliveryDetail"]
    await code.merge(issue)
    assert files_on(repository, "main") == {"app/index.js", "outer.py"}
    assert "`aside`" in await last_comment(code, issue)


@pytest.mark.slow
async def test_what_cannot_be_saved_is_told_to_the_next_run_and_not_cleaned_up(acme, repository):
    commit(repository, {"in/a": "1", "out/b": "2"})
    git(repository, "sparse-checkout", "set", "in")
    code = await Code.create(acme, cwd=str(repository))
    issue, run = await code.start()
    folder = folder_of(run)
    write(folder, {"beyond/c": "3", "in/app/d": "4"})
    git(folder / "in/app", "init")
    await run.update(issue, status="in_review")
    await run.finish()

    assert "cannot be saved" in (await acme.board.post(f"{await code.path(issue)}/clean-up", expect=409))["error"]
    shutil.copy(folder / ".git", folder / "pointer")
    (folder / ".git").unlink()
    await acme.update(issue, status="todo")
    run = await code.dev.next_run()
    assert (folder / ".git").read_text() == (folder / "pointer").read_text()
    (folder / "pointer").unlink()
    shutil.rmtree(folder / "in/app/.git")
    await code.close(issue, run)

    assert "in/app/" in await warnings_of(code, run)
    head = (await code.delivered(issue, "awaiting_approval"))["headCommit"]
    assert files_on(repository, head) == {"in/a", "out/b", "beyond/c", "in/app/d"}


@pytest.mark.slow
async def test_a_submodule_s_change_arrives_only_when_pushed_and_is_not_reverted(acme, repository, tmp_path):
    library = new_repository(tmp_path / "library")
    git(repository, *FROM_A_FOLDER, "submodule", "add", library, "lib")
    commit(repository, {})
    code = await Code.create(
        acme, cwd=str(repository), setupCommand="git -c protocol.file.allow=always submodule update"
    )
    parent, planning = await code.start("Parent")
    child, run = await code.start("Bump", parent=parent)
    await planning.finish()
    inner = folder_of(run) / "lib"

    write(inner, {"fix.py": "1"})
    run = await sent_back(code, child, run, "lib has uncommitted changes")
    bumped = commit(inner, {})
    commit(folder_of(run), {"uses.py": "2"})
    run = await sent_back(code, child, run, "not pushed")
    git(inner, "push", "origin", "HEAD:refs/heads/fix")
    await code.close(child, run)

    run = await code.dev.next_run()
    assert git(folder_of(run) / "lib", "rev-parse", "HEAD") == bumped
    git(folder_of(run) / "lib", "checkout", "HEAD~")
    run = await sent_back(code, parent, run, "git submodule update")
    git(folder_of(run), "submodule", "update")
    await code.close(parent, run)
    await code.delivered(parent, "awaiting_approval")
    await code.merge(parent)
    assert git(repository, "rev-parse", "main:lib") == bumped
    await code.delivered(later := await code.done({"later.py": "3"}), "awaiting_approval")
    await code.merge(later)


@pytest.mark.slow
async def test_a_parent_with_no_folder_keeps_its_own_work_and_its_subtasks(acme, code, repository):
    parent, run = await code.start("Parent")
    write(folder_of(run), {"draft.py": "1", "README.md": "The parent's\n"})
    await run.update(parent, status="in_review")
    await run.finish()
    await acme.board.post(f"{await code.path(parent)}/clean-up")
    child, run = await code.start("Child", parent=parent)
    commit(folder_of(run), {"README.md": "The child's\n", "markers.txt": "<<<<<<< on purpose\n"})

    run = await sent_back(code, child, run, "README.md")
    branch = (await code.workspace(parent))["branchName"]
    git(folder_of(run), "merge", branch, check=False)
    git(folder_of(run), "add", "--all")
    run = await sent_back(code, child, run, "markers are left:\n\n```\nREADME.md\n```")
    commit(folder_of(run), {"README.md": "Both\n"})
    await code.close(child, run)

    await code.delivered(child, "merged")
    assert (files_on(repository, branch), git(repository, "show", f"{branch}:README.md")) == (
        {"draft.py", "markers.txt"},
        "Both",
    )


@pytest.mark.slow
async def test_uncommitted_work_that_no_longer_fits_its_branch_comes_back_whole(acme, code, repository):
    issue, run = await code.start()
    write(folder_of(run), {"draft.py": "1", "README.md": "The agent's\n"})
    await run.update(issue, status="in_review")
    await run.finish()
    branch = (await acme.board.post(f"{await code.path(issue)}/clean-up"))["branchName"]
    git(repository, "branch", "--force", branch, commit(repository, {"README.md": "Mine\n"}))

    await acme.update(issue, status="done")

    folder = folder_of(await code.dev.next_run())
    assert "markers are left" in await last_comment(code, issue)
    assert ((folder / "draft.py").read_text(), "The agent's" in (folder / "README.md").read_text()) == ("1", True)


@pytest.mark.slow
async def test_merged_subtasks_outlive_their_parent_s_branch_and_say_where_they_stop(acme, code, repository):
    parent = await code.issue("Never ran", to=None)
    child, run = await code.start("Child", parent=parent)
    commit(folder_of(run), {"child.py": "1"})
    await acme.update(parent, status="cancelled")
    await code.close(child, run)
    merged = await code.delivered(child, "merged")
    assert "ACM-1 is cancelled" in merged["deliveryDetail"] == await last_comment(code, child)
    await acme.update(child, status="cancelled")
    await code.delivered(child, "merged")

    git(repository, "branch", "-D", merged["mergesInto"])
    git(repository, "-c", "gc.reflogExpire=now", "gc", "--quiet", "--prune=now")
    await acme.update(parent, status="done")

    assert files_on(repository, (await code.delivered(parent, "awaiting_approval"))["headCommit"]) == {"child.py"}


@pytest.mark.slow
async def test_a_person_can_send_the_parent_s_agent_in_to_clear_the_way_for_a_subtask(acme, code):
    parent, run = await code.start("Parent")
    folder = folder_of(run)
    child, child_run = await code.start("Child", parent=parent)
    commit(folder, {"plan.md": "1"})
    git(folder, "rebase", "--exec", "false", "HEAD~", check=False)
    await run.finish()
    commit(folder_of(child_run), {"child.py": "2"})
    await code.close(child, child_run)
    assert "not finished" in (await code.delivered(child, "failed"))["deliveryDetail"]
    await acme.held_for(parent, "awaits_merge")

    await acme.comment(parent, "Abort your rebase.")
    run = await code.dev.next_run()
    git(folder, "rebase", "--abort")
    lock = Path(git(folder, "rev-parse", "--git-path", "index.lock"))
    lock.touch()
    os.utime(lock, (0, 0))
    await run.finish()

    assert "is not merged here yet" in await warnings_of(code, run)
    assert files_on(folder_of(await code.dev.next_run()), "HEAD") == {"plan.md", "child.py"}


@pytest.mark.slow
async def test_a_dev_server_s_files_do_not_stop_a_merge_into_its_worktree(acme, repository):
    code = await Code.create(acme, cwd=str(repository), devCommand="echo started > dev.log; exit 1")
    parent, run = await code.start("Parent")
    write(folder_of(run), {"notes.md": "The run's"})
    await run.update(parent, status="in_review")
    await run.finish()
    await acme.board.post(f"{await code.path(parent)}/runtime-services/start")
    await code.service(parent, "failed")

    for name in ("a.py", "b.py"):
        await code.delivered(await code.done({name: "1"}, name, parent=parent), "merged")

    assert files_on(folder_of(run), "HEAD") == {"notes.md", "a.py", "b.py"}
    assert git(folder_of(run), "status", "--porcelain") == "?? dev.log"


async def test_a_consult_is_undone_only_when_no_person_can_have_been_there(acme, code):
    reviewer = await acme.agent("Reviewer")
    issue, run = await code.start()
    folder = folder_of(run)
    await run.update(issue, status="in_review")
    await run.finish()

    await acme.comment(issue, "Why?")
    consult = await code.dev.next_run()
    write(folder, {"while the board reviews": "1"})
    await consult.finish()
    await acme.update(issue, status="in_review", assigneeAgentId=reviewer.id)
    consult = await reviewer.next_run()
    mine = commit(folder, {"by a person": "2"})
    await consult.update(issue, comment="Still reading.")
    await consult.finish()
    consult = await reviewer.start(issue)
    write(folder, {"scribble": "3"})
    git(folder, "add", "--all")
    git(folder, "commit", "--author=Reviewer <r@example.com>", "--message=Oops")
    await consult.update(issue, comment="Nearly there.")
    await consult.finish()

    assert (git(folder, "rev-parse", "HEAD"), git(folder, "status", "--porcelain")) == (mine, "")
    assert files_on(folder, "HEAD") == {"while the board reviews", "by a person"}
    (undone,) = await acme.activity(action="issue.consult_undone")
    assert f"--snapshot {undone['details']['snapshotId']}" in await last_comment(code, issue)


@pytest.mark.slow
async def test_what_git_and_its_hooks_say_is_masked(acme, code, repository, tmp_path):
    secret = "correct-horse-battery"
    await acme.board.post(f"{acme.path}/secrets", name="KEY", value=secret)
    git(tmp_path, "clone", "--bare", repository, "remote.git")
    git(repository, "remote", "add", "origin", tmp_path / "remote.git")
    write(repository, {".git/hooks/pre-push": f"#!/bin/sh\nprintf 'found {secret}\\0' >&2; exit 1\n"})
    (repository / ".git/hooks/pre-push").chmod(0o755)
    await acme.board.patch(code.workspace_path, finish="pull_request")
    assert "found [redacted]" in (await code.delivered(await code.done({"a": "1"}), "failed"))["deliveryDetail"]

    await acme.board.patch(code.workspace_path, finish="merge")
    issue, run = await code.start("Conflicts")
    commit(folder_of(run), {secret: "Theirs\n"})
    commit(repository, {secret: "Mine\n"})
    run = await sent_back(code, issue, run, "[redacted]")
    git(folder_of(run), "merge", "main", check=False)
    commit(folder_of(run), {})
    run = await sent_back(code, issue, run, "markers are left")
    write(folder_of(run), {f"{secret}.d/a": "1"})
    git(folder_of(run) / f"{secret}.d", "init")
    await run.update(issue, status="in_review")
    await run.finish()
    refusal = await acme.board.post(f"{await code.path(issue)}/clean-up", expect=409)
    warnings = await warnings_of(code, await code.dev.start(issue))

    assert "[redacted].d" in refusal["error"] and "[redacted].d" in warnings  # noqa: PT018
    assert secret not in json.dumps([await acme.activity(), await acme.inbox(), await code.workspace(issue)])
