"""What every adapter must do, shown with its real program in a real company. Only the model is scripted."""

import asyncio
import shlex

import psutil
import pytest

from tests.runtimes.contract.rig import PATIENCE_SECONDS, call_api, said
from tests.runtimes.harness import alive
from tests.support.model_script import Hold, Refuse, Say, bash, headcount_tool, steps
from tests.support.repositories import git, new_repository
from tests.support.waiting import until

COMMIT = "echo 1 > made.txt && git add . && git -c user.name=Ada -c user.email=ada@example.com commit -qm 'Make it'"
SKILL = "---\nname: forging\ndescription: How to temper an anvil\n---\nSlowly.\n"


def all_of(request):
    return request.system + request.user_text


@pytest.mark.slow
async def test_a_task(rig, tmp_path):
    company, model = rig.company, rig.model
    repository = new_repository(tmp_path / "the shop")
    project = await company.project("Shop", workspace={"cwd": str(repository)})
    ada = await rig.hire(instructions="Speak like a smith.")
    if rig.can.takes_skills:
        await rig.board.post(f"{company.path}/skills", name="forging", markdown=SKILL)
        await rig.board.post(f"{ada.path}/skills/sync", mode="add", desiredSkills=["forging"])
    finish = call_api("PATCH", "/issues/$PAPERCLIP_TASK_ID", '{"status": "done", "comment": "Made."}')
    commit = COMMIT if rig.runtime.has_worktree else "true"
    work = [bash(f"{commit} && echo committed-$((6 * 7))", "Making it."), finish]
    model.script = steps(*work, *([headcount_tool("whoami")] if rig.can.speaks_mcp else []), Say("All done."))
    model.script = rig.runtime.with_variables(model.script)

    issue = await company.issue("Forge an anvil", to=ada, projectId=project["id"])
    run = await rig.settled()

    assert (await company.read(issue))["status"] == "done"
    assert git(repository, "log", "--all", "--format=%s", "--", "made.txt") == (
        "Make it" if rig.runtime.has_worktree else ""
    )
    assert not (repository / "made.txt").exists()
    assert run["resultJson"]["summary"] == "All done."
    first, last = model.calls[0].request, model.calls[-1].request
    assert "Forge an anvil" in first.user_text
    assert "Speak like a smith." in all_of(first)
    assert "How to temper an anvil" in all_of(first) or not rig.can.takes_skills
    assert "Ada" in last.tool_results[-1] or not rig.can.speaks_mcp
    if rig.runtime.shows_tools:
        assert [text.strip() for text in said(run, "text")] == ["Making it.", "All done."]
        assert len(said(run, "tool.call")) == len(last.tool_results)
        assert "committed-42" in said(run, "tool.result")[0]


@pytest.mark.slow
async def test_a_session(rig):
    """It is resumed with new instructions, and then lost."""
    model, ada = rig.model, await rig.hire(instructions="Speak like a smith.")
    model.script = steps(bash("true"), Say("The anvil is half made."))
    await ada.wake(reason="The password is swordfish.")
    first = await rig.settled()

    await rig.board.patch(ada.path, adapterConfig={"instructions": "Speak like a poet."})
    await ada.wake(reason="Carry on.")
    second = await rig.settled()
    assert first["sessionIdAfter"] == second["sessionIdBefore"] == second["sessionIdAfter"] is not None
    assert "swordfish" in model.calls[-1].request.user_text
    assert "Speak like a poet." in all_of(model.calls[-1].request)
    assert "Hand-over" not in all_of(model.calls[-1].request)

    await asyncio.to_thread(rig.runtime.lose_sessions)
    await ada.wake(reason="Once more.")
    third = await rig.settled()
    assert third["sessionIdAfter"] not in (None, first["sessionIdAfter"])
    assert len([text for text in said(third, "error") if "could not be resumed" in text]) == 1
    told = all_of(model.calls[-1].request)
    assert "swordfish" not in told
    assert all(words in told for words in ("Once more.", "The anvil is half made.", "Speak like a poet."))


@pytest.mark.slow
async def test_a_session_that_the_provider_refuses(rig):
    ada = await rig.hire()
    await ada.wake(reason="The password is swordfish.")
    first = await rig.settled()
    rig.model.script = lambda request: Refuse(400) if "swordfish" in request.user_text else Say("Afresh.")
    await ada.wake()
    await rig.settled("failed", "adapter_failed")
    await ada.wake()
    fresh = await rig.settled()
    assert fresh["sessionIdAfter"] not in (None, first["sessionIdAfter"])
    assert "could not be resumed" in fresh["events"][0]["payload"]["warnings"][0]


@pytest.mark.slow
async def test_a_cancel(rig, tmp_path):
    """Nothing is left running, and no call is lost or charged again when the session goes on."""
    model, ada, pids = rig.model, await rig.hire(graceSec=5), tmp_path / "pids"
    report = f"echo $$ $! > {shlex.quote(f'{pids}.draft')}; mv {shlex.quote(f'{pids}.draft')} {shlex.quote(str(pids))}"
    model.script = steps(bash("true"), bash(f"sh -c {shlex.quote(f'sleep 600 & {report}; wait')}"), Say("Too late."))
    await ada.wake()
    run_id = await rig.next_run()
    await until(pids.exists, "the command to start", PATIENCE_SECONDS)
    processes = [psutil.Process(int(pid)) for pid in pids.read_text().split()]

    await rig.board.post(f"/heartbeat-runs/{run_id}/cancel")
    await rig.settled("cancelled", "cancelled", run_id=run_id)
    assert len(model.calls) == 2
    assert not any(map(alive, processes))

    model.script = steps(Say("Back."))
    await ada.wake()
    await rig.settled()


@pytest.mark.parametrize(("status", "code"), [(401, "auth_failed"), (402, "quota_exhausted"), (429, "rate_limited")])
@pytest.mark.slow
async def test_a_refusal(rig, status, code):
    rig.case += f"_{status}"
    rig.model.script = lambda _: Refuse(status)
    await (await rig.hire()).wake()
    run = await rig.settled("failed", code)
    assert "Refused by the script" in run["error"] or str(status) in run["error"]


async def test_a_prompt_of_200_kb(rig):
    words = " ".join(f"é{number:05}" for number in range(25_000))
    assert len(words.encode()) == 199_999
    await (await rig.hire(promptTemplate="{{agent.name}}: " + words)).wake()
    await rig.settled()
    assert f"Ada: {words}" in rig.model.calls[0].request.user_text


@pytest.mark.slow
async def test_instructions_of_200_kb(rig):
    words = " ".join(f"é{number:05}" for number in range(25_000))
    await (await rig.hire(instructions=words)).wake()
    await rig.settled()
    assert words in all_of(rig.model.calls[0].request)


@pytest.mark.slow
async def test_eight_runs_on_one_login(rig, tmp_path):
    if not (login := rig.runtime.sign_in(rig.config)):
        pytest.skip("This runtime's login cannot be pointed at a scripted server.")
    file, token = login
    before = file.read_bytes(), file.stat().st_ino, file.stat().st_mtime_ns
    together = rig.model.script = Gathering(8)
    for number in range(8):
        await (await rig.hire(f"Agent {number}")).wake()
    await until(lambda: together.is_complete, "all eight to ask the model", PATIENCE_SECONDS)

    # Looked for while they run, since their scratch folders do not outlast them.
    copies = [each for each in tmp_path.rglob("*") if each.is_file() and token.encode() in read_if_there(each)]
    together.release()
    runs = [await rig.ended() for _ in range(8)]
    assert copies == [file]
    assert [run["status"] for run in runs] == ["succeeded"] * 8
    assert {call.request.headers["authorization"] for call in rig.model.calls} == {f"Bearer {token}"}
    assert sum(run["usageJson"]["outputTokens"] for run in runs) == sum(c.tokens.output for c in rig.model.calls)
    assert (file.read_bytes(), file.stat().st_ino, file.stat().st_mtime_ns) == before


async def test_the_runtime_test(rig):
    report = await rig.board.post(f"{(await rig.hire()).path}/test-environment")
    assert (report["status"], report["installed"]) == ("pass", True), report
    assert rig.model.requests == []


def read_if_there(file):
    try:
        return file.read_bytes()
    except OSError:
        return b""


class Gathering:
    """A script that keeps every request waiting."""

    def __init__(self, expected):
        self._expected, self._asked, self._hold = expected, [], Hold()
        self.release = self._hold.release

    @property
    def is_complete(self):
        return len(self._asked) >= self._expected

    def __call__(self, request):
        self._asked.append(request)
        return self._hold
