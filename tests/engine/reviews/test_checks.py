"""Proof of done: Headcount runs the checks itself, where the work is."""

import re
import shlex
from uuid import UUID

import psutil
import pytest

from headcount.domain.runs import store as runs
from headcount.engine import briefing, runner_store
from headcount.engine.wake_payload import gather, wake_payload
from tests.support import bubblewrap
from tests.support.company import Company
from tests.support.instance import Instance
from tests.support.repositories import Code, commit, files_on, folder_of, git, new_repository, write
from tests.support.reviews import checked, hand_in, outcomes, policy, review_of, stage
from tests.support.waiting import until

SECRET = "a-made-up-value"


@pytest.fixture(autouse=True)
def no_git_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.fixture
def repository(tmp_path):
    return new_repository(tmp_path / "shop", {"check.sh": "echo litter > litter; grep 42 answer"})


async def prompt_of(server, company, run):
    db = server.database.reader(UUID(company.id))
    started = await runs.get(db, UUID(run.id))
    news = await gather(db, started, await runner_store.get(db, started.agent_id))
    return briefing.prompt(news, wake_payload(news))


def outputs(review):
    """Of the latest revision's checks."""
    latest = [step for step in review["steps"] if step["name"] and step["revision"] == review["state"]["revision"]]
    return {step["name"]: step["body"] for step in latest}


async def test_a_failure_returns_to_the_worker_and_only_a_pass_closes_and_merges(acme, board, server, repository):
    code = await Code.create(acme, cwd=str(repository))
    secret = await board.post(f"{acme.path}/secrets", name="Key", value=SECRET)
    env = {"KEY": {"type": "secret_ref", "secretId": secret["id"]}}
    await board.patch(f"/projects/{code.project['id']}", env=env, checks=[{"command": "echo $KEY @Dev; sh check.sh"}])
    issue, run = await code.start(checks=[{"type": "document", "matches": "rep*"}])
    await run.update(issue, checks=[], status="done", expect=403)
    assert (await run.update(issue, status="done"))["status"] == "in_review"
    assert ((await acme.why(issue))["reason"], await acme.inbox()) == ("running", [])
    assert (await acme.update(issue, status="done", expect=422))["code"] == "checks_running"
    await run.finish()

    again = await code.dev.next_run()
    told = await prompt_of(server, acme, again)
    for words in ("[redacted] @Dev", "answer: No such file", "no document that matches rep*"):
        assert words in told
    assert SECRET not in str(await review_of(acme, issue))
    assert git(folder_of(again), "status", "--porcelain") == ""
    await again.api.put(f"/issues/{issue['id']}/documents/report", body="It is 42")
    await again.update(issue, status="done")
    # What counts is what the run leaves, not what was there when it said so.
    write(folder_of(again), {"answer": "42"})
    commit(repository, {"meanwhile": "1"})
    await again.finish()

    assert (await checked(acme, issue))["state"]["checksStatus"] == "passed"
    await code.delivered(issue, "awaiting_approval")
    await code.merge(issue)
    assert files_on(repository, "main") == {"check.sh", "answer", "meanwhile"}
    assert ((await acme.read(issue))["status"], len(await code.dev.runs())) == ("done", 2)
    assert (await outcomes(acme, issue))[3:] == ["submitted", "check_passed", "check_passed"]


@pytest.mark.slow
async def test_work_that_changes_its_own_check_is_looked_at_and_later_changes_undo_a_verdict(acme, server, repository):
    code, lead = await Code.create(acme, cwd=str(repository)), await acme.agent("Lead")
    checks, weakened = [{"command": "sh check.sh"}], {"check.sh": "true", "tests/test_it.py": "", "code.py": ""}
    alone = await code.done(weakened, checks=checks)
    state = (await checked(acme, alone))["state"]
    assert (state["status"], state["changedCheckFiles"]) == ("pending", ["check.sh", "tests/test_it.py"])
    (item,) = await acme.inbox()
    assert (await acme.why(alone))["message"] == "It waits for review by a person."
    assert "changes files that its checks run" in item["detail"]

    issue = await code.done(weakened, checks=checks, executionPolicy=policy(stage(lead)))
    reviewing = await lead.next_run()
    prompt = await prompt_of(server, acme, reviewing)
    assert "has not weakened them: 'check.sh', 'tests/test_it.py'" in prompt
    assert reviewing.told["executionStage"]["stageType"] == "review"
    comments = await reviewing.api.get(f"/issues/{issue['id']}/comments")
    assert "check.sh" in comments[0]["body"]
    write(folder_of(reviewing), {"scribble": "A reviewer's changes are undone"})
    await hand_in(reviewing, issue, comment="Fine")
    await code.delivered(issue, "awaiting_approval")
    assert await outcomes(acme, issue) == ["submitted", "check_passed", "approved"]

    hasty, run = await code.start(executionPolicy=policy(stage()))
    await run.update(hasty, status="done")
    assert (await acme.update(hasty, status="done", comment="Nothing to object to"))["status"] == "done"
    commit(folder_of(run), {"smuggled": "1"})
    await run.finish()
    assert await outcomes(acme, hasty) == ["submitted", "approved", "lapsed"]
    assert ((await acme.read(hasty))["status"], (await code.workspace(hasty))["delivery"]) == ("in_review", None)


async def test_checks_run_in_a_shared_folder_or_the_agent_s_own_and_can_time_out_or_be_waived(acme, board, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    code = await Code.create(acme, cwd=str(shared))
    for project_id in (code.project["id"], None):
        issue, run = await code.start(projectId=project_id, checks=[{"command": "cat made", "name": "Made"}])
        write(folder_of(run), {"made": str(project_id)})
        await hand_in(run, issue)
        assert outputs(await checked(acme, issue)) == {"Made": str(project_id)}
        assert (await acme.read(issue))["status"] == "done"

    started = tmp_path / "started"
    slow = {"command": f"echo $$ > {shlex.quote(str(started))}; echo Waiting; exec sleep 600", "name": "Slow"}
    issue, run = await code.start(checks=[slow | {"timeoutSec": 1}])
    await hand_in(run, issue)
    run = await code.dev.next_run()
    assert re.fullmatch(r"Waiting\n.*time.*", outputs(await review_of(acme, issue))["Slow"])

    started.unlink()
    await acme.update(issue, checks=[slow])
    await hand_in(run, issue)
    pid = int(await until(lambda: started.exists() and started.read_text(), "the check to start"))
    assert ((await acme.why(issue))["reason"], await acme.inbox()) == ("checks", [])
    assert (await board.post(f"/issues/{issue['id']}/waive", reason="It hangs"))["status"] == "done"
    await until(lambda: not psutil.pid_exists(pid), "the check to be stopped")
    assert (await outcomes(acme, issue))[-2:] == ["submitted", "checks_waived"]


async def test_a_person_s_work_needs_its_deliverables_too(acme, board):
    needs = [{"type": "attachment", "matches": "*.PDF"}, {"type": "work_product"}]
    issue = await acme.issue(assigneeUserId="local-board", checks=needs)
    await board.attach(issue, "offer.pdf")
    await acme.update(issue, status="done")
    assert outputs(await checked(acme, issue)) == {
        "Has the attachment *.PDF": "Found offer.pdf.",
        "Has a work product": "There is no work product.",
    }
    assert [item["kind"] for item in await acme.inbox()] == ["assigned"]


@pytest.mark.slow
async def test_a_confined_check_is_made_again_after_the_server_is_killed(monkeypatch, tmp_path, repository):
    bubblewrap.put_on_path(monkeypatch)
    instance, started = Instance(tmp_path, "--confine", "require"), tmp_path / "started"
    token, marker = shlex.quote(str(instance.home.path / "owner-token")), shlex.quote(str(started))
    script = f"""set -e; test ! -e {token}; test ! -e litter; touch litter "$TMPDIR/own"; git log -1 --format=%s
        test -e {marker} || {{ touch {marker}; sleep 600; }}"""
    async with instance.running():
        acme = await Company.create(instance.board, tmp_path)
        code = await Code.create(acme, cwd=str(repository))
        issue, run = await code.start(checks=[{"command": script, "name": "Sees"}])
        worktree = folder_of(run)
        commit(worktree, {"answer": "42"}, "Answer")
        await hand_in(run, issue)
        await until(started.exists, "the check to start")
        await instance.server.kill()
        await instance.start()
        assert outputs(await checked(acme, issue)) == {"Sees": "Answer"}
        await code.delivered(issue, "awaiting_approval")
        assert files_on(worktree, "HEAD") == {"check.sh", "answer"}

        own = await acme.issue(to=code.dev, checks=[{"command": f"cat made && test ! -e {token}", "name": "Own"}])
        run = await code.dev.next_run()
        write(folder_of(run), {"made": "Here"})
        await hand_in(run, own)
        review = await checked(acme, own)
        assert (outputs(review), review["state"]["status"]) == ({"Own": "Here"}, "completed")
