import re

import pytest

from tests.support.repositories import Code, commit, files_on, folder_of, git, new_remote, write
from tests.support.waiting import until


async def test_subtasks_work_apart_and_come_together_before_anyone_who_waits_for_them(acme, code, repository):
    lead, second = await acme.agent("Lead"), await acme.agent("Second")
    parent = await code.issue("Build the café's shop!", to=lead)
    planning = await lead.next_run()
    commit(folder_of(planning), {"plan.md": "Plan"})
    cart, cart_run = await code.start("Cart", parent=parent, by=planning)
    pay = await code.issue("Pay", parent=parent, to=second, by=planning)
    pay_run = await second.next_run()
    tests = await code.issue("Tests", parent=parent, blocked_by=[cart, pay])
    write(folder_of(planning), {"notes.md": "Left uncommitted"})
    await planning.finish()

    assert planning.env["PAPERCLIP_WORKSPACE_BRANCH"] == "headcount/ACM-1-build-the-cafe-s-shop"
    assert len({run.env["PORT"] for run in (planning, cart_run, pay_run)}) == 3
    commit(folder_of(cart_run), {"cart.py": "cart"})
    write(folder_of(pay_run), {"pay.py": "never committed"})
    assert {path.name for path in folder_of(cart_run).glob("[cp]*")} == {"plan.md", "cart.py"}
    assert {path.name for path in folder_of(pay_run).glob("[cp]*")} == {"plan.md", "pay.py"}

    await code.close(cart, cart_run)
    await pay_run.update(pay, status="in_review")
    await pay_run.finish()
    review = await lead.next_run()
    assert (review.mode, folder_of(review)) == ("consult", folder_of(pay_run))
    write(folder_of(review), {"scribble.txt": "The reviewer's", "pay.py": "spoiled"})
    await review.update(pay, status="done")
    await acme.engine_has_looked()
    assert [run["status"] for run in await acme.runs(issueId=tests["id"])] == ["queued"]
    await review.finish()

    tests_run = await code.dev.next_run()
    assert files_on(folder_of(tests_run), "HEAD") == {"plan.md", "notes.md", "cart.py", "pay.py"}
    assert (folder_of(tests_run) / "pay.py").read_text() == "never committed"
    commit(folder_of(tests_run), {"tests.py": "tests"})
    await code.close(tests, tests_run)

    closing = await lead.next_run()
    everything = {"plan.md", "notes.md", "cart.py", "pay.py", "tests.py"}
    assert (closing.reason, folder_of(closing)) == ("issue_children_completed", folder_of(planning))
    assert files_on(folder_of(closing), "HEAD") == everything
    assert git(folder_of(closing), "status", "--porcelain") == ""
    await code.close(parent, closing)

    await code.delivered(parent, "awaiting_approval")
    assert [(item["kind"], item["issueId"]) for item in await acme.inbox()] == [("merge", parent["id"])]
    assert files_on(repository, "main") == set()
    await code.merge(parent)
    assert files_on(repository, "main") == everything
    assert ((repository / "tests.py").read_text(), await acme.inbox()) == ("tests", [])
    assert {file["path"] for file in (await acme.board.get(f"/issues/{parent['id']}/diff"))["files"]} == everything
    assert len(await acme.activity(action="issue.consult_undone")) == 1


async def test_a_conflict_goes_back_to_the_assignee_and_holds_the_parent_back(acme, code, repository):
    parent = await code.issue("Parent", to=None, assigneeUserId="local-board")
    late, late_run = await code.start("Late", parent=parent)
    await code.delivered(await code.done({"README.md": "Early\n"}, parent=parent), "merged")
    commit(folder_of(late_run), {"README.md": "Late\n"})
    await late_run.update(late, status="done")
    await acme.update(parent, status="done")
    await late_run.finish()

    again = await code.dev.next_run()
    assert (again.reason, again.mode, folder_of(again)) == ("issue_merge_conflict", "work", folder_of(late_run))
    (comment,) = await acme.board.get(f"/issues/{late['id']}/comments")
    assert "README.md" in comment["body"]
    assert (await code.workspace(parent))["delivery"] == "pending"
    git(folder_of(again), *re.search(r"`git (merge \w+)`", comment["body"])[1].split(), check=False)
    commit(folder_of(again), {"README.md": "Both\n"})
    assert (await code.workspace(late))["deliveryDetail"]
    await again.update(late, status="in_review", comment="Resolved")
    await again.finish()
    assert {"delivery": "conflict", "deliveryDetail": None}.items() <= (await code.workspace(late)).items()
    await acme.update(late, status="done")

    await code.delivered(late, "merged")
    await code.delivered(parent, "awaiting_approval")
    await code.merge(parent)
    assert (repository / "README.md").read_text() == "Both\n"


async def test_a_conflict_that_is_ignored_goes_to_a_person_and_not_round_again(acme, code, repository):
    issue, run = await code.start()
    commit(folder_of(run), {"README.md": "Theirs\n"})
    commit(repository, {"README.md": "Mine\n"})
    await code.close(issue, run)
    again = await code.dev.next_run()
    git(folder_of(again), "merge", "main", check=False)
    await code.close(issue, again)

    await code.delivered(issue, "failed")
    (item,) = await acme.inbox()
    assert (item["kind"], "unresolved" in item["detail"], len(await acme.runs())) == ("merge_failed", True, 2)
    await acme.board.post(f"/issues/{issue['id']}/decline-merge")
    assert (await acme.inbox(), git(repository, "show", "main:README.md")) == ([], "Mine")


@pytest.mark.slow
async def test_a_merge_never_touches_a_checkout_with_a_person_s_changes(acme, code, repository):
    first = await code.done({"first.py": "1"})
    waiting = await code.issue("Needs the first", blocked_by=[first])
    head = (await code.delivered(first, "awaiting_approval"))["headCommit"]
    await acme.board.post(f"/issues/{first['id']}/merge", headCommit="0" * 40, expect=409)
    write(repository, {"README.md": "Half a thought"})
    before = git(repository, "rev-parse", "main")

    await acme.board.post(f"/issues/{first['id']}/merge", headCommit=head)
    assert "uncommitted changes (README.md)" in (await code.delivered(first, "failed"))["deliveryDetail"]
    assert (git(repository, "rev-parse", "main"), git(repository, "status", "--porcelain")) == (before, "M README.md")
    why = await acme.why(waiting)
    assert (why["state"], why["reason"], why["waitingOn"]["id"]) == ("queued", "awaits_merge", first["id"])

    git(repository, "switch", "--create", "elsewhere")
    await code.merge(first)
    assert (files_on(repository, "main"), git(repository, "status", "--porcelain")) == ({"first.py"}, "M README.md")
    assert (folder_of(await code.dev.next_run()) / "first.py").exists()
    assert "it was merged" in (await acme.board.post(f"/issues/{first['id']}/merge", expect=409))["error"]


@pytest.mark.slow
async def test_a_subtask_waits_while_a_person_has_changes_in_its_parent_s_worktree(acme, code):
    parent, parent_run = await code.start("Parent")
    await parent_run.finish()
    write(folder_of(parent_run), {"mine.txt": "A person's"})

    child = await code.done({"child.py": "1"}, parent=parent)

    assert "that no run made" in (await code.delivered(child, "failed"))["deliveryDetail"]
    assert git(folder_of(parent_run), "status", "--porcelain") == "?? mine.txt"
    commit(folder_of(parent_run), {})
    await code.merge(child)
    assert files_on(folder_of(await code.dev.next_run()), "HEAD") == {"mine.txt", "child.py"}


async def test_an_approval_is_for_the_commit_that_was_shown(acme, code, repository):
    issue = await code.done({"shown.py": "1"})
    folder = (await code.delivered(issue, "awaiting_approval"))["cwd"]
    write(folder, {"slipped-in.py": "2"})

    await code.merge(issue, "awaiting_approval")

    assert files_on(repository, "main") == set()
    assert (await acme.board.get(f"/issues/{issue['id']}/diff"))["fileCount"] == 2


@pytest.mark.slow
async def test_an_issue_that_had_started_gains_the_work_of_a_blocker_added_later(acme, code):
    parent = await code.issue("Parent", to=None)
    mine, run = await code.start("Mine", parent=parent)
    commit(folder_of(run), {"mine.py": "1"})
    other, other_run = await code.start("Other", parent=parent)
    await run.update(mine, status="blocked", blockedByIssueIds=[other["id"]])
    await run.finish()
    commit(folder_of(other_run), {"other.py": "2"})
    git(folder_of(other_run), "switch", "--create", "wandered-off")
    commit(folder_of(other_run), {"more.py": "3"})
    await code.close(other, other_run)

    resumed = await code.dev.next_run()

    assert files_on(folder_of(resumed), "HEAD") == {"mine.py", "other.py", "more.py"}
    assert [file["path"] for file in (await acme.board.get(f"/issues/{mine['id']}/diff"))["files"]] == ["mine.py"]


@pytest.mark.slow
async def test_work_on_an_address_starts_from_a_fresh_fetch_and_is_merged_there(acme, tmp_path):
    remote, theirs = new_remote(tmp_path)
    code = await Code.create(acme, repoUrl=f"file://{remote}")
    talk, run = await code.start("Only talk")
    await code.close(talk, run)
    await code.delivered(talk, "unchanged")
    commit(theirs, {"fresh.py": "1"})
    git(theirs, "push", "origin", "main")

    issue, run = await code.start()
    assert files_on(folder_of(run), "HEAD") == {"fresh.py"}
    assert run.env["GIT_AUTHOR_NAME"] == run.env["GIT_COMMITTER_NAME"] == "Dev"
    commit(folder_of(run), {"ours.py": "2"})
    await code.close(issue, run)
    await code.delivered(issue, "awaiting_approval")
    commit(theirs, {"meanwhile.py": "3"})
    git(theirs, "push", "origin", "main")
    await code.merge(issue)

    assert files_on(remote, "main") == {"fresh.py", "ours.py", "meanwhile.py"}
    remote.rename(tmp_path / "moved")
    await code.issue("Offline")
    failed = await until_failed(acme)
    assert (failed["errorCode"], "Cannot fetch main" in failed["error"]) == ("setup_failed", True)


async def until_failed(company):
    return (await until(lambda: company.runs(status="failed")))[0]


async def test_a_pushed_branch_has_none_of_the_user_s_unpushed_commits(acme, tmp_path):
    remote, mine = new_remote(tmp_path)
    commit(mine, {"private.py": "Not pushed"})
    code = await Code.create(acme, cwd=str(mine), finish="pull_request")
    issue, run = await code.start()
    commit(folder_of(run), {"ours.py": "1"})
    await acme.board.patch(f"/projects/{code.project['id']}", env={"PATH": str(tmp_path)})

    await code.close(issue, run)

    pushed = await code.delivered(issue, "pushed")
    assert (files_on(remote, pushed["branchName"]), files_on(remote, "main")) == ({"ours.py"}, set())
    assert "`gh` is not installed" in pushed["deliveryDetail"]


async def test_a_secret_in_any_commit_keeps_a_branch_from_being_pushed(acme, tmp_path):
    await acme.board.post(f"{acme.path}/secrets", name="KEY", value="correct-horse-battery")
    remote, mine = new_remote(tmp_path)
    code = await Code.create(acme, cwd=str(mine), finish="pull_request")
    issue, run = await code.start()
    commit(folder_of(run), {"my keys.py": "key = 'correct-horse-battery'\n", "ours.py": "1"})
    commit(folder_of(run), {"my keys.py": "key = None\n"})
    await code.close(issue, run)

    failed = await code.delivered(issue, "failed")
    assert failed["deliveryDetail"].startswith("Its commits hold a secret, in my keys.py. Nothing was pushed.")
    assert git(remote, "branch", "--list", "headcount/*") == ""

    await acme.update(issue, reopen=True)
    run = await code.dev.next_run()
    git(folder_of(run), "reset", "--soft", "HEAD~2")
    await acme.board.patch(f"/projects/{code.project['id']}", env={"PATH": str(tmp_path)})
    await code.close(issue, run)
    await code.delivered(issue, "pushed")
