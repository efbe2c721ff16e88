"""The real Claude Code CLI as a company's agents. Only the model is scripted."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.support.claude import claude_command, claude_env
from tests.support.company import run_ended
from tests.support.model_script import MODEL, Hold, Say, bash, steps
from tests.support.model_server import ModelServer
from tests.support.waiting import until

USERS_PY = "def get_users():\n    return [{'id': 1}]\n"
TEST_USERS = f"{shlex.quote(sys.executable)} -B -c 'import users; assert users.get_users(); print(\"1 passed\")'"


def call(method, path, body):
    """A call as the skill teaches it. The body passes through the shell, so it can name a variable."""
    auth = '-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json"'
    return bash(f'curl -sS -X {method} {auth} "$PAPERCLIP_API_URL/api{path}" -d {shlex.quote(json.dumps(body))}')


@pytest.fixture
def model():
    with ModelServer(lambda request: Say("Nothing to do.")) as server:
        yield server


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "the repository"
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


@pytest.fixture
def hire(acme, model, repository, tmp_path):
    config = {"command": str(claude_command()), "model": MODEL, "cwd": str(repository)}
    config["env"] = claude_env(model, tmp_path)
    return lambda name, **fields: acme.agent(name, adapterType="claude_local", adapterConfig=config, **fields)


async def finished_runs(acme, count):
    async def enough():
        return len(await acme.runs()) >= count

    await until(enough, f"run number {count}")
    return [await run_ended(acme.board, run["id"]) for run in await acme.runs()]


async def test_the_cto_delegates_the_engineer_commits_and_the_cto_closes_both(acme, board, model, hire, repository):
    cto = await hire("CTO", role="cto")
    engineer = await hire("Engineer", manager=cto)
    await acme.goal("Ship the user service", level="company")
    commit = "git add . && git -c user.name=Engineer -c user.email=engineer@example.com commit -qm 'Add /users'"
    delegate = steps(
        call("POST", "/issues/$PAPERCLIP_TASK_ID/children", {"title": "Code /users", "assigneeAgentId": engineer.id}),
        Say("Delegated."),
    )
    code = steps(
        bash(f"printf %s {shlex.quote(USERS_PY)} > users.py && {TEST_USERS} && {commit}"),
        call("PATCH", "/issues/$PAPERCLIP_TASK_ID", {"status": "in_review", "comment": "Committed with a test."}),
        Say("Submitted."),
    )
    review = steps(
        bash(f"git log --oneline && {TEST_USERS}"),
        call("PATCH", "/issues/$PAPERCLIP_TASK_ID", {"status": "done", "comment": "Checked."}),
        call("PATCH", "/issues/ACM-1", {"status": "done"}),
        Say("Closed."),
    )
    model.script = lambda request: (
        code if "You are Engineer" in request.prompt else review if "your review" in request.prompt else delegate
    )(request)

    await acme.issue("Write API endpoint /users", to=cto)
    runs = await finished_runs(acme, 3)

    assert [(run["agentName"], run["mode"], run["status"], run["resultJson"]["summary"]) for run in runs] == [
        ("CTO", "work", "succeeded", "Delegated."),
        ("Engineer", "work", "succeeded", "Submitted."),
        ("CTO", "consult", "succeeded", "Closed."),
    ]
    assert [issue["status"] for issue in await board.get(f"{acme.path}/issues")] == ["done", "done"]
    assert len(await acme.runs()) == 3
    assert (repository / "users.py").read_text() == USERS_PY
    assert sorted(path.name for path in repository.iterdir()) == [".git", "users.py"]
    last = model.calls[-1].request
    assert "Add /users" in last.tool_results[0]
    assert "1 passed" in last.tool_results[0]
    for fact in ("Ship the user service", "ACM-1 Write API endpoint /users", "Committed with a test."):
        assert fact in last.prompt

    assert len(model.calls) == 9
    assert (await board.get("/issues/ACM-1/cost-summary"))["costMicros"] == model.cost_micros
    events = await board.get(f"/heartbeat-runs/{runs[1]['id']}/events")
    assert {"session", "tool.call", "tool.result", "usage", "text"} <= {event["eventType"] for event in events}


async def test_a_resumed_session_is_charged_only_for_its_own_calls(acme, board, model, hire):
    agent = await hire("Ada")
    model.script = steps(bash("true"), Say("Done for now."))
    issue = await acme.issue("Remember this", to=agent)
    await finished_runs(acme, 1)
    await acme.comment(issue, "One more thing")
    await finished_runs(acme, 2)
    assert "Remember this" in model.calls[-1].request.user_text.partition("One more thing")[0]
    await agent.wake(issue, forceFreshSession=True)
    first, resumed, fresh = await finished_runs(acme, 3)

    assert first["sessionIdAfter"] == resumed["sessionIdBefore"] == resumed["sessionIdAfter"]
    assert (fresh["sessionIdBefore"], fresh["sessionIdAfter"] == first["sessionIdAfter"]) == (None, False)
    assert first["costMicros"] == resumed["costMicros"] == model.cost_micros / 3
    assert (await board.get(f"{acme.path}/costs/summary"))["spendMicros"] == model.cost_micros


async def test_a_budget_stops_claude_mid_run_and_raising_it_resumes_the_session(acme, board, model, hire):
    agent = await hire("Ada", budgetMonthlyCents=1)
    # Twelve calls pass one cent. The thirteenth is never answered, so what was served does not depend on timing.
    model.script = steps(*[bash("true")] * 12, Hold())
    await acme.issue(to=agent)
    (stopped,) = await finished_runs(acme, 1)
    assert (stopped["status"], (await agent.record())["pauseReason"]) == ("cancelled", "budget")
    assert stopped["costMicros"] == model.cost_micros

    model.script = lambda request: Say("Finished.")
    await board.patch(agent.path, budgetMonthlyCents=100)
    _, resumed = await finished_runs(acme, 2)
    assert (resumed["status"], resumed["sessionIdBefore"]) == ("succeeded", stopped["sessionIdAfter"])
    assert (await agent.record())["spentMonthlyMicros"] == model.cost_micros
