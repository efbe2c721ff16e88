import pytest

from tests.support import bubblewrap
from tests.support.company import run_ended
from tests.support.plugins import install

ADAPTER = """
from headcount.client import Client
@plugin.adapter
def work(run):
    print("noise")
    run.charge("made-up", "echo", input_tokens=10, dollars=0.25)
    run.save_session("the-session")
    said = run.settings["greeting"], run.options["name"], Client().me["name"], run.session
    return [" ".join(map(str, (*said, os.access(__file__, os.W_OK))))]
"""


@pytest.fixture
def setting_overrides(monkeypatch):
    bubblewrap.put_on_path(monkeypatch)
    return {"confine": "require"}


async def test_a_plugins_adapter_runs_under_the_supervisor_and_only_in_its_company(acme, rival, board):
    plugin = await install(acme, ADAPTER, 'settings.greeting.default = "Hello"', capabilities=["adapter"])
    await install(rival, ADAPTER, name="ungranted")

    async def hire(company, name):
        config = {"plugin": name, "options": {"name": "from"}}
        return await company.agent(name.title(), adapterType="plugin", adapterConfig=config)

    async def run_of(agent):
        return await run_ended(board, (await agent.wake())["id"])

    agent = await hire(acme, "probe")
    assert (await board.post(f"{agent.path}/test-environment"))["status"] == "pass"
    for session in (None, "the-session"):
        run = await run_of(agent)
        assert (run["status"], run["error"]) == ("succeeded", None)
        assert f"Hello from Probe {session} False" in str(run)
    assert (await agent.record())["spentMonthlyCents"] == 50
    await board.delete(plugin.path, expect=409)

    for name, cause in {"probe": "no plugin called probe", "ungranted": "not granted"}.items():
        stranger = await hire(rival, name)
        assert cause in (await board.post(f"{stranger.path}/test-environment"))["checks"][0]["message"]
        run = await run_of(stranger)
        assert (run["errorCode"], cause in run["error"]) == ("setup_failed", True)
