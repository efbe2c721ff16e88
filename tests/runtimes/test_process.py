import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import msgspec
import pytest

from headcount.runtimes.contract import Invocation, Outcome, SetupError
from headcount.runtimes.process import ProcessConfig
from headcount.runtimes.registry import ADAPTERS

PROCESS = ADAPTERS["process"]
PRINT_ENV = "import json, os; print(json.dumps(dict(os.environ)))"


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


async def test_arguments_reach_the_program_untouched_by_a_shell(runner):
    run = await runner.start("process", {"command": "echo", "args": ["$HOME", "a;b", "*", "é"]})
    events = await run.finish()
    assert events.text() == "$HOME a;b * é\n"
    assert events.outcome == Outcome(status="succeeded", exit_code=0)


async def test_a_failure_gives_the_exit_code_and_the_last_line_of_stderr(runner):
    run = await runner.script("import sys; sys.stderr.write('noise\\nno such table\\n\\n'); sys.exit(3)")
    assert (await run.finish()).outcome == Outcome(
        status="failed", error_code="adapter_failed", error="Exited with code 3: no such table", exit_code=3
    )


@pytest.mark.parametrize(("said", "resets"), [("Retry-After: 90", timedelta(seconds=90)), ("Busy", None)])
async def test_exit_75_is_a_rate_limit_whose_reset_may_be_stated(runner, said, resets):
    run = await runner.start("process", {"command": "sh", "args": ["-c", f"echo {said} >&2; exit 75"]})
    outcome = (await run.finish()).outcome
    assert (outcome.status, outcome.error_code, outcome.resets) == ("failed", "rate_limited", resets)


async def test_a_silence_limit_can_be_asked_for(runner):
    run = await runner.start("process", {"command": "sleep", "args": ["600"], "silenceTimeoutSec": 1})
    outcome = (await run.finish()).outcome
    assert (outcome.status, outcome.error) == ("timed_out", "Stopped after 1 s without output.")


async def test_a_program_that_is_killed_fails_with_the_signal(runner):
    outcome = (await (await runner.script("import os; os.kill(os.getpid(), 9)")).finish()).outcome
    assert (outcome.status, outcome.signal, outcome.exit_code) == ("failed", "SIGKILL", None)


async def test_the_environment_is_the_allow_list_then_the_config_then_ours(runner, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "DATABASE_URL", "PAPERCLIP_TASK_ID", "XDG_CACHE_HOME", "SHELL"):
        monkeypatch.setenv(name, "server")
    configured = {"SHELL": "config", "PAPERCLIP_RUN_ID": "config"}
    run = await runner.script(PRINT_ENV, {"env": configured}, env={"PAPERCLIP_RUN_ID": "ours"})
    env = json.loads((await run.finish()).text())
    assert (env["XDG_CACHE_HOME"], env["SHELL"], env["PAPERCLIP_RUN_ID"]) == ("server", "config", "ours")
    assert not {"ANTHROPIC_API_KEY", "DATABASE_URL", "PAPERCLIP_TASK_ID"} & env.keys()


async def test_the_scratch_folder_is_removed_without_following_its_links(runner, tmp_path):
    kept = executable(tmp_path / "kept" / "file", "")
    run = await runner.script(f"""
        {PRINT_ENV}
        os.chdir(os.environ["TMPDIR"])
        os.symlink({str(kept.parent)!r}, "link")
        os.makedirs("cache/module")
        os.chmod("cache", 0o500)
    """)
    events = await run.finish()
    env = json.loads(events.text())
    names = ["RUN_SCRATCH_DIR", "TASK_SCRATCH_DIR", "SCRATCH_DIR", "TMPDIR"]
    (scratch,) = {env[name] for name in ["TMPDIR", "TEMP", "TMP", *(f"PAPERCLIP_{name}" for name in names)]}
    assert events.outcome.status == "succeeded"
    assert not Path(scratch).exists()
    assert kept.exists()


async def test_the_working_folder_is_the_agents_own_unless_configured(runner, tmp_path):
    where = "import os; print(os.getcwd(), end='')"
    assert (await (await runner.script(where)).finish()).text() == str(runner.root / "agent")
    assert (await (await runner.script(where, {"cwd": str(tmp_path)})).finish()).text() == str(tmp_path)


@pytest.mark.parametrize("config", [{"command": "./bin/work"}, {"command": "work", "env": {"PATH": "bin"}}])
async def test_a_command_is_resolved_from_the_runs_folder_and_path(runner, tmp_path, config):
    executable(tmp_path / "bin" / "work", "#!/bin/sh\necho found\n")
    run = await runner.start("process", config | {"cwd": str(tmp_path)})
    assert (await run.finish()).text() == "found\n"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({}, "Set `command`"),
        ({"command": "no-such-program"}, "not found on PATH"),
        ({"command": "python3 agent.py"}, "names only the program"),
        ({"command": __file__}, "not an executable file"),
        ({"command": "a\0b"}, "not found"),
        ({"command": "true", "cwd": "/no/such/folder"}, "change `cwd`"),
        ({"command": "true", "cwd": "/" + "x" * 4000}, "change `cwd`"),
        ({"command": "true", "cwd": "src"}, "full path"),
    ],
)
async def test_a_config_that_cannot_run_says_what_to_change(runner, config, words):
    with pytest.raises(SetupError, match=words):
        await runner.start("process", config)
    report = await PROCESS.test_runtime(ProcessConfig(**config))
    assert report.status == "fail"
    assert any(words in check.message for check in report.checks)


async def test_what_only_the_system_refuses_is_a_setup_error_too(runner, tmp_path):
    no_interpreter = executable(tmp_path / "a", "#!/no/such/interpreter\n")
    no_first_line = executable(tmp_path / "b", "echo hello\n")
    for config, words in [
        ({"command": str(no_interpreter)}, "#!"),
        ({"command": str(no_first_line)}, "#!"),
        ({"command": "true", "args": ["a\0b"]}, "null byte"),
    ]:
        with pytest.raises(SetupError, match=words):
            await runner.start("process", config)


async def test_the_description_of_a_run_hides_secrets(runner):
    config = ProcessConfig(command="true", args=["--token=it's-secret"])
    invocation = Invocation(
        config=config, run_dir=runner.new_folder(), agent_dir=runner.root, env={}, prompt="", secrets=("it's-secret",)
    )
    assert (await PROCESS.invoke(invocation, runner.launcher)).description.endswith("'--token=[redacted]'")


async def test_the_runtime_test_does_not_run_the_command(tmp_path):
    program = executable(tmp_path / "work", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    report = await PROCESS.test_runtime(ProcessConfig(command=str(program)))
    assert (report.status, report.installed) == ("pass", True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
def test_every_config_field_has_a_default_a_description_and_a_limit(adapter):
    (schema,) = msgspec.json.schema(adapter.config_type)["$defs"].values()
    assert not schema["required"]
    assert not adapter.config_type.ignored & schema["properties"].keys()
    for name, field in schema["properties"].items():
        assert field["description"], name
        limited = {"maxLength", "maximum", "maxItems", "maxProperties", "enum"} & field.keys()
        assert limited or field.get("type") == "boolean" or field["anyOf"][0]["format"] == "uuid", name


def test_the_registry_loads_no_price_list():
    check = "import sys, headcount.runtimes.registry; sys.exit('genai_prices' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
