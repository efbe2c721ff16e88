"""What is particular to Codex."""

from datetime import datetime, timedelta

import pytest

from tests.runtimes.contract.rig import call_api, said
from tests.runtimes.contract.runtimes.codex import SETTINGS, WITHOUT_RETRIES, Codex
from tests.support.model_script import Refuse, Say, UseTool, bash, headcount_tool, steps
from tests.support.repositories import git, new_repository

COMMIT = "echo 1 > made.txt && git add . && git -c user.name=Ada -c user.email=ada@example.com commit -qm 'Make it'"


@pytest.fixture
def runtime_type():
    return Codex


@pytest.mark.slow
async def test_in_its_sandbox_it_commits_and_reaches_us_but_writes_nowhere_else(rig, tmp_path):
    repository, outside = new_repository(tmp_path / "shop"), tmp_path / "outside.txt"
    project = await rig.company.project("Shop", workspace={"cwd": str(repository)})
    # The test's whole folder is a temporary one.
    not_in_tmp = ["--config", "sandbox_workspace_write.exclude_slash_tmp=true"]
    ada = await rig.hire(dangerouslyBypassSandbox=False, extraArgs=not_in_tmp)
    finish = call_api("PATCH", "/issues/$PAPERCLIP_TASK_ID", '{"status": "done"}')
    rig.model.script = steps(bash(COMMIT), bash(f"touch '{outside}'"), headcount_tool("whoami"), finish, Say("Done."))
    issue = await rig.company.issue(to=ada, projectId=project["id"])
    run = await rig.settled()

    assert git(repository, "log", "--all", "--format=%s", "--", "made.txt") == "Make it", said(run, "tool.result")
    assert (await rig.company.read(issue))["status"] == "done"
    assert "Ada" in rig.model.calls[-1].request.tool_results[2]
    assert not outside.exists()


async def test_a_subscription_is_marked_and_its_limit_holds_the_account_until_the_reset(rig, clock):
    rig.config = rig.runtime.config(SETTINGS)
    rig.runtime.sign_in(rig.config)
    resets = (clock.now + timedelta(days=2)).replace(microsecond=0)
    at = int(resets.timestamp())
    headers = {"x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": str(at)}
    spent = Refuse(429, headers=headers, details={"type": "usage_limit_reached", "plan_type": "pro", "resets_at": at})
    rig.model.script = steps(bash("true"), spent)
    await (await rig.hire()).wake()
    run = await rig.settled("failed", "quota_exhausted")

    (usage,) = (event["payload"] for event in run["events"] if event["eventType"] == "usage")
    assert usage["billingType"] == "subscription_included"
    (hold,) = await rig.board.get(f"{rig.company.path}/holds")
    assert datetime.fromisoformat(hold["until"]) == resets


async def test_a_provider_with_its_own_key_is_not_taken_for_the_subscription(rig):
    rig.config = rig.runtime.config(
        SETTINGS + WITHOUT_RETRIES.replace("requires_openai_auth = true", 'env_key = "OWN"')
    )
    rig.runtime.sign_in(rig.config)
    await (await rig.hire(env=rig.config["env"] | {"OWN": "made-up"})).wake()
    await rig.settled()
    assert [entry["billingType"] for entry in await rig.board.get(f"{rig.company.path}/cost-events")] == ["metered_api"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"extraArgs": ["--bogus"]}, "'--bogus'"),
        ({"env": {"OPENAI_BASE_URL": "http://me:hunter22@127.0.0.1:1/v1"}}, "OPENAI_BASE_URL"),
        ({}, "The model `gpt-5.5` does not exist."),
    ],
)
async def test_a_mistake_in_the_settings_is_a_set_up_fault_that_names_it(rig, config, cause):
    rig.model.script = lambda _: Refuse(400, "The model `gpt-5.5` does not exist.")
    await (await rig.hire(**config | {"env": rig.config["env"] | config.get("env", {})})).wake()
    run = await rig.settled("failed", "setup_failed")
    assert cause in run["error"]
    assert "{" not in run["error"]
    assert "hunter22" not in str(run)


async def test_a_subagents_calls_are_charged(rig):
    def script(request):
        if not (spawn := next((name for name in request.tools if name.endswith("spawn_agent")), None)):
            return UseTool("tool_search", {"query": "spawn_agent"})
        return steps(
            UseTool(spawn, {"message": "SUBTASK"}), bash(f"until [ -e '{looked}' ]; do sleep .1; done"), Say("Done.")
        )(request)

    looked = rig.runtime.home / "looked"
    subtask = steps(bash(f"touch '{looked}'; sleep 600"))
    rig.model.script = lambda request: subtask(request) if request.prompt == "SUBTASK" else script(request)
    await (await rig.hire()).wake()
    await rig.settled()
    assert any(call.request.prompt == "SUBTASK" for call in rig.model.calls)


async def test_without_session_files_the_totals_are_charged(rig):
    rig.model.script = steps(bash("true"), Say("Done."))
    await (await rig.hire(extraArgs=["--ephemeral"], modelReasoningEffort="low")).wake()
    run = await rig.settled()
    assert len(said(run, "usage")) == 1
    assert rig.model.requests[0].body["reasoning"]["effort"] == "low"
