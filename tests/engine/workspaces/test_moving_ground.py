"""The base, the repository or the issue itself moves while work is under way."""

import asyncio

import pytest

from tests.support.repositories import Code, commit, files_on, folder_of, git, new_remote, new_repository, write
from tests.support.waiting import until


@pytest.mark.slow
async def test_approvals_lapse_with_a_rewritten_base_and_do_not_trip_each_other(acme, code, repository):
    commit(repository, {"leak": "A password"})
    stale = await code.done({"stale.py": "0"}, "Stale")
    await code.delivered(stale, "awaiting_approval")
    git(repository, "reset", "--hard", "HEAD~")
    issues = [stale, *[await code.done({f"{number}.py": "1"}, f"Task {number}") for number in range(3)]]
    for issue in issues:
        await code.delivered(issue, "awaiting_approval")

    lapsed, *_ = await asyncio.gather(code.merge(stale, "awaiting_approval"), *map(code.merge, issues[1:]))

    assert files_on(repository, "main") == {"0.py", "1.py", "2.py"}
    assert "has changed since it was approved" in lapsed["deliveryDetail"]
    assert [file["path"] for file in (await acme.board.get(f"/issues/{stale['id']}/diff"))["files"]] == [
        "leak",
        "stale.py",
    ]


@pytest.mark.slow
async def test_a_merge_waits_for_git_in_the_checkout_and_starts_again_if_the_base_moved(code, repository):
    issue = await code.done({"ours.py": "1"})
    await code.delivered(issue, "awaiting_approval")
    git(repository, "switch", "--create", "theirs")
    theirs = commit(repository, {"theirs.py": "2"})
    git(repository, "symbolic-ref", "HEAD", "refs/heads/main")
    (repository / ".git/index.lock").touch()
    git(repository, "prune", "--expire=now")

    async def is_worked_out():
        return "commit" in git(repository, "fsck", "--dangling")

    merging = asyncio.create_task(code.merge(issue))
    await until(is_worked_out, "the merge commit")
    git(repository, "update-ref", "refs/heads/main", theirs)
    (repository / ".git/index.lock").unlink()
    await merging

    assert (files_on(repository, "main"), git(repository, "status", "--porcelain")) == ({"ours.py", "theirs.py"}, "")


@pytest.mark.slow
async def test_a_subtask_moves_to_another_parent_only_without_the_old_one_s_commits(acme, code):
    old, run = await code.start("Old")
    commit(folder_of(run), {"rejected.py": "1"})
    await run.update(old, status="in_review")
    await run.finish()
    new = await code.issue("New", to=None)
    child, run = await code.start("Child", parent=old)
    assert (await acme.update(child, parentId=new["id"], expect=409))["code"] == "in_use"
    commit(folder_of(run), {"child.py": "2"})
    await run.update(child, status="in_review")
    await run.finish()
    assert (await acme.update(child, parentId=new["id"], expect=409))["code"] == "has_work"

    await acme.update(child, status="done")
    await code.delivered(child, "merged")
    await acme.update(child, parentId=new["id"])
    await code.delivered(child, "merged")
    await acme.update(child, status="todo")
    run = await code.dev.next_run()
    commit(folder_of(run), {"again.py": "3"})
    await code.close(child, run)

    assert files_on(folder_of(run), (await code.delivered(child, "merged"))["mergesInto"]) == {"again.py"}


@pytest.mark.slow
async def test_an_issue_changes_project_only_while_it_and_its_subtasks_have_no_work(acme, code, tmp_path):
    other = await acme.project("Other", workspace={"cwd": str(new_repository(tmp_path / "other", {"other.py": "1"}))})
    parent = await code.issue("Parent", to=None)
    child, run = await code.start("Child", parent=parent)
    commit(folder_of(run), {"child.py": "1"})
    await run.update(child, status="in_review")
    await run.finish()
    assert "ACM-2-child has work" in (await acme.update(parent, projectId=other["id"], expect=409))["error"]

    await acme.update(child, status="cancelled")
    await acme.update(parent, projectId=other["id"], assigneeAgentId=code.dev.id, status="todo")

    assert files_on(folder_of(await code.dev.next_run()), "HEAD") == {"other.py"}
    assert len(await acme.activity(action="issue.branch_left")) == 1


@pytest.mark.slow
async def test_a_moved_repository_keeps_its_workspace_and_worktrees(acme, code, repository, tmp_path):
    issue, run = await code.start()
    commit(folder_of(run), {"committed.py": "1"})
    write(folder_of(run), {"draft.py": "2"})
    await run.update(issue, status="in_review")
    await run.finish()
    git(tmp_path, "clone", repository, "a clone")
    moved = repository.rename(tmp_path / "moved")
    assert "If it was moved" in (await acme.board.get(f"/issues/{issue['id']}/diff", expect=409))["error"]
    await acme.board.patch(code.workspace_path, cwd=str(tmp_path / "a clone"), expect=409)
    git(moved, "switch", "--create", "not-the-base")

    workspace = await acme.board.patch(code.workspace_path, cwd=str(moved))

    assert workspace["id"] == code.project["primaryWorkspace"]["id"]
    await acme.update(issue, status="done")
    await code.delivered(issue, "awaiting_approval")
    await code.merge(issue)
    assert files_on(moved, "main") == {"committed.py", "draft.py"}


@pytest.mark.slow
async def test_a_subtask_gains_the_work_of_a_blocker_that_went_into_the_base(code):
    parent = await code.issue("Parent", to=None)
    await code.delivered(await code.done({"first.py": "1"}, "First", parent=parent), "merged")
    library = await code.done({"library.py": "2"}, "Library")
    await code.issue("Second", parent=parent, blocked_by=[library])
    await code.delivered(library, "awaiting_approval")

    await code.merge(library)

    assert files_on(folder_of(await code.dev.next_run()), "HEAD") == {"first.py", "library.py"}


@pytest.mark.slow
async def test_what_others_push_to_a_pull_request_is_merged_in(acme, tmp_path):
    remote, theirs = new_remote(tmp_path)
    code = await Code.create(acme, repoUrl=str(remote), finish="pull_request")
    issue = await code.done({"cart.py": "1\n"})
    branch = (await code.delivered(issue, "pushed"))["branchName"]

    async def both_change(their_files, our_files):
        git(theirs, "pull", "origin", branch)
        pushed = commit(theirs, their_files)
        git(theirs, "push", "origin", f"HEAD:{branch}")
        await acme.update(issue, status="todo")
        run = await code.dev.next_run()
        commit(folder_of(run), our_files)
        await code.close(issue, run)
        return pushed

    await both_change({"suggested.py": "2"}, {"more.py": "3"})
    await code.delivered(issue, "pushed")
    assert files_on(remote, branch) == {"cart.py", "suggested.py", "more.py"}
    pushed = await both_change({"cart.py": "Theirs\n"}, {"cart.py": "Ours\n"})
    assert f"git merge {pushed}" in (await code.delivered(issue, "conflict"))["deliveryDetail"]
