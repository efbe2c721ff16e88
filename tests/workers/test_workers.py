"""Runs on real worker processes, through a real Temporal server."""

from unittest.mock import AsyncMock

import psutil
import pytest
from temporalio.client import Client

from headcount.base.clock import system_clock
from headcount.domain.workspaces import host_store
from tests.cli.harness import Programs, is_gone
from tests.support.claude import claude_command, claude_env
from tests.support.company import PUPPET, run_ended
from tests.support.model_script import MODEL, Hold, Say, bash, steps
from tests.support.model_server import ModelServer
from tests.support.repositories import Code, commit, files_on, folder_of, new_repository, write
from tests.support.waiting import until
from tests.support.workers import IN_POOL, Temporal, Worker

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def temporal():
    with Temporal().running() as running:
        yield running


@pytest.fixture
def clock():
    return system_clock


@pytest.fixture
def lease_sec():
    return 600


@pytest.fixture
def setting_overrides(temporal, lease_sec):
    timing = {"tick_seconds": 0.25, "lease_sec": lease_sec, "retry_after_sec": (0.1, 0.1)}
    return {"temporal_address": temporal.address, **timing}


@pytest.fixture
async def new_worker(server, board, tmp_path):
    programs = Programs(tmp_path)

    async def start(name="One", *options):
        return await (await Worker.create(board, programs, tmp_path, name, server.url, *options)).start()

    yield start
    await programs.stop_all()
    assert not [log.read_text() for log in tmp_path.glob("program-*.err") if "Traceback" in log.read_text()]


async def test_a_run_waits_for_a_worker_and_its_log_comes_back_and_no_secret_enters_temporal(
    acme, board, new_worker, temporal
):
    value = "sk-not-for-temporal-0123456789"
    secret = await board.post(f"{acme.path}/secrets", name="KEY", value=value)
    config = {"env": {"KEY": {"type": "secret_ref", "secretId": secret["id"]}}}
    ada = await acme.agent("Ada", script=f'echo "hello $KEY"\n{PUPPET}', adapterConfig=config, runtimeConfig=IN_POOL)
    issue = await acme.issue("A private title", to=ada)
    await acme.held_for(issue, "awaits_worker")

    worker = await new_worker()
    run = await ada.next_run()

    async def log():
        return (await board.send("GET", f"/heartbeat-runs/{run.id}/log")).json().get("content")

    assert (worker.has(run), run.env["KEY"], (await worker.record())["liveRuns"]) == (True, value, 1)
    assert worker.token not in run.env.values()
    shown = await until(log, "the log of a live run")
    assert "hello" in shown
    assert value not in shown
    await run.update(issue, status="done")
    ended = await run.finish()
    assert (ended["status"], ended["exitCode"], ended["processPid"]) == ("succeeded", 0, run.pid)
    assert [event["seq"] for event in await board.get(f"/heartbeat-runs/{run.id}/events")] == [1, 2, 3]
    await until(lambda: not list(worker.home.glob("runs/*")), "the run's folder to go")

    workflow = (await Client.connect(temporal.address)).get_workflow_handle(f"headcount-run-{run.id}")
    await workflow.result()
    history = b"".join(event.SerializeToString() for event in (await workflow.fetch_history()).events)
    assert f'"{run.id}"'.encode() in history
    for private in (value, worker.token, run.env["PAPERCLIP_API_KEY"], "A private title", "hello"):
        assert private.encode() not in history

    local = await (await acme.agent("Local")).start()
    assert not worker.has(local)


async def test_a_cancel_reaches_the_process_through_temporal(acme, board, new_worker, temporal):
    await new_worker()
    run = await (await acme.agent("Ada", runtimeConfig=IN_POOL)).start()
    process = psutil.Process(run.pid)

    await board.post(f"/heartbeat-runs/{run.id}/cancel")

    assert (await run.ended())["status"] == "cancelled"
    assert is_gone(process)
    history = (
        await (await Client.connect(temporal.address)).get_workflow_handle(f"headcount-run-{run.id}").fetch_history()
    )
    assert any(event.HasField("workflow_execution_cancel_requested_event_attributes") for event in history.events)


async def test_an_issue_returns_to_its_worker_while_that_lives(acme, new_worker):
    workers = [await new_worker("One", "--max-runs", 1), await new_worker("Two", "--max-runs", 1)]
    ada, bob = [await acme.agent(name, runtimeConfig=IN_POOL) for name in ("Ada", "Bob")]
    issue = await acme.issue(to=ada)
    first = await ada.next_run()
    holder, other = workers if workers[0].has(first) else workers[::-1]
    elsewhere = await bob.start()
    assert other.has(elsewhere)
    await first.finish()
    blocker = await (await acme.agent("Cy", runtimeConfig=IN_POOL)).start()
    assert holder.has(blocker)
    await ada.wake(issue)
    await elsewhere.finish()
    # A later run passes it, on the worker that is free.
    passing = await bob.start()
    await passing.finish()
    assert (await acme.why(issue))["reason"] == "awaits_worker"

    await blocker.finish()
    second = await ada.next_run()
    assert holder.has(second)

    process = psutil.Process(second.pid)
    assert (await holder.program.press_ctrl_c()).code == 0
    assert is_gone(process)
    third = await ada.next_run()
    assert (other.has(third), third.issue_id, (await third.record())["attempt"]) == (True, issue["id"], 1)


@pytest.mark.parametrize("lease_sec", [4])
async def test_a_revoked_worker_stops_its_runs_and_their_work_goes_on_elsewhere(acme, board, new_worker):
    one = await new_worker()
    ada = await acme.agent("Ada", runtimeConfig=IN_POOL)
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    process = psutil.Process(run.pid)

    await board.delete(f"/instance/workers/{one.id}")

    result = await one.program.ended()
    assert (result.code, "unknown or revoked" in result.err, is_gone(process)) == (1, True, True)
    assert "unknown or revoked" in (await one.launch().ended()).err
    await run.update(issue, status="done", expect=401)
    two = await new_worker("Two")
    assert two.has(await ada.next_run())


@pytest.mark.parametrize("lease_sec", [4])
async def test_the_run_of_a_worker_that_stays_dead_is_stopped_before_another_takes_its_task(acme, new_worker):
    one = await new_worker()
    ada = await acme.agent("Ada", runtimeConfig=IN_POOL)
    issue = await acme.issue(to=ada)
    run = await ada.next_run()
    process = psutil.Process(run.pid)

    await one.program.kill()
    two = await new_worker("Two")

    again = await ada.next_run()
    assert (is_gone(process), two.has(again), again.issue_id) == (True, True, issue["id"])
    assert (await run.record())["error"] == "The worker that ran it, One, went silent."


async def test_a_worker_that_is_killed_and_started_again_goes_on_with_the_same_process(acme, board, new_worker):
    worker = await new_worker()
    ada = await acme.agent("Ada", script=f"echo once\n{PUPPET}", runtimeConfig=IN_POOL)
    run = await ada.start()
    assert "in use by a worker on" in (await worker.launch("--home", acme.folder / "a copy").ended()).err

    await worker.program.kill()
    await worker.start()

    assert (await run.finish())["status"] == "succeeded"
    assert (await board.get(f"/heartbeat-runs/{run.id}/log"))["content"].count("once") == 1
    assert len(await ada.runs()) == 1


async def test_work_in_a_workers_worktree_is_shown_and_merged_by_the_server(acme, board, new_worker, tmp_path):
    worker = await new_worker()
    repository = new_repository(tmp_path / "repository", {"old.txt": "old\n"})
    code = await Code.create(acme, cwd=str(repository), setupCommand="touch ../set-up")
    ada = await acme.agent("Ada", runtimeConfig=IN_POOL)
    issue = await code.issue(to=ada)
    run = await ada.next_run()
    folder = folder_of(run)
    assert (folder.parent, (folder / "old.txt").read_text()) == (worker.home / "worktrees", "old\n")
    assert (folder.parent / "set-up").exists()

    commit(folder, {"committed.txt": "one\n"})
    write(folder, {"loose.txt": "two\n"})

    async def is_shown_meanwhile():
        diffs = [await board.get(f"{each}/diff") for each in (f"/heartbeat-runs/{run.id}", f"/issues/{issue['id']}")]
        return [len(diff["files"]) for diff in diffs] == [2, 2]

    await until(is_shown_meanwhile)
    assert (await run.finish())["status"] == "succeeded"

    diff = await board.get(f"/heartbeat-runs/{run.id}/diff")
    assert [file["path"] for file in diff["files"]] == ["committed.txt", "loose.txt"]
    await worker.program.press_ctrl_c()
    await new_worker("Two")
    again = await ada.start(issue)
    assert folder_of(again) != folder
    assert (folder_of(again) / "loose.txt").read_text() == "two\n"
    await again.update(issue, status="done")
    await again.finish()
    await code.delivered(issue, "awaiting_approval")
    await code.merge(issue)
    assert files_on(repository, "main") == {"old.txt", "committed.txt", "loose.txt"}


@pytest.mark.parametrize("is_given_up", [False, True])
async def test_a_worker_keeps_its_work_until_the_server_with_the_repository_is_back(
    acme, board, server, new_worker, tmp_path, monkeypatch, is_given_up
):
    await new_worker()
    repository = new_repository(tmp_path / "repository")
    code = await Code.create(acme, cwd=str(repository))
    ada = await acme.agent("Ada", runtimeConfig=IN_POOL)
    await code.issue(to=ada)
    run = await ada.next_run()
    write(folder_of(run), {"loose.txt": "work\n"})
    away = repository.rename(tmp_path / "on a silent server")
    await server.database.reader().value("UPDATE workspaces SET host_id = gen_random_uuid()")
    monkeypatch.setattr(host_store, "require_here", asked := AsyncMock(wraps=host_store.require_here))

    run.exit()
    await until(lambda: asked.call_count > 1, "the worker to try again")
    if is_given_up:
        await board.post(f"/heartbeat-runs/{run.id}/cancel")
        assert (await run.ended())["status"] == "cancelled"
    else:
        away.rename(repository)
        assert (await run.ended())["status"] == "succeeded"
        assert [file["path"] for file in (await board.get(f"/heartbeat-runs/{run.id}/diff"))["files"]] == ["loose.txt"]


async def test_claude_code_is_charged_once_though_its_worker_is_killed_and_resumes_its_session(
    acme, board, new_worker, tmp_path
):
    worker, last_call = await new_worker(), Hold(then=Say("Done."))
    skill = await board.post(f"{acme.path}/skills", name="Forging")
    with ModelServer(steps(bash("true"), bash("true"), last_call)) as model:
        config = {"command": str(claude_command()), "model": MODEL, "env": claude_env(model, tmp_path)}
        settings = {"adapterConfig": config, "runtimeConfig": IN_POOL, "desiredSkills": [skill["slug"]]}
        ada = await acme.agent("Ada", adapterType="claude_local", **settings)
        run_id = (await ada.wake())["id"]

        async def is_charged():
            return (await board.get(f"/heartbeat-runs/{run_id}"))["costMicros"]

        await until(last_call.reached.is_set, "the last call")
        await until(is_charged)
        assert list(worker.home.glob("runs/*/tmp/**/forging/SKILL.md"))
        await worker.program.kill()
        last_call.release()
        await worker.start()
        first = await run_ended(board, run_id)
        assert (first["status"], first["costMicros"]) == ("succeeded", model.cost_micros)

        model.script = steps(Say("Again."))
        second = await run_ended(board, (await ada.wake())["id"])
        assert first["sessionIdAfter"]
        assert (second["status"], second["sessionIdBefore"]) == ("succeeded", first["sessionIdAfter"])
        assert first["costMicros"] + second["costMicros"] == model.cost_micros
