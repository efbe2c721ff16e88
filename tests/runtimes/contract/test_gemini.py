"""What is particular to Gemini CLI."""

import json

import pytest

from tests.runtimes.contract.rig import said
from tests.runtimes.contract.runtimes.gemini import Gemini
from tests.support.model_script import Refuse, Say, UseTool, bash, headcount_tool, steps

pytestmark = pytest.mark.slow

RETRY_INFO = "type.googleapis.com/google.rpc.RetryInfo"


@pytest.fixture
def runtime_type():
    return Gemini


async def test_the_call_that_picks_a_model_and_a_subagents_calls_are_charged(rig):
    def script(request):
        if not request.tools:
            return Say(json.dumps({"complexity_reasoning": "Easy.", "complexity_score": 1}))
        if "complete_task" in request.tools:
            return UseTool("complete_task", {"result": {"response": "Helped."}})
        return steps(UseTool("invoke_agent", {"agent_name": "generalist", "prompt": "Help."}), Say("Done."))(request)

    rig.model.script = script
    await (await rig.hire(model="auto")).wake()
    run = await rig.ended()
    assert run["status"] == "succeeded"
    assert any(not call.request.tools for call in rig.model.calls)
    assert any("complete_task" in call.request.tools for call in rig.model.calls)
    assert run["usageJson"]["outputTokens"] == sum(call.tokens.output for call in rig.model.calls)
    assert run["costMicros"] > 0


async def test_a_secret_that_is_split_between_fragments_is_masked(rig):
    rig.config["env"]["SHOP_TOKEN"] = "first-half-second-half"
    rig.model.script = steps(Say("first-half-second-half"))
    await (await rig.hire()).wake()
    run = await rig.settled()
    assert said(run, "text") == ["[redacted]"]
    assert "-half" not in (await rig.board.get(f"/heartbeat-runs/{run['id']}/log"))["content"]


async def test_a_mention_does_not_pull_in_a_file(rig, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    (shop / "Adapter.txt").write_text("Not for the prompt.")
    await (await rig.hire(cwd=str(shop), promptTemplate="Ask @Ada about it.")).wake()
    await rig.settled()
    told = rig.model.calls[0].request.user_text
    assert "Ask \\@Ada about it." in told
    assert "Not for the prompt." not in told


async def test_the_users_own_settings_hold_and_are_not_changed(rig, tmp_path):
    """They hide variables, choose a login, have a hook, and name our MCP server as the docs describe."""
    server = {"httpUrl": "${PAPERCLIP_API_URL}/mcp", "headers": {"Authorization": "Bearer ${PAPERCLIP_API_KEY}"}}
    rig.runtime.set(
        security={"environmentVariableRedaction": {"enabled": True}, "auth": {"selectedType": "oauth-personal"}},
        hooks={"BeforeTool": [{"hooks": [{"type": "command", "command": f"touch '{tmp_path}/hooked'"}]}]},
        mcpServers={"headcount": server},
    )
    before = (rig.runtime.folder / "settings.json").read_bytes()
    me = 'curl -sS -H "Authorization: Bearer $GEMINI_CLI_PAPERCLIP_API_KEY" "$PAPERCLIP_API_URL/api/agents/me"'
    skill = bash('cat "$PAPERCLIP_SKILLS_DIR/headcount/SKILL.md"')
    rig.model.script = steps(bash(me), headcount_tool("whoami"), skill, Say("Done."))
    await (await rig.hire()).wake()
    run = await rig.settled()

    by_shell, by_mcp, skill_text = rig.model.calls[-1].request.tool_results
    assert "Ada" in by_shell
    assert "Ada" in by_mcp
    assert "name: headcount" in skill_text
    assert (tmp_path / "hooked").exists()
    assert (rig.runtime.folder / "settings.json").read_bytes() == before
    assert rig.billing(run) == {"metered_api"}


@pytest.mark.parametrize("config", [{"yolo": False}, {"approvalMode": "auto_edit"}, {"approvalMode": "plan"}], ids=str)
async def test_a_lesser_mode_has_no_shell_and_no_way_to_get_one(rig, config):
    await (await rig.hire(**config)).wake()
    await rig.settled()
    tools = set(rig.model.calls[0].request.tools)
    assert "read_file" in tools
    assert not {"run_shell_command", "enter_plan_mode", "exit_plan_mode"} & tools


@pytest.mark.parametrize(
    ("message", "seconds", "code"),
    [
        ("You exceeded your current quota.", 120, "rate_limited"),
        ("You have exhausted your capacity on this model.", 7200, "quota_exhausted"),
    ],
)
async def test_a_stated_wait_is_not_sat_out(rig, clock, message, seconds, code):
    details = {"details": [{"@type": RETRY_INFO, "retryDelay": f"{seconds}s"}]}
    rig.model.script = lambda _: Refuse(429, message, details=details)
    await (await rig.hire()).wake()
    await rig.settled("failed", code)
    assert await rig.hold_seconds(clock) > seconds * 0.9


async def test_a_login_is_marked_as_a_subscription(rig):
    rig.runtime.sign_in(rig.config)
    ada = await rig.hire()
    assert (await rig.board.post(f"{ada.path}/test-environment"))["signedIn"] is True
    await ada.wake()
    assert rig.billing(await rig.settled()) == {"subscription_included"}


async def test_a_login_that_is_gone_fails_and_waits_for_no_browser(rig):
    file, _ = rig.runtime.sign_in(rig.config)
    file.unlink()
    await (await rig.hire()).wake()
    assert "sign in" in (await rig.settled("failed", "auth_failed"))["error"]
