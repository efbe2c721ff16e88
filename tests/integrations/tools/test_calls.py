"""Calls to real MCP servers, and what an agent gets when one misbehaves."""

import asyncio
import base64
import json
import socket
from contextlib import suppress
from uuid import UUID, uuid4

import httpx2
import psutil
import pytest

from headcount.domain.tools import plugin_servers
from headcount.domain.tools.model import OfferedTool
from headcount.integrations.tools import outcome, streamable_http
from headcount.integrations.tools.runner import ToolRunner
from headcount.integrations.tools.trouble import Trouble
from tests.support.api import explanation
from tests.support.bubblewrap import put_on_path
from tests.support.company import run_ended
from tests.support.secrets import bound_to, places_holding, store_secret
from tests.support.tools import KEY, SHOP_OVER_STDIO, ToolServer, call, over_mcp, plain, shop_over_http, text_of
from tests.support.waiting import until


async def test_over_http_the_server_gets_the_key_and_the_agent_never_does(acme, board, run, task, server, settings):
    secret = await store_secret(acme, "Shop key", KEY)
    async with shop_over_http(acme.folder / "refunds") as url:
        shop = await ToolServer.register(acme, "shop", {"transport": "http", "url": url})
        assert "HTTP 401" in shop.record["refreshError"]
        assert (await shop.change(headers={"Authorization": bound_to(secret)}))["toolCount"] == 3
        await shop.grant("allow")

        said = await over_mcp(run.api, "tools/call", name="shop__credential", arguments={})
        mistaken = await call(acme, run, "shop__stock", item=3)

    assert (said["content"][0]["text"], said["isError"]) == ("I got [redacted]", False)
    assert (mistaken["status"], mistaken["result"]["isError"]) == ("failed", True)
    assert "Cannot connect" in (await call(acme, run, "shop__stock", item="anvil"))["error"]
    assert await places_holding(KEY, server, settings.home) == []
    assert KEY not in str(run.env)
    first = (await board.get(f"{acme.path}/tool-calls", runId=run.id))[-1]
    assert (first["name"], first["status"], first["issueId"]) == ("shop__credential", "succeeded", task["id"])
    logged = [(each["action"], each["runId"]) for each in await acme.activity(entityId=first["id"])]
    assert logged == [(f"tool_call.{step}", run.id) for step in ("requested", "started", "succeeded")]


async def test_over_stdio_too(acme, run):
    env = {"SHOP_KEY": bound_to(await store_secret(acme, "Shop key", KEY))}
    shop = await ToolServer.register(acme, "shop", SHOP_OVER_STDIO, env=env)
    await shop.grant("allow")

    made = await call(acme, run, "shop__credential")

    assert (text_of(made), made["result"]["structuredContent"]) == ("I got [redacted]", {"result": "I got [redacted]"})


async def test_what_is_not_granted_is_refused_and_on_record(acme, board, ada, run, desk):
    await desk.grant("allow", "read")
    for name in ("desk__send", "desk__unheard_of"):
        said = await over_mcp(run.api, "tools/call", name=name, arguments={})
        assert said["isError"]
        assert f"You have no tool {name}" in said["content"][0]["text"]
    denied = await board.get(f"{acme.path}/tool-calls", status="denied", runId=run.id)
    assert len(denied) == 2

    await (await (await acme.agent("Bob")).key()).get(f"/tool-calls/{denied[0]['id']}", expect=404)
    no_run = await (await ada.key()).post(f"{acme.path}/tool-calls", name="desk__read", expect=403)
    assert no_run["code"] == "run_required"
    assert "100,000 bytes" in explanation(await call(acme, run, "desk__read", expect=400, text="x" * 100_000))
    await run.finish()
    await call(acme, run, "desk__read", expect=401)
    assert desk.calls == []


async def test_a_status_only_run_calls_nothing(acme, ada, run, desk, later):
    await desk.grant("allow")
    await run.finish()
    await later(minutes=11)
    reminded = await ada.next_run()

    assert await reminded.api.get("/agents/me/tools") == []
    assert (await call(acme, reminded, "desk__read", expect=403))["code"] == "status_only_run"


async def test_a_program_gets_a_clean_environment(acme, run, desk, monkeypatch):
    monkeypatch.setenv("SERVERS_OWN", "private")
    await desk.grant("allow")

    env = json.loads(text_of(await call(acme, run, "desk__look", path="/")))["env"]

    assert "JOURNAL" in env
    assert not [name for name in env if name == "SERVERS_OWN" or name.startswith("PAPERCLIP")]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_call_with_no_answer_is_unknown_is_not_repeated_and_leaves_no_process(acme, run, desk, tmp_path):
    await desk.grant("allow")
    crashed = await call(acme, run, "desk__crash")
    await desk.change(timeoutSec=2)
    hung = await call(acme, run, "desk__hang", pids=str(tmp_path / "pids"))

    assert (crashed["status"], hung["status"]) == ("unknown", "unknown")
    assert "Its program exited" in crashed["error"]
    assert "did not answer in 2 s" in hung["error"]
    assert len(desk.calls) == 2
    assert all(is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split())


async def test_a_large_result_is_cut_and_a_huge_one_is_not_read(acme, run, desk):
    await desk.grant("allow")
    large, huge = [await call(acme, run, "desk__flood", chars=chars) for chars in (500_000, 9_000_000)]

    assert text_of(large) == "x" * 100_000 + "\n[Headcount cut this result short. Ask the tool for less.]"
    assert (huge["status"], "over 8 MiB" in huge["error"]) == ("unknown", True)


def test_a_secret_is_masked_in_keys_in_files_and_across_the_cut():
    file = {"type": "resource", "resource": {"uri": "a:b", "blob": base64.b64encode(f"k={KEY}".encode()).decode()}}
    small = outcome.answered({"content": [file], "structuredContent": {KEY: ["a\0b"]}}, [KEY]).result
    long = outcome.answered({"content": [{"type": "text", "text": "x" * 99_990 + KEY}]}, [KEY]).result

    assert base64.b64decode(small["content"][0]["resource"]["blob"]) == b"k=[redacted]"
    assert small["structuredContent"] == {"[redacted]": ["a\ufffdb"]}
    assert long["content"][0]["text"].endswith("x[redacted]")


async def test_a_name_that_leads_to_a_private_address_is_refused_before_any_connection(monkeypatch):
    async def look_up(*_, **__):
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("10.0.0.1", 0))]

    async def connect(*_):
        pytest.fail("It would have connected")

    monkeypatch.setattr(asyncio, "get_running_loop", lambda: type("Loop", (), {"getaddrinfo": look_up}))
    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", connect)
    transport = streamable_http._Guarded((), trouble := Trouble())
    with pytest.raises(httpx2.ConnectError):
        await transport.handle_async_request(httpx2.Request("POST", "https://tools.invalid/mcp"))
    monkeypatch.undo()
    assert "private address" in trouble.cause


async def test_a_plugins_tool_is_called_through_the_seam(acme, board, run, task, server, settings, monkeypatch):
    heard, plugin_id = [], uuid4()

    async def call_plugin(asked):
        heard.append(asked)
        if asked.arguments:
            raise plugin_servers.NotSent("The plugin is stopped.")
        return {"content": [{"type": "text", "text": "Noted"}]}

    ask = ToolRunner(server.database, settings, call_plugin)._ask_plugin
    monkeypatch.setattr(ToolRunner, "_ask_plugin", staticmethod(ask))
    async with server.database.transaction(UUID(acme.id)) as tx:
        made = await plugin_servers.register(tx, plugin_id, "notes", [OfferedTool("add", "", {"type": "object"})])
    await board.put(f"/tool-servers/{made.id}/grants", access="allow")

    assert text_of(await call(acme, run, "notes__add")) == "Noted"
    assert (await call(acme, run, "notes__add", n=1))["error"] == "The call was not made. The plugin is stopped."
    whose = [heard[0].plugin_id, heard[0].company_id, heard[0].agent_id, heard[0].run_id, heard[0].issue_id]
    assert list(map(str, whose)) == [str(plugin_id), acme.id, run.agent_id, run.id, task["id"]]


class TestConfined:
    @pytest.fixture
    def setting_overrides(self, monkeypatch):
        put_on_path(monkeypatch)
        return {"confine": "require"}

    async def test_a_program_sees_no_home_and_a_run_sees_no_program(self, acme, run, settings, tmp_path):
        desk = await ToolServer.register(acme, "desk", plain("look", "hang"), env={"MARK": "only-the-desks"})
        await desk.grant("allow")
        seen = await call(acme, run, "desk__look", path=str(settings.home.lease_file))
        assert settings.home.lease_file.exists()
        assert json.loads(text_of(seen))["sees"] is False

        await desk.change(timeoutSec=4)
        hanging = asyncio.ensure_future(call(acme, run, "desk__hang", pids=str(tmp_path / "pids")))
        await until((tmp_path / "pids").exists)
        ours = [each for each in psutil.Process().children(recursive=True) if has_mark(each)]
        lister = await acme.agent("Lister", script=f"cat /proc/[0-9]*/cmdline > '{tmp_path}/seen'; true")
        await run_ended(acme.board, (await lister.wake())["id"])

        assert len(ours) == 2
        assert not hanging.done()
        assert b"/bin/sh" in (tmp_path / "seen").read_bytes()
        assert b"plain_mcp_server" not in (tmp_path / "seen").read_bytes()
        assert (await hanging)["status"] == "unknown"
        assert all(is_gone(each.pid) for each in ours)


def has_mark(process):
    with suppress(psutil.Error):
        return process.environ().get("MARK") == "only-the-desks"
    return False
