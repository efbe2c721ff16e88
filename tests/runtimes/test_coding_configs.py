"""What the adapters of Gemini, OpenCode, Pi and Cursor decide without starting their programs."""

import pytest

from headcount.base.errors import BadRequest
from headcount.domain.agents.config import merge_adapter_config
from headcount.runtimes.contract import Session, SetupError
from headcount.runtimes.registry import ADAPTERS


@pytest.mark.parametrize(
    ("adapter", "config"),
    [
        ("gemini_local", {"sandbox": False, "yolo": True, "approvalMode": "yolo", "mode": "persistent"}),
        ("opencode_local", {"model": "openai/gpt-5.5", "variant": "high", "dangerouslySkipPermissions": False}),
        ("pi_local", {"model": "openai/gpt-5.5", "thinking": "low"}),
        ("cursor", {"command": "agent", "mode": "plan"}),
    ],
)
def test_paperclips_keys_are_accepted(adapter, config):
    kept = merge_adapter_config(adapter, {}, config, [])
    assert kept == {key: value for key, value in config.items() if value != "persistent"}


@pytest.mark.parametrize(
    ("adapter", "config", "words"),
    [
        ("gemini_local", {"sandbox": True}, "`sandbox` cannot be on"),
        ("gemini_local", {"yolo": False, "approvalMode": "yolo"}, "change one of them"),
        ("opencode_local", {"model": "gpt-5.5"}, "provider/model"),
        ("cursor", {"mode": "debug"}, "mode"),
    ],
)
def test_what_would_not_hold_is_refused(adapter, config, words):
    with pytest.raises(BadRequest) as refusal:
        merge_adapter_config(adapter, {}, config, [])
    assert words in str(refusal.value.details)


@pytest.mark.parametrize("adapter", ["opencode_local", "pi_local"])
def test_agents_share_an_account_by_provider_and_key(adapter):
    def account(model, **env):
        return ADAPTERS[adapter].account({"model": model, "env": env})

    assert account("openai/a") == account("openai/b", ANTHROPIC_API_KEY="another provider's")
    assert account("openai/a") != account("anthropic/a")
    assert account("google/a", GEMINI_API_KEY="one") != account("google/a", GEMINI_API_KEY="two")


@pytest.mark.parametrize("settings", ["{", "[]", '{"plugin": 1}'])
async def test_opencode_settings_that_cannot_be_merged_are_named(runner, settings):
    with pytest.raises(SetupError, match="OPENCODE_CONFIG_CONTENT"):
        await runner.start("opencode_local", {"command": "true", "env": {"OPENCODE_CONFIG_CONTENT": settings}})


async def test_a_runtime_test_names_what_would_keep_a_run_from_working(tmp_path):
    (program := tmp_path / "program").write_text("#!/bin/sh\necho 9.9.9; echo anthropic/listed\n")
    program.chmod(0o700)

    async def codes(name, env, **config):
        adapter = ADAPTERS[name]
        config = adapter.config_type(command=str(program), env={"HOME": str(tmp_path), **env}, **config)
        return {check.code for check in (await adapter.test_runtime(config)).checks if check.level != "info"}

    assert await codes("gemini_local", {"GEMINI_API_KEY": "made-up"}) == set()
    assert await codes("gemini_local", {"GEMINI_API_KEY": "made-up"}, yolo=False) == {"cannot_report"}
    assert await codes("opencode_local", {"ANTHROPIC_API_KEY": "made-up"}, model="anthropic/listed") == set()
    assert await codes("opencode_local", {"ANTHROPIC_API_KEY": "made-up"}, model="anthropic/other") == {"model_unknown"}
    assert await codes("opencode_local", {"OPENCODE_CONFIG_CONTENT": "{bad"}) == {"settings_unusable"}


def test_geminis_session_is_opened_as_its_runs_open_it(tmp_path):
    adapter = ADAPTERS["gemini_local"]
    command = adapter.terminal(adapter.config_type(env={"GEMINI_API_KEY": ""}), tmp_path, Session("s1")).command
    assert command.endswith("TRUST_WORKSPACE=true GEMINI_CLI_AUTH_OVERRIDE=gemini-api-key gemini --resume s1")
