"""Cursor's adapter against a script that prints what Cursor documents. This shows nothing about the real program."""

import json
import sys

import pytest

from headcount.runtimes.contract import Problem, Session, Text, ToolCall, ToolResult, Usage
from headcount.runtimes.cursor.adapter import CursorAdapter, CursorConfig

SCRIPT = """
import json, os, sys
arguments = sys.argv[1:]
if arguments == ["--version"]:
    sys.exit(print("2026.11.20-abc1234"))
if arguments == ["status"]:
    sys.exit(print("Not logged in"))
prompt = sys.stdin.read()
with open("asked.json", "w") as file:
    json.dump([arguments, prompt], file)
if "lost" in arguments or "REFUSAL" in os.environ:
    sys.exit(os.environ.get("REFUSAL", "No such chat."))

def say(type, **fields):
    print(json.dumps({"type": type, **fields, "session_id": "chat-1"}, separators=(",", ":")))

def message(text):
    return {"content": [{"type": "text", "text": text}]}

read = {"args": {"path": "a.txt"}}
say("system", subtype="init", apiKeySource="login", model="Claude 4.5 Sonnet")
say("user", message=message(prompt))
say("thinking", subtype="delta", text="a fragment")
say("assistant", message=message("Reading."))
for call, result in (("1", {"success": {"content": "Hello"}}), ("2", {"rejected": {"reason": "No."}})):
    say("tool_call", subtype="started", call_id=call, tool_call={"readToolCall": read})
    say("tool_call", subtype="completed", call_id=call, tool_call={"readToolCall": {**read, "result": result}})
say("assistant", message=message("Done."))
usage = {"inputTokens": 100, "cacheReadTokens": 400, "cacheWriteTokens": 50, "outputTokens": 20}
say("result", subtype="success", is_error=False, result="Reading.Done.", usage=usage)
"""


@pytest.fixture
def config(tmp_path):
    (program := tmp_path / "cursor-agent").write_text(f"#!{sys.executable} -IS\n{SCRIPT}")
    program.chmod(0o755)
    return {"command": str(program), "cwd": str(tmp_path), "model": "claude-sonnet-4-5"}


async def test_the_documented_events_are_read(runner, config, tmp_path):
    events = await (await runner.start("cursor", config | {"instructions": "Speak like a smith."})).finish()

    assert (events.outcome.status, events.outcome.final_text, events.session.id) == ("succeeded", "Done.", "chat-1")
    assert [each.text for each in events.of(Text)] == ["Reading.", "Done."]
    assert events.of(ToolCall)[0] == ToolCall("1", "read", {"path": "a.txt"})
    assert [each.is_error for each in events.of(ToolResult)] == [False, True]
    assert [(each.cost_micros, each.billing_type) for each in events.of(Usage)] == [(908, "subscription_included")]
    assert "a fragment" not in events.text()
    arguments, prompt = json.loads((tmp_path / "asked.json").read_text())
    assert "--force" in arguments
    assert all(words in prompt for words in ("Speak like a smith.", "- headcount:", "Go."))


async def test_a_lost_session_starts_afresh_and_a_read_only_mode_is_not_forced(runner, config, tmp_path):
    events = await (await runner.start("cursor", config | {"mode": "ask"}, session=Session("lost"))).finish()

    assert (events.outcome.status, events.session.id) == ("succeeded", "chat-1")
    assert "No such chat." in events.of(Problem)[0].message
    arguments, _ = json.loads((tmp_path / "asked.json").read_text())
    assert "--mode ask" in " ".join(arguments)
    assert not {"--force", "--resume"} & set(arguments)


async def test_a_failure_on_stderr_is_classified(runner, config):
    events = await (await runner.start("cursor", config | {"env": {"REFUSAL": "Authentication required."}})).finish()
    assert events.outcome.error_code == "auth_failed"
    assert "agent login" in events.outcome.error


async def test_the_runtime_test_says_that_it_is_unverified(config):
    report = await CursorAdapter().test_runtime(CursorConfig(**config))
    assert (report.version, report.signed_in) == ("2026.11.20", False)
    assert report.checks[-1].code == "unverified"
