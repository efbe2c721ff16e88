"""The protocol's corners, with a scripted agent. The contract suite has the real ones."""

import json
import sys
from pathlib import Path

import pytest

from headcount.runtimes.contract import Problem, Session, Text, ToolResult, Usage
from tests import support

END = {"result": {"stopReason": "end_turn"}}


def agent(script, **config):
    program = Path(support.__file__).with_name("acp_agent.py")
    return {"command": sys.executable, "args": ["-I", "-S", str(program), json.dumps(script)], **config}


def says(text):
    return {"update": {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}}


def costs(dollars):
    return {"update": {"sessionUpdate": "usage_update", "cost": {"amount": dollars, "currency": "USD"}}}


async def test_a_resumed_turn(runner):
    """Its replay is not reported, its fragments are masked, and only what its cost grew by is charged."""
    asks = [{"ask": {"toolCallId": kind, "kind": kind, "title": f"To {kind}"}} for kind in ("read", "execute")]
    usage = {"inputTokens": 100, "cachedReadTokens": 400, "outputTokens": 20, "totalTokens": 520}
    model = {"id": "model", "currentValue": "anthropic/claude-sonnet-4-5"}
    script = {
        "session/load": [says("Old."), {"result": {"configOptions": [model]}}, says("Old and late.")],
        "session/prompt": [
            *asks,
            says("It is sword"),
            says("fish."),
            costs(0.5),
            {"result": END["result"] | {"usage": usage}},
        ],
    }
    given = {"session": Session("old", {"charged": "0.3"}), "secrets": ("swordfish",)}
    events = await (await runner.start("acp", agent(script, permissionMode="approve-reads"), **given)).finish()

    assert events.outcome.status == "succeeded"
    assert events.of(Text) == [Text("It is [redacted].")]
    assert [result.output for result in events.of(ToolResult)] == ["allow_once", "reject_once"]
    assert events.of(Problem) == [Problem("The agent's permissions refuse this: To execute")]
    charges = [(each.cost_micros, each.input_tokens, each.cached_input_tokens) for each in events.of(Usage)]
    assert charges == [(200_000, 0, 0), (0, 100, 400)]
    assert (events.session.id, events.session.state["charged"]) == ("old", "0.5")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "config", "code", "words"),
    [
        ({"session/prompt": [{"result": {"stopReason": "max_tokens"}}]}, {}, "limit_reached", "limit of tokens"),
        ({"session/prompt": [{"result": {"stopReason": "bored"}}]}, {}, "adapter_failed", "bored"),
        ({"session/prompt": [{"exit": "Out of memory"}]}, {}, "adapter_failed", "without an answer. Out of memory"),
        ({"session/new": [{"error": {"code": -32000, "message": "Who?"}}]}, {}, "auth_failed", "Who? Sign in"),
        ({"session/new": [{"result": {}}]}, {}, "adapter_failed", "could not be read"),
        ({"initialize": [{"result": {"protocolVersion": 9}}]}, {}, "setup_failed", "version 9"),
        ({}, {"mode": "plan"}, "setup_failed", "no `mode` plan"),
        ({}, {"model": "small"}, "setup_failed", "did not take the `model` small"),
        ({}, {"authMethod": "key"}, "setup_failed", "no `authMethod` key"),
    ],
)
async def test_a_failure_names_its_cause(runner, script, config, code, words):
    outcome = (await (await runner.start("acp", agent(script, **config))).finish()).outcome
    assert (outcome.status, outcome.error_code) == ("failed", code)
    assert words in outcome.error


@pytest.mark.slow
async def test_an_agent_that_cannot_load_sessions_starts_anew(runner):
    script = {"initialize": [{"result": {"protocolVersion": 1}}], "session/prompt": [END]}
    events = await (await runner.start("acp", agent(script), session=Session("old"))).finish()
    assert (events.outcome.status, events.session.id) == ("succeeded", "new")
    assert "cannot load sessions" in events.of(Problem)[0].message
