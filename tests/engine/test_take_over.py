"""The board steers a running agent: with a comment that interrupts it, or by taking its task over."""

import asyncio
import json
import os
import shlex

import pytest

from tests.support.claude import MADE_UP_KEY, claude_command, claude_env
from tests.support.company import run_ended
from tests.support.model_script import MODEL, Hold, Say, bash, steps
from tests.support.model_server import ModelServer
from tests.support.waiting import until


def take_over(board, issue, expect=200):
    return board.post(f"/issues/{issue['id']}/take-over", expect=expect)


async def test_it_stops_the_run_and_parks_the_task_in_one_move(acme, board, tmp_path):
    agent = await acme.agent("Ada", adapterConfig={"cwd": str(tmp_path), "env": {"TOKEN": "a-private-value"}})
    issue = await acme.issue(to=agent)
    run = await agent.next_run()
    await acme.comment(issue, "This queues a second run")

    assert (await take_over(board, issue))["live"]
    await run.ended()
    await acme.engine_has_looked()

    assert [each["status"] for each in await agent.runs()] == ["cancelled", "cancelled"]
    assert (await acme.read(issue))["status"] == "blocked"
    assert len(await acme.activity(action="issue.updated")) == 1
    assert await board.get(f"/issues/{issue['id']}/take-over") == {
        "agentId": agent.id,
        "agentName": "Ada",
        "takenOver": True,
        "live": False,
        "folder": str(tmp_path),
        "command": None,
        "variables": ["TOKEN"],
    }

    await acme.update(issue, status="todo")
    assert (await agent.next_run()).mode == "work"
    assert not (await board.get(f"/issues/{issue['id']}/take-over"))["takenOver"]


async def test_it_stops_a_run_that_holds_the_task_on_the_side(acme, board):
    agent = await acme.agent("Ada")
    issue = await acme.issue()
    run = await agent.start()
    await run.check_out(issue)

    assert (await take_over(board, issue))["live"]
    assert (await run.ended())["status"] == "cancelled"


async def test_it_leaves_the_agents_other_work_alone(acme, board):
    agent = await acme.agent("Ada")
    await acme.issue(to=agent)
    other = await agent.next_run()

    handover = await take_over(board, await acme.issue(to=agent, status="backlog"))

    assert (handover["takenOver"], handover["live"]) == (True, False)
    assert (await other.record())["status"] == "running"


async def test_it_needs_an_open_task_of_an_agent_and_the_board(acme, board):
    agent = await acme.agent("Ada")
    await take_over(board, await acme.issue(), expect=409)
    await take_over(board, await acme.issue(to=agent, status="done"), expect=409)
    issue = await acme.issue(to=agent)
    await take_over((await agent.next_run()).api, issue, expect=403)


@pytest.fixture
def model():
    with ModelServer(lambda request: Say("Done.")) as server:
        yield server


@pytest.fixture
async def claude_at_work(acme, model, tmp_path):
    """A task whose Claude Code has used a tool and now waits for the model."""
    folder = tmp_path / "Ada's $HOME; folder"
    folder.mkdir()
    env = claude_env(model, tmp_path)
    config = {"command": str(claude_command()), "model": MODEL, "cwd": str(folder), "env": env}
    waiting = Hold()
    model.script = steps(bash("echo first-step"), waiting)
    issue = await acme.issue(
        "Forge the anvil", to=await acme.agent("Ada", adapterType="claude_local", adapterConfig=config)
    )
    await until(waiting.reached.is_set, "Claude Code's second call")
    model.script = lambda request: Say("Understood.")
    return issue


async def first_two_runs(acme):
    async def both():
        return len(await acme.runs()) == 2

    await until(both, "a second run")
    return [await run_ended(acme.board, run["id"]) for run in await acme.runs()]


async def test_send_now_resumes_claudes_session_with_the_comment(acme, model, claude_at_work):
    await acme.comment(claude_at_work, "Use bronze instead", interrupt=True)
    stopped, resumed = await first_two_runs(acme)

    assert (stopped["errorCode"], resumed["status"]) == ("operator_interrupted", "succeeded")
    assert resumed["sessionIdBefore"] == resumed["sessionIdAfter"] == stopped["sessionIdAfter"]
    assert "Use bronze instead" in model.calls[-1].request.user_text
    assert "first-step" in json.dumps(model.calls[-1].request.body)


@pytest.mark.slow
async def test_the_command_resumes_claudes_session_and_it_can_be_handed_back(
    acme, board, model, claude_at_work, tmp_path
):
    assert (await take_over(board, claude_at_work))["command"] is None
    await run_ended(board, (await acme.runs())[0]["id"])
    handover = await board.get(f"/issues/{claude_at_work['id']}/take-over")
    assert "CLAUDE_CONFIG_DIR" in handover["variables"]
    assert MADE_UP_KEY not in json.dumps(handover)

    env = {name: claude_env(model, tmp_path)[name] for name in handover["variables"]} | {"PATH": os.defpath}
    line = f"{handover['command']} --print {shlex.quote('Typed by a person')}"
    shell = await asyncio.create_subprocess_shell(line, env=env, cwd="/", stdin=asyncio.subprocess.DEVNULL)
    assert await shell.wait() == 0
    by_hand = model.calls[-1]
    assert "Typed by a person" in by_hand.request.user_text
    assert "first-step" in json.dumps(by_hand.request.body)

    await acme.update(claude_at_work, status="todo")
    _, handed_back = await first_two_runs(acme)
    assert handed_back["status"] == "succeeded"
    assert model.calls[-1] is not by_hand
    assert "Typed by a person" in model.calls[-1].request.user_text
    assert handed_back["costMicros"] == by_hand.cost_micros + model.calls[-1].cost_micros
