"""What is particular to OpenCode."""

import json

import pytest

from tests.runtimes.contract.rig import PATIENCE_SECONDS, said
from tests.runtimes.contract.runtimes.opencode import OpenCode
from tests.support.model_script import MODEL, OPENAI_MODEL, Refuse, Say, UseTool, bash, headcount_tool, steps
from tests.support.waiting import until

pytestmark = pytest.mark.slow

READ_SKILL = 'cat "$PAPERCLIP_SKILLS_DIR/headcount/SKILL.md"'


@pytest.fixture
def runtime_type():
    return OpenCode


async def test_a_subagents_calls_are_charged_even_when_it_is_cancelled(rig, tmp_path):
    started = tmp_path / "started"
    own = steps(UseTool("task", {"description": "Help", "prompt": "SUBTASK", "subagent_type": "general"}))
    subtask = steps(bash("true", "Its own words."), bash(f"touch '{started}'; sleep 600"))
    rig.model.script = lambda request: (subtask if "SUBTASK" in request.prompt else own)(request)
    await (await rig.hire()).wake()
    run_id = await rig.next_run()
    await until(started.exists, "the subagent's command", PATIENCE_SECONDS)
    await rig.board.post(f"/heartbeat-runs/{run_id}/cancel")
    run = await rig.settled("cancelled", "cancelled", run_id=run_id)
    assert len(rig.model.calls) == 3
    assert said(run, "text") == []


async def test_the_users_own_settings_hold(rig, tmp_path):
    (skill := tmp_path / "skills/casting/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\nname: casting\ndescription: How to pour bronze\n---\nHot.\n")
    (rules := tmp_path / "rules.md").write_text("Wear gloves.")
    rig.runtime.set(skills={"paths": [str(skill.parents[1])]}, permission={"bash": {"touch *": "deny"}})
    theirs = {"instructions": [str(rules)], "model": f"anthropic/{MODEL}"}
    rig.config["env"]["OPENCODE_CONFIG_CONTENT"] = json.dumps(theirs)
    before = (rig.runtime.folder / "opencode.json").read_bytes()
    rig.model.script = steps(bash(f"touch {tmp_path}/denied"), bash(READ_SKILL), Say("Done."))
    await (await rig.hire(model="")).wake()
    run = await rig.settled()

    last = rig.model.calls[-1].request
    assert all(words in last.system for words in ("How to pour bronze", "Wear gloves.", "runs on Headcount"))
    assert "PAPERCLIP_API_URL" in last.tool_results[1]
    assert not (tmp_path / "denied").exists()
    assert (rig.runtime.folder / "opencode.json").read_bytes() == before
    assert rig.billing(run) == {"metered_api"}


async def test_with_permissions_on_it_stays_in_its_folder(rig, tmp_path):
    write = UseTool("write", {"filePath": str(tmp_path / "outside"), "content": "1"})
    rig.model.script = steps(bash(READ_SKILL), headcount_tool("whoami"), write, Say("Done."))
    await (await rig.hire(dangerouslySkipPermissions=False)).wake()
    run = await rig.settled()
    assert not (tmp_path / "outside").exists()
    skill, me = rig.model.calls[2].request.tool_results
    assert "name: headcount" in skill
    assert "Ada" in me
    assert "rejected" in said(run, "tool.result")[2]


async def test_a_long_retry_after_is_not_sat_out(rig, clock):
    rig.model.script = lambda _: Refuse(429, headers={"retry-after": "3600"})
    await (await rig.hire()).wake()
    await rig.settled("failed", "rate_limited")
    assert len(rig.model.requests) == 1
    assert await rig.hold_seconds(clock) > 3000


async def test_without_plugins_its_own_output_is_charged(rig):
    rig.model.script = steps(bash("true"), Say("Done."))
    await (await rig.hire(extraArgs=["--pure"], variant="high")).wake()
    assert said(await rig.settled(), "text") == ["Done."]
    assert rig.model.calls[0].request.body["thinking"]["type"] == "enabled"


async def test_a_mistake_in_its_settings_is_named(rig):
    rig.runtime.set(permission="sometimes")
    await (await rig.hire()).wake()
    assert "opencode.json" in (await rig.settled("failed", "setup_failed"))["error"]


async def test_without_credentials_for_its_provider(rig):
    ada = await rig.hire(model=f"openrouter/openai/{OPENAI_MODEL}")
    assert (await rig.board.post(f"{ada.path}/test-environment"))["signedIn"] is False
    await ada.wake()
    run = await rig.settled("failed", "setup_failed")
    assert "openrouter" in run["error"]
