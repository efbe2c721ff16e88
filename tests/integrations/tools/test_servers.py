"""Registering servers, their catalogues, and who is granted what."""

import re
from uuid import UUID, uuid4

import pytest

from headcount.domain.tools import plugin_servers
from headcount.domain.tools.catalogue import name_for_agents
from headcount.domain.tools.model import OfferedTool
from headcount.integrations.mcp.server import TOOLS
from tests.support.api import explanation
from tests.support.people import join
from tests.support.secrets import HIDDEN, bound_to, store_secret
from tests.support.tools import KEY, ToolServer, call, over_mcp, plain


async def access_of(acme, agent):
    return {tool["nameOnServer"]: tool["access"] for tool in await acme.board.get(f"{agent.path}/tools")}


async def test_nothing_is_granted_at_first_and_the_most_specific_grant_wins(acme, ada):
    bob, mail = await acme.agent("Bob"), await ToolServer.register(acme, "mail", plain("read", "send", "purge"))
    assert (mail.record["toolCount"], await access_of(acme, ada)) == (3, {})

    await mail.grant("allow")
    await mail.grant("approval", "send")
    await mail.grant("deny", "purge")
    assert await access_of(acme, ada) == {"read": "allow", "send": "approval"}

    # Of a grant for the agent and one for the tool, the stricter wins.
    await mail.grant("allow", to=ada)
    await mail.grant("deny", to=bob)
    assert await access_of(acme, ada) == {"read": "allow", "send": "approval"}
    assert await access_of(acme, bob) == {}

    exception = await mail.grant("allow", "purge", to=bob)
    assert await access_of(acme, bob) == {"purge": "allow"}
    await acme.board.delete(f"{mail.path}/grants/{exception['id']}")
    assert await access_of(acme, bob) == {}
    await mail.change(enabled=False)
    assert await access_of(acme, ada) == {}
    assert "no tool 'sned'" in explanation(await mail.grant("deny", "sned", expect=422))


async def test_a_tool_added_later_waits_to_be_accepted_and_a_denial_outlasts_its_tool(acme, ada):
    mail = await ToolServer.register(acme, "mail", plain("read", "purge"))
    await mail.grant("allow")
    await mail.grant("deny", "purge")

    assert (await mail.change(args=plain("read", "send")["args"]))["newToolCount"] == 1
    await mail.change(args=plain("read", "send", "purge")["args"])
    assert await access_of(acme, ada) == {"read": "allow"}

    await acme.board.post(f"{mail.path}/accept-tools", tools=["send", "purge"])
    assert await access_of(acme, ada) == {"read": "allow", "send": "allow"}


async def test_an_agent_is_listed_only_its_own_tools_and_listing_starts_nothing(acme, ada, run, desk):
    await desk.grant("allow", "read", to=ada)
    await desk.grant("approval", "send", to=ada)
    await desk.grant("allow", "look", to=await acme.agent("Bob"))
    broken = await desk.change(command="/no/such/program")
    assert "cannot be started: No such file" in broken["refreshError"]

    listed = {tool["name"]: tool for tool in (await over_mcp(run.api, "tools/list"))["tools"]}

    assert [name for name in listed if "__" in name] == ["desk__read", "desk__send"]
    assert "whoami" in listed
    assert "approval" in listed["desk__send"]["description"]
    assert [tool["name"] for tool in await run.api.get("/agents/me/tools")] == ["desk__read", "desk__send"]
    assert not [tool for tool in (await over_mcp(acme.board, "tools/list"))["tools"] if "__" in tool["name"]]
    failed = await call(acme, run, "desk__read")
    assert (failed["status"], failed["error"].split(".")[0]) == ("failed", "The call was not made")


def test_names_fit_a_models_limit_and_never_collide():
    tools = ["a.b", "a b", "a_b", "größe", "x" * 200, "x" * 199]
    names = [name_for_agents("s" * 20, tool) for tool in tools]
    assert len(set(names)) == len(tools)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", f"mcp__headcount__{name}") for name in names)
    assert not [tool.name for tool in TOOLS if "__" in tool.name]


async def test_a_failed_start_shows_what_the_program_said_without_its_secret(acme, board):
    secret = await store_secret(acme, "Shop key", KEY)
    config = {"transport": "stdio", "command": "sh", "args": ["-c", 'echo "bad key $SHOP_KEY" >&2']}
    shop = await ToolServer.register(acme, "shop", config, env={"SHOP_KEY": bound_to(secret)})

    assert shop.record["refreshError"].endswith("Its program exited. bad key [redacted]")
    assert shop.record["env"]["JOURNAL"] == HIDDEN
    (binding,) = (await board.get(f"/secrets/{secret['id']}/usage"))["bindings"]
    assert (binding["targetType"], binding["configPath"]) == ("tool_server", "env.SHOP_KEY")
    assert (await shop.change(env=shop.record["env"]))["revision"] == 1
    await board.patch(f"/secrets/{secret['id']}", status="disabled")
    assert "which is disabled" in (await board.post(f"{shop.path}/refresh"))["refreshError"]


async def test_only_an_instance_owner_says_what_runs_here_or_where_an_instance_secret_goes(acme, board, desk):
    admin, path = (await join(acme, "admin")).api, f"{acme.path}/tool-servers"
    await admin.post(path, name="mine", **plain("read"), expect=403)
    for change in ({"command": "sh"}, {"args": []}, {"env": {"A": "b"}}):
        await admin.patch(desk.path, **change, expect=403)
    await admin.patch(desk.path, timeoutSec=5)

    shared = await board.post("/instance/secrets", name="Shared", value=KEY)
    web = {"transport": "http", "url": "http://localhost/a", "enabled": False}
    await admin.post(path, name="web", **web, headers={"Authorization": bound_to(shared)}, expect=403)
    made = await board.post(path, name="web", **web, headers={"Authorization": bound_to(shared)})
    await admin.patch(f"/tool-servers/{made['id']}", url="http://localhost/b", expect=403)


async def test_bad_settings_are_refused_with_their_cause(acme, board):
    await store_secret(acme, "Shop key", KEY)
    # Disabled, so that nothing is contacted even if a check were missing.
    web = {"name": "web", "transport": "http", "url": "http://localhost/mcp", "enabled": False}
    for change, status, words in (
        ({"name": "a__b"}, 400, "name"),
        ({"transport": "plugin"}, 400, "transport"),
        ({"url": None}, 400, "is required"),
        ({"command": "sh"}, 400, "does not go with"),
        ({"url": "ftp://localhost"}, 400, "must be a URL"),
        ({"url": "http://10.0.0.1/mcp"}, 422, "private address"),
        ({"headers": {"Host": "a"}}, 400, "sets this header itself"),
        ({"headers": {"X-Key": "a\nb"}}, 400, "one line"),
        ({"headers": {"X-Key": KEY}}, 422, "Bind it to a secret"),
    ):
        assert words in explanation(await board.post(f"{acme.path}/tool-servers", **web | change, expect=status))
    assert await board.get(f"{acme.path}/tool-servers") == []


@pytest.mark.parametrize("schema", [{"type": "string"}, {"type": "object", "title": "x" * 50_000}])
async def test_a_plugins_server_is_its_own_and_an_unusable_tool_is_left_out(acme, board, server, schema):
    plugin_id, tools = uuid4(), [OfferedTool("good", "", {"type": "object"}), OfferedTool("bad", "", schema)]
    async with server.database.transaction(UUID(acme.id)) as tx:
        made = await plugin_servers.register(tx, plugin_id, "notes", tools)

    assert made.tool_count == 1
    assert made.refresh_error.startswith("Left out: bad (")
    await board.delete(f"/tool-servers/{made.id}", expect=409)
    await board.patch(f"/tool-servers/{made.id}", command="sh", expect=400)
    async with server.database.transaction(UUID(acme.id)) as tx:
        await plugin_servers.remove(tx, plugin_id)
    assert await board.get(f"{acme.path}/tool-servers") == []
