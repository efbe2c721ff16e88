"""The real Claude Code program against a scripted model server."""

import asyncio
import os
import re
import shutil
import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import psutil
import pytest

from headcount.runtimes.claude import transcript
from headcount.runtimes.claude.adapter import ClaudeConfig
from headcount.runtimes.contract import Problem, Session, SetupError, Text, ToolCall, ToolResult, Usage
from headcount.runtimes.registry import ADAPTERS
from tests.runtimes.harness import alive, eventually
from tests.support.claude import VERSION, claude_command, claude_env
from tests.support.model_script import MODEL, SMALL_MODEL, Hold, Refuse, Say, Tokens, UseTool, bash, steps
from tests.support.model_server import ModelServer

CLAUDE = ADAPTERS["claude_local"]


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def config(server, tmp_path):
    return {"command": str(claude_command()), "model": MODEL, "env": claude_env(server, tmp_path)}


@pytest.fixture
def start(runner, config):
    async def start(*, after=None, given=None, **changes):
        # A session comes back through the database.
        session = after and msgspec.json.decode(msgspec.json.encode(after.session), type=Session)
        return await runner.start("claude_local", config | changes, session=session, **(given or {}))

    return start


@pytest.fixture
def run(start):
    async def run(**options):
        return await (await start(**options)).finish()

    return run


def charged(*runs):
    charges = [usage for events in runs for usage in events.of(Usage)]
    fields = ("input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens", "cost_micros")
    return [sum(getattr(usage, field) for usage in charges) for field in fields]


def served(server):
    fields = ("input", "cache_read", "cache_write", "output")
    return [*(sum(getattr(call.tokens, field) for call in server.calls) for field in fields), server.cost_micros]


def wrapper(tmp_path, after):
    """The real program, followed by a shell command that changes how it ends."""
    path = tmp_path / "claude-wrapper"
    path.write_text(f'#!/bin/sh\n"{claude_command()}" "$@"\n{after}\n')
    path.chmod(0o755)
    return str(path)


def with_subagent(*subagent_steps):
    task = {"description": "Look", "prompt": "SUBTASK", "subagent_type": "general-purpose", "model": "haiku"}
    main = steps(UseTool("Agent", task | {"run_in_background": False}), Say("Done."))
    return lambda request: steps(*subagent_steps)(request) if request.model == SMALL_MODEL else main(request)


async def test_a_run_works_unattended_and_reports_what_it_did_and_cost(server, run, runner):
    write = UseTool("Write", {"file_path": str(runner.root / "agent" / "note.txt"), "content": "hello"})
    server.script = steps(write, bash("cat note.txt", text="Checking."), bash("exit 7"), Say("All done."))
    events = await run()
    assert (events.outcome.status, events.outcome.final_text) == ("succeeded", "All done.")
    assert events.of(Text) == [Text("Checking."), Text("All done.")]
    assert [call.name for call in events.of(ToolCall)] == ["Write", "Bash", "Bash"]
    _, (call, result), (_, failure) = zip(events.of(ToolCall), events.of(ToolResult), strict=True)
    assert (call.input, result) == ({"command": "cat note.txt"}, ToolResult(call.id, "hello"))
    assert failure.is_error
    assert charged(events) == served(server)
    assert [(usage.model, usage.cost_micros, usage.billing_type) for usage in events.of(Usage)] == [
        (MODEL, 908, "metered_api")
    ] * 4
    assert [path.name for path in (runner.root / "agent").iterdir()] == ["note.txt"]


async def test_the_skill_the_instructions_and_a_large_prompt_reach_the_model(server, run, tmp_path):
    (tmp_path / "role.md").write_text("You answer for the API.")
    server.script = steps(UseTool("Skill", {"skill": "headcount"}), Say("Read."))
    prompt = "Tâche. " * 30_000 + "End."
    await run(cwd=str(tmp_path), instructions="Be brief.", instructionsFilePath="role.md", given={"prompt": prompt})
    request = server.requests[-1]
    assert re.search(r"load the `headcount` skill.*\n\nBe brief\.\n\nYou answer for the API\.", request.system)
    assert prompt in request.prompt
    assert "Never retry a 409" in request.user_text


async def test_a_resumed_run_has_its_history_its_new_instructions_and_only_its_own_cost(server, run):
    first = await run(instructions="Old rule.", given={"prompt": "Remember 42."})
    second = await run(after=first, instructions="New rule.")
    request = server.requests[-1]
    assert "Remember 42." in request.user_text
    assert "New rule." in request.system
    assert "Old rule." not in request.system
    assert second.session.id == first.session.id
    assert charged(first) == charged(second)
    assert charged(first, second) == served(server)


@pytest.mark.parametrize("how", ["cancel", "kill", "kill its supervisor"])
@pytest.mark.slow
async def test_a_run_ended_after_three_calls_is_charged_three_times_and_resumes(server, start, run, config, how):
    first = await run()
    server.script = steps(bash("true"), bash("true"), bash("true"), hold := Hold())
    running = await start(after=first, given={"prompt": "Remember 42."})
    await eventually(hold.reached.is_set)
    await running.until(lambda events: len(events.of(Usage)) == 3)
    transcripts = Path(config["env"]["CLAUDE_CONFIG_DIR"], "projects")
    await eventually(lambda: any("Remember 42." in path.read_text() for path in transcripts.rglob("*.jsonl")))
    program = psutil.Process(running.pid)
    if how == "cancel":
        await CLAUDE.cancel(running.folder)
    else:
        (program if how == "kill" else program.parent()).send_signal(signal.SIGKILL)
    ended = await running.finish()
    assert ended.outcome.status == ("cancelled" if how == "cancel" else "failed")
    assert await running.finish() == ended
    assert len({usage.key for usage in ended.of(Usage)}) == len(ended.of(Usage)) == 3
    assert charged(first, ended) == served(server)

    # The next run's subagent shows only in the session's totals, which may or may not include the ended run.
    server.script = with_subagent(Say("Found."))
    resumed = await run(after=ended, env=config["env"] | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": SMALL_MODEL})
    assert "Remember 42." in server.requests[-1].user_text
    assert SMALL_MODEL in {usage.model for usage in resumed.of(Usage)}
    assert charged(first, ended, resumed) == served(server)


async def test_what_a_cancelled_runs_subagent_used_is_charged_in_part_at_once_and_in_full_later(
    server, start, run, config
):
    work = UseTool("Bash", {"command": "true"}, tokens=Tokens(100, 400, 40, 5000))
    server.script = with_subagent(work, hold := Hold())
    running = await start(env=config["env"] | {"ANTHROPIC_DEFAULT_HAIKU_MODEL": SMALL_MODEL})
    await eventually(hold.reached.is_set)
    await running.until(lambda events: len(events.of(Usage)) == 2)
    cancelled = await running.cancel()
    assert charged(cancelled)[:3] == served(server)[:3]
    server.script = steps(Say("Done."))
    resumed = await run(after=cancelled)
    assert charged(cancelled, resumed) == served(server)


async def test_cancel_ends_the_shell_command_too(server, start, runner):
    pid_file = runner.root / "agent" / "pid"
    server.script = steps(bash("sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 600'"))
    running = await start(graceSec=1)
    await eventually(lambda: pid_file.exists() and pid_file.read_text())
    command = psutil.Process(int(pid_file.read_text()))
    assert (await running.cancel()).outcome.status == "cancelled"
    assert not alive(command)


async def test_a_deleted_session_gives_one_visible_fresh_start_with_the_same_prompt(server, run, config):
    first = await run()
    shutil.rmtree(Path(config["env"]["CLAUDE_CONFIG_DIR"], "projects"))
    second = await run(after=first, given={"prompt": "Carry on with ACM-7."})
    (problem,) = second.of(Problem)
    assert "starts a new one. No conversation found" in problem.message
    assert second.outcome.status == "succeeded"
    assert "Carry on with ACM-7." in server.requests[-1].prompt
    third = await run(after=second)
    assert not third.of(Problem)
    assert first.session.id != second.session.id == third.session.id
    assert charged(first, second, third) == served(server)


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (400, "adapter_failed"),
        (401, "auth_failed"),
        (402, "quota_exhausted"),
        (404, "setup_failed"),
        (429, "rate_limited"),
        (500, "provider_unavailable"),
        (529, "provider_unavailable"),
    ],
)
async def test_an_error_result_fails_with_its_class_even_on_exit_0(server, run, config, tmp_path, status, code):
    server.script = steps(Refuse(status))
    events = await run(command=wrapper(tmp_path, "exit 0"), env=config["env"] | {"CLAUDE_CODE_MAX_RETRIES": "0"})
    assert (events.outcome.status, events.outcome.error_code, events.outcome.exit_code) == ("failed", code, 0)
    assert events.of(Usage) == events.of(Text) == []


async def test_a_refused_key_is_reported_without_sitting_out_the_retries(server, run):
    server.script = steps(Refuse(401))
    outcome = (await run()).outcome
    assert (outcome.status, outcome.error_code) == ("failed", "auth_failed")
    assert "ANTHROPIC_API_KEY" in outcome.error
    # Left alone, the program makes eleven.
    assert len(server.requests) < 8


async def test_a_subscriptions_limit_is_reported_with_its_reset(server, run, config):
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)
    limit = {"status": "rejected", "reset": str(int(reset.timestamp())), "representative-claim": "five_hour"}
    server.script = steps(Refuse(429, headers={f"anthropic-ratelimit-unified-{k}": v for k, v in limit.items()}))
    outcome = (await run(env=config["env"] | {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up"})).outcome
    assert (outcome.error_code, outcome.resets, len(server.requests)) == ("quota_exhausted", reset, 1)
    assert "5-hour limit" in outcome.error


async def test_a_short_rate_limit_is_waited_out_and_a_long_one_ends_the_run_with_its_reset(server, run):
    replies = iter([Refuse(429), bash("true"), Refuse(429, headers={"retry-after": "50"})])
    server.script = lambda _: next(replies)
    began = datetime.now(UTC)
    events = await run()
    assert (events.outcome.error_code, len(server.requests)) == ("rate_limited", 3)
    # Claude Code adds a little at random.
    assert began + timedelta(seconds=50) < events.outcome.resets < datetime.now(UTC) + timedelta(seconds=65)
    assert charged(events) == served(server)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("refusal", "code", "resets"),
    [
        (Refuse(429), "rate_limited", None),
        # Claude Code gives up at once, and does not pass the time on.
        (Refuse(429, headers={"retry-after": "600"}), "rate_limited", None),
        (Refuse(400, "Your credit balance is too low to access the Anthropic API."), "quota_exhausted", None),
        (
            Refuse(
                400,
                "You have reached your specified API usage limits. You will regain access on 2099-04-01 at 00:00 UTC.",
            ),
            "quota_exhausted",
            datetime(2099, 4, 1, tzinfo=UTC),
        ),
    ],
)
async def test_no_limit_is_retried_for_long(server, run, refusal, code, resets):
    server.script = steps(refusal)
    outcome = (await run()).outcome
    assert (outcome.error_code, outcome.resets) == (code, resets)
    assert len(server.requests) < 8


async def test_a_passing_fault_is_shown_and_ridden_out(server, run):
    server.script = lambda _: Refuse(529) if len(server.requests) == 1 else Say("Done.")
    events = await run()
    assert events.outcome.status == "succeeded"
    assert events.of(Problem) == [Problem("A model request failed (HTTP 529) and is being retried.")]


async def test_the_turn_limit_fails_the_run_and_every_call_is_charged(server, run):
    server.script = lambda _: bash("true")
    events = await run(maxTurnsPerRun=2)
    assert (events.outcome.status, events.outcome.error_code) == ("failed", "limit_reached")
    assert charged(events) == served(server)


async def test_it_stops_by_itself_at_what_the_budget_has_left(server, run):
    server.script = lambda _: bash("true")
    events = await run(given={"micros_left": {"metered_api": 2000}})
    assert (events.outcome.error_code, len(server.calls)) == ("limit_reached", 3)
    assert charged(events) == served(server)


async def test_a_program_that_hangs_after_its_result_is_ended_as_a_success(run, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "LINGER_SEC", 0.1)
    outcome = (await run(command=wrapper(tmp_path, "exec sleep 600"))).outcome
    assert (outcome.status, outcome.final_text, outcome.signal) == ("succeeded", "Done.", "SIGTERM")


async def test_a_program_that_waits_for_its_background_command_is_left_alone(server, run, monkeypatch):
    monkeypatch.setattr(transcript, "LINGER_SEC", 2)
    build = UseTool("Bash", {"command": "sleep 4", "run_in_background": True})
    replies = iter([build, Say("Waiting for the build."), Say("It is built.")])
    server.script = lambda _: next(replies)
    events = await run()
    assert events.outcome.final_text == "It is built."
    assert charged(events) == served(server)


async def test_a_program_that_goes_silent_times_out(server, run):
    server.script = steps(Hold())
    assert (await run(silenceTimeoutSec=1)).outcome.status == "timed_out"


async def test_events_hold_no_secret_and_nothing_that_the_database_refuses(server, start):
    server.script = steps(bash("echo $PAPERCLIP_API_KEY", text="a\0b"), Say("run-token-123"))
    running = await start(given={"env": {"PAPERCLIP_API_KEY": "run-token-123"}, "secrets": ("run-token-123",)})
    events = await running.finish()
    assert events.of(ToolResult)[0].output == "[redacted]"
    assert events.of(Text)[0] == Text("a\ufffdb")
    assert events.outcome.final_text == "[redacted]"
    # The model server streams the token in halves.
    assert not re.search("run-to|ken-123", (running.folder / "log.ndjson").read_text())


async def test_with_permissions_on_a_refused_tool_is_named(server, run, runner):
    server.script = steps(bash("touch made"), Say("I could not."))
    events = await run(dangerouslySkipPermissions=False)
    assert "Bash" in events.of(Problem)[0].message
    assert not (runner.root / "agent" / "made").exists()


@pytest.mark.parametrize(
    ("variable", "billing"), [("CLAUDE_CODE_OAUTH_TOKEN", "subscription_included"), ("ANTHROPIC_AUTH_TOKEN", "unknown")]
)
async def test_only_a_subscription_is_reported_as_one(server, run, config, variable, billing):
    server.script = steps(bash("true"), Say("Done."))
    events = await run(env=config["env"] | {"ANTHROPIC_API_KEY": "", variable: "made-up"})
    assert [usage.billing_type for usage in events.of(Usage)] == [billing] * 2
    assert charged(events) == served(server)


async def test_effort_and_extra_arguments_are_passed_on(server, run):
    await run(model="claude-opus-4-6", effort="low", extraArgs=["--disallowedTools", "Edit"])
    assert server.requests[0].body["output_config"]["effort"] == "low"
    assert {"Edit", "Write"} & set(server.requests[0].tools) == {"Write"}


async def test_an_instructions_file_that_cannot_be_used_says_so(start, config, tmp_path):
    (tmp_path / "long.md").write_text("x" * 200_001)
    os.mkfifo(tmp_path / "pipe.md")
    for name, words in [("missing.md", "instructionsFilePath"), ("pipe.md", "does not exist"), ("long.md", "Shorten")]:
        with pytest.raises(SetupError, match=words):
            await start(instructionsFilePath=str(tmp_path / name))
    report = await CLAUDE.test_runtime(msgspec.convert(config | {"instructionsFilePath": "/no/file"}, ClaudeConfig))
    assert report.checks[-1].code == "instructions_unusable"


async def test_the_runtime_test_says_what_is_missing_without_calling_a_model(server, run, config):
    signed_out = {"env": config["env"] | {"ANTHROPIC_API_KEY": ""}}
    changes = [{}, signed_out, {"command": "no-such-claude"}, {"command": "true"}]
    reports = await asyncio.gather(*(CLAUDE.test_runtime(ClaudeConfig(**config | change)) for change in changes))
    assert [(report.status, report.installed, report.version, report.signed_in) for report in reports] == [
        ("pass", True, VERSION, True),
        ("fail", True, CLAUDE.tested_version, False),
        ("fail", False, None, None),
        ("fail", False, None, None),
    ]
    assert "claude auth login" in reports[1].checks[-1].hint
    assert "npm install" in reports[2].checks[-1].hint
    assert (await run(**signed_out)).outcome.error_code == "auth_failed"
    assert not server.requests
