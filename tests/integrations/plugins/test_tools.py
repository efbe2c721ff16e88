from tests.support.plugins import install
from tests.support.tools import call, over_mcp, text_of

TOOLS = """
@plugin.tool
def add(host, call):
    if "crash" in call.arguments:
        os._exit(1)
    return {"sum": call.arguments["a"] + 1, "for": call.agent_id}
"""


async def test_a_plugins_tool_reaches_an_agent_through_the_gateway_once_granted(acme, board, server):
    plugin = await install(acme, TOOLS, 'tools.add.description = "Adds one."', capabilities=["tools"], name="my-sums")
    run = await (await acme.agent("Ada")).start()
    (offered,) = await board.get(f"{acme.path}/tool-servers")

    async def is_listed():
        return "my_sums__add" in [tool["name"] for tool in (await over_mcp(run.api, "tools/list"))["tools"]]

    assert not await is_listed()
    await board.put(f"/tool-servers/{offered['id']}/grants", access="allow")
    assert await is_listed()

    assert f'{{"sum":3,"for":"{run.agent_id}"}}' in text_of(await call(acme, run, "my_sums__add", a=2))
    assert "KeyError" in text_of(await call(acme, run, "my_sums__add"))
    assert "PluginStopped" in (await call(acme, run, "my_sums__add", crash=True))["error"]
    await plugin.do("stop")
    assert "The call was not made" in (await call(acme, run, "my_sums__add", a=2))["error"]
    assert await server.database.reader().value("SELECT count(*) FROM plugin_tool_calls") == 0

    await board.delete(plugin.path)
    assert await board.get(f"{acme.path}/tool-servers") == []
