"""The real Claude Code CLI, through the gateway, to a server written with the official SDK. The model is scripted."""

import pytest

from tests.support.claude import claude_command, claude_env
from tests.support.company import run_ended
from tests.support.model_script import MODEL, Say, UseTool, steps
from tests.support.model_server import ModelServer
from tests.support.secrets import bound_to, store_secret
from tests.support.tools import KEY, SHOP_OVER_STDIO, ToolServer, asked_approval, shop_over_http
from tests.support.waiting import until


@pytest.fixture
def setting_overrides():
    return {"tick_seconds": 0.5}


@pytest.fixture(params=["http", pytest.param("stdio", marks=pytest.mark.slow)])
async def shop(request, acme):
    key = bound_to(await store_secret(acme, "Shop key", KEY))
    if request.param == "stdio":
        yield await ToolServer.register(acme, "shop", SHOP_OVER_STDIO, env={"SHOP_KEY": key})
        return
    async with shop_over_http(acme.folder / "shop.journal") as url:
        yield await ToolServer.register(acme, "shop", {"transport": "http", "url": url}, headers={"Authorization": key})


@pytest.mark.slow
async def test_claude_calls_a_tool_and_a_gated_call_waits_for_the_board_and_runs_once(
    acme, board, shop, clock, tmp_path
):
    first = steps(
        UseTool("mcp__headcount__shop__stock", {"item": "anvil"}),
        UseTool("mcp__headcount__shop__refund", {"order": "A-17", "cents": 4200}),
        Say("I am waiting for the board."),
    )
    second = steps(UseTool("mcp__headcount__update_task", {"task": "ACM-1", "status": "done"}), Say("Settled."))
    heard = []

    def script(request):
        heard.append(request)
        return (second if "that was pending has ended" in request.prompt else first)(request)

    with ModelServer(script) as model:
        config = {"command": str(claude_command()), "model": MODEL, "env": claude_env(model, tmp_path)}
        ada = await acme.agent("Ada", adapterType="claude_local", adapterConfig=config)
        await shop.grant("allow", "stock", to=ada)
        await shop.grant("approval", "refund", to=ada)
        task = await acme.issue("Refund order A-17", to=ada)
        approval = await asked_approval(acme)

        def is_told_pending():
            clock.advance(seconds=1)
            return "Pending: this call needs" in str(heard[-1])

        await until(is_told_pending)
        (asking,) = await ada.runs()
        await run_ended(board, asking["id"])
        assert (shop.calls, (await acme.why(task))["reason"]) == ([], "approval")

        await board.post(f"/approvals/{approval['id']}/approve")

        async def is_done():
            return (await acme.read(task))["status"] == "done"

        await until(is_done)
        await run_ended(board, (await ada.runs())[-1]["id"])

    assert (shop.calls, len(await ada.runs())) == (["A-17 4200"], 2)
    assert "7 of anvil in stock" in str(heard)
    assert "Refunded 4200 cents for A-17" in heard[-1].prompt
    assert KEY not in str(heard)
    assert "shop__credential" not in str(heard)
    history = [(each["name"], each["status"], each["runId"]) for each in await board.get(f"{acme.path}/tool-calls")]
    assert history == [(name, "succeeded", asking["id"]) for name in ("shop__refund", "shop__stock")]
