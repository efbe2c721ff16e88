"""What is particular to Hermes."""

import pytest

from tests.runtimes.contract.rig import said
from tests.runtimes.contract.runtimes.hermes import Hermes
from tests.support.model_script import Refuse, Say, UseTool, bash, steps

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture
def runtime_type():
    return Hermes


async def test_instructions_of_200_kb_with_the_users_own_model_and_no_session(rig):
    words = " ".join(f"w{number:06}" for number in range(25_000))
    settings = rig.runtime.folder / "config.yaml"
    settings.write_text(text := settings.read_text().replace("the-users-own", rig.runtime.model))
    await (await rig.hire(instructions=words, model="", provider="auto", persistSession=False)).wake()
    run = await rig.ended()
    assert (run["status"], run["sessionIdAfter"]) == ("succeeded", None)
    assert words in rig.model.calls[0].request.user_text
    assert settings.read_text() == text


async def test_a_refusal_after_it_has_spoken(rig):
    """Hermes then sends no word of the error, and ends the turn as a success."""
    rig.model.script = steps(bash("true", "Looking."), Refuse(402))
    await (await rig.hire()).wake()
    await rig.settled("failed", "quota_exhausted")


async def test_its_limit_of_turns(rig):
    rig.model.script = steps(bash("true"), bash("sleep 600"), Say("Too late."))
    await (await rig.hire(maxTurnsPerRun=2)).wake()
    await rig.settled("failed", "limit_reached")
    assert len(rig.model.calls) == 2


@pytest.mark.parametrize("may", [True, False])
async def test_its_permissions(rig, tmp_path, may):
    rig.case += f"_{may}".lower()
    (doomed := tmp_path / "doomed").mkdir()
    write = UseTool("write_file", {"path": "made.txt", "content": "1"})
    rig.model.script = steps(write, bash(f"rm -rf '{doomed}'"), Say("Done."))
    await (await rig.hire(cwd=str(tmp_path), dangerouslySkipPermissions=may)).wake()
    run = await rig.settled()
    assert ((tmp_path / "made.txt").exists(), doomed.exists()) == (may, not may)
    assert len([text for text in said(run, "error") if "permissions refuse" in text]) == (0 if may else 2)


async def test_it_is_not_let_turn_to_another_provider(rig):
    env = rig.config["env"] | {"OPENROUTER_API_KEY": "sk-or-made-up"}
    await (await rig.hire(provider="", env=env)).wake()
    run = await rig.ended()
    assert run["errorCode"] == "setup_failed"
    assert "chose openrouter:" in run["error"]


async def test_toolsets_are_refused(rig):
    hire = {"name": "Ada", "adapterType": "hermes_local", "adapterConfig": {"toolsets": "web"}}
    assert "toolsets" in str(await rig.board.post(f"{rig.company.path}/agents", **hire, expect=422))
